import json
import traceback
from dataclasses import replace

import pytest

from adapters.slack.manifest import manifest_text
from harness.common.errors import CoachError
from harness.common.ids import Account, Destination
from harness.messages.reply import File, Span, text
from harness.messages.surface import Blocked, MessageGone, Profile, TryLater
from tests.adapters.support import AWKWARD, CHART, PNG, page, task_card

TO = Destination(Account("slack", "U7"))
LINK = Span("the doc", url="https://example.com/doc")


async def test_a_message_can_be_sent_redrawn_and_deleted(server, surface, user):
    message = await surface.send(TO, page(text("See ", LINK), task_card(AWKWARD)))
    [shown] = user.messages
    assert AWKWARD in shown
    assert (shown.links, shown.previews, shown.mentions) == ([LINK.url], False, [])

    await surface.edit(TO, message, page(task_card(AWKWARD, "done")))
    assert (shown.struck, shown.labels) == ([AWKWARD], ["Done", "Start", "Details"])

    await surface.delete(TO, message)
    with pytest.raises(MessageGone):
        await surface.edit(TO, message, page("again"))
    await surface.send(TO, page("again"))
    assert server.calls_to("conversations.open") == []


async def test_refused_blocks_give_the_whole_text_once_with_its_buttons(server, surface, user):
    message = await surface.send(TO, page("Looking…"))
    server.fail_next("chat.update", "invalid_blocks")
    server.fail_next("chat.postMessage", "invalid_blocks")
    await surface.edit(TO, message, page(task_card(AWKWARD, "done")))
    await surface.send(TO, page(task_card(AWKWARD, "done")))

    assert [(AWKWARD in m, "Done" in m.labels, m.struck, m.mentions) for m in user.messages] == [
        (True, True, [], [])
    ] * 2


async def test_an_answer_streams_into_one_message(server, surface, user):
    assert await surface.draft(TO, None, page()) is None
    assert server.calls == []
    message = await surface.draft(TO, None, page("One"))
    assert await surface.draft(TO, message, page("One two")) == message

    assert [shown.text for shown in user.messages] == ["One two"]


def test_a_first_frame_waits_until_it_says_something(surface):
    frames = [
        ["Do"],
        ["Let me look.", text("Adding tasks…", style="aside")],
        ["1."],
        ["Do the tax. Th"],
        ["word " * 15],
    ]

    assert [surface.is_worth_notifying(page(*parts).reply) for parts in frames] == [
        False,
        False,
        False,
        True,
        True,
    ]


async def test_the_panel_is_the_app_home(surface, user):
    message = await surface.send(TO, page(text("Today", style="heading"), panel=True))
    await surface.edit(TO, message, page(task_card("Pay rent"), panel=True))

    assert ("Pay rent" in user.home, user.messages) == (True, [])
    assert user.home.history[0].text == "Today"


async def test_a_picture_is_uploaded_once_though_its_caption_is_retried(server, surface, user):
    server.fail_next("chat.postMessage", 503)
    with pytest.raises(TryLater):
        await surface.send(TO, page(CHART))
    await surface.send(TO, page(CHART))

    assert [(m.image, m.text, m.labels) for m in user.messages] == [
        (PNG, "", []),
        (None, "Tasks by day", ["More"]),
    ]


@pytest.mark.parametrize(
    ("error", "kind"),
    [
        *((error, TryLater) for error in (429, 500, 401, "drop", "messages_tab_disabled")),
        ("message_limit_exceeded", TryLater),
        ("team_added_to_org", TryLater),
        ("channel_not_found", Blocked),
    ],
)
async def test_a_refusal_is_raised_after_one_call_and_holds_no_token(server, surface, error, kind):
    server.fail_next("chat.postMessage", error, retry_after=7)
    with pytest.raises(kind) as raised:
        await surface.send(TO, page("hello"))

    assert getattr(raised.value, "seconds", None) == (7 if error == 429 else None)
    assert bool(surface.fault) == (error == 401)
    assert len(server.calls_to("chat.postMessage")) == 1
    assert server.bot_token not in "".join(traceback.format_exception(raised.value))


async def test_check_names_what_is_wrong(server, surface):
    assert await surface.check() == "@coach"
    server.scopes.discard("groups:history")
    assert (await surface.check()).endswith("adds: threads in private channels (groups:history)")
    server.app_token = "xapp-another"
    with pytest.raises(CoachError, match="SLACK_APP_TOKEN"):
        await surface.check()
    server.scopes.discard("im:history")
    with pytest.raises(CoachError, match=r"im:history.*reinstall the app"):
        await surface.check()
    server.bot_token = "xoxb-another"
    with pytest.raises(CoachError, match="SLACK_BOT_TOKEN"):
        await surface.check()
    server.start_outage()
    with pytest.raises(TryLater):
        await surface.check()


async def test_guests_outsiders_and_bots_are_not_full_members(server, surface):
    assert await surface.profile(TO.account) == Profile("Sam", "Europe/Berlin", True)
    for number, flags in enumerate(({"is_restricted": True}, {"team_id": "T2"}, {"is_bot": True})):
        other = server.user(f"U10{number}", **flags)
        assert not (await surface.profile(Account("slack", other.id))).is_full_member


def test_the_manifest_lets_people_write_to_the_coach():
    home = json.loads(manifest_text())["features"]["app_home"]

    assert (home["messages_tab_enabled"], home["messages_tab_read_only_enabled"]) == (True, False)


async def test_a_picture_without_buttons_is_one_message(surface, user):
    message = await surface.send(TO, page(replace(CHART, buttons=())))

    assert [shown.image for shown in user.messages] == [PNG]
    with pytest.raises(MessageGone):
        await surface.delete(TO, message)


async def test_commands_are_named_as_slack_takes_them_on_every_screen(surface, user):
    hint = "Try /remind in 20 min stretch (/help lists them)."
    message = await surface.send(TO, page(hint))
    await surface.edit(TO, message, page("Send /forget."))
    await surface.send(TO, page(hint, panel=True))

    expected = "Try /coach remind in 20 min stretch (/coach help lists them)."
    assert (user.messages[0].history[0].text, user.home.text) == (expected, expected)
    assert user.messages[0].text == "Send /coach forget."


async def test_a_persons_own_words_and_paths_are_not_taken_for_commands(surface, user):
    kept = ["No task matches “/add it”.", "See /web/index, /new.txt, and/done or /news."]
    note, memory = text("/undo it", style="quote"), replace(text("/set aside"), subject="1.")
    await surface.send(TO, page(*kept, note, memory, task_card("/review the draft")))

    for words in (*kept, "/undo it", "/set aside", "/review the draft"):
        assert words in user.messages[0]


async def test_a_bare_address_can_be_clicked(surface, user):
    words = "From https://example.com/a?b=1, (https://example.com/c) and https://example.com/d_(e)."
    await surface.send(TO, page(text(words, style="quote")))

    [shown] = user.messages
    assert shown.links == [f"https://example.com/{path}" for path in ("a?b=1", "c", "d_(e)")]
    assert (shown.text, shown.previews) == (words, False)


async def test_a_workspace_that_forbids_uploads_gets_the_caption(server, surface, user):
    server.fail_next("files.getUploadURLExternal", "file_uploads_disabled")
    await surface.send(TO, page(replace(CHART, buttons=())))

    assert [(shown.image, shown.text) for shown in user.messages] == [(None, "Tasks by day")]


async def test_a_file_that_the_workspace_forbids_is_not_passed_off_as_sent(server, surface, user):
    server.fail_next("files.getUploadURLExternal", "file_uploads_disabled")
    await surface.send(TO, page(File("week.ics", "text/calendar", "x", "2 blocks")))

    [shown] = user.messages
    assert "I couldn't upload week.ics" in shown and shown.image is None


async def test_the_app_home_can_be_emptied(surface, user):
    await surface.delete(TO, await surface.send(TO, page(task_card("Pay rent"), panel=True)))

    assert (user.home.text, user.home.labels) == ("", [])
