"""One spelling for the many ways to type the same phrase."""

import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache

from harness.common.errors import CoachError
from harness.common.words import one_line

MAX_PHRASE_CHARS = 100

_SMALL = (
    "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen"
)
_NTH = (
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
)
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
_NUMBERS = {word: number for number, word in enumerate(_SMALL.split(), 1)} | _TENS
_ORDINALS = {word: number for number, word in enumerate(_NTH.split(), 1)} | {"thirtieth": 30}
_SPELLED = re.compile(
    rf"(?<![\w'])(?:({'|'.join(_TENS)})[ -](?=[a-z]))?({'|'.join(_NUMBERS | _ORDINALS)})(?![\w'])"
)


_SPOKEN_TIME = re.compile(
    rf"\b({'|'.join(_SMALL.split()[:12])})[ -](?=(?:fifteen|twenty|thirty|forty|fifty)\b)"
)


_VARIANTS = {
    "arvo": "afternoon",
    "morn": "morning",
    "nite": "night",
    "nxt": "next",
    "wknd": "weekend",
    "alternate": "other",
}
_RUN_TOGETHER = re.compile(
    r"\b(at|by|in|tomorrow|tmrw?|[a-z]+day)(?=\d[\d:.]* ?(?:[ap]m|mins?|minutes|hrs?|hours?)\b)"
)
_LONG_NAMES = (
    "monday tuesday wednesday thursday friday saturday sunday tomorrow january february september "
    "october november december"
)
_OTHER_DAYS = ("week", "workday", "someday", "midday", "today", "mayday")
"""Words with a meaning of their own, however near to a name they are."""


@lru_cache(maxsize=2048)
def _respelled(word: str) -> str:
    """A slip of the finger is mended only where one name fits and no other word is likely."""
    names = [name for name in _LONG_NAMES.split() if name[0] == word[0]]
    if len(word) < 6 or word.startswith((*names, *_OTHER_DAYS)):
        return _VARIANTS.get(word, word)
    # "Sturdy" and "sundry" are as near to a weekday as most slips are.
    names = [n for n in names if n[-3:] == word[-3:] or sorted(n) == sorted(word)]
    near = get_close_matches(word, names, 2, 0.75 if word.startswith("we") else 0.82)
    return near[0] if len(near) == 1 else _VARIANTS.get(word, word)


def _in_figures(found: re.Match[str]) -> str:
    tens, word = _TENS.get(found[1], 0), found[2]
    if word == "second" and re.search(r"(?:\d|\ba|\bone) $", found.string[: found.start()]):
        return found[0]
    number = _NUMBERS.get(word) or _ORDINALS[word]
    figures = f"{tens} {number}" if tens and number > 9 else str(tens + number)
    ending = {1: "st", 2: "nd", 3: "rd"}.get(number, "th")
    return figures + ending * (word in _ORDINALS)


@lru_cache(maxsize=512)
def tidy(text: str) -> str:
    """Lower case, single spaces, digits for number words. Empty if too long to be a phrase."""
    text = " ".join(text.split())
    if len(text) > MAX_PHRASE_CHARS:
        return ""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'")
    text = re.sub("[–—]", "-", text)
    # A space or a colon missed on a phone: "at3pm", "in5 min", "5;30pm".
    text = re.sub(r"(?<=\d);(?=\d\d ?[ap]m\b)", ":", re.sub(r"\bo'? ?clock", "o'clock", text))
    text = _RUN_TOGETHER.sub(r"\1 ", text)
    text = re.sub("[a-z]{3,}", lambda word: _respelled(word[0]), text)
    text = re.sub(r"(?<=\d)\.(?=[ap]\.?m\b)", "", text)
    text = re.sub(r"(?<![a-z])([ap])\.m\b\.?", r"\1m", text)
    text = re.sub(r"(?<!\d),|,(?!\d)|(?<=[a-z])\.(?= |$)", " ", text.rstrip("!?"))
    # The closing dot of "6.3." is what makes it a date.
    text = text if re.search(r"\d\.\d\d?\.$", text) else text.rstrip(".")
    text = _SPOKEN_TIME.sub(r"\1:", " ".join(text.split()))
    return _SPELLED.sub(_in_figures, re.sub(r"\bmid[ -](night|day)\b", r"mid\1", text))


def unreadable(text: str, kind: str, examples: str) -> CoachError:
    return CoachError(f"I can't read “{one_line(text, 60)}” as {kind}.", remedy=f"Try {examples}.")
