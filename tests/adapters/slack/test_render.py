from hypothesis import given

from adapters.slack.render import PAGE_LIMIT, blocks_of, plain_blocks_of, summary_of
from harness.messages.markdown import parse_markdown
from harness.messages.pages import Page, paginate
from harness.messages.reply import reply
from harness.messages.rows import plain_text, rows_of
from tests.adapters.support import CARD, few_examples, replies, task_card, task_texts
from tests.standins.slack_blocks import read_message, read_view


def seen(part, blocks=blocks_of):
    """Raises where Slack would refuse it."""
    shown = Page(CARD, part)
    assert len(summary_of(shown).encode()) <= 4000
    return read_message({"text": summary_of(shown), "blocks": blocks(shown)})


@few_examples
@given(replies)
def test_every_page_is_within_the_limits_and_whole(whole):
    for part in paginate(whole, PAGE_LIMIT):
        styled = seen(part)
        home = {"type": "home", "blocks": blocks_of(Page(CARD, part, panel=True))}
        for state in (styled, seen(part, plain_blocks_of), read_view(home, "home")):
            ids = {button.raw["action_id"] for button in state.buttons}
            assert len(ids) == len(list(part.buttons()))
        rows = rows_of(part)
        needed = [row for row in rows if not row.optional] if plain_text(part).strip() else rows
        assert all(row.text.strip() in styled for row in needed)


def test_task_texts_are_shown_exactly_and_notify_nobody():
    titles = task_texts()
    pages = paginate(reply(*(task_card(title, "done") for title in titles)), PAGE_LIMIT)
    states = [seen(part) for part in pages]

    assert "".join(piece for state in states for piece in state.struck) == "".join(titles)
    assert not any(state.mentions or state.links for state in states)


def test_a_long_answer_with_a_heading_and_a_table_reads_in_order():
    words = [f"word{number}" for number in range(1600)]
    source = "# Plan\n\n**First**\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n" + " ".join(words)
    pages = paginate(reply(*parse_markdown(source)), PAGE_LIMIT)

    shown = " ".join(seen(part).text for part in pages).split()
    assert shown == ["Plan", "First", "a", "|", "b", "1", "|", "2", *words]
