"""A pasted list as the lines that are still to do."""

import re

from harness.dates.days import MONTH, TOMORROW, WEEKDAY

_BULLET = re.compile(
    r"^(?:(?:[-*+–—>]|\(?\d{1,3}[.)])(?:\s+|$)|[•◦▪▫■‣·●○➤→\uf0a7\uf0b7]\s*|o\t\s*)?"
    r"(?:(?P<ticked>\[[xX✓✔]\]|[☑☒✅✓✔]\ufe0f?)\s*|(?:\[ ?\]|[☐□⬜]\ufe0f?)\s*)?"
)
# Alone, "-5 degrees" or "a) or b)" is a title. On every line of several, it is a list.
_TIGHT_BULLET = re.compile(r"^(?:[-*–](?=[^\W\d])|\d{1,3}[.)](?=[^\W\d])|\(?[a-z][.)]\s+|o\s+)")
_DAY = re.compile(
    rf"(?i)(?:due |this |next )?(?:today|tonight|{TOMORROW}|{WEEKDAY}|week(?:end)?)"
    rf"|(?:{WEEKDAY},? )?(?:\d\d?\w* {MONTH}|{MONTH} \d\d?\w*)|\d{{4}}-\d\d-\d\d"
)
_RULER = re.compile(r"[-=_*–—]{3,}|```\w*")
_STRUCK = re.compile(r"~~?[^~]+~~?")


def split_list(text: str, command: str = "add") -> list[str]:
    """Without bullets, headings, ticked lines, or the command said again."""
    again = re.compile(rf"(?i)^/(?:coach )?{command}\s+")
    typed = (again.sub("", line.strip()) for line in text.removeprefix("\ufeff").splitlines())
    lines = [line for line in typed if line and not _RULER.fullmatch(line)]
    if len(lines) == 1 and re.match(r"\d+\. [^\W\d]", lines[0]) and not lines[0].startswith("1."):
        return lines  # A list starts at 1, and "6. März" is a day.
    headings = [_is_heading(line, lines[at + 1 : at + 3]) for at, line in enumerate(lines)]
    others = [line for line, is_heading in zip(lines, headings, strict=True) if not is_heading]
    is_list = len(others) > 1 and all(map(_is_item, others))
    items, day = [], ""
    for line, is_heading in zip(lines, headings, strict=True):
        if is_heading:
            # A day that heads a list is the date of what is under it.
            name = line.strip("#*_: ")
            day = f"{name}: " if _DAY.fullmatch(name) else ""
        elif item := _to_do(_TIGHT_BULLET.sub("", line) if is_list else line):
            items.append(day + item)
    return items


def _to_do(line: str) -> str:
    bullet = _BULLET.match(line)
    assert bullet  # Every part may be empty.
    item = line[bullet.end() :]
    return "" if bullet["ticked"] or _STRUCK.fullmatch(item) else item


def _is_item(line: str) -> bool:
    return bool(_TIGHT_BULLET.match(line)) or _BULLET.sub("", line) != line


def _is_heading(line: str, below: list[str]) -> bool:
    if not below or _BULLET.sub("", line) != line:
        return False
    is_marked = line.endswith(":") or bool(re.fullmatch(r"(\*\*?|__)[^*_]+\1", line))
    heads_several = len(below) > 1 and len(line.split()) < 5
    return bool(re.match(r"#{1,6} ", line)) or (is_marked and (_is_item(below[0]) or heads_several))
