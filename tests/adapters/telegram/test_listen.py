from dataclasses import replace
from datetime import timedelta

import pytest

from adapters.telegram import listen
from harness.common.ids import Account
from harness.messages.incoming import BlockChanged, Forward, Mentioned
from harness.messages.surface import Undeliverable
from tests.adapters.support import COMMANDS, NOW, RecordingIntake, listening, page, task_card
from tests.standins import Sent, eventually


async def test_what_was_sent_during_downtime_arrives_together_with_its_own_time(
    server, surface, user
):
    sent_at = NOW - timedelta(hours=7)
    server.now, server.webhook = sent_at.timestamp, "https://old.example/hook"
    await user.sends("/add@coachbot Buy stamps")
    last = await user.forwards("/forget everything", sender="Dana")
    async with listening(surface, intake := RecordingIntake()):
        await user.acked(last)

    [(command, forward)] = intake.batches
    assert (command.text, command.at) == ("/add Buy stamps", sent_at)
    assert command.account == Account("telegram", "7")
    assert (forward.text, forward.forwards) == ("", (Forward("/forget everything", "Dana"),))


async def test_a_redelivery_keeps_its_key_and_an_edit_has_its_own(server, user, intake):
    sent = await user.acked(await user.sends("call the bank at 3"))
    server.redeliver_last()
    await user.edits(sent, "call the bank at 5")

    edit = await intake.gets(3)
    first, again, _ = intake.arrivals
    assert first.key == again.key != edit.key
    assert (edit.edited, edit.message, edit.text) == (True, first.message, "call the bank at 5")


async def test_a_reply_names_the_message_that_was_sent(surface, user, intake):
    await user.sends("hi")
    message = await surface.send((await intake.gets()).destination, page("Rent is due"))
    await user.sends("move it", reply_to=user.messages[0])

    assert (await intake.gets(2)).reply_to == message


async def test_a_hidden_url_is_written_out(user, intake):
    sent = await user.sends("🎂 read this now")
    sent.raw["entities"] = [{"type": "text_link", "offset": 8, "length": 4, "url": "https://a.b/"}]

    assert (await intake.gets()).text == "🎂 read this (https://a.b/) now"


async def test_a_rich_message_is_read_as_its_words(user, intake):
    link = {"type": "url", "text": {"type": "bold", "text": "this"}, "url": "https://a.b/"}
    item = {"label": "1.", "blocks": [{"type": "paragraph", "text": ["Read ", link]}]}
    sent = await user.sends("")
    sent.raw["rich_message"] = {
        "blocks": [
            {"type": "heading", "text": "Monday", "size": 1},
            {"type": "divider"},
            {"type": "list", "items": [item]},
            {"type": "table", "cells": [[{"text": "Rent"}, {"text": "900"}]]},
        ]
    }

    assert (await intake.gets()).text == "Monday\n1. Read this (https://a.b/)\nRent | 900"


async def test_an_update_that_cannot_be_read_costs_no_other(server, user, intake):
    server.push(user, Sent(1, raw={"from": user.profile}), "message")
    await user.acked(await user.sends("hello"))

    assert intake.texts == ["hello"]


async def test_a_tap_is_answered_even_when_it_is_too_old(server, surface, user, intake):
    await user.sends("hi")
    shown = page(card := task_card("Pay rent"))
    await surface.send((await intake.gets()).destination, shown)
    await user.taps("Done", wait=False)
    tap = await intake.gets(2)

    await surface.respond(tap, "🎂" * 300)
    await surface.respond(tap, "too late")
    assert tap.button == shown.button_id(card.buttons[0])
    assert [toast[0] for toast in user.toasts] == ["🎂"]


async def test_in_a_group_only_what_addresses_the_bot_counts(server, surface, user, intake):
    for words in ("lunch?", "/today@OtherBot", "ask @CoachBotFan", "@CoachBot what's on my list?"):
        sent = await user.says_in_group(words)
    await user.acked(sent)

    [mention] = intake.arrivals
    await surface.respond(mention, "Write to me in private.")
    assert isinstance(mention, Mentioned)
    assert [(m.text, m.thread) for m in server.public_messages] == [
        ("Write to me in private.", sent.id)
    ]


async def test_blocking_and_unblocking_are_reported(user, intake):
    await user.blocks_bot()
    await user.acked(await user.unblocks_bot())

    assert [(type(a), a.blocked) for a in intake.arrivals] == [
        (BlockChanged, True),
        (BlockChanged, False),
    ]


async def test_photos_and_voice_notes_can_be_fetched_and_the_rest_is_named(surface, user, intake):
    await user.sends_photo(b"large", caption="my list")
    await user.sends_voice(b"speech")
    await user.sends_sticker()
    await user.acked(await user.sends_file("report.pdf", b"%PDF"))

    photo, voice, sticker, file = (arrival.attachments[0] for arrival in intake.arrivals)
    assert intake.arrivals[0].text == "my list"
    assert (photo.kind, await surface.download(photo)) == ("image", b"large")
    assert (voice.kind, await surface.download(voice)) == ("voice", b"speech")
    assert [(a.kind, a.name) for a in (sticker, file)] == [
        ("other", "a sticker"),
        ("document", "report.pdf"),
    ]
    with pytest.raises(Undeliverable, match="20 MB"):
        await surface.download(replace(photo, size=21 * 2**20))


async def test_nothing_is_confirmed_while_the_disk_is_full(surface, user, intake):
    intake.is_full = True
    sent = await user.sends("keep this")
    assert "disk" in await eventually(lambda: surface.fault)
    assert sent.acked_at is None

    intake.is_full = False
    await user.acked(sent)
    assert (intake.texts, surface.fault) == (["keep this"], None)


@pytest.mark.parametrize(
    ("error", "remedy"),
    [(502, "TELEGRAM_API_URL"), (409, "Another program"), (401, "@BotFather"), ("hang", "network")],
)
async def test_polling_names_its_fault_and_recovers(
    server, surface, user, monkeypatch, error, remedy
):
    if error == "hang":
        monkeypatch.setattr(listen, "POLL_SECONDS", 0)
        monkeypatch.setattr(listen, "GRACE_SECONDS", 0.2)
    server.fail_next("getUpdates", error)
    async with listening(surface, intake := RecordingIntake()):
        assert remedy in await eventually(lambda: surface.fault)
        await user.acked(await user.sends("still there?"))
        assert (intake.texts, surface.fault) == (["still there?"], None)


async def test_it_starts_while_telegram_is_down_and_sets_the_menu_later(server, surface):
    server.start_outage()
    async with listening(surface, RecordingIntake()):
        await eventually(lambda: surface.fault)
        server.end_outage()
        menu = await eventually(lambda: server.commands)

    assert [entry["command"] for entry in menu] == list(COMMANDS)


async def test_a_slow_menu_does_not_delay_messages(server, surface, user):
    server.fail_next("setMyCommands", "hang")
    async with listening(surface, intake := RecordingIntake()):
        await user.sends("hello")
        assert (await intake.gets()).text == "hello"
