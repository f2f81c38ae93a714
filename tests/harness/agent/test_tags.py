import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.agent import tags
from harness.messages.reply import Reply
from harness.messages.rows import plain_text
from harness.tasks.tasklist import TaskList
from tests.tasks import record_of
from tests.world import BERLIN, START

UUID = "9f2a1c3d-1111-4222-8333-444455556666"
TASKS = TaskList([record_of("*Pay* <rent>", uuid=UUID)], BERLIN)


def drawn(text):
    def find(name):
        return next(iter(TASKS.starting_with(name)), None)

    paragraphs, under = tags.draw_text(text, find, TASKS, START)
    return Reply((*paragraphs, *under))


@pytest.mark.parametrize(
    "tag",
    [
        '<task-ref uuid="9f2a1c3d"/>',
        f'<task-ref uuid="{UUID}" />',
        '<task-ref uuid="9f2a1c3d">the rent</task-ref>',
        "<task-ref uuid='9F2A1C3D'/>",
        "<task-ref uuid=9f2a1c3d>",
        "<task-ref uuid=“9f2a1c3d”/>",
        '<task-ref uuid="9f2a1c3d/>',
        '<task-ref uuid="9f2a1c3d"',
        '<TASK-REF class="x" uuid="9f2a1c3d"></TASK-REF>',
        '`<task-ref uuid="9f2a1c3d"/>`',
        '**<task-ref uuid="9f2a1c3d"/>**',
        '&lt;task-ref uuid="9f2a1c3d"/&gt;',
        UUID,
        "9f2a1c3d",
    ],
)
def test_any_spelling_of_a_reference_becomes_the_real_task(tag):
    assert plain_text(drawn(f"Do {tag} first.")) == "Do ⚪ *Pay* <rent> first."


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('<task-ref uuid="00000000"/>', tags.UNKNOWN),
        ('<task-ref uuid="00000000">the doc</task-ref>', "the doc"),
        ("<task-ref/>", tags.UNKNOWN),
        ("done</task-ref>", "done"),
        ("commit deadbeef, on 20270302", "commit deadbeef, on 20270302"),
        ("a < b and <div>", "a < b and <div>"),
        (f"https://example.com/{UUID}", f"https://example.com/{UUID}"),
        ("\ue0005\ue001 &#xE000;7&#xE001;", "5 7"),
    ],
)
def test_what_names_no_task_is_plain_words(text, shown):
    assert plain_text(drawn(text)) == shown


def test_a_filter_becomes_a_button_with_its_filter_intact():
    reply = drawn(
        '<task-filter filter="urgency > 5 and due.before:&quot;fri&quot;">Hot</task-filter>'
    )

    ((label, wanted),) = [(b.label, b.action.args[0]) for b in reply.buttons()]
    assert (label, wanted) == ("☰ Hot", 'urgency > 5 and due.before:"fri"')


def test_a_frame_holds_back_only_what_is_unfinished():
    finished = 'Do <task-ref uuid="9f2a1c3d"/> now, then '

    assert tags.without_unfinished(finished + '<task-ref uuid="4b') == finished


PIECES = st.sampled_from(
    [
        *("word ", "\n\n", "- ", "**", "`", "| a |", "> ", "é🎂 ", f" {UUID} "),
        f'<task-ref uuid="{UUID}"/>',
        '<task-ref uuid="9f2a1c3d">it</task-ref>',
        '<task-ref uuid="12345678-aaaa-4bbb-8ccc-123456789012"/>',
        '<task-filter filter="project:work urgency > 2">Work</task-filter>',
    ]
)


@given(st.lists(PIECES, max_size=6).map("".join))
def test_no_frame_of_a_stream_shows_a_tag_or_a_uuid(text):
    frames = [tags.without_unfinished(text[:end]) for end in range(len(text))]
    for frame in [*frames, text]:
        shown = plain_text(drawn(frame))
        assert not re.search(r"</?task|uuid|filter=|9f2a|12345|[\ue000\ue001]", shown), frame
