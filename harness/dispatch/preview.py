"""The changes that wait for Confirm, as the person sees them."""

from dataclasses import replace
from itertools import groupby
from typing import Literal

from sqlalchemy import Connection

from harness.common.words import clip, count
from harness.dispatch import confirmation
from harness.dispatch.confirmation import Effect
from harness.messages.navigation import page_of
from harness.messages.reply import (
    ActionType,
    Button,
    Part,
    Span,
    extra,
    text,
)
from harness.people.person import Actor

CONFIRM = ActionType[str, str]("confirm")
"""Takes the turn, and the fingerprint of the changes that the preview lists."""
DISMISS = ActionType[str]("dismiss")
LEAVE_OUT = ActionType[str, str, str, Literal["out", "in"]]("leave_out")
"""Takes the turn, the page and the change's key."""
PREVIEW_PAGE = ActionType[str, str]("preview_page")
CHANGES_PER_PAGE = 10


def preview(db: Connection, actor: Actor, turn: str, page: str = "0") -> list[Part]:
    """What a turn wants to do but may not without a tap.

    Every change is named, since Confirm makes them all. Only the buttons come in pages.
    """
    calls = confirmation.waiting(db, actor, turn)
    changes = confirmation.changes(calls)
    if not changes:
        return []
    wanted = sum(not change.is_left_out for change in changes)
    left_out = f" ({len(changes) - wanted} left out)" if wanted < len(changes) else ""
    spans = [Span(f"Waiting for you: {count(wanted, 'change')}, not made yet{left_out}", bold=True)]
    for is_left_out, run in groupby(enumerate(changes, 1), lambda each: each[1].is_left_out):
        lines = (f"{f'{n}.' if changes[1:] else '•'} {clip(c.preview, 450)}" for n, c in run)
        spans += [Span("\n"), Span("\n".join(lines), strike=is_left_out)]
    confirm = CONFIRM.button("Confirm", turn, confirmation.fingerprint(calls), style="danger")
    buttons = [confirm, DISMISS.button("Cancel", turn)]
    buttons += extra(*_leave_out_buttons(changes, turn, page)) if changes[1:] else ()
    return [replace(text(*spans), buttons=tuple(buttons))]


def _leave_out_buttons(changes: list[Effect], turn: str, asked: str) -> list[Button]:
    page, last = page_of(len(changes), CHANGES_PER_PAGE, asked)

    def numbers(at: int) -> range:
        return range(1, len(changes) + 1)[at * CHANGES_PER_PAGE : (at + 1) * CHANGES_PER_PAGE]

    buttons = [
        LEAVE_OUT.button(f"Put back {number}", turn, str(page), change.key, "in")
        if (change := changes[number - 1]).is_left_out
        else LEAVE_OUT.button(f"Leave out {number}", turn, str(page), change.key, "out")
        for number in numbers(page)
    ]
    return buttons + [
        PREVIEW_PAGE.button(label.format(numbers(to)[0], numbers(to)[-1]), turn, str(to))
        for label, to in (("‹ {} to {}", page - 1), ("{} to {} ›", page + 1))
        if 0 <= to <= last
    ]
