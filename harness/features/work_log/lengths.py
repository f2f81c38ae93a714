"""How long a task will take, going by the like tasks that a person has timed."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nlargest
from math import exp, log, sqrt
from statistics import median
from sys import intern
from typing import Literal

DEFAULT_MINUTES = 30
NEAREST, NEAREST_CLOSE = 30, 15
LATEST_WITH_TERM = 40
"""Only so many examples are looked at for each term, which bounds the cost of a look-up."""
FEWEST_LIKE = 3
FEWEST_STEADY = 5
CLOSE = 0.3
"""The similarity, out of 1, from which a task counts as the same kind of work."""
USUAL_AMONG, USUAL_WEIGHT = 50, 0.1
"""The vote of the median of their latest tasks, beside those of the like tasks."""
STEADY_SHARE = 0.8
LEAST_BIAS = log(1.25)
TWOFOLD = log(2)
MAX_TERMS = 24
FILLERS = frozenset(("a", "an", "and", "at", "for", "in", "my", "of", "on", "the", "to", "with"))
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W\d_]+")
"""Chinese and Japanese have no spaces, so each character counts as a word."""

Terms = tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Length:
    minutes: int
    basis: Literal["estimate", "learned", "default"]
    is_steady: bool = False
    """Several close tasks agree on it."""
    correction: tuple[int, int] | None = None
    """Their own estimate, and the whole length that replaces it."""

    @property
    def is_firm(self) -> bool:
        """Whether it is ground for a warning."""
        return self.basis == "estimate" or self.is_steady


@dataclass(frozen=True, slots=True)
class Example:
    """A finished task that was timed."""

    terms: Terms
    estimate: int | None
    minutes: float


def terms_of(title: str, project: str = "", tags: Iterable[str] = (), series: str = "") -> Terms:
    words = [word for word in _WORD.findall(title.casefold()) if word not in FILLERS][:MAX_TERMS]
    terms = [word.removesuffix("s") or word for word in words]
    # A title's first word is mostly its verb, which says most about the kind of work.
    terms += [f"first:{term}" for term in terms[:1]]
    terms += [f"project:{project.rsplit('.', up)[0]}" for up in range(project.count(".") + 1)]
    terms += [*(f"+{tag}" for tag in tags), f"series:{series}"]
    return tuple(intern(term) for term in dict.fromkeys(terms) if not term.endswith(":"))


class Lengths:
    """An index of examples by term. They are given oldest first."""

    def __init__(self, examples: Sequence[Example] = ()) -> None:
        self._examples = examples
        self._counts = Counter(term for each in examples for term in each.terms)
        self._weights = {term: self._weight(count) for term, count in self._counts.items()}
        self._norms = [sqrt(sum(self._weights[t] for t in each.terms)) for each in examples]
        self._usual = median(
            [each.minutes for each in examples[-USUAL_AMONG:]] or [DEFAULT_MINUTES]
        )
        self._latest: defaultdict[str, deque[int]] = defaultdict(
            lambda: deque(maxlen=LATEST_WITH_TERM)
        )
        for index, each in enumerate(examples):
            for term in each.terms:
                self._latest[term].append(index)

    def of(self, terms: Terms, estimate: int | None) -> Length:
        like = self._like(terms)
        close = [each for similarity, each in like[:NEAREST_CLOSE] if similarity >= CLOSE]
        if estimate:
            return _corrected(estimate, close) or Length(estimate, "estimate")
        if len(like) < FEWEST_LIKE:
            return Length(DEFAULT_MINUTES, "default")
        # Cubed, so that a few close tasks outvote many that share only a project.
        votes = [(each.minutes, similarity**3) for similarity, each in like]
        minutes = _middle([*votes, (self._usual, USUAL_WEIGHT)])
        agreeing = sum(abs(log(each.minutes / minutes)) <= TWOFOLD for each in close)
        return Length(_rounded(minutes), "learned", _is_steady(agreeing, len(close)))

    def _weight(self, count: int) -> float:
        return log(2 + len(self._examples) / count)

    def _like(self, terms: Terms) -> list[tuple[float, Example]]:
        """The nearest by cosine similarity, with rare terms counting for more."""
        weights = {term: self._weights[term] for term in terms if term in self._weights}
        if not weights:
            return []
        # A word never seen before, such as a name, tells nothing, so it has the least weight.
        norm = sqrt(sum(weights.values()) + (len(terms) - len(weights)) * log(3))
        shared: dict[int, float] = {}
        for term, weight in weights.items():
            for index in self._latest[term]:
                shared[index] = shared.get(index, 0) + weight
        nearest = nlargest(NEAREST, ((total / self._norms[i], i) for i, total in shared.items()))
        return [(score / norm, self._examples[index]) for score, index in nearest]


def _corrected(estimate: int, close: Sequence[Example]) -> Length | None:
    """Only if close tasks, estimated much as this one is, nearly all erred the same way."""
    pairs = [
        (log(each.minutes / estimate), log(each.minutes / each.estimate))
        for each in close
        if each.estimate and abs(log(each.estimate / estimate)) <= TWOFOLD
    ]
    if not pairs:
        return None
    lengths, errors = zip(*pairs, strict=True)
    # Some work takes the same time whatever the estimate; other work takes a multiple of it.
    bias = median(errors if _spread(errors) < _spread(lengths) - 1e-9 else lengths)
    agreeing = sum(error * bias > 0 and abs(error) >= LEAST_BIAS for error in errors)
    minutes = _rounded(estimate * exp(bias))
    if abs(log(minutes / estimate)) < LEAST_BIAS or not _is_steady(agreeing, len(errors)):
        return None
    return Length(minutes, "learned", is_steady=True, correction=(estimate, minutes))


def _is_steady(agreeing: int, among: int) -> bool:
    return agreeing >= max(FEWEST_STEADY, STEADY_SHARE * among)


def _spread(values: Sequence[float]) -> float:
    middle = median(values)
    return sum(abs(value - middle) for value in values)


def _middle(votes: Sequence[tuple[float, float]]) -> float:
    """Between the weighted median, which jumps, and the geometric mean, which outliers pull."""
    total = sum(weight for _, weight in votes)
    left = total / 2
    halfway = next(value for value, weight in sorted(votes) if (left := left - weight) <= 0)
    return sqrt(halfway * exp(sum(log(value) * weight for value, weight in votes) / total))


def _rounded(minutes: float) -> int:
    return max(1, round(minutes)) if minutes < 10 else 5 * round(minutes / 5)
