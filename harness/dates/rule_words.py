"""A repeat rule as a person would say it."""

from calendar import month_abbr
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice

from harness.common.clock import When
from harness.common.words import count, duration, full_date
from harness.dates.days import DAY_NAMES, WORKING_DAYS
from harness.dates.rules import Rule

NEXT_DATES = 3

_UNITS = {"DAILY": "day", "WEEKLY": "week", "MONTHLY": "month", "YEARLY": "year"}
_NTH = {1: "first", 2: "second", 3: "third", 4: "fourth", 5: "fifth"}


def rule_in_words(rule: Rule) -> str:
    """ "every Mon and Thu at 09:00", "every month on the second Tue, 6 times"."""
    words = _period(rule)
    if rule.months and rule.frequency != "YEARLY":
        words += f" in {_listed(month_abbr[month] for month in rule.months)}"
    if rule.times and rule.frequency != "MINUTELY":
        words += f" at {_listed(f'{at:%H:%M}' for at in rule.times)}"
    if last := _last_of_several_a_day(rule):
        return f"{words}, until {last.day} {last:%b %Y %H:%M}"
    if rule.count:
        words += f", {count(rule.count, 'time')}"
    if rule.until:
        words += f", until {rule.until.day} {rule.until:%b %Y}"
    return words


def rule_with_next_dates(rule: Rule, now: datetime) -> str:
    """`now` is in the person's zone. A rule that waits for completion has no dates to give."""
    if rule.after_completion:
        return rule_in_words(rule)
    dates = [full_date(at, now) for at in islice(rule.occurrences(now.tzinfo, now), NEXT_DATES)]
    return f"{rule_in_words(rule)} ({'next: ' + ', '.join(dates) if dates else 'ended'})"


def _last_of_several_a_day(rule: Rule) -> When | None:
    """Such a rule's count takes in times of its first day that had gone, so it would mislead."""
    is_several = rule.frequency == "MINUTELY" or len(rule.times) > 1
    if not (rule.count and is_several) or rule.after_completion:
        return None
    return max(rule.occurrences(UTC), default=None)


def _period(rule: Rule) -> str:
    if rule.frequency == "MINUTELY":
        step = duration(timedelta(minutes=rule.interval))
        if rule.after_completion:
            return f"{step} after it is finished"
        hours = " from {:%H:%M} to {:%H:%M}".format(*rule.between) if rule.between else ""
        return f"every {step}{hours}{_on_weekdays(rule.weekdays)}"
    unit = _UNITS[rule.frequency]
    if rule.after_completion:
        return f"{count(rule.interval, unit)} after it is finished"
    every = f"every {unit if rule.interval == 1 else count(rule.interval, unit)}"
    if rule.frequency == "MONTHLY":
        return f"{every} on {_days_of_month(rule)}"
    if rule.frequency == "YEARLY":
        months = _listed(month_abbr[month] for month in rule.months or (rule.start.month,))
        days = rule.month_days or (rule.start.day,)
        if not rule.weekdays and len(days) == 1 and days[0] > 0:
            return f"{every} on {days[0]} {months}"
        return f"{every} on {_days_of_month(rule)} of {months}"
    weekdays = rule.weekdays or ((rule.start.weekday(),) if unit == "week" else ())
    if weekdays and rule.interval == 1:
        return f"every {_weekdays(weekdays)}"
    return every + _on_weekdays(weekdays)


def _days_of_month(rule: Rule) -> str:
    if rule.positions and rule.weekdays:
        nths = _listed(_nth(n) for n in _in_order(rule.positions))
        return f"the {nths} {_weekdays(rule.weekdays, 'or')}"
    if rule.weekdays and not rule.month_days:
        return f"every {_weekdays(rule.weekdays)}"
    numbers = _in_order(rule.month_days or (rule.start.day,))
    days = _listed(
        "last day" if n == 31 else _ordinal(n) if n > 0 else f"{_nth(n)} day" for n in numbers
    )
    return f"the {days}" + (f" if a {_weekdays(rule.weekdays, 'or')}" if rule.weekdays else "")


def _in_order(numbers: Iterable[int]) -> list[int]:
    """Those that count from the month's end come last."""
    return sorted(numbers, key=lambda n: (n < 0, n))


def _on_weekdays(days: tuple[int, ...]) -> str:
    if not days or len(days) == 7:
        return ""
    return f" on {_weekdays(days)}{'s' * (set(days) == WORKING_DAYS)}"


def _weekdays(days: tuple[int, ...], joint: str = "and") -> str:
    if len(days) == 7:
        return "day"
    if set(days) == WORKING_DAYS:
        return "weekday"
    return _listed((DAY_NAMES[day].title() for day in sorted(days)), joint)


def _nth(position: int) -> str:
    word = _NTH.get(abs(position)) or _ordinal(abs(position))
    return word if position > 0 else "last" if position == -1 else f"{word} to last"


def _ordinal(number: int) -> str:
    suffix = "th" if number // 10 == 1 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"


def _listed(items: Iterable[str], joint: str = "and") -> str:
    *others, last = items
    return f"{', '.join(others)} {joint} {last}" if others else last
