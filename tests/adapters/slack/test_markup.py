import pytest

from adapters.slack.markup import unnamed_ids, unwrap, whole_markup
from adapters.slack.names import name_of

NAMES = {"U2": "Dana <&amp;>", "C2": "ops", "S2": "design"}


def mrkdwn(words):
    return {"type": "mrkdwn", "text": words}


def test_bare_ids_become_names_and_never_show():
    sent = "<@U2> <#C2|> <!subteam^S2> <@W3> <#C3> <!subteam^S3> <!date^1^{date}|1 Jan> <@U4|bo>"

    assert unnamed_ids(sent) == ["U2", "C2", "S2", "W3", "C3", "S3"]
    assert unwrap(sent, NAMES) == "@Dana <&amp;> #ops @design @someone #channel @group 1 Jan @bo"


def test_someone_of_another_organisation_is_named_by_their_profile():
    assert name_of({"name": "ext", "is_stranger": True, "profile": {"real_name": "Ana"}}) == "Ana"


HEADER = {"type": "header", "text": {"type": "plain_text", "text": "Disk full"}}
FIELDS = {"type": "section", "fields": [mrkdwn("*Host:* db_1"), mrkdwn("<https://a.example|Log>")]}
BUTTONS = {"type": "actions", "elements": [{"type": "button", "text": HEADER["text"]}]}
TYPED = [{"type": "text", "text": "a <b> in "}, {"type": "channel", "channel_id": "C2"}]
RICH = {"type": "rich_text", "elements": [{"type": "rich_text_section", "elements": TYPED}]}
LEGACY = {"title": "Build 7", "fields": [{"title": "State", "value": "red"}], "fallback": "x"}


@pytest.mark.parametrize(
    ("message", "words"),
    [
        (
            {"text": "New alert", "blocks": [HEADER, FIELDS, BUTTONS, {"type": "divider"}]},
            "Disk full\nHost: db_1\nLog (https://a.example)",
        ),
        ({"text": "", "blocks": [RICH]}, "a <b> in #ops"),
        ({"text": "Pick one", "blocks": [BUTTONS, {"type": "unheard_of"}]}, "Pick one"),
        ({"attachments": [LEGACY, {"blocks": [HEADER]}]}, "Build 7\nState: red\nDisk full"),
        ({"attachments": [{"message_blocks": [{"message": {"blocks": [HEADER]}}]}]}, "Disk full"),
        ({"attachments": [{"fallback": "Paged"}], "files": [{"name": "a.pdf"}]}, "Paged\na.pdf"),
    ],
)
def test_a_messages_words_are_found_wherever_they_stand(message, words):
    assert unwrap(whole_markup(message), NAMES) == words
