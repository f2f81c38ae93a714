from contextlib import suppress
from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.common.errors import CoachError
from harness.dates.days import parse_weekdays
from harness.dates.lengths import parse_duration
from harness.dates.times import parse_time_of_day
from harness.dates.when import AmbiguousDate, parse_when

BERLIN = ZoneInfo("Europe/Berlin")
WEDNESDAY = datetime(2027, 1, 6, 10, 0, tzinfo=BERLIN)

MEANINGS = {
    "2027-01-06": ["today", "eod", "End of day", "by the end of the day", "this wed"],
    "2027-01-07": ["tomorrow", " Tomorrow. ", "tmrw", "eod tomorrow", "tomorrow by eod", "1d"],
    "2027-01-08": ["fri", "on Friday", "by fri", "end of week", "eoww", "20270108", "fri 8 jan"],
    "2027-01-09": ["3d", "in three days", "this weekend", "today+3d", "P3D", "in 3 days' time"],
    "2027-01-10": ["eow"],
    "2027-01-11": ["next week", "monday", "next monday", "sow", "the 11th"],
    "2027-01-13": ["wed", "in a week", "next wed", "wednesday next week", "13/1", "1/13"],
    "2027-01-29": ["eom-2d"],
    "2027-01-31": ["eom", "end of month", "end of the month", "end of january"],
    "2027-02-01": ["som", "next month", "february"],
    "2027-03-06": ["6 March", "6th of march", "Mar. 6", "6.3.", "6.3.2027", "in 2 months"],
    "2028-01-05": ["5 jan"],
    "2028-02-29": ["29 feb"],
    "2028-03-06": ["March 6th 2028", "March 6, 2028", "2028/03/06", "6-Mar-2028"],
    "2027-01-06T10:20:00+01:00": ["in 20 min", "20m", "in twenty minutes", "now+20min"],
    "2027-01-06T10:30:00+01:00": ["in half an hour", "10:30"],
    "2027-01-06T11:30:00+01:00": ["in an hour and a half", "in 1h30", "1.5 hours from now"],
    "2027-01-06T13:00:00+01:00": ["13:00", "1 p.m.", "at 1", "today at 13"],
    "2027-01-06T16:00:00+01:00": ["at 4", "4 o'clock", "this afternoon at 4"],
    "2027-01-06T20:00:00+01:00": ["tonight", "tonight at 8", "8 tonight", "today at 8"],
    "2027-01-07T00:00:00+01:00": ["midnight", "12am", "tonight at midnight"],
    "2027-01-07T04:45:00+01:00": ["04:45"],
    "2027-01-07T09:00:00+01:00": ["tomorrow morning", "9am", "tomorrow at 9"],
    "2027-01-07T15:00:00+01:00": ["tomorrow 3pm", "3 PM tomorrow", "Tomorrow, at 15:00"],
    "2027-01-08T15:00:00+01:00": [
        *("2027-01-08T15:00", "2027-01-08 15:00", "20270108T140000Z", "2027-01-08T09:00-05:00"),
        *("in 2 days at 3pm", "8 jan 3pm", "2027-01-08 3pm", "2027-01-08 03:00 pm"),
    ],
    "2027-01-09T10:00:00+01:00": ["now+3d"],
    "2027-07-01T09:00:00+02:00": ["1 July 9am"],
}


@pytest.mark.parametrize(
    ("text", "meant"), [(text, iso) for iso, texts in MEANINGS.items() for text in texts]
)
def test_a_date_means_what_the_person_meant(text, meant):
    assert parse_when(text, WEDNESDAY).isoformat() == meant


@pytest.mark.parametrize(
    ("now", "text", "meant"),
    [
        ("2027-03-27T12:00+01:00", "in 24 hours", "2027-03-28T13:00:00+02:00"),
        ("2027-03-27T12:00+01:00", "now+1d", "2027-03-28T12:00:00+02:00"),
        ("2027-03-27T12:00+01:00", "tomorrow 02:30", "2027-03-28T03:30:00+02:00"),
        ("2027-10-31T02:50+02:00", "in 20 min", "2027-10-31T02:10:00+01:00"),
        ("2027-10-31T02:10+01:00", "in 20 min", "2027-10-31T02:30:00+01:00"),
    ],
)
def test_daylight_saving_moves_no_time(now, text, meant):
    assert parse_when(text, datetime.fromisoformat(now).astimezone(BERLIN)).isoformat() == meant


@pytest.mark.parametrize(
    "text", ["03/04", "03/04 3pm", "tomorrow at 7", "at 9", "next Friday", "3m", "13.04", "4:45"]
)
def test_an_ambiguous_date_is_asked_about_and_each_answer_works(text):
    with pytest.raises(AmbiguousDate, match="do you mean") as asked:
        parse_when(text, WEDNESDAY)
    assert len(set(asked.value.options)) == 2
    for option in asked.value.options:
        assert parse_when(text.replace(asked.value.phrase, option.isoformat()), WEDNESDAY) == option


@pytest.mark.parametrize(
    "text",
    [
        *("", "soonish", "31 feb", "25:00", "13pm", "mon 8 jan", "tomorrow maybe", "4", "50/50"),
        *("2027-13-01", "2027-01-08T25:00", "in 999999 years", "3pm XYZ", "x" * 10_000),
    ],
    ids=lambda text: text[:20],
)
def test_what_is_not_a_date_is_refused(text):
    with pytest.raises(CoachError) as refused:
        parse_when(text, WEDNESDAY)
    assert not isinstance(refused.value, AmbiguousDate)


@settings(derandomize=True, deadline=None)
@given(st.dates(WEDNESDAY.date(), WEDNESDAY.date().replace(year=2090)), st.times())
def test_any_day_and_time_written_out_is_read_back(day, at):
    for spelling in ("%d %B %Y", "%a, %b %d, %Y", "%Y-%m-%d", "%d.%m.%Y"):
        assert parse_when(day.strftime(spelling), WEDNESDAY) == day
        read = parse_when(f"{day.strftime(spelling)} {at:%I:%M %p}", WEDNESDAY)
        meant = datetime.combine(day, time(at.hour, at.minute), BERLIN)
        assert read.timestamp() == meant.timestamp()


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(" ".join(t for ts in MEANINGS.values() for t in ts).split())))
def test_any_jumble_of_date_words_gives_a_zoned_time_a_day_or_a_message(words):
    with suppress(CoachError):
        when = parse_when(" ".join(words[:5]), WEDNESDAY)
        assert getattr(when, "tzinfo", BERLIN) is BERLIN


@pytest.mark.parametrize(
    ("text", "minutes"),
    {"30m": 30, "1h30": 90, "1.5 hours": 90, "1,5h": 90, "PT45M": 45, "45": 45, "1:30": 90}.items(),
)
def test_a_length_is_read_however_it_is_spelled(text, minutes):
    assert parse_duration(text) == timedelta(minutes=minutes)


@pytest.mark.parametrize("text", ["8:30", "08.30", "8:30 AM", "0830", "830", "8h30"])
def test_a_time_of_day_is_read_however_it_is_spelled(text):
    assert parse_time_of_day(text) == time(8, 30)


@pytest.mark.parametrize(
    ("text", "days"),
    {
        "mon-fri": "01234",
        "Monday to Friday": "01234",
        "weekdays": "01234",
        "all": "0123456",
        "Mon, Wed": "02",
        "sun–thu": "60123",
    }.items(),
)
def test_days_of_the_week_are_read_as_lists_and_ranges(text, days):
    assert parse_weekdays(text) == set(map(int, days))


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_duration, "-5m"),
        (parse_duration, "2 months"),
        (parse_time_of_day, "24:30"),
        (parse_weekdays, "mon, funday"),
    ],
)
def test_a_bad_setting_is_named_with_examples(parse, text):
    with pytest.raises(CoachError, match=f"{text}.*Try"):
        parse(text)
