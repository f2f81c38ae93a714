"""Where a date ends a sentence, and where a date word only belongs to it."""

import re
from datetime import datetime

from harness.common.errors import CoachError
from harness.dates.days import MONTH, ORDINAL, WEEKDAY
from harness.dates.lengths import read_length
from harness.dates.repeats import read_schedule
from harness.dates.spelling import MAX_PHRASE_CHARS, tidy, unreadable
from harness.dates.times import PART, read_times
from harness.dates.when import read_when

MAX_WORDS = 12

# Readable as dates, but at the end of a title more likely a name, a number or a thing.
_ORDINARY = re.compile(
    rf"(?:on )?{MONTH}|(?:on |by )?(?:tom|tod|sod|so[nwmqy]+)|now|sun|sat|wed|(?:the )?weekend"
    rf"|(?:the |at )?(?:{PART})|\d+{ORDINAL}|the (?!day after).*|(?:by )?\d+|(?:by |on )?\d+[.-]\d+"
    r"|\d/\d\d?|\d\d/\d|\d\d?[.-]\d\d?[.-]\d\d|\d:\d[^05]|\+.*|\d+h\d+"
    r"|.*\b(?:yesterday|ago)\b.*|(?:on )?last .*"
)
# A date doesn't start with these: "Call Tom at 5", "Movie night Friday", "Turn it on tomorrow".
_TITLES_END = re.compile(
    rf"(?i)(?:tom|tod|night|on (?:today|tomorrow|tonight|next|this))\b"
    rf"|{MONTH},? (?:at |\d+(?::| ?[ap]m))"
)
_TIME_LIKE = re.compile(r"(?i)(?:at \d+|\d+:\d+|\d+ ?[ap]m|0\d{3})\b")
# After one of these the date is what the task is about: "Prepare slides for Monday".
_BINDING = re.compile(
    r"the|an?|my|our|your|their|of|for|about|from|since|to|until|till|before|after|and|or|not|re:?"
    r"|last|next|every|each|other|than|with|black|cyber|good|easter|\d+(?:st|nd|rd|th)"
    r"|first|second|third|fourth"
)
_A_DAY = re.compile(rf"(?i)\b(?:{WEEKDAY}|tomorrow|weekend|next week|\d+ {MONTH}|{MONTH} \d+)\b")


def is_ordinary(phrase: str) -> bool:
    words = tidy(phrase)
    return bool(_ORDINARY.fullmatch(words) or read_length(words))


def names_a_time(phrase: str, now: datetime) -> bool:
    try:
        return bool(read_when(phrase, now) or read_schedule(phrase, now))
    except CoachError:
        # "31 Feb" is meant as a date. Whoever reads it next says what is wrong with it.
        return True


def leading_date(text: str, now: datetime) -> str:
    """The longest run of words at the start that names a time."""
    ends = [word.end() for word in re.finditer(r"\S+", text[: MAX_PHRASE_CHARS + 1])][:MAX_WORDS]
    phrases = (text[:end] for end in reversed(ends))
    phrase = next((each for each in phrases if names_a_time(each.rstrip(":"), now)), "")
    rest = text[len(phrase) :].lstrip()
    if phrase[-1:].isalnum() and (left_over := _TIME_LIKE.match(rest)):
        raise unreadable(f"{phrase} {left_over[0]}", "a time", "“tomorrow 3pm” or “fri 15:00”")
    return phrase


def _ends_a_name(title: str, phrase: str) -> bool:
    """Nobody capitalises "today" in mid-sentence, except in a name: "Read USA Today"."""
    *earlier, previous = title.split()
    return phrase in ("Today", "Tomorrow", "Tonight") and bool(earlier) and previous[0].isupper()


def split_trailing_date(text: str, now: datetime) -> tuple[str, str]:
    """The sentence and the date that ends it, or all of it and "" if there is any doubt."""
    starts = [word.start() for word in re.finditer(r"\S+", text)][1:][-MAX_WORDS:]
    for start in starts:
        title, phrase = text[:start].rstrip(), text[start:]
        previous = title.split()[-1].lower()
        if _TITLES_END.match(phrase) or (
            phrase.lower().startswith("by ") and previous in ("stop", "drop", "swing", "come")
        ):
            continue
        if not names_a_time(phrase, now):
            continue
        # In "Monday's call at 3pm" the time is not today's.
        elsewhen = read_times(tidy(phrase)) and _A_DAY.search(title)
        bound = _BINDING.fullmatch(previous)
        repeats = re.search(r"(?i)\bevery \w+$", title)
        if is_ordinary(phrase) or elsewhen or bound or repeats or _ends_a_name(title, phrase):
            break
        return title.rstrip(" ,-–—") or title, phrase
    return text, ""
