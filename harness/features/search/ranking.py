"""Ranking the rows that hold any of a query's words.

Each word is looked up alone, and counts for more the rarer it is. PostgreSQL's own ranking ignores
rarity, and that of either database scores every match, which is slow for a common word.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sqlalchemy import ColumnElement, Connection, Table

from harness.store.full_text import holding, words_in

MAX_WORDS = 12
MAX_QUERY_CHARS = 1000
MAX_ROWS_PER_WORD = 200
"""The newest ones. A word that has as many is common."""
STOP_WORDS = frozenset(
    words_in(
        "a about after again all am an and any are as at be because been before being both but by "
        "can d did do does doing don for from had has have having he her here hers him his how i "
        "if in into is it its just ll m me more most my no nor not now of off on once only or "
        "other our out over re s she should so some such t than that the their them then there "
        "these they this those through to too until up ve very was we were what when where which "
        "while who whom why will with you your"
    )
)

Hit = tuple[Table, int]


def query_words(query: str) -> list[str]:
    words = words_in(query[:MAX_QUERY_CHARS])
    telling = [word for word in words if word not in STOP_WORDS]
    # A lone letter of a script without spaces says little beside the pairs.
    longer = [word for word in telling if len(word) > 1 or word.isascii()]
    return (longer or telling)[:MAX_WORDS]


def scores(
    db: Connection, sources: Mapping[Table, ColumnElement[bool]], words: Sequence[str]
) -> dict[Hit, float]:
    """`sources` gives the rows of each table that may be found."""

    def hits(*wanted: str) -> list[Hit]:
        return [
            (table, number)
            for table, is_seen in sources.items()
            for number in db.scalars(
                holding(db, table, wanted).where(is_seen).limit(MAX_ROWS_PER_WORD)
            )
        ]

    found = {word: rows for word in words if (rows := hits(word))}
    held: dict[Hit, set[str]] = defaultdict(set)
    together: list[str] = []
    for word in sorted(found, key=lambda word: len(found[word])):
        for hit in found[word]:
            held[hit].add(word)
        if not together:
            together = [word]
        # An old row is beyond a common word's newest, but may hold it along with rarer ones.
        elif len(found[word]) >= MAX_ROWS_PER_WORD and (rows := hits(*together, word)):
            together.append(word)
            for hit in rows:
                held[hit].update(together)
    weight = {word: math.log(1 + 10 * MAX_ROWS_PER_WORD / len(found[word])) for word in found}
    return {hit: math.fsum(weight[word] for word in its) for hit, its in held.items()}
