from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.common.errors import CoachError
from harness.dates.readings import DateQuestion, Speaker
from harness.dates.rule_words import rule_in_words
from harness.features.reminders.rings import next_ring
from harness.features.reminders.tools import read_repeat
from harness.features.reminders.typed import read_reminders

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2027, 1, 6, 10, 0, tzinfo=BERLIN)


def parse_reminder(text, now, answers=None):
    (reminder,) = read_reminders(text, Speaker(now, answers=answers or {}))
    return reminder


def repeat_rule(phrase, first):
    return read_repeat(phrase, first, first - timedelta(1))


def rings(rule, after, number):
    return [after := next_ring(rule, after) for _ in range(number)]


@pytest.mark.parametrize(
    ("text", "at", "message", "repeats"),
    [
        ("in 20 min stretch", "01-06 10:20", "stretch", None),
        ("9am EST call", "01-06 15:00", "call", None),
        ("5m tea", "01-06 10:05", "tea", None),
        ("13:00 stretch", "01-06 13:00", "stretch", None),
        ("04:45 taxi", "01-07 04:45", "taxi", None),
        ("me to call Bo tomorrow at 4", "01-07 16:00", "call Bo", None),
        ("me tomorrow to call Bo", "01-07 09:00", "call Bo", None),
        ("tomorrow call Bo at 4", "01-07 16:00", "call Bo", None),
        ("tomorrow 3 eggs", "01-07 09:00", "3 eggs", None),
        ("eod send the Monday report", "01-06 17:00", "send the Monday report", None),
        ("May report tomorrow", "01-07 09:00", "May report", None),
        ("sun cream at 5pm", "01-06 17:00", "sun cream", None),
        ("sun call mum at 5pm", "01-10 17:00", "call mum", None),
        ("Tom birthday call at 5pm", "01-06 17:00", "Tom birthday call", None),
        ("every weekday 9:15 stand-up", "01-07 09:15", "stand-up", "every weekday at 09:15"),
        ("me weekdays at 9:50: standup", "01-07 09:50", "standup", "every weekday at 09:50"),
        ("every mon and thu at 6pm gym", "01-07 18:00", "gym", "every Mon and Thu at 18:00"),
        ("every evening read", "01-06 18:00", "read", "every day at 18:00"),
        ("pills at 8am every day", "01-07 08:00", "pills", "every day at 08:00"),
        ("every 2 hours water", "01-06 12:00", "water", "every 2 h"),
        ("every other monday bins", "01-11 09:00", "bins", "every 2 weeks on Mon at 09:00"),
        ("every year on 6 March Bo", "03-06 09:00", "Bo", "every year on 6 Mar at 09:00"),
        (
            "every month on the 31st pay",
            "01-31 09:00",
            "pay",
            "every month on the last day at 09:00",
        ),
    ],
)
def test_a_reminder_is_set_for_the_time_that_was_typed(text, at, message, repeats):
    reminder = parse_reminder(text, WEDNESDAY)
    assert (f"{reminder.at:%m-%d %H:%M}", reminder.text) == (at, message)
    assert (reminder.rule and rule_in_words(reminder.rule)) == repeats
    if reminder.rule:
        assert next_ring(reminder.rule, WEDNESDAY) == reminder.at


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("today 8am run", "already passed"),
        ("today run", "needs a time"),
        ("stretch", "Try"),
        ("tomorrow 25:00 run", "25:00"),
        ("in 20 min", "What should"),
        ("every day except holidays run", "except holidays"),
        ("31 feb pay", "no such day"),
        ("9am XYST call", "XYST"),
        ("every minute blink", "too often"),
        ("every day at 8:00 and 8:01 blink", "too often"),
    ],
)
def test_a_reminder_that_cannot_ring_as_asked_is_refused(text, said):
    with pytest.raises(CoachError, match=said):
        parse_reminder(text, WEDNESDAY)


@pytest.mark.parametrize(
    "text",
    ["03/04 gym", "7:30 gym", "tomorrow at 7 gym", "every mon at 7 gym", "every day gym at 7"],
)
def test_each_answer_to_a_question_sets_the_reminder(text):
    with pytest.raises(DateQuestion) as asked:
        parse_reminder(text, WEDNESDAY)
    for reading in asked.value.readings:
        reminder = parse_reminder(text, WEDNESDAY, {text: {asked.value.phrase: reading}})
        assert reminder.at.isoformat().startswith(reading.when.isoformat())
        assert (reminder.text, bool(reminder.rule)) == ("gym", "every" in text)


@pytest.mark.parametrize(
    ("phrase", "days"),
    [
        ("daily", ["01-30", "01-31", "02-01"]),
        ("weekdays", ["02-01", "02-02", "02-03"]),
        ("weekly", ["02-05", "02-12", "02-19"]),
        ("mon,thu", ["02-01", "02-04", "02-08"]),
        ("monthly", ["02-28", "03-29", "04-29"]),
        ("every 2 weeks", ["02-12", "02-26", "03-12"]),
    ],
)
def test_a_repeat_rings_on_its_days(phrase, days):
    first = datetime(2027, 1, 29, 9, 15, tzinfo=BERLIN)
    found = rings(repeat_rule(phrase, first), first, 3)
    assert [f"{ring:%m-%d %H:%M}" for ring in found] == [f"{day} 09:15" for day in days]


def test_a_missing_hour_is_not_skipped_and_does_not_move_later_rings():
    eve = datetime(2027, 3, 27, 12, tzinfo=BERLIN)
    found = rings(parse_reminder("every day 02:30 pills", eve).rule, eve, 2)
    assert [f"{ring:%d %H:%M}" for ring in found] == ["28 03:30", "29 02:30"]


def test_a_doubled_hour_rings_once():
    rule = repeat_rule("daily", WEDNESDAY.replace(hour=2, minute=30))
    second_time_round = datetime(2027, 10, 31, 2, 10, fold=1, tzinfo=BERLIN)
    assert next_ring(rule, second_time_round).isoformat() == "2027-11-01T02:30:00+01:00"


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.sampled_from(["Europe/Berlin", "America/New_York", "Australia/Lord_Howe"]), st.times())
def test_a_daily_reminder_rings_once_on_every_day_of_the_year(zone, at):
    first = datetime.combine(WEDNESDAY.date(), at, ZoneInfo(zone))
    days = [ring.date() for ring in rings(repeat_rule("daily", first), first, 365)]
    assert days == [first.date() + timedelta(ahead) for ahead in range(1, 366)]


@pytest.mark.parametrize(
    ("repeat", "rings", "end"),
    [
        ("3 times a day for 7 days", 21, "until 13 Jan 2027 08:00"),
        ("3 times a day for 7 days starting tomorrow", 21, "until 13 Jan 2027"),
        ("twice a day for a week", 14, "until 13 Jan 2027 09:00"),
        ("every 8 hours for 7 days", 21, "until 13 Jan 2027 10:00"),
        ("twice a day 6 times", 6, "until 9 Jan 2027 09:00"),
        ("every hour between 6am and 5pm 4 times", 4, "until 6 Jan 2027 14:00"),
    ],
)
def test_a_course_begun_late_in_the_day_loses_no_ring(repeat, rings, end):
    (typed,) = read_reminders(f"antibiotics {repeat}", Speaker(WEDNESDAY))
    assert len(list(typed.rule.occurrences(BERLIN, WEDNESDAY))) == rings
    assert rule_in_words(typed.rule).endswith(end)
