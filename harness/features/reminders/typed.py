"""The words after /remind as reminders."""

import re
from dataclasses import dataclass
from datetime import datetime, time

from harness.common.errors import CoachError, refuse_longer
from harness.common.words import full_date
from harness.dates.lines import read_line
from harness.dates.lists import split_list
from harness.dates.readings import DateQuestion, Speaker
from harness.dates.rules import Rule
from harness.dates.spans import find_spans
from harness.dates.spelling import tidy, unreadable
from harness.dates.stored import SOMEDAY
from harness.dates.times import wall_clock
from harness.dates.when import END_OF_DAY
from harness.features.reminders.rings import for_reminder

USUAL_TIME = time(9)
END_OF_WORK = time(17)
MAX_CHARS = 10_000
MAX_LINES = 20

_EXAMPLES = "“in 20 min stretch”, “tomorrow 3pm call Bo” or “every weekday 9:15 stand-up”"
_ADDRESS = re.compile(r"(?i)^(?:remind )?me\s+")


@dataclass(frozen=True)
class TypedReminder:
    at: datetime
    text: str
    rule: Rule | None


def read_reminders(text: str, speaker: Speaker) -> list[TypedReminder]:
    """One for each line if each names a time. Otherwise the lines are one message."""
    refuse_longer(text, MAX_CHARS)
    lines = split_list(text, "remind") if len(text.strip().splitlines()) > 1 else []
    if not 1 < len(lines) <= MAX_LINES or not all(_has_time(line, speaker) for line in lines):
        lines = [text.strip()]
    return [_read(line, speaker) for line in lines if line not in speaker.handed_over]


def _has_time(line: str, speaker: Speaker) -> bool:
    spans = find_spans(_ADDRESS.sub("", line), speaker, needs_date=True)
    return any(span.sense != "title" for span in spans)


def _read(line: str, speaker: Speaker) -> TypedReminder:
    now = speaker.now
    words, *literal = re.split(r"\s--\s", _ADDRESS.sub("", line), maxsplit=1)
    try:
        reading = read_line(words, speaker, line, USUAL_TIME)
    except DateQuestion as question:
        if not question.readings:
            question.args = (f"{question.args[0]} Try {_EXAMPLES}.",)
        raise
    if (at := reading.when) is None or at == SOMEDAY:
        raise unreadable(line, "a reminder with a time", _EXAMPLES)
    if not isinstance(at, datetime):
        is_late = re.search(rf"\b{END_OF_DAY}\b", tidy(reading.phrase))
        at = wall_clock(at, END_OF_WORK if is_late else USUAL_TIME, now.tzinfo)
        if at.date() == now.date() and at <= now:
            raise CoachError(
                f"“{reading.phrase}” needs a time.", remedy="Try “at 9pm” or “in 1 hour”."
            )
    if at.timestamp() < now.timestamp():
        raise CoachError(f"{full_date(at, now)} has already passed.", remedy="Give a later time.")
    message = re.sub(r"(?i)^(?:me to|to|that)\s+", "", reading.title)
    if not (message := " ".join([message, *literal]).strip()):
        raise CoachError("What should I remind you of?", remedy=f"Try {_EXAMPLES}.")
    return TypedReminder(at, message, reading.rule and for_reminder(reading.rule, at))
