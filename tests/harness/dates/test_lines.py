"""Dates and rules, written in many ways anywhere in a line, are read back."""

import time as clock
from contextlib import suppress
from datetime import date, datetime, time
from zoneinfo import ZoneInfo

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from benchmarks.phrases import own_results
from harness.common.errors import CoachError
from harness.dates.lines import read_line
from harness.dates.readings import DateQuestion, Speaker
from harness.dates.repeats import read_rule
from harness.dates.rule_words import rule_in_words
from harness.dates.rules import Rule

NOW = datetime(2027, 3, 2, 10, tzinfo=ZoneInfo("Europe/Berlin"))
seeded = settings(derandomize=True, deadline=None, max_examples=60, phases=[Phase.generate])
titles = st.sampled_from(
    ["Call Bo", "Pay $5.30", "Pay 12.50", "Ship v2.1", "Review the Q3 plan", "1:1 with Tom"]
)
clock_times = st.builds(time, st.integers(6, 23), st.sampled_from([0, 5, 15, 30, 45]))
DAYS = [
    "%-d %B %Y",
    "%a, %b %-d, %Y",
    "%Y-%m-%d",
    "%d.%m.%Y",
    "on %A %-d %b %Y",
    "%d/%m/%Y",
    "%-d/%-m/%y",
]
TIMES = ["%H:%M", "at %-I:%M%p", "%-I.%M %p", "@ %H:%M", "at %Hh%M"]


@seeded
@given(
    st.dates(date(2027, 3, 3), date(2045, 1, 1)),
    clock_times,
    st.sampled_from(DAYS),
    st.sampled_from(TIMES),
    titles,
    st.sampled_from(
        [
            "{title} {day} {at}",
            "{day} {at} - {title}",
            "{day}: {title}, {at}",
            "{title} ({day} {at})",
        ]
    ),
)
def test_a_day_and_time_anywhere_in_a_line_is_read_back(
    day, at, day_form, time_form, title, layout
):
    if "%H" in time_form:
        at = at.replace(hour=max(at.hour, 13))
    line = layout.format(title=title, day=day.strftime(day_form), at=at.strftime(time_form))
    reading = read_line(line, Speaker(NOW, "day"))
    assert (reading.title, reading.when) == (title, datetime.combine(day, at, NOW.tzinfo))


def some(numbers, most):
    return st.sets(numbers, min_size=1, max_size=most).map(lambda each: tuple(sorted(each)))


common = {
    "start": st.just(NOW.date()),
    "times": st.just(()) | some(st.builds(time, st.sampled_from([6, 9, 13, 21])), 3),
    "until": st.none() | st.dates(date(2028, 1, 1), date(2030, 1, 1)),
}
rules = st.one_of(
    st.builds(Rule, st.just("DAILY"), interval=st.integers(1, 6), **common),
    st.builds(
        Rule,
        st.just("WEEKLY"),
        interval=st.integers(1, 4),
        weekdays=some(st.integers(0, 6), 4),
        **common,
    ),
    st.builds(
        Rule, st.just("MONTHLY"), month_days=some(st.integers(1, 30) | st.just(-1), 2), **common
    ),
    st.builds(
        Rule,
        st.just("MONTHLY"),
        weekdays=some(st.integers(0, 6), 1),
        positions=some(st.sampled_from([1, 2, 3, 4, -1]), 2),
        **common,
    ),
)


@seeded
@given(
    rules,
    titles,
    st.sampled_from([str, str.upper, lambda w: w.replace(" and ", " & ").replace("every", "each")]),
)
def test_a_rule_in_words_is_read_back(rule, title, respell):
    words = rule_in_words(rule)
    reading = read_line(f"{title} {respell(words)}", Speaker(NOW))
    assert (reading.title, rule_in_words(reading.rule)) == (title, words)


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("last working day of the month", "every month on the last weekday"),
        ("every second Tuesday of the month", "every month on the second Tue"),
        ("every 2 weeks monday 14:00", "every 2 weeks on Mon at 14:00"),
        ("every day at 8am & 8pm", "every day at 08:00 and 20:00"),
        ("mondays at 3pm until 1 June", "every Mon at 15:00, until 1 Jun 2027"),
        ("daily 8am for 7 days", "every day at 08:00, until 9 Mar 2027"),
        ("every 2 hours between 9 and 5", "every 2 h from 09:00 to 17:00"),
        ("three days after I finish it", "3 days after it is finished"),
        ("every friday 6 times", "every Fri, 6 times"),
    ],
)
def test_a_repeat_means_what_was_said(text, meant):
    assert rule_in_words(read_rule(text, NOW)) == meant


def test_no_recorded_phrase_is_misread_and_few_are_asked_about():
    others = [result for result in own_results() if result[0] != "right"]
    assert [result for result in others if result[0] != "asked"] == []
    assert len(others) <= 5


@pytest.mark.parametrize(
    "words", ["mon ", "at 1 ", "1 ", "every day 1st ", "3-4 to ", "every 1st 2nd 3rd and "]
)
def test_a_long_line_of_date_words_is_answered_quickly(words):
    began = clock.process_time()
    with suppress(CoachError):
        read_line(words * (9000 // len(words)), Speaker(NOW))
    assert clock.process_time() - began < 6


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("Call 15 to noon", ["Call: Tue 2 Mar 11:45"]),
        ("Call at 15 to 3", ["Call: Tue 2 Mar 14:45"]),
        ("Call 20 to 3pm tomorrow", ["Call: Wed 3 Mar 14:40"]),
        ("Call 10 to noon tomorrow", ["Call: Wed 3 Mar 10:00 for 2 h", "Call: Wed 3 Mar 11:50"]),
        ("Call from 10 to noon tomorrow", ["Call: Wed 3 Mar 10:00 for 2 h"]),
        ("Call at 15 to 17", ["Call: Tue 2 Mar 15:00 for 2 h"]),
        ("Call 9 tomorrow", ["Call 9: Wed 3 Mar", "Call: Wed 3 Mar 09:00"]),
        ("Call 930 tomorrow", ["Call 930: Wed 3 Mar", "Call: Wed 3 Mar 09:30"]),
        ("Call 9.30 tomorrow", ["Call 9.30: Wed 3 Mar", "Call: Wed 3 Mar 09:30"]),
        ("Call tomorrow 945", ["Call: Wed 3 Mar 09:45", "Call 945: Wed 3 Mar"]),
        ("Call 930 tonight", ["Call 930: Tue 2 Mar 20:00", "Call: Tue 2 Mar 21:30"]),
        ("Call tonight 930", ["Call: Tue 2 Mar 21:30", "Call 930: Tue 2 Mar 20:00"]),
        ("Call tomorrow 1430", ["Call: Wed 3 Mar 14:30"]),
        ("Pay tomorrow 1245", ["Pay: Wed 3 Mar 12:45", "Pay 1245: Wed 3 Mar"]),
        ("Pay tonight 1000", ["Pay: Tue 2 Mar 22:00", "Pay 1000: Tue 2 Mar 20:00"]),
        ("Pay Bo 500 tomorrow", ["Pay Bo 500: Wed 3 Mar"]),
        ("Book room 930 tomorrow", ["Book room 930: Wed 3 Mar"]),
        ("3 on Friday call", ["3 call: Fri 5 Mar", "call: Fri 5 Mar 15:00"]),
        ("Buy 2 tomorrow at 3pm", ["Buy 2: Wed 3 Mar 15:00"]),
        ("Read chapter 9 tomorrow", ["Read chapter 9: Wed 3 Mar"]),
    ],
)
def test_a_bare_number_beside_a_time_is_read_rightly_or_asked_about(line, meant):
    try:
        readings = [read_line(line, Speaker(NOW))]
    except DateQuestion as question:
        readings = [each for each in question.readings if each.when]
    assert [f"{each.title}: {each.in_words(NOW)}" for each in readings] == meant
