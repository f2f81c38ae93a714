"""One spelling for the many ways to type the same phrase."""

import re
import unicodedata

from harness.common.errors import CoachError
from harness.common.words import one_line

MAX_PHRASE_CHARS = 100

_NUMBERS = {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50} | {
    word: number
    for number, word in enumerate(
        ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), start=1
    )
}
_NUMBERS |= {"eleven": 11, "twelve": 12}


def tidy(text: str) -> str:
    """Lower case, single spaces, digits for number words. Empty if too long to be a phrase."""
    text = " ".join(text.split())
    if len(text) > MAX_PHRASE_CHARS:
        return ""
    text = unicodedata.normalize("NFKC", text).lower().replace("’", "'").replace("–", "-")
    text = re.sub(r"(?<![a-z])([ap])\.m\b\.?", r"\1m", text)
    text = re.sub(r"(?<!\d),|,(?!\d)|(?<=[a-z])\.(?= |$)", " ", text.rstrip("!?"))
    # The closing dot of "6.3." is what makes it a date.
    text = text if re.search(r"\d\.\d\d?\.$", text) else text.rstrip(".")
    return " ".join(str(_NUMBERS.get(word, word)) for word in text.split())


def unreadable(text: str, kind: str, examples: str) -> CoachError:
    return CoachError(f"I can't read “{one_line(text, 60)}” as {kind}.", remedy=f"Try {examples}.")
