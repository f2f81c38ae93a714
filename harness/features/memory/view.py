"""The list of a person's memories."""

from dataclasses import replace
from functools import partial

from harness.common.words import full_date, one_line
from harness.features.memory import memories
from harness.features.memory.buttons import (
    ADD_MEMORY,
    DELETE_MEMORY,
    EDIT_MEMORY,
    RETYPE_MEMORY,
)
from harness.features.memory.memories import MAX_CHARACTERS, MAX_MEMORIES, MEMORIES, TYPES, Memory
from harness.features.memory.sharing import SHARE_MEMORY
from harness.messages.navigation import PANEL, page_button, page_of, paging
from harness.messages.reply import ActionType, Choices, Part, Reply, Span, Text, reply, text
from harness.people.person import Actor
from harness.store.database import Database

MEMORY_PAGE = 10
MAX_MEMORY_PAGE_CHARS = 2400
"""Characters, so that a page fits the panel."""
MAX_ROW_BUTTONS = 12
"""In all. A list that would have more gives each memory one, which opens it."""
NEARLY_FULL = MAX_CHARACTERS * 3 // 4
ONE_MEMORY = ActionType[str, str, str](MEMORIES.name)


async def memory_list(
    database: Database, actor: Actor, where: str = "", at: str = "0", opened: str = ""
) -> Reply:
    """`where` is "panel" when it takes the panel's place, and so needs a way back."""
    known = await database.read(partial(memories.visible, actor=actor))
    known.sort(key=lambda memory: TYPES.index(memory.type))
    pages = _memory_pages(known)
    page, last = page_of(len(pages), 1, at)
    rows = {each.name: _memory_row(each, n, actor) for n, each in enumerate(known, 1)}
    if opened in rows:
        to_list = Choices((page_button("‹ All memories", MEMORIES(where, str(page))),))
        return reply(rows[opened], to_list, view=ONE_MEMORY(where, str(page), opened))

    heading = (
        f"What I remember ({len(known)} of at most {MAX_MEMORIES})" if known else "What I remember"
    )
    parts: list[Part] = [text(heading, style="heading")]
    is_short = sum(len(row.buttons) for row in rows.values()) <= MAX_ROW_BUTTONS
    for memory in pages[page]:
        more = page_button("More", ONE_MEMORY(where, str(page), memory.name))
        parts.append(rows[memory.name] if is_short else replace(rows[memory.name], buttons=(more,)))
    if not known:
        parts.append(text("Nothing yet. Tell me how you work, or use /memory add TEXT."))
    if (used := sum(len(memory.content) for memory in known)) >= NEARLY_FULL:
        parts.append(text(f"They take {used:,} of {MAX_CHARACTERS:,} characters.", style="aside"))
    back = [page_button("‹ Tasks", PANEL("", "0"))] if where else []
    parts += [
        *paging(page, last, partial(MEMORIES, where)),
        Choices((ADD_MEMORY.button("＋ Add"), *back)),
    ]
    return reply(*parts, view=MEMORIES(where, str(page)))


def _memory_pages(known: list[Memory]) -> list[list[Memory]]:
    pages: list[list[Memory]] = [[]]
    for memory in known:
        length = sum(len(each.content) for each in (*pages[-1], memory))
        if len(pages[-1]) == MEMORY_PAGE or length > MAX_MEMORY_PAGE_CHARS:
            pages.append([])
        pages[-1].append(memory)
    return pages


def _memory_row(memory: Memory, number: int, actor: Actor) -> Text:
    notes = [f"until {full_date(memory.last_day, actor.now)}"] if memory.last_day else []
    buttons = [
        EDIT_MEMORY.button("Edit", memory.name),
        RETYPE_MEMORY.button("Type", memory.name, ""),
        DELETE_MEMORY.button("Delete", memory.name, style="danger"),
    ]
    if actor.person.preferences.scopes and not actor.scope.is_scoped:
        if memory.is_shared:
            notes.append("shared")
        wording, to = ("Unshare", "") if memory.is_shared else ("Share", "yes")
        buttons.append(SHARE_MEMORY.button(wording, memory.name, to))
    spans = (
        Span(f"{number}. "),
        Span(f"{memory.type.capitalize()}: ", bold=True),
        Span(memory.content + (f" ({', '.join(notes)})" if notes else "")),
    )
    return Text(spans, buttons=tuple(buttons), subject=f"{number}. {one_line(memory.content, 40)}")
