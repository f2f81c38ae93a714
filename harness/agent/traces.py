"""Telling whether a stored text holds a memory, word for word or nearly so."""

import math
import re
from collections.abc import Collection, Iterable

STEM = 5
"""Letters that are compared, so that "diagnosed" meets "diagnosis"."""
SHARE = 0.6
"""Of a wording's telling words, how many a text must have to count as a rewording."""
_COMMON = re.compile(
    "about|after|all|and|any|are|because|been|before|but|can|does|for|from|had|has|have|her|him|his"
    "|into|its|not|our|over|she|since|than|that|the|their|them|then|they|this|was|were|what|when"
    "|who|will|with|you|your"
)
_WORD = re.compile(r"\w{3,}")


class Traces:
    """What one memory may have left behind."""

    def __init__(self, wordings: Iterable[str], turns: Collection[str] = ()) -> None:
        self.turns = turns
        """Those that were about it, whatever words they used."""
        self._wordings = [_Wording(wording) for wording in wordings]

    def are_in(self, text: str) -> bool:
        folded = text.casefold()
        return any(wording.is_in(folded) for wording in self._wordings)

    def may_be_in(self, stored: str) -> bool:
        """A quick test of raw JSON that spares parsing most of it. It errs only towards True."""
        folded = stored.casefold()
        return any(wording.may_be_in(folded) for wording in self._wordings)


class _Wording:
    def __init__(self, wording: str) -> None:
        folded = wording.casefold()
        self._stems = _stems(folded)
        self._needed = max(1, math.ceil(SHARE * len(self._stems)))
        self._pieces = re.findall(r"\w+", folded)
        # Scripts that put no spaces between words have no boundary to look for.
        whole = r"\s+".join(map(re.escape, folded.split()))
        self._whole = re.compile(rf"(?<![a-z0-9]){whole}(?![a-z0-9])")

    def may_be_in(self, folded: str) -> bool:
        if not self._stems:
            return all(piece in folded for piece in self._pieces)
        return sum(stem in folded for stem in self._stems) >= self._needed

    def is_in(self, folded: str) -> bool:
        return self.may_be_in(folded) and bool(
            len(self._stems & _stems(folded)) >= self._needed or self._whole.search(folded)
        )


def _stems(folded: str) -> set[str]:
    words = set(_WORD.findall(folded))
    return {word.removesuffix("s")[:STEM] for word in words if not _COMMON.fullmatch(word)}
