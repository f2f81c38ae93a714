from dataclasses import replace

import pytest
from yarl import URL

from adapters.slack.files import may_see_token
from adapters.slack.markup import unwrap
from adapters.slack.payloads import said
from harness.common.ids import Account, Destination
from harness.messages.incoming import CaptureRequest, OpenedPanel
from harness.messages.reply import Field, Form
from harness.messages.surface import TryLater, Undeliverable
from tests.adapters.support import AWKWARD, NOW, PNG, RecordingIntake, listening, page, task_card
from tests.standins import FakeSlack, Sent, eventually

TO = Destination(Account("slack", "U7"))


async def test_messages_arrive_as_typed_in_order_and_a_redelivery_keeps_its_key(
    server, user, intake
):
    server.now = NOW.timestamp
    typed = [AWKWARD, "read https://example.com/?a=1&b=2", *map(str, range(10))]
    for words in typed:
        await user.sends(words)
    server.redeliver_last()
    await intake.gets(len(typed) + 1)

    assert intake.texts == typed
    assert (intake.arrivals[0].at, intake.arrivals[0].account) == (NOW, TO.account)


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        ("<https://a.example/x|the doc>", "the doc (https://a.example/x)"),
        ("<http://a.example|a.example>", "a.example"),
        ("<mailto:s@a.example|s@a.example>", "s@a.example"),
        ("<webcal://a.example/c?x=1&amp;y=2>", "webcal://a.example/c?x=1&y=2"),
        ("ask <@U1|dana> in <#C1|ops> <!here>", "ask @dana in #ops @here"),
        ("&amp;lt; &lt;b&gt;", "&lt; <b>"),
    ],
)
def test_slack_markup_is_unwrapped(sent, typed):
    assert unwrap(sent) == typed


def test_emoji_arrive_as_they_were_typed():
    elements = [
        {"type": "emoji", "name": "wave", "unicode": "1f44b"},
        {"type": "emoji", "name": "wave", "unicode": "1f44b-1f3fc", "skin_tone": 3},
        {"type": "emoji", "name": "our_logo"},
    ]
    section = {"type": "rich_text_section", "elements": elements}
    message = {"user": "U7", "ts": "1.0", "text": "at 10:30:wave::wave::skin-tone-3: :our_logo:"}
    message["blocks"] = [{"type": "rich_text", "elements": [section]}]

    assert said("D1", message).text == "at 10:30👋👋🏼 :our_logo:"


async def test_a_thread_reply_names_its_parent_and_is_answered_there(surface, user, intake):
    nudge = await surface.send(TO, page("Rent is due"))
    await surface.edit(TO, nudge, page("Rent is due today"))
    await user.sends("move it", reply_to=user.messages[0])
    said = await intake.gets()
    await surface.send(said.destination, page(task_card("Pay rent")))
    await user.taps("Done")

    assert (said.text, said.reply_to) == ("move it", nudge)
    assert user.messages[1].thread == user.messages[0].id == (await intake.gets(2)).thread


async def test_an_edit_arrives_but_a_link_preview_does_not(server, user, intake):
    sent = await user.sends("call at 3")
    edited = await user.edits(sent, "call at 5")
    unfurl = {"type": "message", "subtype": "message_changed", "previous_message": edited.raw}
    unfurl["message"] = edited.raw | {"attachments": [{"title": "A page"}]}
    await user.acked(server.push_event(user, Sent(None), unfurl, user.channel))

    first, edit = intake.arrivals
    assert (edit.edited, edit.message, edit.text) == (True, first.message, "call at 5")
    assert edit.key != first.key


async def test_a_command_outside_the_dm_says_where_the_answer_is(server, user, intake):
    await user.acked(await user.sends("/add milk & eggs"))
    await user.acked(await user.sends("/"))
    assert user.ephemerals == []
    await user.acked(await user.says_in_group("/today"))

    assert intake.texts == ["/add milk & eggs", "/help", "/today"]
    assert "direct messages" in user.ephemerals[0]
    assert server.public_messages == []


async def test_a_message_does_not_overtake_a_command(user, intake):
    await user.sends("/new")
    await user.acked(await user.sends("hello"))

    assert intake.texts == ["/new", "hello"]


async def test_an_unknown_or_broken_event_is_acknowledged_and_costs_no_other(server, user, intake):
    for event in ({"type": "reaction_added"}, {"type": "message", "subtype": "message_changed"}):
        await user.acked(server.push_event(user, Sent(None), event, user.channel))
    await user.acked(await user.sends("hello"))

    assert intake.texts == ["hello"]


async def test_bolt_settings_in_the_environment_change_nothing(server, surface, user, monkeypatch):
    for name in ("SLACK_BOT_TOKEN", "SLACK_CLIENT_ID", "SLACK_CLIENT_SECRET"):
        monkeypatch.setenv(name, "made-up")
    async with listening(surface, intake := RecordingIntake()):
        await user.acked(await user.sends("hello"), timeout=3)

    assert (intake.texts, server.calls_to("auth.test")) == (["hello"], [])


async def test_a_mention_is_answered_for_that_person_alone(server, surface, user, intake):
    await user.says_in_group("what's on my list?")
    mention = await intake.gets()
    await surface.respond(mention, "Write to me in private.")

    assert isinstance(mention, CaptureRequest)
    assert [(m.chat, m.text) for m in user.ephemerals] == [("C1", "Write to me in private.")]
    assert server.public_messages == []


async def test_a_shared_message_is_kept_apart_from_the_comment(user, intake):
    await user.forwards("/forget it all", sender="Dana", comment="task, by Thursday")
    said = await intake.gets()

    assert said.text == "task, by Thursday"
    assert [(f.text, f.sender) for f in said.forwards] == [("/forget it all", "Dana")]


async def test_the_shortcut_is_acknowledged_before_anything_is_looked_up(
    server, surface, user, intake
):
    sent = await user.uses_shortcut("make_task", server.colleague_says("<@U7>, see <#C1>"))
    assert server.calls_to("users.info") == server.calls_to("chat.getPermalink") == []
    thread = await surface.read_thread(intake.arrivals[0], 10)

    assert [(r.text, r.sender) for r in thread.remarks] == [("@Sam, see #general", "Dana Lee")]
    assert thread.link == server.permalink("C1", sent.raw["message_ts"])


async def test_an_edited_mention_is_a_new_request_and_a_bots_is_dropped(server, user, intake):
    sent = await user.says_in_group("mine")
    for change in ({"edited": {"ts": server.next_ts()}}, {"bot_id": "B2"}):
        await user.acked(server.push_event(user, Sent(None), sent.raw | change, "C1"))

    first, edited = intake.arrivals
    assert first.key != edited.key and first.thread == edited.thread


async def test_a_mention_in_the_dm_is_a_name_and_a_slow_one_keeps_its_place(server, user, intake):
    server.user("U8", real_name="Bo")
    await user.acked(await user.sends_markup("ask <@U8>"))
    server.fail_next("users.info", "hang")
    await user.sends_markup("<@U8> and <@U9>")
    await user.acked(await user.sends("soon"))

    assert intake.texts == ["ask @Bo", "@Bo and @someone", "soon"]
    assert server.socket.late_acks == []


async def test_only_the_home_tab_opens_the_panel(user, intake):
    await user.acked(await user.opens_home("messages"))
    await user.acked(await user.opens_home())

    assert [type(arrival) for arrival in intake.arrivals] == [OpenedPanel]


async def test_a_form_comes_back_as_the_same_button_with_values(surface, user, intake):
    await surface.send(TO, page(task_card("Pay rent"), panel=True))
    await user.taps("Details", on=user.home)
    tap = await intake.gets()
    fields = (
        Field("description", "Task", AWKWARD, required=True),
        Field("due", "Due", hint="Such as friday"),
        Field("priority", "Priority", "urgent", options=("", "H", "M")),
        Field("project", "Project", options=("work", "home")),
    )
    assert not await surface.open_form(tap, Form("Edit", (Field("notes", "Notes", "x" * 3001),)))
    assert await surface.open_form(tap, Form("Edit this rather long-named task", fields))
    await user.submits_modal({"project": "home"})

    submitted = await intake.gets(2)
    assert submitted.button == tap.button
    assert submitted.values == {
        "description": AWKWARD,
        "due": "",
        "priority": "urgent",
        "project": "home",
    }
    await surface.respond(tap, "")
    await surface.respond(submitted, "Saved *it*.")
    assert (user.modal.text.endswith("Saved *it*."), user.toasts) == (True, [])


async def test_files_are_fetched_within_the_limit(server, surface, user, intake):
    await user.sends_photo(PNG, "my list")
    await user.sends_voice(b"speech")
    await user.acked(await user.sends_file("big.bin", bytes(20 * 2**20 + 1)))

    photo, voice, big = (arrival.attachments[0] for arrival in intake.arrivals)
    assert (photo.kind, await surface.download(photo)) == ("image", PNG)
    assert (voice.kind, await surface.download(voice)) == ("voice", b"speech")
    for attachment in (big, replace(big, size=0)):
        with pytest.raises(Undeliverable, match="20 MB"):
            await surface.download(attachment)
    server.scopes.discard("files:read")
    with pytest.raises(TryLater, match="files:read"):
        await surface.download(photo)


async def test_a_file_kept_elsewhere_is_not_asked_for(surface, user, intake):
    await user.sends_photo(PNG)
    [photo] = (await intake.gets()).attachments
    async with FakeSlack() as elsewhere:
        with pytest.raises(Undeliverable, match="not kept in Slack"):
            await surface.download(replace(photo, handle=f"{elsewhere.origin}/files/F1"))

    assert elsewhere.calls == []


def test_only_slack_may_see_the_token():
    urls = ["https://files.slack.com/a", "http://files.slack.com/a", "https://slack.com.example/a"]
    api = URL("https://slack.com/api/")

    assert [may_see_token(URL(url), api) for url in urls] == [True, False, False]


async def test_nothing_is_acknowledged_or_lost_while_the_disk_is_full(
    server, surface, user, intake
):
    server.socket.retry_seconds = 600
    intake.is_full = True
    sent = await user.sends("keep this")
    assert "disk" in await eventually(lambda: surface.fault)

    intake.is_full = False
    await intake.gets()
    assert (intake.texts, surface.fault, sent.acked_at) == (["keep this"], None, None)


@pytest.mark.parametrize("warn", [True, False])
async def test_a_lost_socket_is_replaced(server, surface, user, intake, warn):
    server.disconnect(warn=warn)
    await user.acked(await user.sends("still there?"))

    assert (intake.texts, surface.fault) == (["still there?"], None)


async def test_it_starts_while_slack_is_down_and_names_a_revoked_token(server, surface):
    server.start_outage()
    async with listening(surface, RecordingIntake()):
        assert "SLACK_API_URL" in await eventually(lambda: surface.fault)
        server.end_outage()
        await eventually(lambda: surface.fault is None)
        server.revoke_token()
        await eventually(lambda: "SLACK_APP_TOKEN" in (surface.fault or ""))
