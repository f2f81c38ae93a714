"""A list's priorities, which are whatever its taskrc declares."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from harness.common.errors import CoachError
from harness.common.words import PRIORITY_LETTERS

NUMBER = re.compile(r"-?\d{1,12}(\.\d+)?")
_USUAL = ("H", "M", "L")


def priority_text(value: object) -> str:
    """Taskwarrior may export the number 2 as 2.000000."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Priorities:
    order: tuple[str, ...] = ("H", "M", "L", "")
    """The most urgent first. "" stands for a task that has none."""
    is_numeric: bool = False
    takes_any: bool = False
    """No values are declared, so `order` has those in use."""

    @classmethod
    def of(cls, settings: Mapping[str, str], used: Iterable[object]) -> Self:
        kind = settings.get("uda.priority.type")
        if not kind:
            return cls(("",))
        is_numeric = kind == "numeric"

        def fitting(values: Iterable[str]) -> list[str]:
            fit = (v for v in values if not (is_numeric and v) or NUMBER.fullmatch(v))
            return list(dict.fromkeys(fit))

        order = fitting(settings.get("uda.priority.values", "").split(","))
        if takes_any := not any(order):
            in_use = sorted(filter(None, fitting(map(priority_text, used))))
            # Taskwarrior's reports put the largest number first.
            order = sorted(in_use, key=_larger_first if is_numeric else _usual_first)
        weights = [
            float(weight)
            for value in order
            if NUMBER.fullmatch(
                weight := settings.get(f"urgency.uda.priority.{value}.coefficient", "")
            )
        ]
        # Their urgency coefficients show when the values run from the least urgent up.
        if len(set(weights)) > 1 and weights == sorted(weights):
            order = [value for value in reversed(order) if value]
        return cls(tuple(dict.fromkeys([*order, ""])), is_numeric, takes_any)

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(filter(None, self.order))

    def rank(self, value: str) -> int:
        """A value that is not declared counts as none."""
        return self.order.index(value if value in self.order else "")

    def is_high(self, value: str) -> bool:
        """The most urgent value, and any other down to H."""
        return value in self._high

    @cached_property
    def _high(self) -> tuple[str, ...]:
        lowest = next((rank for rank, each in enumerate(self.order) if _letter(each) == "H"), 0)
        return self.order[: min(lowest + 1, self.rank(""))]

    def stored(self, typed: str) -> str | float:
        """High, medium and low mean the first, middle and last value where H, M, L are not used."""
        text, values = typed.strip(), self.values
        letter = _letter(text)
        spelled = {_letter(v): v for v in values} | {v.upper(): v for v in values}
        value = text if text in self.order else spelled.get(text.upper()) or spelled.get(letter)
        if value is None and letter in _USUAL:
            if self.takes_any and not self.is_numeric:
                value = letter
            elif scale := values or (("3", "2", "1") if self.is_numeric else ()):
                value = scale[{"H": 0, "M": len(scale) // 2, "L": -1}[letter]]
        form = NUMBER.pattern if self.is_numeric else r"[\w.+-]{1,40}"
        if value is None and self.takes_any and re.fullmatch(form, text):
            value = text
        if value is None:
            choices = "a number" if self.is_numeric and self.takes_any else ", ".join(values)
            raise CoachError(
                f"“{text[:20]}” is not a priority.",
                remedy=f"Use {choices}." if choices else "Your Taskwarrior declares none.",
            )
        if value and self.is_numeric:
            return float(value) if "." in value else int(value)
        return value


def _larger_first(value: str) -> float:
    return -float(value)


def _usual_first(value: str) -> float:
    return _USUAL.index(letter) if (letter := _letter(value)) in _USUAL else len(_USUAL)


def _letter(value: str) -> str:
    return PRIORITY_LETTERS.get(value.lower(), value.upper())
