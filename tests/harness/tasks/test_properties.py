import re
from datetime import UTC, date, datetime, timedelta
from itertools import accumulate
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.common.errors import CoachError
from harness.dates.stored import read_stored, stamp, write_stored
from harness.tasks.changes import compare
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.filters import check_filter

BERLIN = ZoneInfo("Europe/Berlin")
ZONES = st.sampled_from(
    ["Europe/Berlin", "America/Santiago", "Asia/Kathmandu", "Australia/Lord_Howe", "Pacific/Apia"]
).map(ZoneInfo)
DAYS = st.dates(date(2020, 1, 1), date(2037, 1, 1))
PIECES = [
    "r",
    "c",
    "rc",
    ".",
    ":",
    "=",
    " ",
    "(",
    ")",
    '"',
    "'",
    "“",
    "\\",
    "+a-b",
    "limit:1",
    "\n",
]
FILTERS = st.lists(st.sampled_from([*PIECES, "due", "3", "not +", "OR", "pro:"])).map("".join)


@given(FILTERS | st.text())
def test_a_filter_that_passes_names_no_setting_and_stays_in_its_brackets(typed):
    try:
        text = check_filter(typed).text
    except CoachError:
        return
    assert not re.search(r"(?<![A-Za-z])rc[.:=]|[\\\n]", re.sub("[\"']", "", text))
    depths = list(accumulate(({"(": 1, ")": -1}.get(c, 0) for c in text), initial=0))
    assert (min(depths), depths[-1]) == (0, 0)


def test_an_overlong_filter_is_refused():
    with pytest.raises(CoachError, match="up to 500"):
        check_filter("a " * 500_000)


@given(DAYS, ZONES)
def test_a_whole_day_is_read_back_as_that_day(day, zone):
    assert read_stored(write_stored(day, zone), zone) == day


@given(DAYS, st.sampled_from([0, 1, 60, 150, 1380]), ZONES)
def test_a_time_stays_a_time_even_at_midnight(day, minutes, zone):
    moment = datetime(day.year, day.month, day.day, tzinfo=zone) + timedelta(minutes=minutes)
    read = read_stored(write_stored(moment, zone), zone)
    assert isinstance(read, datetime)
    assert (read - moment.astimezone(UTC)).total_seconds() in (0, 1)


@given(DAYS, st.integers(0, 120), st.sampled_from([0, 1, 9, 23]))
def test_a_weekly_series_keeps_its_day_and_hour_over_daylight_saving(day, weeks, hour):
    first = datetime(day.year, day.month, day.day, hour, tzinfo=BERLIN)
    made_by_taskwarrior = stamp(first.astimezone(UTC) + timedelta(weeks=weeks))
    meant = first + timedelta(weeks=weeks)
    read = read_stored(made_by_taskwarrior, BERLIN, stamp(first))
    assert read == (meant if hour else meant.date())


FIELDS = st.fixed_dictionaries(
    {"description": st.sampled_from("ab"), "status": st.just("pending")},
    optional={"project": st.sampled_from("xy"), "urgency": st.integers(), "id": st.integers()},
)
LISTS = st.dictionaries(st.sampled_from("12345"), FIELDS)


def listed(tasks):
    return TaskList([fields | {"uuid": uuid} for uuid, fields in tasks.items()], BERLIN)


def meaning(fields):
    return fields and (fields["description"], fields.get("project"))


@given(LISTS, LISTS)
def test_the_changes_are_exactly_the_tasks_that_differ_in_more_than_urgency_and_id(old, new):
    changes = compare(listed(old), listed(new), {}, {})
    differing = [uuid for uuid in old | new if meaning(old.get(uuid)) != meaning(new.get(uuid))]
    assert sorted(change.uuid for change in changes) == sorted(differing)
    assert not any(change.by_coach for change in changes)


@given(FIELDS, FIELDS, FIELDS)
def test_an_edit_made_just_before_ours_is_not_taken_for_ours(seen, found, written):
    changes = compare(listed({"1": seen}), listed({"1": written}), {}, {"1": found | {"uuid": "1"}})
    theirs = meaning(seen) not in (meaning(found), meaning(written))
    ours = meaning(found) != meaning(written)
    assert [change.by_coach for change in changes] == [False] * theirs + [True] * ours


def test_our_own_write_seen_again_after_a_crash_is_not_news():
    found, empty = {"uuid": "1", "description": "a", "status": "pending"}, listed({})
    closed = {"1": empty.wrap(found | {"status": "completed"})}
    assert [change.by_coach for change in compare(empty, empty, closed, {"1": found})] == [True]
