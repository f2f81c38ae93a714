"""When a reminder rings: from the person's words to a stored rule, and from that to a time.

A rule is "<period>@<first ring on the wall clock>", such as "7d:mon,thu@2027-01-04T18:00". It names
no zone, so it follows the person over daylight saving and when they travel.
"""

import math
import re
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta

from dateutil.relativedelta import relativedelta

from harness.common.errors import CoachError
from harness.common.words import count, duration, full_date
from harness.dates.days import DAY_NAMES, WORKING_DAYS, read_weekdays
from harness.dates.repeats import Repeat, read_repeat, read_schedule
from harness.dates.sentences import (
    is_ordinary,
    leading_date,
    names_a_time,
    split_trailing_date,
)
from harness.dates.spelling import tidy, unreadable
from harness.dates.times import wall_clock
from harness.dates.when import END_OF_DAY, only_option, read_when

USUAL_TIME = time(9)
END_OF_WORK = time(17)
SHORTEST_REPEAT_MINUTES = 5
MAX_REMINDER_CHARS = 10_000

_EXAMPLES = "“in 20 min stretch”, “tomorrow 3pm call Bo” or “every weekday 9:15 stand-up”"
_REST_OF_A_TIME = re.compile(
    r"(?i)(?:every|except|until|starting|and (?:at )?\d+\w*|on the \d+\w*)\b"
)
# They start like a day, and name a person or a thing.
_NOT_A_DAY = re.compile(
    r"Tom\b|(?i:sat[ -]nav|sun[ -](?:cream|screen|block|lotion|tan|hat|glasses|shade|salutation))"
)
_ZONE = re.compile(r"(?:UTC|GMT|BST|CES?T|IST|JST|[ECMP][SD]T|[EP]T|[A-Z][a-z]+ time)\b")


@dataclass(frozen=True)
class ReminderPhrase:
    at: datetime
    text: str
    rule: str | None


def parse_reminder(text: str, now: datetime) -> ReminderPhrase:
    """The time may come first, last, or both: "tomorrow call Bo at 4"."""
    if len(text) > MAX_REMINDER_CHARS:
        raise CoachError(f"That is over {MAX_REMINDER_CHARS:,} characters.", remedy="Shorten it.")
    pieces, message = _split(re.sub(r"(?i)^(?:remind )?me\s+", "", text.strip()), now)
    if not pieces:
        raise unreadable(text, "a reminder with a time", _EXAMPLES)
    # Nobody means months by "5m tea".
    phrase = re.sub(r"(?i)^(\d+m)$", r"in \1", " ".join(pieces))
    rule = None
    if schedule := read_schedule(phrase, now, USUAL_TIME):
        at = only_option(schedule.start_words, schedule.firsts, now)
        assert isinstance(at, datetime)
        rule = _rule(schedule.repeat, datetime.combine(at.date(), schedule.at or at.time()))
    else:
        at = only_option(pieces[0], read_when(phrase, now), now)
    if not isinstance(at, datetime):
        late = re.search(rf"\b{END_OF_DAY}\b", tidy(phrase))
        at = wall_clock(at, END_OF_WORK if late else USUAL_TIME, now.tzinfo)
        if at.date() == now.date() and at <= now:
            raise CoachError(f"“{phrase}” needs a time.", remedy="Try “at 9pm” or “in 1 hour”.")
    if at.timestamp() <= now.timestamp():
        raise CoachError(f"{full_date(at, now)} has already passed.", remedy="Give a later time.")
    if not (message := re.sub(r"(?i)^(?:[-–—:]\s+)?(?:me to\s+|to\s+|that\s+)?", "", message)):
        raise CoachError("What should I remind you of?", remedy=f"Try {_EXAMPLES}.")
    return ReminderPhrase(at, message, rule)


def _split(text: str, now: datetime) -> tuple[list[str], str]:
    """The words that give the time, and the message."""
    head = leading_date(text, now)
    if len(head.split()) == 1 and _NOT_A_DAY.match(text):
        message, tail = split_trailing_date(text[len(head) :], now)
        return [tail] if tail else [], head + message
    rest, head = text[len(head) :].strip(), head.rstrip(":")
    if head and (zone := _ZONE.match(rest)):
        raise CoachError(
            f"I can't place “{head} {zone[0]}”.", remedy="Give the time in your own zone."
        )
    if _REST_OF_A_TIME.match(rest):
        # Going by the head alone would ring at times that were not asked for.
        return [], text
    message, tail = split_trailing_date(rest, now)
    if head and tail and names_a_time(f"{head} {tail}", now):
        return [head, tail], message
    if head and not (tail and is_ordinary(head)):
        return [head], rest
    message, tail = split_trailing_date(text, now)
    return [tail] if tail else [], message


def repeat_rule(phrase: str, at: datetime) -> str:
    """`at` is the first time, in the person's zone."""
    if not (repeat := read_repeat(phrase)):
        raise unreadable(
            phrase, "a repeat", "“daily”, “weekdays”, “mon,thu”, “monthly” or “every 2 weeks”"
        )
    return _rule(repeat, at)


def _rule(repeat: Repeat, first: datetime) -> str:
    if 0 < repeat.minutes < SHORTEST_REPEAT_MINUTES:
        raise CoachError(
            "That repeats too often.", remedy=f"Leave at least {SHORTEST_REPEAT_MINUTES} minutes."
        )
    if repeat.months:
        period = f"{repeat.months}mo:{repeat.month_day or first.day}"
    elif repeat.weekdays:
        period = f"{repeat.days}d:{','.join(DAY_NAMES[day] for day in sorted(repeat.weekdays))}"
    else:
        period = f"{repeat.days}d" if repeat.days else f"{repeat.minutes}min"
    return f"{period}@{first:%Y-%m-%dT%H:%M}"


def _read_rule(rule: str) -> tuple[Repeat, datetime]:
    if not (found := re.fullmatch(r"(\d+)(mo|d|min)(?::([\w,]+))?@(.+)", rule)):
        raise ValueError(f"not a repeat rule: {rule!r}")
    size, on = int(found[1]), found[3] or ""
    if found[2] == "mo":
        repeat = Repeat(months=size, month_day=int(on))
    elif found[2] == "d":
        repeat = Repeat(days=size, weekdays=read_weekdays(tidy(on)))
    else:
        repeat = Repeat(minutes=size)
    return repeat, datetime.fromisoformat(found[4])


def is_interval(rule: str) -> bool:
    """Whether it names a length of time, such as 20 minutes, and not a time of day."""
    return bool(_read_rule(rule)[0].minutes)


def next_ring(rule: str, after: datetime) -> datetime:
    """The first ring strictly after `after`, on the wall clock of its zone."""
    repeat, first = _read_rule(rule)
    readings = repeat.occurrences(first, after.date())
    rings = (wall_clock(each.date(), each.time(), after.tzinfo) for each in readings)
    # Times in one zone compare by their wall clock, which is wrong in a doubled hour.
    ring = next(ring for ring in rings if ring.timestamp() > after.timestamp())
    if 0 < repeat.minutes <= 60:
        # A short interval goes on through the second pass of a doubled hour.
        step = timedelta(minutes=repeat.minutes)
        sooner = ring.astimezone(UTC) - step
        while sooner > after.astimezone(UTC) and sooner.astimezone(after.tzinfo).fold:
            ring, sooner = sooner.astimezone(after.tzinfo), sooner - step
    return ring


def ring_after_travel(rule: str, planned: datetime, now: datetime) -> datetime:
    """`planned` is in the zone that was left.

    Going west does not bring back a day's ring, and going east does not skip one: if its time has
    passed in the new zone, the result is in the past, and it rings late.
    """
    if is_interval(rule):
        return min(next_ring(rule, now), planned, key=datetime.timestamp)
    # Half a day, since a skipped hour may have moved the planned ring off its usual time.
    return next_ring(rule, planned.replace(tzinfo=now.tzinfo) - timedelta(hours=12))


def started_earlier(rule: str, by: timedelta) -> str:
    """The same days and times, begun at least that much sooner."""
    repeat, first = _read_rule(rule)
    if repeat.months:
        periods = math.ceil(by / timedelta(days=28 * repeat.months))
        return _rule(repeat, first - relativedelta(months=periods * repeat.months))
    period = timedelta(days=repeat.days, minutes=repeat.minutes)
    return _rule(repeat, first - math.ceil(by / period) * period)


def describe_rule(rule: str) -> str:
    """ "every weekday at 09:15"."""
    repeat, first = _read_rule(rule)
    if repeat.minutes:
        return f"every {duration(timedelta(minutes=repeat.minutes))}"
    if repeat.months % 12 == 0 and repeat.months:
        period = f"{_several(repeat.months // 12, 'year')} on {repeat.month_day} {first:%b}"
    elif repeat.months:
        day = "the last day" if repeat.month_day == 31 else f"day {repeat.month_day}"
        period = f"{_several(repeat.months, 'month')} on {day}"
    elif repeat.days % 7:
        period = _several(repeat.days, "day")
    else:
        days = repeat.weekdays or {first.weekday()}
        names = ", ".join(DAY_NAMES[day].title() for day in sorted(days))
        weekly = "weekday" if days == WORKING_DAYS else names
        period = weekly if repeat.days == 7 else f"{repeat.days // 7} weeks on {names}"
    return f"every {period} at {first:%H:%M}"


def _several(number: int, unit: str) -> str:
    return unit if number == 1 else count(number, unit)
