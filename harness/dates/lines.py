"""A line of text as a title and its time. What is not certain is asked."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, time
from itertools import permutations

from harness.common.errors import CoachError
from harness.dates.days import ORDINAL, TOMORROW, WEEKDAY
from harness.dates.lengths import read_length
from harness.dates.readings import DateQuestion, Reading, Speaker, read_phrase
from harness.dates.spans import NAMED_PART, Span, find_spans, unread_time, with_hour_before
from harness.dates.spelling import MAX_PHRASE_CHARS, tidy, unreadable
from harness.dates.times import PART
from harness.dates.zones import find_zone

MAX_READINGS = 4
MAX_JOINED = 3
_A_DAY = re.compile(rf"(?i)\b(?:(?!sun\b|sat\b){WEEKDAY}|{TOMORROW}|yesterday)(?:['’]s)?\b")
_BARE_HOUR = re.compile(r"(?i)(?:\bat |@ ?|[a-z] (?=\d\d?:))(?:[1-9]|1[01])(?:[:.]\d\d)?$")
_HALVES_OF_DAY = {
    r"wake|alarm|get up|breakfast|morning|sunrise": ("am",),
    r"dinner|supper|drinks|party|pub|bed(?:time)?|evening|night|concert|movie|cinema": ("pm",),
    r"flight|airport|train|taxi|run|swim|gym": ("am", "pm"),
}
"""What a title says about an hour that has no am or pm."""
_PLACE = re.compile(r"\s+\(?(?:in )?((?:[A-Z][^\W\d]+ ?){1,3})")
_LEFT_OVER = re.compile(
    r"(?i)\s+((?:except|until|till|starting|unless|but not)\b.*|(?:and|or|&) (?:at )?\d.*"
    r"|(?:after|before|around) \d\d?\b|\d\d?h [a-z][smdt]t\b)"
)
_COUNTED = re.compile(
    rf"\d\d?{ORDINAL} \| (?:last |{WEEKDAY} (?:after|before|from|to)\b)"
    rf"|\d\d? \| {WEEKDAY}s from|(?:closest|nearest) \| {WEEKDAY}"
)
"""A word that picks which day is meant, a bar, and the span after it: "3 | Fridays from now"."""


def read_line(text: str, speaker: Speaker, line: str = "", usual: time | None = None) -> Reading:
    """Raises `DateQuestion` unless `text`, which is part of `line`, has just one reading.

    `usual` is for what cannot do without a time: a repeat that names none is at that one.
    """
    line, needs_date = line or text, usual is not None
    every = find_spans(text, speaker, needs_date=needs_date)
    spans = [span for span in every if span.sense != "title"]
    # Beside a date, "now" is part of the message: "in 5 min leave now".
    spans = [s for s in spans if not re.fullmatch(r"(?:right )?now", tidy(s.phrase))] or spans
    unread = unread_time(
        _without(text, [s for s in every if not read_length(tidy(s.phrase))], " ; ")
    )
    if not spans and not unread:
        return Reading(title=text)
    phrase = " … ".join(text[span.start : span.end].rstrip(":,") for span in spans) or unread
    if answer := speaker.answer(line, phrase):
        return answer
    readings = _joined(text, spans, speaker, usual)
    doubt = next((span.fault for span in spans if span.fault), "")
    doubt = doubt or next((each.doubt for each in readings if each.doubt), "")
    if unread := unread or _unread_beside(text, spans, readings):
        doubt = doubt or f"I can't read “{unread[:40]}” as part of a date."
    is_sure = bool(readings) and not doubt and all(span.sense == "date" for span in spans)
    if is_sure:
        # A time alone is today's, unless the title names a day: "Monday's call at 3pm".
        day = _A_DAY.search(readings[0].title)
        if day and not re.search(r"(?i)[a-z]{3}|\d[/.-]\d+[/.-]|\d/\d", re.sub("noon", "", phrase)):
            is_sure = False
            with suppress(CoachError):
                on_day = read_phrase(f"{re.sub('.s$', '', day[0])} {phrase}", speaker, usual)
                readings += [replace(each, title=readings[0].title) for each in on_day]
        readings += _elsewhere(text, spans, readings, speaker.now)
        if len(spans) == 1 and (timed := with_hour_before(text, spans[0])):
            readings += _joined(text, [timed], speaker, usual)
    else:
        sure = [span for span in spans if span.sense == "date"]
        alone = [[span] for span in spans[:MAX_READINGS]]
        for some in (sure, *alone, [_less_number(text, span) for span in spans]):
            readings += _joined(text, some, speaker, usual)
    distinct = {each.in_words(speaker.now): each for each in reversed(readings)}
    readings = [each for each in readings if distinct[each.in_words(speaker.now)] is each]
    if is_sure and len(readings) == 1:
        return readings[0]
    if not readings and not doubt:
        doubt = f"I can't read “{phrase[:60]}” as one date."
    undated = [] if needs_date else [Reading(title=text)]
    raise DateQuestion(line, phrase, readings[:MAX_READINGS] + undated, doubt, speaker.now)


def leading_date(text: str, speaker: Speaker) -> str:
    """The longest run of words at the start that names a time, as after "due:"."""
    ends = [word.end() for word in re.finditer(r"\S+", text[: MAX_PHRASE_CHARS + 1])][:12]
    phrases = (text[:end] for end in reversed(ends))
    phrase = next((each for each in phrases if _names_a_time(each, speaker)), "")
    left_over = re.match(r"(?i) +(at \d+|\d+:\d+|\d+ ?[ap]m|0\d{3})\b", text[len(phrase) :])
    if phrase[-1:].isalnum() and left_over:
        raise unreadable(f"{phrase} {left_over[1]}", "a time", "“tomorrow 3pm” or “fri 15:00”")
    return phrase


def _names_a_time(phrase: str, speaker: Speaker) -> bool:
    try:
        return any(not each.rule for each in read_phrase(phrase, speaker))
    except CoachError:
        # "31 Feb" is meant as a date. Whoever reads it next says what is wrong with it.
        return True


def _joined(
    text: str, spans: Sequence[Span], speaker: Speaker, usual: time | None
) -> list[Reading]:
    """The spans as one phrase: "on the 15th … at 7pm"."""
    if not 0 < len(spans) <= MAX_JOINED or any(span.fault for span in spans):
        return []
    title = _without(text, [span for span in spans if not span.is_bound]) or ""
    for order in permutations(span.phrase for span in spans):
        # Nobody means months by "5m tea".
        phrase = re.sub(r"(?i)^(\d+m)$", r"in \1", " ".join(order))
        with suppress(CoachError):
            if readings := _by_title(phrase, title, speaker, usual):
                return [replace(each, title=title, phrase=phrase) for each in readings]
    return []


def _less_number(text: str, span: Span) -> Span:
    """In "tomorrow 12 pack" the number may belong to the title."""
    if lead := re.match(rf"(?i)\w+,?\s+(?={NAMED_PART})", span.phrase):
        return replace(span, start=span.start + lead.end(), phrase=span.phrase[lead.end() :])
    typed = re.sub(r"(?:\s+at)?\s+[\d.]+$", "", text[span.start : span.end])
    return replace(span, end=span.start + len(typed), phrase=typed)


def _by_title(phrase: str, title: str, speaker: Speaker, usual: time | None) -> list[Reading]:
    readings = read_phrase(phrase, speaker, usual)
    if not readings or not _BARE_HOUR.search(phrase) or re.search(rf"(?i){PART}|-", phrase):
        return readings
    hints = (
        halves
        for words, halves in _HALVES_OF_DAY.items()
        if re.search(rf"(?i)\b(?:{words})\b", title)
    )
    halves = sorted({half for each in hints for half in each})
    if len(halves) > 1 and not re.search(r"\b[4-9](?:[:.]\d\d)?$", phrase):
        return readings
    return [
        each for half in halves for each in read_phrase(phrase + half, speaker, usual)
    ] or readings


def _without(text: str, spans: Sequence[Span], joint: str = " ") -> str:
    for span in reversed(spans):
        head, tail = text[: span.start].rstrip(), text[span.end :].lstrip()
        if head[-1:] + tail[:1] in ("()", "[]"):
            head, tail = head[:-1], tail[1:]
        elif tail[:1] == ")" and "(" in text[span.start : span.end]:
            tail = tail[1:]
        head, tail = re.sub(r"[\s,:@–—-]+$", "", head), re.sub(r"^(?:[,:–—-]*\s+|[.!]$)", "", tail)
        gap = "" if tail[:2] in (". ", "! ", "? ") else joint
        text = f"{head}{gap}{tail}" if head and tail else head or tail
    return text


def _unread_beside(text: str, spans: Sequence[Span], readings: Sequence[Reading]) -> str:
    """Words beside a span that go on with it: "every day except holidays", "3pm NPT"."""
    repeats = any(each.rule for each in readings)
    for span in spans:
        after = text[span.end :]
        before = "".join(text[: span.start].split()[-1:])
        rest = text[span.start :][: MAX_PHRASE_CHARS // 2]
        if _COUNTED.match(f"{tidy(before)} | {tidy(rest)}"):
            return before
        if (found := _LEFT_OVER.match(after)) and (repeats or re.search(r"\d", found[1][:12])):
            return found[1]
        is_clock = re.search(r"(?i)(?:\d ?[ap]m|:\d\d)$", span.phrase)
        if is_clock and (found := re.match(r"\s+([A-Z]{1,3}[SD]T|(?!same|this)\w+ time)\b", after)):
            return found[1]
        if is_clock and (found := re.match(r"\s+([A-Z]{2,4})\b", after)) and find_zone(found[1]):
            return found[1]
    return ""


def _elsewhere(
    text: str, spans: Sequence[Span], readings: Sequence[Reading], now: datetime
) -> list[Reading]:
    """In "3pm London" the city may be the place or the clock."""
    if not (place := _PLACE.match(text, spans[-1].end)):
        return []
    names = place[1].split()
    zones = (find_zone(" ".join(names[:size])) for size in range(len(names), 0, -1))
    if not (zone := next(filter(None, zones), None)) or not re.search(
        r"(?i)\d ?[ap]m$|:\d\d$", spans[-1].phrase
    ):
        return []
    return [
        replace(each, when=each.when.replace(tzinfo=zone).astimezone(now.tzinfo), end=None)
        for each in readings
        if isinstance(each.when, datetime) and not each.rule and not each.end
    ]
