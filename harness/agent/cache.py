"""How long the provider is asked to keep a prompt: whichever would have cost least lately."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

NONE = timedelta()
SHORT = timedelta(minutes=5)
LONG = timedelta(hours=1)
GAPS_WEIGHED = 40

# In shares of the plain price of a cold request.
WRITE_PRICES = {NONE: 1, SHORT: 1.25, LONG: 2}
READ_PRICE = 0.1
GROWTH = 0.35
"""What a message adds to a conversation."""


@dataclass(frozen=True)
class Lives:
    fixed: timedelta = SHORT
    """Of the tools and the system prompt, which everyone on the key shares."""
    messages: timedelta = NONE


def lives_after(everyones: Sequence[datetime], theirs: Sequence[datetime]) -> Lives:
    """From the times of recent requests, newest first."""
    messages = conversation_life(theirs)
    # The API refuses a longer life after a shorter one.
    return Lives(max(_cheapest(everyones, growth=0), messages, SHORT), messages)


def conversation_life(times: Sequence[datetime]) -> timedelta:
    return _cheapest(times, GROWTH)


def _cheapest(times: Sequence[datetime], growth: float) -> timedelta:
    # Until more is known, a request is taken to be followed at once.
    gaps = [NONE, *(abs(a - b) for a, b in pairwise(times[: GAPS_WEIGHED + 1]))]

    def cost(life: timedelta, gap: timedelta) -> float:
        added = growth if gap else 0  # A turn's second call adds little.
        if gap < life:
            return READ_PRICE + added * WRITE_PRICES[life]
        # A quick follow-up continues an uncached conversation, and caches it.
        return WRITE_PRICES[SHORT] * (1 + added) if gap < SHORT else WRITE_PRICES[life]

    return min(WRITE_PRICES, key=lambda life: sum(cost(life, gap) for gap in gaps))
