"""Finding dated passages in a person's past conversations and tasks' notes."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal

from rapidfuzz.distance import Prefix
from sqlalchemy import ColumnElement, Connection, Row, Table, select

from harness.agent import tags
from harness.agent.exchanges import pieces_said, plain_text
from harness.common.errors import CoachError
from harness.common.words import clip, one_line
from harness.features.search import history, notes, ranking
from harness.features.search.tables import notes as notes_table
from harness.people.person import Actor
from harness.store.database import Database
from harness.store.full_text import words_in
from harness.store.tables import exchanges
from harness.tasks.finished import FinishedTasks
from harness.tasks.service import TaskService
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_RESULTS = 8
PASSAGE_CHARS = 240
LEAD_CHARS = 60
TITLE_CHARS = 80
TIED = 50
"""How many of the best rows are read, to put the newest first among equals."""

Source = Literal["person", "forwarded", "coach", "note"]


@dataclass(frozen=True)
class Passage:
    source: Source
    at: datetime
    text: str
    is_match: bool = True
    """False for the other half of an exchange."""
    task: str = ""
    title: str = ""


@dataclass(frozen=True)
class Search:
    database: Database
    tasks: TaskService
    finished: FinishedTasks

    async def find(self, actor: Actor, query: str) -> list[Passage]:
        """The best first."""
        if not (words := ranking.query_words(query)):
            raise CoachError(
                "That has no word to look for.", remedy="Give a name or a topic, such as dentist."
            )
        # The index is one for all of a person's chats, so it is made without a scope.
        whole = replace(actor, surface=None)
        listed = await self.tasks.list_of(whole)
        series_first = sorted(listed.tasks.values(), key=lambda task: not task.is_series)
        every = [*series_first, *await self.finished.of(whole)]
        seen = [task for task in every if actor.scope.admits(task.project)]
        written = await asyncio.to_thread(notes.notes_of, every)

        def look(db: Connection) -> list[Row[Any]]:
            notes.refresh(db, actor.person_id, written)
            return best_rows(db, actor, words, {task.project for task in seen})

        rows = await self.database.write(look)
        return await asyncio.to_thread(_passages, rows, words, seen, listed, actor.now)


def best_rows(
    db: Connection, actor: Actor, words: Sequence[str], projects: set[str]
) -> list[Row[Any]]:
    """`projects` are those in use within the actor's scope."""
    sources: dict[Table, ColumnElement[bool]] = {
        notes_table: notes_table.c.person_id == actor.person_id
    }
    if history.is_kept(actor.person.preferences):
        sources[exchanges] = (exchanges.c.person_id == actor.person_id) & (
            exchanges.c.turn != actor.key
        )
    if actor.scope.is_scoped:
        sources[notes_table] &= notes_table.c.project.in_(projects)
        if exchanges in sources:
            # A new scope erases what was said under the last.
            sources[exchanges] &= (exchanges.c.surface == actor.surface) & exchanges.c.is_scoped
    scores = ranking.scores(db, sources, words)
    ranked = []
    for table in sources:
        best = sorted(((score, n) for (of, n), score in scores.items() if of is table))[-TIED:]
        rows = db.execute(select(table).where(table.c.id.in_([n for _, n in best])))
        ranked += [((scores[table, row.id], _date(row), row.id), row) for row in rows]
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    return [row for _, row in ranked[:MAX_RESULTS]]


def _date(row: Row[Any]) -> datetime:
    return datetime.fromisoformat(row.entry) if "entry" in row._fields else row.at


def _passages(
    rows: list[Row[Any]], words: Sequence[str], seen: list[Task], listed: TaskList, now: datetime
) -> list[Passage]:
    def named(name: str) -> Task | None:
        return next((task for task in seen if name and task.uuid.startswith(name)), None)

    passages = []
    for row in rows:
        if "entry" in row._fields:
            text, title = _excerpt(row.text, words)[0], one_line(row.title, TITLE_CHARS)
            passages.append(Passage("note", _date(row), text, True, listed.short(row.task), title))
            continue
        halves = [
            Passage(source, row.at, *_excerpt(text, words))
            for source, text in _spoken(row, named, listed, now)
        ]
        # The database's stemming may have found a word that `_is_like` does not.
        if not any(half.is_match for half in halves):
            halves = [replace(half, is_match=True) for half in halves]
        passages += halves
    return passages


def _spoken(
    row: Row[Any], named: Callable[[str], Task | None], listed: TaskList, now: datetime
) -> Iterator[tuple[Source, str]]:
    pieces = list(pieces_said(row.said))
    if own := " ".join(text for text, is_forwarded in pieces if not is_forwarded):
        yield "person", own
    if forwarded := " ".join(text for text, is_forwarded in pieces if is_forwarded):
        yield "forwarded", forwarded
    yield "coach", plain_text(tags.draw_text(row.answered, named, listed, now)[0])


def _excerpt(text: str, words: Sequence[str]) -> tuple[str, bool]:
    """The stretch that has the most of the words, and whether it has any."""
    text = " ".join(text.split())
    found = [
        (piece.start(), word)
        for piece in re.finditer(r"\S{1,40}", text)
        for own in words_in(piece[0])
        for word in words
        if _is_like(own, word)
    ][:100]

    def variety(start: int) -> int:
        return len({word for at, word in found if 0 <= at - start < PASSAGE_CHARS - LEAD_CHARS})

    first = max((at for at, _ in found), key=variety, default=0)
    start = min(first - LEAD_CHARS, len(text) - PASSAGE_CHARS + 1)
    if start > 0 and len(text) > PASSAGE_CHARS:
        text = "…" + text[max(start, text.find(" ", start, first) + 1) :]
    return clip(text, PASSAGE_CHARS), bool(found)


def _is_like(one: str, other: str) -> bool:
    """Whether they differ at most by an ending."""
    if one[:3] != other[:3]:
        return False
    shared = Prefix.similarity(one, other)
    return shared >= min(len(one), len(other)) - 2 and shared >= max(len(one), len(other)) - 4
