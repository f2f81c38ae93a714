"""Buttons that open a view, turn its page or open a menu."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

from harness.common.ids import TaskId
from harness.messages.reply import (
    Action,
    ActionType,
    Button,
    ButtonStyle,
    Choices,
    Part,
    Reply,
    TaskCard,
)

SHOW = ActionType[*tuple[str, ...]]("show")
TURN_PAGE = ActionType[*tuple[str, ...]]("turn_page")
MENU = ActionType[str, TaskId]("menu")
PANEL = ActionType[str, str]("panel")
"""Takes a filter and a page."""


def show_button(label: str, view: Action, *, style: ButtonStyle = "plain") -> Button:
    """Sends the view as a new message."""
    return SHOW.button(label, view.name, *view.args, style=style)


def page_button(label: str, view: Action) -> Button:
    """Puts the view in place of the tapped message."""
    return TURN_PAGE.button(label, view.name, *view.args)


def page_of(length: int, size: int, asked: str) -> tuple[int, int]:
    """The nearest page that exists, and the last. Both count from 0."""
    last = max(ceil(length / size) - 1, 0)
    return min(int(asked), last), last


def paging(page: int, last: int, view_at: Callable[[str], Action]) -> list[Part]:
    others = [("‹ Previous", page - 1), ("Next ›", page + 1)]
    buttons = [page_button(label, view_at(str(to))) for label, to in others if 0 <= to <= last]
    return [Choices(tuple(buttons))] if buttons else []


def with_menu(uuid: str, name: str, shown: Reply) -> Reply:
    """No name closes the task's menu."""
    parts = (
        replace(part, menu=name) if isinstance(part, TaskCard) and part.chip.uuid == uuid else part
        for part in shown.parts
    )
    return replace(shown, parts=tuple(parts), more=0)
