"""Slips, regional habits, named days and other zones' repeats."""

import re
from datetime import date, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from harness.common.words import full_date, relative
from harness.dates import spelling
from harness.dates.lines import read_line
from harness.dates.readings import DateQuestion, Speaker
from harness.dates.stored import SOMEDAY
from harness.dates.when import parse_when

NOW = datetime(2027, 3, 2, 10, tzinfo=ZoneInfo("Europe/Berlin"))


@pytest.mark.parametrize(
    ("phrase", "meant"),
    [
        ("tomorrow arvo", "Wed 3 Mar 15:00"),
        ("wensday 3pm", "Wed 3 Mar 15:00"),
        ("thrusday", "Thu 4 Mar"),
        ("3 Febuary", "Thu 3 Feb 2028"),
        ("today itself", "Tue 2 Mar"),
        ("latest by Friday", "Fri 5 Mar"),
        ("Friday at the latest", "Fri 5 Mar"),
        ("on or before 10th March", "Wed 10 Mar"),
        ("in half an hr", "Tue 2 Mar 10:30"),
        ("12 noon", "Tue 2 Mar 12:00"),
        ("morning 8 am tomorrow", "Wed 3 Mar 08:00"),
        ("tomorrow3pm", "Wed 3 Mar 15:00"),
        ("at 5;30pm", "Tue 2 Mar 17:30"),
        ("evening 6 o clock", "Tue 2 Mar 18:00"),
        ("each sunday eve", "every Sun at 18:00"),
        ("20 of this month", "Sat 20 Mar"),
        ("a week hence", "Tue 9 Mar"),
        ("in 1/4 hour", "Tue 2 Mar 10:15"),
        ("every Friday from now", "every Fri"),
        ("right now", "Tue 2 Mar 10:00"),
        ("on Boxing Day", "Sun 26 Dec"),
        ("on Good Friday", "Fri 26 Mar"),
        ("by Christmas 2028", "Mon 25 Dec 2028"),
        ("last Friday of April", "Fri 30 Apr"),
        ("Monday two weeks from now", "Mon 15 Mar"),
        ("in 3 days on Friday", "Fri 5 Mar"),
        ("every day 9am London time", "every day at 10:00"),
        ("every monday 11:30pm London time", "every Tue at 00:30"),
    ],
)
def test_a_phrase_is_read_and_leaves_nothing_in_the_title(phrase, meant):
    reading = read_line(f"Call Bo {phrase}", Speaker(NOW))
    assert (reading.title, reading.in_words(NOW)) == ("Call Bo", meant)


@pytest.mark.parametrize(
    "title",
    [
        "Buy sturdy boots",
        "Sort sundry receipts",
        "Watch Apocalypse Now",
        "Leave it for now",
        "Review buy now pay later",
        "Plan Good Friday lunch",
        "Book St Patrick's Day parade tickets",
    ],
)
def test_words_that_only_resemble_a_date_stay_in_the_title(title):
    reading = read_line(title, Speaker(NOW))
    assert (reading.title, reading.when) == (title, None)


def test_now_beside_a_time_is_part_of_the_message():
    assert read_line("in 5 min leave now", Speaker(NOW)).title == "leave now"


@pytest.mark.parametrize(
    "phrase",
    [
        "tursday",
        "in 3 days on Monday",
        "8 this evening",
        "3 fridays from now",
        "fifth last day of May",
        "friday after next",
        "Thursday 8h GMT",
        "this evening at 12",
    ],
)
def test_a_phrase_that_is_unclear_or_only_half_read_is_asked_about(phrase):
    with pytest.raises(DateQuestion):
        read_line(f"Call Bo {phrase}", Speaker(NOW))


def test_a_repeat_in_a_zone_whose_clocks_change_on_other_days_is_confirmed():
    with pytest.raises(DateQuestion, match="your own clock") as asked:
        read_line("Stand-up every day 9am EST", Speaker(NOW))
    assert [each.in_words(NOW) for each in asked.value.readings] == [
        "every day at 15:00",
        "No date",
    ]


def test_a_date_alone_follows_the_order_of_day_and_month():
    assert parse_when("5/4", NOW, "day") == date(2027, 4, 5)
    assert parse_when("5/4", NOW, "month") == date(2027, 5, 4)


def test_someday_is_not_shown_as_a_date():
    assert full_date(SOMEDAY, NOW) == relative(SOMEDAY, NOW) == "someday"


def test_no_word_of_the_grammar_is_mended_into_another():
    source = " ".join(path.read_text() for path in Path(spelling.__file__).parent.glob("*.py"))
    words = set(re.findall(r"\b[a-z]{6,}\b", source))
    names = [
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
        "tomorrow",
    ]
    assert {word for word in words if spelling.tidy(word) in set(names) - {word}} == set()
