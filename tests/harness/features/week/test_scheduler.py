"""From tasks to blocks. The clock is on Tuesday 2 March 2027 at 09:00, and hours are 9 to 5."""

from datetime import datetime, time, timedelta
from uuid import NAMESPACE_URL, uuid5
from zoneinfo import ZoneInfo

import pytest

from harness.dates.stored import stamp
from harness.features.calendar.agenda import Agenda
from harness.features.calendar.snapshot import Meeting
from harness.features.week.inputs import Choice, Inputs
from harness.features.week.model import Block, to_minute
from harness.features.week.week import work_out
from harness.features.work_log.learning import Learned
from harness.people.person import Person
from harness.people.preferences import Hours, Preferences
from harness.people.scope import Scope
from harness.people.sides import Sides
from harness.tasks.rule_series import DORMANT
from harness.tasks.task import RULE, ZONE
from harness.tasks.tasklist import TaskList
from tests.lived_in import BLOCKER, DEADLINE, NOON, NOTED, STARTED, lived_in_tasks

BERLIN = ZoneInfo("Europe/Berlin")
SOMEDAY = "99991230T000000Z"


def at(day, hour=0, minute=0):
    return datetime(2027, 3, 1, hour, minute, tzinfo=BERLIN) + timedelta(day - 1)


def uuid(name):
    return str(uuid5(NAMESPACE_URL, name))


def task(name, minutes=60, after=(), **fields):
    record = {"uuid": uuid(name), "description": name, "status": "pending"}
    record |= {"estimate": f"PT{minutes}M"} if minutes else {}
    return record | {"depends": [uuid(each) for each in after]} | fields


def series(name, rule, minutes, due):
    return task(name, minutes, due=due) | DORMANT | {RULE: rule, ZONE: BERLIN.key}


def week_of(*records, now=None, meetings=(), accepted=(), choices=(), learned=None, **preferences):
    now = now or at(2, 9)
    stored = [
        {k: stamp(v) if isinstance(v, datetime) else v for k, v in r.items()} for r in records
    ]
    chosen = Preferences(BERLIN.key, **preferences)
    person = Person(1, True, chosen, "", BERLIN, None, None, False, now, None, ())
    agendas = {now.date(): Agenda(tuple(Meeting("Meeting", *span) for span in meetings))}
    tasks, learned = TaskList(stored, BERLIN), learned or Learned({})
    inputs = Inputs(person, Sides("slack"), tasks, agendas, tuple(accepted), choices, learned)
    return work_out(inputs, now)


def slots(week):
    return [slot for day in week.days for slot in day.slots]


def times(week, name):
    own = (slot for slot in slots(week) if slot.task.description == name)
    return [f"{slot.start.day} {slot.start:%H:%M}-{slot.end:%H:%M}" for slot in own]


def names(week, day):
    return [slot.task.description for slot in week.day(at(day).date()).slots]


def wanted(day, *titles):
    return tuple(Choice(uuid(name), at(day).date(), is_wanted=True) for name in titles)


def test_a_lived_in_day_has_the_live_work_before_odds_and_ends():
    week = week_of(*lived_in_tasks(at(2, 9)))
    today = names(week, 2)
    assert today[:2] == [STARTED, NOON] and not week.short
    assert {NOTED, BLOCKER, DEADLINE} <= set(today[:7])
    assert all(len({slot.task.uuid for slot in day.slots}) <= 5 for day in week.days[3:])


def test_of_a_series_missed_instances_only_the_newest_gets_a_block():
    week = week_of(*lived_in_tasks(at(2, 10)))
    missed = [s.task for s in slots(week) if s.task.parent and s.task.is_overdue(week.now)]
    assert missed and len({task.uuid for task in missed}) == len({task.parent for task in missed})


def test_coming_repeats_are_on_their_own_day_or_the_last_working_day_before():
    week = week_of(
        series("Report", "FREQ=WEEKLY;BYDAY=TH;DTSTART=20270304", 60, at(4)),
        task("Rota", due=at(7), status="recurring", recur="weekly"),
    )
    assert times(week, "Report") == [f"{day} 09:00-10:00" for day in (4, 11, 18, 25)]
    days = [slot.start.day for slot in slots(week) if slot.task.description == "Rota"]
    assert days == [5, 12, 19, 26]
    assert len(week.lengths) == len(week.tasks) == 8 and not week.short


def test_a_daily_hour_is_once_a_day_and_not_at_risk_at_the_weekend():
    week = week_of(series("Practise", "FREQ=DAILY;DTSTART=20270302", 60, at(2)))
    assert all(len(day.slots) == day.has_hours for day in week.days) and not week.short


@pytest.mark.parametrize(
    "rule", ["DAILY", "WEEKLY;BYDAY=MO,WE,FR;X-TIMES=0800", "HOURLY;INTERVAL=8;X-TIMES=0800"]
)
def test_a_routine_gets_no_block(rule):
    week = week_of(series("Pills", f"FREQ={rule};DTSTART=20270303", None, at(3, 8)))
    assert not slots(week) and not week.short


def test_an_appointment_comes_after_its_blockers_and_before_what_waits_for_it():
    week = week_of(
        *(task(f"Chore {n}", due=at(1)) for n in range(12)),
        task("Prepare"),
        task("Visit", after=["Prepare"], due=at(3, 10), scheduled=at(3, 10)),
        task("Write up", after=["Visit"], due=at(4)),
    )
    order = [slot.task.description for slot in slots(week)]
    assert order.index("Prepare") < order.index("Visit") < order.index("Write up")


def test_a_near_deadline_and_its_blocker_go_ahead_of_what_is_just_overdue():
    chores = (task(f"Chore {n}", due=at(1)) for n in range(8))
    week = week_of(*chores, task("Figures"), task("Bid", after=["Figures"], due=at(3)))
    assert names(week, 2)[:2] == ["Figures", "Bid"]


def test_a_task_is_split_only_if_no_gap_in_time_holds_it():
    meetings = [(at(2, 10), at(2, 11)), (at(2, 12), at(2, 13))]
    whole = week_of(task("RFC", 120, due=at(2)), meetings=meetings)
    split = week_of(task("RFC", 120, due=at(2, 13)), meetings=meetings)
    assert times(whole, "RFC") == ["2 13:00-15:00"]
    assert times(split, "RFC") == ["2 09:00-10:00", "2 11:00-12:00"]


def test_one_crowded_day_does_not_crowd_the_days_after_it():
    meetings = [(at(2, 12), at(2, 13))]
    today = task("A", 150, due=at(2)), task("B", 150, due=at(2)), task("C", 120, due=at(2))
    week = week_of(*today, *(task(f"T{n}", due=at(25)) for n in range(20)), meetings=meetings)
    assert not week.short and len(names(week, 3)) == 5


def test_far_deadlines_top_days_up_and_near_ones_go_beyond_five():
    assert len(names(week_of(*(task(f"T{n}", 30, due=at(25)) for n in range(9))), 2)) == 5
    assert len(names(week_of(*(task(f"T{n}", 30, due=at(2)) for n in range(9))), 2)) == 9


def test_scheduled_means_that_day_or_that_very_time():
    others = (task(f"T{n}", due=at(12)) for n in range(20))
    week = week_of(*others, task("Day", scheduled=at(4)), task("Time", scheduled=at(4, 14, 30)))
    assert "Day" in names(week, 4) and times(week, "Time") == ["4 14:30-15:30"]


def test_chosen_tasks_fill_their_day_in_order_as_far_as_deadlines_allow():
    titles = list("HCAGBFDE")
    tasks = [task(name, scheduled=at(9)) for name in titles]
    assert names(week_of(*tasks, choices=wanted(3, *titles)), 3) == titles
    week = week_of(*tasks, task("Due", 120, due=at(2)), choices=wanted(2, *titles))
    assert [name for name in names(week, 2) if name != "Due"] == titles[:6] and not week.short


def test_a_task_chosen_for_a_day_off_is_not_pushed_earlier():
    assert times(week_of(task("A"), choices=wanted(6, "A")), "A") == ["8 09:00-10:00"]


def test_a_pinned_block_follows_its_blocker_or_gives_way():
    def pinned(hour):
        pin = Block(uuid("B"), to_minute(at(2, hour)), to_minute(at(2, hour + 1)), is_pinned=True)
        chores = (task(f"Chore {n}", due=at(1)) for n in range(4))
        return week_of(*chores, task("A", 120), task("B", after=["A"]), accepted=[pin])

    assert times(pinned(11), "A") == ["2 09:00-11:00"]
    assert times(pinned(11), "B") == ["2 11:00-12:00"]
    assert times(pinned(10), "A") < times(pinned(10), "B") != ["2 10:00-11:00"]


def test_someday_is_no_date_and_nothing_is_placed_after_it_expires():
    week = week_of(
        task("Due", due=SOMEDAY),
        task("Waits", wait=SOMEDAY, scheduled=SOMEDAY, due=SOMEDAY, until=SOMEDAY),
        task("Offer", wait=at(6), until=at(7, 12)),
    )
    assert [slot.task.description for slot in slots(week)] == ["Due"] and not week.short


def test_a_night_shift_goes_on_after_midnight_and_loses_the_hour_that_the_clock_skips():
    night = {"hours": Hours(time(22), time(6)), "days": tuple(range(7))}
    assert times(week_of(task("A"), now=at(3, 1), **night), "A") == ["3 01:00-02:00"]
    week = week_of(task("A", 480, due=at(28, 6)), now=at(27, 22), **night)
    assert week.short == {uuid("A"): 60}


def test_a_task_due_on_a_day_off_is_done_before_it():
    assert times(week_of(task("A", due=at(7), wait=at(5))), "A") == ["5 09:00-10:00"]


def test_a_deadline_beyond_the_four_weeks_gets_what_cannot_wait():
    fits, too_long = (week_of(task("Book", hours * 60, due=at(44))) for hours in (220, 400))
    assert not fits.short and sum(slot.minutes for slot in slots(fits)) >= 132 * 60
    assert 140 * 60 < too_long.short[uuid("Book")] < 160 * 60


def test_work_can_wait_for_a_task_at_home():
    tasks = task("Find", project="home"), task("Claim", after=["Find"], project="work", due=at(3))
    week = week_of(*tasks, scopes={"slack": Scope(("work",))})
    assert times(week, "Find") + times(week, "Claim") == ["2 18:00-19:00", "3 09:00-10:00"]


def test_after_accepting_a_new_deadline_moves_one_block():
    tasks = [task(name, 120, due=at(5)) for name in "ABCDEF"]
    before = [slot.block for slot in slots(week_of(*tasks))]
    week = week_of(*tasks, task("New", 120, due=at(2, 12)), accepted=before)
    assert len(set(before) - {slot.block for slot in slots(week)}) <= 2 and not week.short
    week = week_of(*tasks, task("New", 240, due=at(2)), accepted=before)
    assert len(set(before) - {slot.block for slot in slots(week)}) == 1 and not week.short


def test_days_hold_their_pace_and_a_deadline_that_needs_more_is_named():
    learned = Learned({}, pace=180, done_today=60)
    week = week_of(*(task(f"T{n}") for n in range(9)), learned=learned)
    assert (len(names(week, 2)), len(names(week, 3))) == (2, 3) and not week.beyond_pace
    week = week_of(task("Big", 360, due=at(3)), task("Far", due=at(12)), learned=learned)
    assert week.beyond_pace == {uuid("Big")} and not week.short
    assert not week.within(Scope(("work",)), ("work",)).beyond_pace
