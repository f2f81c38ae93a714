"""The runs of words in a line that name a time, and how surely each is meant as one."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Literal

from harness.common.errors import CoachError
from harness.dates.days import (
    HOLIDAY,
    HOLIDAY_WORD,
    MONTH,
    ORDINAL,
    TOMORROW,
    WEEKDAY,
    read_weekdays,
)
from harness.dates.lengths import read_length
from harness.dates.readings import Speaker, read_phrase
from harness.dates.spelling import MAX_PHRASE_CHARS, tidy
from harness.dates.times import PART
from harness.dates.when import ZONE
from harness.dates.zones import find_zone

Sense = Literal["date", "doubtful", "title"]
MAX_WORDS = 18
MAX_WORK = 40_000
"""Bounds a line that is all numbers and date words. A try costs about its words cubed."""

NAMED_PART = rf"(?:tonight|(?:this|{TOMORROW}|{WEEKDAY}) (?:{PART}))"
"""A number just before one of these may be its hour."""
_NEAR_DAY = rf"(?:today|{TOMORROW}|{WEEKDAY}|{NAMED_PART})"
_LIKE_A_CLOCK = r"(?:1[0-2]|[1-9]|[012]?\d\.?(?:15|30|45)|0\d00)"
"""Beside a day, such a number may be its time. "500" and "12.50" are amounts."""
_WORD = re.compile(r"[^\s()\[\]]+")
_ANCHOR = re.compile(
    rf".*\d.*|(?:mid-?)?(?:{WEEKDAY}|{MONTH}|{PART}|{TOMORROW}|day|week|month|quarter|year|weekend"
    r"|weekday|workday|fortnight|hour|hr|min|minute|sec|wk)(?:s|'s|s'|ly|-end)?"
    r"|today|toni(?:ght|te)"
    rf"|(?:{WEEKDAY}[/&+-])+{WEEKDAY}|yesterday|noon|tom|[se]on?[dwmqy]w?|cob|eob"
    rf"|someday|daily|everyday"
    r"|annually|bi-?weekly|breakfast|(?:lunch|dinner|supper|bed)(?:time)?|work|business|play|times?"
    rf"|noonish|midnight|now|{HOLIDAY_WORD}"
)
_LINK = re.compile(
    r"[-@&+~]|at|on|by|in|of|the|an?|and|to|till?|until|from|for|between|before|after|ago|due|this"
    r"|next|following|last|(?:up)?coming|every|each|other|single|end|start"
    r"|beginning|mid|middle|early|later?"
    r"|half|past|[ap]m|o'?|(?:o')?clock|oclock|around|about|approx|sharp|ish|um"
    r"|uhr|h|within|over|during"
    r"|couple|few|same|thing|working|close|no|than|starting|starts|ending"
    r"|through|thru|except|but"
    r"|not|excluding|once|twice|per|i|it|it's|is|finish(?:ed|ing)?|complet(?:ed?|ion)|do|did|done"
    r"|latest|itself|hence|right|or|sometime|some|repeat(?:s|ing)?"
)
_BARE_NUMBER = r"(?:\d+(?:[.,]\d+)*(?: ?(?:-|to) ?\d+(?:\.\d+)?)?)"
_AFTER_A_NUMBER = re.compile(
    rf"(?:{MONTH}|[ap]m|o'? ?clock|past|to|till?|after|of|times|and a|business|working|uhr|ish"
    r"|noon|midday|midnight"
    rf"|in the (?:{PART})|\d\d ?[ap]m)\b|- "
)
# What follows one of these says which it is: "room 3.15", "chapter 3", "John 3:16".
_LABEL = re.compile(
    r"(?:chapter|ch|section|page|pp?|part|step|room|rm|floor|gate|platform"
    r"|invoice|order|issue|ticket"
    r"|pr|bug|no|number|version|v|release|episode|season|level|lesson|unit|exercise|question|size"
    r"|ship|deploy|build|score|ratio|grade|verse|psalm|flat|apt|route|bus|item|task|phase|sprint|vol|volume)s?"
)
# After one of these a date word is part of a name: "the Monday report", "Black Friday".
_NAMING = re.compile(
    r"the|an?|my|our|your|his|her|their|some|black|cyber|good|easter|palm|ash|\w+'s"
)
# After one of these the date may be what the task is about: "Prepare slides for Monday".
_BINDING = re.compile(
    r"of|for|about|from|since|to|until|till?|before|after|and|or|not|re|last|next|every|each|other"
    r"|than|with|except|early|late|mid|past|this|between|starting|through"
)
# A word that cannot be what a number counts, or what a weekday describes.
_FUNCTION_WORD = re.compile(
    r"|about|re|with|w/|to|at|in|on|for|and|or|but|if|so|from|by|before|after|the|an?|please|pls|i"
    r"|i'll|we|that|because|when|then|via|regarding|is|will|as"
)
_MEASURE = re.compile(
    r"\w+[^s'u]s|kg|g|lbs?|oz|ml|l|km|cm|mm|inch|cup|tsp|tbsp|mile|people|percent"
    r"|%|euro?|usd|each|off"
)
_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "tomorrow")
_UNREAD = re.compile(
    r"(?<![\w:/.$€£#-])(?:\d\d?(?:[:.]\d+)? ?[ap]m(?:-\w+)?|\d\d:\d\d(?![:\d])"
    r"|\d\d?/\d\d?/\d{2,4}|\d{4}/\w+/\w+|\d{4}-\d\d-\d\d"
    rf"|\d+{ORDINAL} (?:week|of {MONTH})|o'clock|\d+ thousand and|\d+ampm|(?:half"
    rf"|quarter) (?:past|to)|asap(?= \w+day)"
    rf"|(?:every|each) (?:\w+ )?(?:\d+|other|{WEEKDAY}|(?:day|week|month|year|hour|minute)s?)"
    r"|(?:twice|\d+ ?(?:times|x)) (?:an?|per) (?:day|week|month|year)"
    r"|(?:next|this) (?:spring|summer|autumn|fall|winter|term|semester)|(?:by|in|before) (?:q[1-4]"
    rf"|thanksgiving|20[2-9]\d)|(?:early|late|next|this|until|before) (?!may){MONTH}"
    r"|(?:in|within|next) (?:\S+ ){1,3}(?:minute|hour|day|week|month|year)s)(?![\w/-])"
)


@dataclass(frozen=True)
class Span:
    start: int
    end: int
    phrase: str
    """As it is to be read."""
    sense: Sense
    is_bound: bool = False
    """The title would not be a sentence without it."""
    fault: str = ""


def find_spans(line: str, speaker: Speaker, *, needs_date: bool = False) -> list[Span]:
    """Left to right, each as long as it can be. With `needs_date`, one may well come first."""
    words = list(_WORD.finditer(line))
    plain = [tidy(word[0]).strip(":;") for word in words]
    spans: list[Span] = []
    first = work = 0
    while first < len(words):
        ends = _ends(plain, first) if _may_start(words, plain, first, needs_date) else []
        for last in ends:
            start, end = words[first].start(), words[last].end()
            # A sentence's stop stays with the title, but that of "p.m." or "6.3." does not.
            end -= bool(re.fullmatch(r"[^.]+[.!?]", words[last][0]) and last + 1 < len(words))
            phrase = re.sub(r"[()\[\]]", " ", line[start:end]).rstrip(":;,")
            if (work := work + (last - first + 1) ** 3 + 100) > MAX_WORK:
                return [
                    *spans,
                    Span(start, end, phrase, "doubtful", True, "That has too many dates."),
                ]
            if span := _span(line, start, end, phrase, speaker, needs_date):
                spans.append(span)
                first = last
                break
        first += 1
    return spans


def unread_time(text: str) -> str:
    """The first words that look like a time, in text that holds no span."""
    lowered = " ".join(tidy(word) for word in text.split())
    if found := _UNREAD.search(lowered):
        return found[0]
    words = (word for word in set(lowered.split()) if 5 < len(word) < 11 and word[0] in "mtwfs")
    near = (word for word in words if not _ANCHOR.fullmatch(word) and word.isalpha())
    near = (word for word in near if re.search("da|ay|row", word))
    return next((word for word in near if get_close_matches(word, _FULL_NAMES, 1, 0.83)), "")


def with_hour_before(line: str, span: Span) -> Span | None:
    """A day with the number before it as its time, which that may be: "call Bo 930 tomorrow"."""
    before = line[: span.start][-MAX_PHRASE_CHARS:]
    found = re.search(rf"(?:^|(\S+)\s+)({_LIKE_A_CLOCK})\s+$", before)
    if not found or _LABEL.fullmatch(tidy(found[1] or "")):
        return None
    if not re.fullmatch(rf"(?:on |this |next )?{_NEAR_DAY}", tidy(span.phrase)):
        return None
    start = line.rindex(found[2], 0, span.start)
    return replace(span, start=start, phrase=f"{span.phrase} at {found[2]}")


def _ends(plain: list[str], first: int) -> list[int]:
    """The words at which a span from `first` could end, last first."""
    ends: list[int] = []
    last, has_anchor = first, False
    while last < min(len(plain), first + MAX_WORDS):
        size = _zone_words(plain, last) if has_anchor else 0
        if not size and not _LINK.fullmatch(plain[last]):
            if not _ANCHOR.fullmatch(plain[last]):
                break
            has_anchor = True
        last += size or 1
        ends += [last - 1] * has_anchor
    return ends[::-1]


def _zone_words(plain: list[str], first: int) -> int:
    names = ((size, " ".join(plain[first : first + size])) for size in (4, 3, 2, 1))
    fits = (
        n
        for n, name in names
        if first + n <= len(plain) and re.fullmatch(ZONE, name) and find_zone(name)
    )
    return next(fits, 0)


def _may_start(words: list[re.Match[str]], plain: list[str], at: int, needs_date: bool) -> bool:
    word, before = plain[at], plain[at - 1] if at else ""
    following = " ".join(plain[at + 1 : at + 4])
    if word[:1].isdigit() and _LABEL.fullmatch(before) and not re.search(r"[ap]m|\d{4}|:", word):
        # In "room 3 March" the 3 may still be the day, unless another follows.
        return bool(re.match(rf"{MONTH}\b(?! \d\d?\b)|[ap]m\b", following))
    if re.fullmatch(_BARE_NUMBER, word) and not re.fullmatch(r"\d\d?\.\d\d?\.\d*", word):
        # Only the next word can make a number a time: "Pay 12.50 on 15 March" has none.
        if "." in word and re.match(MONTH, following):
            return False
        if re.match(NAMED_PART, following) and re.fullmatch(r"[1-9]|1[0-2]", word):
            return True
        has_unit = read_length(f"1 {following.partition(' ')[0]}")
        return not at or bool(has_unit or _AFTER_A_NUMBER.match(following))
    if re.fullmatch(PART, word):
        return bool(needs_date and not at) or bool(
            re.match(r"of |\d[\d:.]* ?(?:[ap]m|o'? ?clock)", following)
        )
    if word == "the" and re.match(rf"(?:{WEEKDAY}|{MONTH})\b(?! after)", following):
        return False
    if word == "right":
        return following == "now"
    if word == "by" and before in ("stop", "drop", "swing", "come", "pop"):
        return False
    if word == "on" and (
        before == "log" or re.match(rf"(?:today|tonight|{TOMORROW})\b", following)
    ):
        return False  # "Turn it on tomorrow"
    if word in ("start", "end", "repeat") and not at:
        return following.startswith("of ")
    return words[at][0].rstrip(",.:;") not in ("Tom", "SAT") and word not in (
        "-",
        "about",
        "i",
        "for",
        "do",
    )


def _span(
    line: str, start: int, end: int, phrase: str, speaker: Speaker, needs_date: bool
) -> Span | None:
    words = tidy(phrase)
    before = line[:start].split()[-1:]
    # Punctuation parts a date from the words beside it.
    previous = before[0].lower().replace("’", "'") if before else ""
    following = re.match(r"\s+([\w%'/]+)", line[end:]) if line[end - 1].isalnum() else None
    after = following[1] if following else ""
    opens = needs_date and not previous
    is_bound = bool(_BINDING.fullmatch(previous))
    try:
        readings = read_phrase(phrase, speaker)
        is_last = not line[end:].strip(" .!)")
        guess = None if readings else _guess(words, after, is_last=is_last)
        if guess and read_phrase(guess[0], speaker):
            is_named = _NAMING.fullmatch(previous)
            sense: Sense = "title" if is_named else "doubtful" if is_bound else guess[1]
            return Span(start, end, guess[0], sense, is_bound)
    except CoachError as fault:
        return Span(start, end, phrase, "doubtful", True, fault.args[0])
    if not readings:
        return None
    if after[:1].isdigit() and after.isdecimal() and _may_continue(words, line[end:]):
        return Span(start, end, phrase, "doubtful")
    # "7-6" is more likely a date or a score than eleven hours.
    is_long = (readings[0].minutes or 0) > 600 and re.search(r"(?<![:\d])\d\d?-\d\d?$", words)
    if is_long or re.fullmatch(rf"\d+ {NAMED_PART}", words):
        return Span(start, end, phrase, "doubtful", is_bound)
    sense = _sense(phrase, words, previous, after, opens=opens)
    if sense == "date" and (is_bound or _is_rescheduling(line[:start], words)):
        sense, is_bound = "doubtful", True
    when = readings[0].when
    if sense == "date" and when and when.toordinal() < speaker.now.toordinal() and not needs_date:
        sense = "doubtful"
    return Span(start, end, phrase, sense, is_bound)


def _may_continue(words: str, rest: str) -> bool:
    """Whether a number that follows a date could be part of it, as it counts nothing."""
    number, *others = rest.split()
    counts = bool(others) and bool(_MEASURE.fullmatch(others[0].lower()))
    return len(number.strip(".!?")) < 3 and not counts and bool(re.search(rf"\b{MONTH}\b", words))


def _guess(words: str, after: str, *, is_last: bool) -> tuple[str, Sense] | None:
    """A phrase that lacks a small word: "Friday 3", "Mon and Thu 6pm"."""
    found = re.fullmatch(rf"(.*{_NEAR_DAY}) ({_LIKE_A_CLOCK}|[12]\d00)", words)
    if found and not _MEASURE.fullmatch(after.lower()) and not after[:1].isdigit():
        # Any but an hour or a half-hour straight after the day is as often an amount.
        plain = rf".*(?:{WEEKDAY}|{TOMORROW}|today) (?:\d\d?|\d\d[03]0)"
        is_sure = is_last and re.fullmatch(plain, words)
        return f"{found[1]} at {found[2]}", "date" if is_sure else "doubtful"
    found = re.fullmatch(rf"(.*{WEEKDAY} (?:1[3-9]|2\d|3[01]))( at .+)?", words)
    if found and not _MEASURE.fullmatch(after.lower()):
        ending = {"21": "st", "22": "nd", "23": "rd", "31": "st"}.get(found[1][-2:], "th")
        return f"{found[1]}{ending}{found[2] or ''}", "date" if is_last else "doubtful"
    days = re.search(rf"\b((?:{WEEKDAY}(?: and | ?[&/+-] ?| ))+{WEEKDAY})\b", words)
    if days and len(read_weekdays(days[1])) > 1:
        return re.sub(rf"(?:on )?(?={re.escape(days[1])})", "every ", words, count=1), "doubtful"
    return None


def _is_rescheduling(head: str, words: str) -> bool:
    """ "Move the call from 3pm to 4pm" is no appointment."""
    verb = re.search(r"(?i)\b(?:move|reschedule|change|push|postpone|shift|switch)\b", head)
    return bool(verb and " to " in words)


def _sense(phrase: str, words: str, previous: str, after: str, *, opens: bool) -> Sense:
    """`opens` is for the first words of a line that has to hold a time."""

    def is_(pattern: str) -> bool:
        return bool(re.fullmatch(pattern, words))

    next_word = after.lower()
    describes = not _FUNCTION_WORD.fullmatch(next_word) and not next_word[0].isdigit()
    counts = bool(_MEASURE.fullmatch(next_word)) and not (opens and re.search(r"\bat \d+$", words))
    if is_(
        rf".*\b(?:yesterday|ago)\b.*|(?:on )?last {WEEKDAY}\b(?! of| in).*|"
        rf"(?:on )?{MONTH}|24/7|so[wn]|eon"
    ):
        return "title"
    if is_("(?:right )?now"):
        # Not "Apocalypse Now", "for now" or "buy now pay later".
        is_name = phrase.startswith("Now") or _BINDING.fullmatch(previous) or previous == "by"
        return "title" if is_name or (not opens and (after or not previous)) else "date"
    if is_(r"tom|tod|sod|so[mqy]|(?:the )?weekend|(?:the )?next day|\d+h\d+|p\d\w+|\d{8}|\+\d+m?"):
        return "title"
    if is_(rf"(?:the )?(?:{HOLIDAY})(?: \d{{4}})?"):
        return "title"
    if is_(rf"(?:the )?(?:{PART})|(?:early|late) (?:{PART})|{MONTH} \d{{4}}"):
        return "date" if opens else "title"
    if read_length(words):
        return "date" if opens else "title"
    if is_(r"sun|sat") and re.match(
        r"nav|cream|screen|block|lotion|tan|hat|glass|salut", next_word
    ):
        return "title"
    if is_(rf"(?:by |on )?{_BARE_NUMBER}|(?:from|between) \d+ (?:to|and) \d+") and not is_(
        r"(?:by |on )?(?:\d\d?\.\d\d?\.(?:\d{4}|[2-4]\d)|\d{4}\.\d\d\.\d\d)"
    ):
        is_marked = (
            words[0].isalpha() and not counts and (opens or not describes or " " in words[3:])
        )
        return "doubtful" if is_marked or (opens and not counts) else "title"
    if _NAMING.fullmatch(previous) and not re.match(r"(?:on|at|by|in|every|next|this) ", words):
        if not previous.endswith("'s"):
            return "doubtful" if re.search(r"\d", words) and not is_(rf"\d+{ORDINAL}") else "title"
        if is_(rf"\d+{ORDINAL}"):
            return "title"
    if is_(rf"(?:on |by )?(?:the )?\d+{ORDINAL}"):
        is_bare = " " not in words
        if (describes and not (opens and not is_bare)) or (is_bare and phrase[0].isalpha()):
            return "title"
        return (
            "doubtful" if is_bare or (words.startswith("the") and phrase[-3].isalpha()) else "date"
        )
    if is_(r"\d\d?/\d\d?"):
        is_fraction = is_(r"1/[2348]|2/3|3/4")
        if counts or next_word == "of" or (is_fraction and describes and not opens):
            return "title"
        return "doubtful" if is_fraction else "date"
    if (
        is_(r"\d\d?:\d\d")
        and (counts or _LABEL.fullmatch(previous) or is_(r"\d:\d[^05]"))
        and not opens
    ):
        return "title"
    if phrase in ("Today", "Tomorrow", "Tonight") and previous in ("usa", "psychology"):
        return "title"
    if (
        is_(rf"\w+ly|annual|everyday|(?:{WEEKDAY}|weekday|weekend|{PART})s")
        and describes
        and not opens
    ):
        return "title" if previous else "doubtful"
    if (
        is_(
            rf"(?:on|by) the (?:{WEEKDAY}|weekend|{PART})|in the (?:{PART})|(?:on|at) (?:{HOLIDAY})"
        )
        and describes
        and not opens
    ):
        return "doubtful"
    if not opens and describes and (is_(r"the (?!day ).*") or (counts and is_(rf"\d+ {MONTH}"))):
        return "doubtful"
    if is_(WEEKDAY) and describes and not opens:
        return "title" if words in ("sun", "sat", "wed") and previous else "doubtful"
    if is_(
        rf"(?:in|by|during) {MONTH}(?: \d{{4}})?|tom .*|at night|(?:at|with|over) "
        rf"(?:breakfast|lunch|dinner)"
    ):
        return "doubtful"
    if is_(r"(?!at ).*(?<!at) \d\d?\.\d\d?|.*at \d{3}|.* [pcm]t") and (
        describes or not words.endswith("t")
    ):
        return "doubtful"
    if is_(
        rf".*(?:at|by|around|before|@|(?<!\d{{4}}-\d\d)-|to|{WEEKDAY}|{TOMORROW}) ?\d+(?:\.\d+)?"
    ):
        return "doubtful" if counts or (after[:1].isupper() and describes and not opens) else "date"
    if is_(r"\d+ (?:may|march)|(?:may|march) \d+") and phrase.islower() and describes and not opens:
        return "doubtful"
    return "date"
