import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.messages.markdown import parse_markdown
from harness.messages.pages import NOTHING, Size, paginate, size_of
from harness.messages.reply import Reply, Span, Text
from harness.messages.rows import plain_text, rows_of
from tests.buttons import button


def test_lists_tables_and_code_become_lines():
    source = "3. one\n   - inner\n4. two\n\n| a | b |\n|--|--|\n| 1 | 2 |\n\n```\nx < y\n```"

    assert plain_text(Reply(tuple(parse_markdown(source)))) == (
        "3. one\n   • inner\n4. two\na | b\n1 | 2\nx < y"
    )


def test_only_web_links_are_links_and_images_are_their_words():
    (part,) = parse_markdown(
        "[a](https://x.test) [b](tg://user?id=1) ![c](https://x.test/c.png) <b>d"
    )

    assert part.spans == (Span("a", url="https://x.test"), Span(" b c <b>d"))


@given(st.text("ab *_`[]()#>-|~\n!&<1."))
def test_any_markdown_parses_into_spans_with_text(source):
    assert all(span.text for part in parse_markdown(source) for span in part.spans)


SPANS = st.builds(Span, st.text("ab .\n🎂", max_size=120), bold=st.booleans())
PARTS = st.builds(
    Text,
    st.lists(SPANS, max_size=8).map(tuple),
    st.sampled_from(["body", "heading"]),
    buttons=st.sampled_from([(), (button("B", "b"),)]),
)


@given(st.lists(PARTS, max_size=6))
def test_pages_fit_the_limit_and_lose_nothing(parts):
    limit, whole = Size(50, 4, 3, 2), Reply(tuple(parts))

    pages = paginate(whole, limit)

    assert all(sum(map(size_of, page.parts), NOTHING).fits(limit) for page in pages)
    assert "".join(row.text for page in pages for row in rows_of(page)) == "".join(
        row.text for row in rows_of(whole)
    )
    assert [b for page in pages for b in page.buttons()] == list(whole.buttons())


def test_a_long_table_or_list_stays_one_readable_message_in_a_chat():
    source = "| a | b |\n|-|-|\n" + "| 1 | 2 |\n" * 60 + "\n" + "- item\n" * 60
    (page,) = paginate(Reply(tuple(parse_markdown(source))), Size(4000, 10, 10, 10))
    table, items = ("".join(span.text for span in part.spans) for part in page.parts)
    assert (table, items) == ("a | b" + "\n1 | 2" * 60, "\n".join(["• item"] * 60))


@pytest.mark.parametrize(
    ("lead", "items"),
    [("# Plan", 100), ("# Plan", 28), ("**Plan**", 100), ("x" * 185 + "\n\n# Plan", 3)],
)
def test_a_list_starts_in_the_message_that_has_its_heading(lead, items):
    whole = Reply(tuple(parse_markdown(f"{lead}\n\n" + "- item\n" * items)))
    pages = [plain_text(page) for page in paginate(whole, Size(200, 10, 10, 10))]
    assert any(page.startswith("Plan\n• item\n") for page in pages)
    assert sum(page.count("• item") for page in pages) == items
