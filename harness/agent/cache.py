"""How long the provider is asked to keep a prompt, from the gaps between a person's messages."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise

SHORT = timedelta(minutes=5)
LONG = timedelta(hours=1)
GAPS_WEIGHED = 20

# In shares of a prompt's plain price.
SAVED_BY_LONG = 0.95
"""After a gap that only the long life bridges: a read and the new part, in place of a write."""
LOST_AFTER_BOTH = 0.75
LOST_WITHIN_BOTH = 0.1
"""The long life's dearer write, of the whole prompt or of its new part."""


def life_after(times: Sequence[datetime]) -> timedelta:
    """The cheaper over their recent messages, which are given newest first."""
    gaps = (later - earlier for later, earlier in pairwise(times[: GAPS_WEIGHED + 1]))
    gain = sum(
        -LOST_WITHIN_BOTH if gap < SHORT else SAVED_BY_LONG if gap < LONG else -LOST_AFTER_BOTH
        for gap in gaps
    )
    return LONG if gain > 0 else SHORT
