import traceback
from dataclasses import replace

import pytest

from harness.common.errors import CoachError
from harness.common.ids import Account, Destination
from harness.messages.reply import File, Span, text
from harness.messages.surface import Blocked, MessageGone, TryLater
from tests.adapters.support import AWKWARD, CHART, PNG, page, task_card

TO = Destination(Account("telegram", "7"))
LINK = Span("the doc", url="https://example.com/doc")


async def test_a_message_can_be_sent_redrawn_and_deleted(surface, user):
    message = await surface.send(TO, page(text("See ", LINK), task_card(AWKWARD), silent=True))
    [shown] = user.messages
    assert AWKWARD in shown
    assert (shown.links, shown.previews, shown.silent) == ([LINK.url], False, True)

    for _ in range(2):
        await surface.edit(TO, message, page(text("See ", LINK), task_card(AWKWARD, "done")))
    assert (shown.struck, shown.previews, shown.edits) == ([AWKWARD], False, 1)
    assert shown.labels == ["Done", "Start", "Details"]

    await surface.delete(TO, message)
    with pytest.raises(MessageGone):
        await surface.edit(TO, message, page("again"))


async def test_refused_styles_give_the_whole_text_once_with_its_buttons(server, surface, user):
    server.fail_next("sendMessage", "can't parse entities")
    await surface.send(TO, page(task_card(AWKWARD)))

    [shown] = user.messages
    assert AWKWARD in shown
    assert "entities" not in shown.raw
    assert "Done" in shown.labels


async def test_the_panel_is_silent_and_pinned_once_even_if_pinning_fails(server, surface, user):
    server.fail_next("pinChatMessage", 502)
    message = await surface.send(TO, page("3 tasks", panel=True))
    for words in ("2 tasks", "1 task"):
        await surface.edit(TO, message, page(words, panel=True))

    assert user.messages == [user.pinned]
    assert (user.pinned.text, user.pinned.silent) == ("1 task", True)
    assert len(server.calls_to("pinChatMessage")) == 2


async def test_a_picture_has_its_caption_and_buttons_and_can_be_redrawn(surface, user):
    message = await surface.send(TO, page(CHART))
    [shown] = user.messages
    assert (shown.image, shown.text, shown.labels) == (PNG, "Tasks by day", ["More"])

    await surface.edit(TO, message, page(replace(CHART, alt="🎂" * 900, buttons=())))
    assert (shown.text[0], shown.labels) == ("🎂", [])


async def test_a_file_is_a_document_whose_caption_fits_and_can_be_redrawn(surface, user):
    file = File("week.ics", "text/calendar", "é", "🎂" * 900)
    message = await surface.send(TO, page(file))
    [shown] = user.messages
    assert shown.image == "é".encode() and "document" in shown.raw

    await surface.edit(TO, message, page(replace(file, content="new", caption="2 blocks")))
    assert (shown.image, shown.text) == (b"new", "2 blocks")


async def test_an_answer_streams_in_one_message_that_fetches_no_link(server, surface, user):
    assert await surface.draft(TO, None, page()) is None
    message = await surface.draft(TO, None, page("One"))
    assert await surface.draft(TO, message, page(text("One, ", LINK))) == message

    assert server.calls_to("sendChatAction")[0].params["action"] == "typing"
    assert [(shown.text, shown.previews) for shown in user.messages] == [("One, the doc", False)]


@pytest.mark.parametrize(
    ("error", "kind"),
    [(429, TryLater), (500, TryLater), (401, TryLater), ("drop", TryLater), (403, Blocked)],
)
async def test_a_refusal_is_raised_after_one_call_and_holds_no_token(server, surface, error, kind):
    server.fail_next("sendMessage", error, retry_after=7)
    with pytest.raises(kind) as raised:
        await surface.send(TO, page("hello"))

    assert getattr(raised.value, "seconds", None) == (7 if error == 429 else None)
    assert len(server.calls_to("sendMessage")) == 1
    assert server.token not in "".join(traceback.format_exception(raised.value))


async def test_check_tells_a_wrong_token_from_an_outage(server, surface):
    assert await surface.check() == "@CoachBot"
    server.revoke_token()
    with pytest.raises(CoachError, match="TELEGRAM_BOT_TOKEN"):
        await surface.check()
    server.start_outage()
    with pytest.raises(TryLater):
        await surface.check()


async def test_a_profile_has_a_name_but_no_zone(surface):
    profile = await surface.profile(TO.account)

    assert (profile.name, profile.zone, profile.is_full_member) == ("Sam", None, False)
