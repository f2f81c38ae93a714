"""Which of a message's buttons a chat shows, and which wait behind More."""

from collections.abc import Collection
from dataclasses import replace

from harness.messages.reply import (
    ActionType,
    Button,
    Choices,
    Part,
    Receipt,
    Reply,
    TaskCard,
    Upload,
)

MORE = ActionType[str]("more")
"""Takes the page of buttons to show, or 0 for the usual ones."""
FEW = 4
"""So many buttons need no More."""
MAX_PAGES = 20
MORE_ACTIONS = {action.id: action for action in (MORE(str(n)) for n in range(MAX_PAGES + 1))}
"""Every message offers these, though they are not stored with it."""

Place = tuple[int, int]
"""The index of a part, and of a button in it."""


def with_more(whole: Reply) -> Reply:
    places = {
        (row, column): button
        for row, part in enumerate(whole.parts)
        for column, button in enumerate(part.buttons)
    }
    hidden = _hidden(whole, places)
    if not hidden:
        return whole
    if not whole.more:
        return _showing(whole, places.keys() - hidden, MORE.button("More…", "1"))
    # A preview keeps its Confirm beside the buttons that change it.
    rows = {row for row, _ in hidden if not _is_of_list(whole.parts[row])}
    pages = _pages([p for p in places if p in hidden or p[0] in rows], whole.max_buttons)
    at = min(whole.more, len(pages))
    onwards = [MORE.button("More…", str(at + 1))] if at < len(pages) else []
    return _showing(whole, pages[at - 1], MORE.button("‹ Back", str(at - 1)), *onwards)


def _hidden(whole: Reply, places: dict[Place, Button]) -> list[Place]:
    """The extras, then as many others as must go: the last column first, from the bottom up."""
    extras = [place for place, button in places.items() if button.is_extra]
    if len(places) <= min(FEW, whole.max_buttons) or (
        len(extras) <= 1 and len(places) <= whole.max_buttons
    ):
        return []
    others = sorted(
        places.keys() - extras,
        key=lambda place: (_is_of_list(whole.parts[place[0]]), place[1], place[0]),
    )
    return sorted([*extras, *others[whole.max_buttons - 1 :]])


def _is_of_list(part: Part) -> bool:
    """The buttons of the whole message, and of an open menu, are the last to be hidden."""
    if isinstance(part, TaskCard):
        return not part.menu
    return not isinstance(part, Receipt) and bool(getattr(part, "subject", ""))


def _pages(hidden: list[Place], most: int) -> list[list[Place]]:
    """Each leaves room for Back and More, and keeps a task's buttons together if it can."""
    if len(hidden) < most:
        return [hidden]
    pages: list[list[Place]] = [[]]
    for row, column in hidden:
        rest_of_row = sum(other == row and at >= column for other, at in hidden)
        if len(pages[-1]) + (rest_of_row if rest_of_row <= most - 2 else 1) > most - 2:
            pages.append([])
        pages[-1].append((row, column))
    return pages[:MAX_PAGES]


def _showing(whole: Reply, shown: Collection[Place], *ways: Button) -> Reply:
    parts = [
        replace(part, buttons=tuple(b for at, b in enumerate(part.buttons) if (row, at) in shown))
        for row, part in enumerate(whole.parts)
    ]
    uploads = [parts.pop()] if isinstance(parts[-1], Upload) and not parts[-1].buttons else []
    last = parts.pop().buttons if parts and isinstance(parts[-1], Choices) else ()
    kept = (part for part in parts if part != Choices(()))
    return replace(whole, parts=(*kept, Choices((*last, *ways)), *uploads))
