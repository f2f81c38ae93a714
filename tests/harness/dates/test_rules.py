from datetime import date, datetime, time, timedelta
from itertools import islice

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given
from hypothesis import strategies as st

from harness.common.errors import CoachError
from harness.dates.rules import Rule
from tests.world import BERLIN

PARTS = st.sampled_from(
    [
        *("DAILY", "DAILY;BYDAY=MO,TU,WE,TH,FR", "DAILY;BYHOUR=8,20", "DAILY;COUNT=7"),
        *("WEEKLY", "WEEKLY;BYDAY=MO,TH", "WEEKLY;BYDAY=SU;UNTIL=20280301T235959"),
        *("MONTHLY", "MONTHLY;BYMONTHDAY=1,15", "MONTHLY;BYMONTHDAY=-1", "MONTHLY;BYDAY=2TU"),
        *("MONTHLY;BYDAY=-1FR", "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1"),
        *("YEARLY", "YEARLY;BYMONTH=5;BYDAY=2SU"),
    ]
)
STARTS = st.dates(date(2027, 1, 1), date(2028, 2, 28)).filter(lambda day: day.day <= 28)


def first(rule, number, after=None):
    return list(islice(rule.occurrences(BERLIN, after), number))


@given(PARTS, st.integers(1, 3), STARTS, st.integers(0, 900))
def test_a_rule_falls_where_the_rfc_says_and_survives_storing(parts, interval, day, skipped):
    text, start = f"FREQ={parts};INTERVAL={interval}", datetime.combine(day, time(9, 30))
    rule = Rule.parse(text, start.replace(tzinfo=BERLIN))
    after = start + timedelta(days=skipped)

    found = first(rule, 12, after.replace(tzinfo=BERLIN))

    expected = rrulestr(text, dtstart=start).xafter(after, 12)
    assert [each.replace(tzinfo=None) for each in found] == list(expected)
    assert Rule.parse(str(rule)) == rule


def test_a_month_that_lacks_the_day_uses_its_last():
    rule = Rule("MONTHLY", date(2028, 1, 31))
    assert [day.day for day in first(rule, 4)] == [31, 29, 31, 30]
    assert [day.day for day in first(Rule("YEARLY", date(2028, 2, 29)), 2)] == [29, 28]


def test_a_window_starts_afresh_each_day():
    rule = Rule("MINUTELY", date(2027, 3, 2), (time(11),), 120, between=(time(9), time(17)))
    assert [each.hour for each in first(rule, 6)] == [11, 13, 15, 17, 9, 11]


@pytest.mark.parametrize("text", ["FREQ=SECONDLY", "FREQ=DAILY;BYWEEKNO=2", "weekly", "BYDAY=XX"])
def test_a_rule_that_cannot_be_followed_is_refused(text):
    with pytest.raises(CoachError):
        Rule.parse(text, date(2027, 3, 2))
