from datetime import date, timedelta
from random import Random

from harness.features.reviews.findings import findings
from harness.features.work_log.work_log import Postponement
from tests.harness.features.stats.support import at, done, has_worked, history_of, worked
from tests.tasks import record_of

NOW = at("2027-03-02T10:00")
DAYS = [day for n in range(1, 78) if (day := date(2027, 3, 2) - timedelta(n)).weekday() < 5]


def found(records, stretches=(), moves=()):
    return list(map(str, findings(history_of(records, stretches), moves, stretches, NOW)))


def reviews(number):
    fields = {"project": "work.api", "estimate": "PT20M"}
    records = [done("Review", f"{day}T17:00", **fields) for day in DAYS[:number]]
    hours = "T09:00", "T14:00"
    return records, [worked(r, f"{DAYS[n]}{hours[n % 2]}", 50) for n, r in enumerate(records)]


def test_a_bias_is_named_only_once_enough_tasks_show_it():
    assert found(*reviews(5)) == []
    assert found(*reviews(10)) == [
        "Tasks in work.api take longer than estimated: 10 of 10 did, typically 2.5 times the "
        "estimate."
    ]


def test_a_weekday_has_to_lead_week_after_week():
    steady = [done("Job", f"{day}T12:00") for day in DAYS]
    assert found(steady + [done("Purge", "2027-02-16T12:00") for _ in range(80)]) == []
    (finding,) = found(steady + [done("Job", f"{d}T13:00") for d in DAYS if d.weekday() == 1])
    assert finding.startswith("Tuesday is the day when most gets finished")


def test_the_hours_that_hold_most_work_are_named():
    task = record_of("Book")
    assert found([task], [worked(task, f"{day}T09:00", 480) for day in DAYS]) == []
    assert found([task], [worked(task, f"{day}T10:00", 240) for day in DAYS[:20]]) == [
        "Most timed work happens before 13:00: 75% of it, over 20 days."
    ]


def test_a_project_keeps_slipping_only_over_several_weeks():
    tasks = [record_of("Chapter", project="book", due="2027-03-20") for _ in range(4)]

    def moves(days):
        pairs = zip(tasks, days, strict=False)
        return [Postponement(t["uuid"], "due", None, None, at(f"{d}T09:00")) for t, d in pairs]

    assert found(tasks, moves=moves([DAYS[0]] * 4)) == []
    assert found(tasks, moves=moves(DAYS[::5])) == [
        "Deadlines in book keep slipping: 4 of 4 were put off in 12 weeks."
    ]


def test_people_without_habits_are_hardly_ever_told_of_one():
    told = 0
    for seed in range(100):
        random, records, stretches = Random(seed), [], []
        for day in random.choices(DAYS, k=random.randrange(10, 150)):
            fields = {"project": random.choice("abcde"), "estimate": "PT30M"}
            records.append(done("Job", f"{day}T17:00", **fields))
            start = f"{day}T{random.randrange(9, 17):02}:00"
            stretches.append(worked(records[-1], start, 30 * random.lognormvariate(0, 0.8)))
        told += bool(found(records, stretches))
    assert told <= 3


async def review_of(me):
    chart = await me.says("/review")
    review = me.chat[-2] if chart.image else chart
    assert "Finished:" in review
    return review


async def test_a_finding_ends_one_weeks_review_and_a_tap_remembers_it(me, world):
    await has_worked(me, *reviews(12))
    await me.says("/review")
    review = await review_of(me)
    assert "A pattern: Tasks in work.api take longer than estimated" in review
    await world.passes(days=7)
    assert "A pattern" not in await review_of(me)

    await me.presses("Remember this", on=review)
    memories = await me.says("/memory")
    assert "pattern" in memories.text.lower() and "typically 2.5 times" in memories


async def test_what_is_remembered_is_not_found_again(me):
    await has_worked(me, *reviews(12))
    await me.presses("Remember this", on=await review_of(me))
    assert "A pattern" not in await review_of(me)


async def test_a_deadline_that_was_put_off_has_slipped_unless_that_was_undone(me, model):
    tax, talk, walk = await me.has("Tax", "Talk", "Walk", due="2027-03-03")
    for change in ({"uuid": tax, "due": "2027-03-20"}, {"uuid": walk, "scheduled": "2027-03-03"}):
        model.will_call("update_tasks", changes=[change])
        model.will_say("Moved.")
        await me.says("later")
    model.will_call("update_tasks", changes=[{"uuid": talk, "due": "2027-03-20"}])
    model.will_say("Moved.")
    await me.presses("Undo", on=await me.says("later"))
    assert "Slipped: 1 deadline put off (Tax)\n" in await me.says("/review")
