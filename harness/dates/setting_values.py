"""Reading and showing the values that several settings share."""

import re
from collections.abc import Callable
from datetime import time
from typing import Any, TypeVar

T = TypeVar("T")
OFF = ("off", "none", "no", "never")


def or_off(read: Callable[[str, T], Any], off: object = None) -> Callable[[str, T], Any]:
    return lambda text, actor: off if text.lower() in OFF else read(text, actor)


def show_time(value: time, _: object) -> str:
    return f"{value:%H:%M}"


def may_be_pm(text: str) -> bool:
    """True of "6" and "5:30", but not of "06:00" or "6am"."""
    return bool(re.fullmatch(r"(?:[1-9]|1[01])(?:[:.]\d\d)?", text))


def in_the_afternoon(morning: time) -> time:
    return morning.replace(hour=morning.hour + 12)
