import io
from dataclasses import replace

import pytest
from rich.console import Console

from adapters.terminal.screen import Screen
from adapters.web.platform import TERMINAL
from adapters.web.surface import SocketSurface
from adapters.web.wire import drawn
from harness.common.ids import Account, Destination
from harness.dispatch.other_agents import new_turn
from harness.messages.pages import Page
from harness.messages.reply import UNDO, Action, Choices, File, Receipt, ReceiptLine, reply
from tests.buttons import button


@pytest.fixture
def screen():
    return Screen(Console(file=io.StringIO(), force_terminal=True, color_system=None))


def shows(screen, type_, card, shown):
    """Returns what was printed."""
    screen.console.file = io.StringIO()
    screen.take({"type": type_, "card": card, "reply": drawn(shown, card)})
    return screen.console.file.getvalue().strip()


def offering(words, label):
    return reply(words, Choices((button(label, label),)))


def test_markup_and_escapes_in_a_persons_text_do_nothing(screen):
    printed = shows(screen, "reply", "a", reply("[red]x[/] :smile: \x1b[2J\x9b1m\x07\r."))
    assert printed == "[red]x[/] :smile: ␛[2J�1m␇␍."


def test_a_push_does_not_change_what_a_number_presses(screen):
    assert "[1] Done" in shows(screen, "reply", "a", offering("Answer", "Done"))
    assert "[2] Snooze" in shows(screen, "reply", "b", offering("Push", "Snooze"))
    assert screen.message_for(" 1 ")["button"] == f"a.{Action('Done').id}"
    assert screen.message_for("3")["type"] == "say"
    assert screen.message_for("1")["type"] == "say"


def test_a_redraw_prints_only_what_changed_and_only_once(screen):
    for card in "ab":
        shows(screen, "reply", card, reply("Heading", "Open task"))
    assert shows(screen, "redraw", "a", reply("Heading", "Finished task")) == "Finished task"
    assert shows(screen, "redraw", "b", reply("Heading", "Finished task")) == ""
    screen.message_for("something else")
    assert shows(screen, "redraw", "a", reply("Heading", "Reopened task")) == ""


def test_a_question_takes_the_next_line_even_if_it_is_a_number(screen):
    shows(screen, "reply", "a", offering("Task", "Move"))
    shows(screen, "reply", "b", replace(reply("Which day?"), on_reply=Action("move_to")))
    assert screen.message_for("1") == {"type": "say", "text": "1", "reply_to": "b"}
    assert screen.message_for("hello")["reply_to"] is None


def test_a_file_is_saved_beside_an_older_one_and_its_path_is_shown(screen, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "XDG_DOWNLOAD_DIR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "week.ics").write_text("mine")
    shown = reply(File("../week.ics", "text/calendar", "é\r\n", "1 block"))
    assert f"Saved as {tmp_path / 'week-2.ics'}" in shows(screen, "reply", "a", shown)
    assert shows(screen, "redraw", "a", shown) == ""
    assert sorted(path.read_bytes() for path in tmp_path.iterdir()) == [b"mine", "é\r\n".encode()]


@pytest.mark.parametrize(
    ("key", "is_printed"),
    [(new_turn(), True), ("terminal:1:a", False)],
    ids=["an agent", "the person"],
)
async def test_an_agents_later_change_is_printed_after_the_talk_moved_on(screen, key, is_printed):
    def receipt(*lines):
        return reply(Receipt(tuple(map(ReceiptLine, lines)), (UNDO.button("Undo", key),)))

    surface, account = SocketSurface(TERMINAL, None, None), Account("terminal", "1")
    shows(screen, "reply", "a", receipt("Added milk"))
    screen.message_for("something else")
    with surface.joined(account, screen.take):
        await surface.edit(Destination(account), "a", Page("a", receipt("Added milk", "Added tea")))

    assert ("Added tea" in screen.console.file.getvalue()) == is_printed
    assert (screen.message_for("1")["type"] == "press") == is_printed
