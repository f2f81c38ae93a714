from hypothesis import given

from adapters.telegram.render import PAGE_LIMIT, body_of, keyboard_of
from harness.messages.pages import Page, paginate
from harness.messages.reply import Choices, Span, reply, text
from harness.messages.rows import rows_of
from tests.adapters.support import CARD, few_examples, page, replies, task_card, task_texts
from tests.buttons import button
from tests.standins.telegram_text import read_message


def seen(shown):
    """Raises where Telegram would refuse it."""
    body, keyboard = body_of(shown), keyboard_of(shown)
    return read_message(
        {
            "text": body.text,
            "entities": [entity.to_dict() for entity in body.entities],
            "reply_markup": keyboard and keyboard.to_dict(),
        }
    )


def lines(shown):
    return [[key.text for key in line] for line in keyboard_of(shown).inline_keyboard]


@few_examples
@given(replies)
def test_every_page_is_within_the_limits_and_whole(whole):
    for part in paginate(whole, PAGE_LIMIT):
        state = seen(Page(CARD, part))
        assert len(state.buttons) == len(list(part.buttons()))
        assert all(row.text.strip() in state for row in rows_of(part) if not row.optional)


def test_task_texts_are_shown_exactly():
    titles = task_texts()
    pages = paginate(reply(*(task_card(title, "done") for title in titles)), PAGE_LIMIT)
    states = [seen(Page(CARD, part)) for part in pages]

    struck = "".join(piece for state in states for piece in state.struck)
    assert struck == "".join(titles)


def test_links_outlast_styles_when_there_are_too_many():
    spans = [Span("x ", True, True, url=f"https://example.com/{n}") for n in range(90)]

    assert seen(page(text(*spans))).links == [span.url for span in spans]


def test_numbered_tasks_have_numbered_buttons():
    assert lines(page(task_card("Pay rent", number=1), task_card("Call mum", number=2))) == [
        ["1. Done", "1. Start", "1. Details"],
        ["2. Done", "2. Start", "2. Details"],
    ]


def test_tasks_named_in_the_text_are_named_on_their_buttons_only():
    cards = [task_card(title, named_above=True) for title in ("Pay the March rent", "Call the vet")]
    shown = page("Two things.", *cards)

    assert seen(shown).text == "Two things."
    assert lines(shown) == [
        ["Done · Pay the March rent"],
        ["Start · Pay the March rent"],
        ["Details · Pay the March rent"],
        ["Done · Call the vet", "Start · Call the vet"],
        ["Details · Call the vet"],
    ]


def test_a_long_row_of_buttons_wraps():
    shown = page(Choices(tuple(button(f"Project {n}", "open", str(n)) for n in range(9))))

    assert [len(line) for line in lines(shown)] == [4, 4, 1]


def test_an_address_that_telegram_cannot_link_is_written_out_and_costs_no_other_link():
    local, kept = "http://localhost:8080/in?c=1.2", ["http://127.0.0.1:8080/", "http://[::1]:80/"]
    spans = [Span(local, url=local), Span(" wiki", url="http://wiki/a.html")]
    state = seen(page(text(*spans), *(text(Span("here", url=url)) for url in kept)))

    assert state.text.startswith(f"{local} wiki (http://wiki/a.html)")
    assert state.links == kept


def test_an_address_is_not_written_out_past_the_end_of_a_full_page():
    words = "x" * (PAGE_LIMIT.characters - 2)

    assert seen(page(text(Span(words, url="http://wiki/")))).text == words


def test_a_page_of_invisible_characters_is_still_sent():
    assert seen(page("\u200b\ufeff \u200e")).text == "…"
