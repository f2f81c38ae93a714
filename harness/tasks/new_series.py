"""From what `recur` says to the template of a series."""

import re
from dataclasses import replace
from datetime import datetime, time, timedelta
from itertools import islice, takewhile

from harness.common.clock import When
from harness.common.errors import CoachError
from harness.common.words import full_date, quoted_title
from harness.dates.repeats import read_rule
from harness.dates.rule_words import rule_in_words
from harness.dates.rules import Frequency, Rule
from harness.tasks.fields import NATIVE
from harness.tasks.rule_series import (
    Slot,
    as_template,
    day_of_slot,
    in_zone,
    newest_of,
    on_wall,
    slots_from,
)
from harness.tasks.series import PERIOD
from harness.tasks.task import Task
from harness.taskwarrior.records import Record, without

MAX_MISSED_DAYS = 31
"""A native series that starts in the past makes every missed instance at once."""
MAX_A_DAY = 24
NAMED = {"daily": "1d", "weekly": "1w", "biweekly": "2w", "fortnight": "2w", "fortnightly": "2w"}
NAMED |= {"monthly": "1m", "bimonthly": "2m", "quarterly": "1q", "semiannual": "6m"}
NAMED |= {"annual": "1y", "annually": "1y", "yearly": "1y"}
UNITS: dict[str, tuple[Frequency, int]] = {
    "d|days?": ("DAILY", 1),
    "w|wks?|weeks?": ("WEEKLY", 1),
    "m|mo|months?": ("MONTHLY", 1),
    "q|quarters?": ("MONTHLY", 3),
    "y|yrs?|years?": ("YEARLY", 1),
}


def as_series(task: Task, recur: str, now: datetime) -> Record:
    """The template for a task that is to repeat, from its due date if it has one."""
    if (rule := read_recur(recur, task, now)) is None:
        return _as_native(task, recur.removeprefix(NATIVE), now)
    if until := task.when("until"):
        rule = ending_on(rule, until, now)
    if task.due:
        since = on_wall(task.due, now.tzinfo)
    else:
        since = rule.start if rule.after_completion else on_wall(now, now.tzinfo)
    record = without(task.record, {"until"})
    return as_template(record, rule, first_slot(rule, since), task.list_zone, now)


def read_recur(recur: str, task: Task, now: datetime) -> Rule | None:
    """None for a native period."""
    if recur.startswith(NATIVE):
        return None
    due = task.due.astimezone(now.tzinfo) if isinstance(task.due, datetime) else task.due
    rule: Rule | None
    if "=" in recur:
        rule = Rule.parse(recur, due or now.date())
    elif plain := _as_rrule(recur):
        _require_due(task, recur)
        rule = Rule.parse(plain, due)
    else:
        # Words, as the model is shown them, count from the due date too.
        rule = read_rule(
            recur, datetime.combine(day_of_slot(due), time(), now.tzinfo) if due else now
        )
    if rule is None:
        raise _unknown_period(recur)
    if isinstance(due, datetime) and not rule.times:
        return replace(rule, times=(due.time().replace(second=0, microsecond=0),))
    return rule


def ending_on(rule: Rule, until: When | None, now: datetime) -> Rule:
    return replace(rule, until=until and day_of_slot(on_wall(until, now.tzinfo)))


def first_slot(rule: Rule, since: Slot) -> Slot:
    slots = list(islice(slots_from(rule, since), 2 * MAX_A_DAY + 1))
    if not slots:
        raise CoachError("That repeat has no date left.", remedy="Check its start and its end.")
    days = [day_of_slot(slot) for slot in slots]
    if days.count(days[0]) > MAX_A_DAY or days.count(days[0] + timedelta(1)) > MAX_A_DAY:
        raise CoachError(
            f"A task can repeat up to {MAX_A_DAY} times a day.", remedy="Use a reminder for that."
        )
    return slots[0]


def changed_rule(
    old: Rule | None, new: Rule | None, series: Task, slot: Slot, due: Slot | None, now: datetime
) -> tuple[Rule, Slot]:
    """A series' rule after a new period or due date, and from when it holds.

    `slot` is where its next instance would have been. What was not asked about is kept.
    """
    old = old and _with_its_day(old)
    rule = new or old
    assert rule is not None
    if old and new and due is None and _names_no_day(new) and len(old.month_days) == 1:
        # The next instance may be on the 28th only because its month is short.
        rule = replace(rule, month_days=old.month_days)
    if old and not (new and (new.count or new.until)):
        rule = replace(rule, until=old.until, count=_count_left(old, series, slot))
    if old and new and len(old.times) > 1 and len(new.times) < 2 and due is None:
        is_same_time = isinstance(slot, datetime) and new.times == (slot.time(),)
        rule = replace(rule, times=old.times) if is_same_time else rule
    if old and not rule.times:
        rule = replace(rule, times=old.times)
    if due is None:
        day = day_of_slot(slot)
        if new and (new.weekdays or new.month_days) and rule.interval == 1 and rule.start <= day:
            # Today is left out where its instance is already closed.
            day = min(day, now.date() + timedelta(1))
            rule = replace(rule, start=day)
        is_same_day = isinstance(slot, datetime) and day == now.date() and len(rule.times) > 1
        return rule, slot if is_same_day else day
    if new:
        return rule, due
    rule = replace(rule, start=day_of_slot(due))
    if isinstance(due, datetime) and len(rule.times) < 2:
        rule = replace(rule, times=(due.time(),))
    is_off = day_of_slot(next(slots_from(rule, rule.start), due)) != rule.start
    has_one_day = len(rule.positions or (*rule.weekdays, *rule.month_days)) < 2
    if (is_off and not has_one_day) or (isinstance(due, datetime) and due.time() not in rule.times):
        # Which of its days or times is to move, only the person knows.
        raise CoachError(
            f"{quoted_title(series.description)} repeats {rule_in_words(rule)}, "
            f"which leaves out {full_date(in_zone(due, now.tzinfo), now)}.",
            remedy="Give all of its new days and times as the repeat, or one of its own dates.",
        )
    if is_off:
        rule = replace(rule, weekdays=(), month_days=(), positions=())
        rule = replace(rule, months=()) if rule.frequency == "YEARLY" else rule
    return rule, due


def _names_no_day(rule: Rule) -> bool:
    """Whether it takes its day of the month from its start."""
    is_by_month = rule.frequency in ("MONTHLY", "YEARLY") and not rule.after_completion
    return is_by_month and not (rule.weekdays or rule.month_days)


def _with_its_day(rule: Rule) -> Rule:
    """The same rule, in a form that keeps its day when its start moves to a short month."""
    return replace(rule, month_days=(rule.start.day,)) if _names_no_day(rule) else rule


def _count_left(rule: Rule, series: Task, slot: Slot) -> int | None:
    if rule.count is None:
        return None
    if rule.after_completion:
        return rule.count - (newest.number - 1 if (newest := newest_of(series)) else 0)
    earlier = takewhile(lambda each: str(each) < str(slot), slots_from(rule, rule.start))
    return max(rule.count - len(list(earlier)), 1)


def _as_rrule(period: str) -> str | None:
    text = "".join(period.lower().split())
    if text == "weekdays":
        return "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"
    for unit, (frequency, size) in UNITS.items():
        if found := re.fullmatch(rf"p?([1-9]\d{{0,2}})(?:{unit})", NAMED.get(text, text)):
            return f"FREQ={frequency};INTERVAL={int(found[1]) * size}"
    return None


def _as_native(task: Task, period: str, now: datetime) -> Record:
    period = " ".join(period.split()) if period.startswith("P") else "".join(period.lower().split())
    if not PERIOD.fullmatch(period):
        raise _unknown_period(period)
    _require_due(task, period)
    if (now - datetime.fromisoformat(task.record["due"])).days > MAX_MISSED_DAYS:
        raise CoachError(
            "A series that starts so long ago would make every missed task at once.",
            remedy="Give the date of the next one.",
        )
    return task.record | {"status": "recurring", "recur": period}


def _require_due(task: Task, period: str) -> None:
    if task.due is None:
        raise CoachError(
            f"When is {quoted_title(task.description)} first due? It needs that to repeat.",
            remedy=f"Nothing is saved yet: send it with a date, as in due:fri recur:{period}.",
        )


def _unknown_period(period: str) -> CoachError:
    return CoachError(
        f"“{period[:30]}” is not a period that a task can repeat by.",
        remedy="Use daily, weekdays, weekly, monthly, yearly, or a number such as 3d or 2w.",
    )
