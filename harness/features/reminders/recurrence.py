"""The time, repeat and text of a `/remind` line."""

import re
from dataclasses import dataclass, replace
from datetime import datetime, time

from harness.common.errors import CoachError
from harness.common.words import full_date
from harness.dates.repeats import Repeat, read_schedule
from harness.dates.rules import Rule
from harness.dates.sentences import (
    is_ordinary,
    leading_date,
    names_a_time,
    split_trailing_date,
)
from harness.dates.spelling import tidy, unreadable
from harness.dates.times import wall_clock
from harness.dates.when import END_OF_DAY, only_option, read_when
from harness.features.reminders.rings import for_reminder

USUAL_TIME = time(9)
END_OF_WORK = time(17)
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
    rule: Rule | None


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


def _rule(repeat: Repeat, first: datetime) -> Rule:
    rule = Rule("DAILY", first.date(), interval=repeat.days)
    if repeat.months:
        days: tuple[int, ...] = (repeat.month_day or first.day,)
        rule = replace(rule, frequency="MONTHLY", interval=repeat.months, month_days=days)
        if repeat.months % 12 == 0:
            rule = replace(rule, frequency="YEARLY", interval=repeat.months // 12)
    elif repeat.minutes:
        rule = replace(rule, frequency="MINUTELY", interval=repeat.minutes)
    elif repeat.days % 7 == 0:
        days = tuple(sorted(repeat.weekdays))
        rule = replace(rule, frequency="WEEKLY", interval=repeat.days // 7, weekdays=days)
    return for_reminder(rule, first)
