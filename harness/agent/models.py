"""What each model costs, and which parts of a request it accepts."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Price:
    """Dollars for a million tokens."""

    input: float
    output: float
    cache_read: float
    long_prompt_factor: float = 1


@dataclass(frozen=True)
class Accepts:
    adaptive_thinking: bool = False
    effort: bool = False


@dataclass(frozen=True)
class Model:
    price: Price
    accepts: Accepts = Accepts(adaptive_thinking=True, effort=True)


_CLAUDE_ID = re.compile(r"claude-[a-z\d.-]+")
"""Gateways and clouds put their own prefix and version around it."""
LONG_PROMPT_TOKENS = 100_000
HIGHEST_PRICE = Price(10, 50, 1)
MODELS = {
    "claude-sonnet-5-6": Model(Price(2, 10, 0.10)),
    "claude-opus-5-6": Model(Price(4, 20, 0.20)),
    "claude-haiku-5-5": Model(Price(0.10, 0.50, 0.01, long_prompt_factor=5)),
    "claude-haiku-4-5": Model(Price(1, 5, 0.10), Accepts()),
    "claude-sonnet-4-6": Model(Price(3, 15, 0.30)),
    **dict.fromkeys(
        ("claude-opus-4-6", "claude-opus-4-7", "claude-opus-4-8", "claude-opus-5"),
        Model(Price(5, 25, 0.50)),
    ),
}


def is_claude(name: str) -> bool:
    """Other servers of the Messages API may reject thinking, effort and cache marks."""
    return name.startswith("claude-")


def known_model(name: str) -> Model | None:
    """By exact id, with or without its release date: prices differ within a family."""
    return MODELS.get(re.sub(r"-\d{8}$", "", name))


def price_of(name: str) -> Price | None:
    """A daily limit must err on the high side, so an unknown Claude has the highest price."""
    if not (found := _CLAUDE_ID.search(name.lower())):
        return None
    model = known_model(re.sub(r"-(v\d+|latest)$", "", found[0].replace(".", "-")))
    return model.price if model else HIGHEST_PRICE
