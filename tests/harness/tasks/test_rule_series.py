"""Series that follow a rule, day by day, with no Taskwarrior."""

from calendar import monthrange
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness.dates.stored import stamp, write_stored
from harness.tasks.new_series import as_series
from harness.tasks.rule_series import after_travel, on_wall, upkeep
from harness.tasks.series import coming_instances
from harness.tasks.tasklist import TaskList
from tests.world import BERLIN

SERIES = "11111111-1111-4111-8111-111111111111"
START = date(2027, 1, 31)
DAYS = [START + timedelta(n) for n in range(3 * 366)]
ZONES = [BERLIN, ZoneInfo("America/Los_Angeles"), BERLIN, ZoneInfo("Australia/Sydney")]


def month_length(day):
    return monthrange(day.year, day.month)[1]


class Store:
    def __init__(self, recur, due, **dates):
        record = {"uuid": SERIES, "description": "Chore", "status": "pending"}
        record |= {name: write_stored(at, BERLIN) for name, at in (dates | {"due": due}).items()}
        task = TaskList((), BERLIN).wrap(record)
        self.records = {SERIES: as_series(task, recur, datetime.combine(START, time(), BERLIN))}

    @property
    def tasks(self):
        return TaskList(self.records.values(), BERLIN)

    def wakes(self, now):
        self.records |= {record["uuid"]: record for record in after_travel(self.tasks.open, now)}
        tasks = self.tasks
        for record in upkeep(tasks.tasks[SERIES], tasks.open, None, now):
            self.records[record["uuid"]] = record
        return self.tasks.open


@pytest.mark.parametrize(
    ("recur", "at", "falls_on"),
    [
        ("daily", time(2, 30), lambda day: True),
        ("weekdays", time(18), lambda day: day.weekday() < 5),
        ("weekdays", None, lambda day: day.weekday() < 5),
        ("2w", time(0), lambda day: (day - START).days % 14 == 0),
        ("monthly", None, lambda day: day.day == month_length(day)),
        ("2months", time(9), lambda day: day.day == month_length(day) and day.month % 2),
        ("1y", None, lambda day: (day.month, day.day) == (1, 31)),
        ("FREQ=MONTHLY;BYDAY=2TU", time(9), lambda day: day.weekday() == 1 and 7 < day.day < 15),
        ("FREQ=WEEKLY;BYDAY=MO,TH", None, lambda day: day.weekday() in (0, 3)),
    ],
)
def test_three_years_of_travel_and_nights_asleep_keep_every_day_and_time(recur, at, falls_on):
    store = Store(recur, datetime.combine(START, at, BERLIN) if at else START)
    for number, day in enumerate(DAYS):
        zone = ZONES[number // 100 % len(ZONES)]
        shown = {on_wall(t.due, zone): t for t in store.wakes(datetime.combine(day, time(7), zone))}
        # An hour that the clocks skip is an hour on.
        wanted = (
            on_wall(datetime.fromtimestamp(datetime.combine(day, at, zone).timestamp(), zone), zone)
            if at
            else day
        )
        if falls_on(day):
            assert list(shown) == [wanted]
            del store.records[shown[wanted].uuid]
        else:
            assert len(shown) == 1 and str(*shown) > f"{day} 24"


def test_wait_keeps_its_distance_on_the_wall_clock():
    due = datetime(2027, 3, 22, 18, tzinfo=BERLIN)
    store = Store("weekly", due, wait=due.replace(day=20, hour=8))
    store.wakes(due)
    _, second = store.wakes(due + timedelta(5))
    assert second.record["wait"] == stamp(datetime(2027, 3, 27, 8, tzinfo=BERLIN))
    assert second.due == datetime(2027, 3, 29, 18, tzinfo=BERLIN)


def test_coming_instances_are_those_that_get_made():
    store = Store("FREQ=DAILY;BYHOUR=8,20;COUNT=5", START)
    now = datetime.combine(START, time(7), BERLIN)
    made = store.wakes(now)
    coming = coming_instances(store.tasks, now, now + timedelta(7))
    store.wakes(now + timedelta(1))
    assert (len(made), len(coming)) == (2, 3)
    later = store.wakes(now + timedelta(2))[2:]
    assert [(t.uuid, t.due) for t in coming] == [(t.uuid, t.due) for t in later]
