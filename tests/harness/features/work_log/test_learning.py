"""What is learned, in conversation. The clock starts on Tuesday 2 March 2027 at 10:00."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

from bot.cli.week import print_week
from bot.settings import Settings
from harness.features.work_log import learning, work_log
from harness.features.work_log.sightings import Sighting
from harness.people.person import Actor
from tests.harness.features.week.test_week import asks
from tests.harness.support import sets
from tests.tasks import record_of

YESTERDAY = datetime(2027, 3, 1, 9, tzinfo=UTC)


async def finished(user, days, minutes=None, **fields):
    """One task on each of the last so many days, timed if it has minutes."""
    starts = [YESTERDAY - timedelta(back) for back in range(days)]
    ends = [f"{start + timedelta(hours=5):%Y%m%dT%H%M%SZ}" for start in starts]
    uuids = await user.has(*({"status": "completed", "end": end, **fields} for end in ends))
    person, project = await user.person(), fields.get("project", "")
    if minutes:
        new = [Sighting(u, project, at, 60 * minutes) for u, at in zip(uuids, starts, strict=True)]
        await user.world.app.home.database.write(lambda db: work_log.store(db, person.id, new))


async def test_a_steady_bias_is_told_and_never_written_into_the_task(me, model):
    await finished(me, 6, 55, description="Review a PR", estimate="PT20M")
    uuid = await me.has({"description": "Review Bo's PR", "estimate": "PT20M", "priority": "H"})
    before, said = await me.task(uuid), "like tasks take you about 55 min, not 20 min"
    assert said in await me.says("/week")
    assert said in await me.says("/today")
    assert said in await asks(me, model, "get_schedule")
    assert said in model.requests[-2].last_user_text
    assert await me.task(uuid) == before


async def test_nothing_is_learned_across_a_scope(me):
    await finished(me, 12, 55, description="Review a PR", project="home")
    at_work = await me.has({"description": "Review a PR", "project": "work"})
    weeks = me.world.app.coach.weeks

    async def week():
        return await weeks.asked_for(Actor(await me.person(), None, "", me.world.app.home.clock))

    assert (await week()).lengths[at_work].minutes == (await week()).pace == 55
    await sets(me, "scope slack project:work")
    assert (await week()).lengths[at_work].basis == "default" and (await week()).pace is None


async def test_the_plan_is_sized_to_the_pace_of_tasks_finished_untimed(me):
    await finished(me, 10, description="Old", estimate="PT2H")
    await me.has("Alpha", "Beta", "Gamma", "Delta", estimate="PT1H", priority="H")
    plan = await me.says("/today")
    assert "2 h planned" in plan and "If there is time" in plan
    assert "Pace: auto (learned: 2 h a day)" in await me.says("/settings")
    await sets(me, "pace 3")
    assert "3 h planned" in await me.says("/today")
    await sets(me, "pace off")
    assert "4 h planned" in await me.says("/today")


async def test_work_done_today_counts_against_the_pace(me):
    await sets(me, "pace 2h")
    await me.has("Alpha", "Beta", "Gamma", "Delta", estimate="PT1H", priority="H")
    await me.has("Early", estimate="PT1H", status="completed", end="20270302T083000Z")
    assert "1 h planned" in await me.says("/today")


async def test_a_deadline_that_needs_fuller_days_is_at_risk_at_the_usual_pace(me, model):
    await sets(me, "pace 2h")
    said = "At risk at your usual pace of 2 h a day"
    new = [{"description": "Talk", "minutes": 480, "due": "2027-03-03"}]
    answer = await asks(me, model, "get_schedule", what_if=new)
    assert "Yes, it fits" in answer and said in answer
    await me.has({"description": "Report", "estimate": "PT8H", "due": "2027-03-03"})
    assert said in await me.says("/week")
    assert said in await asks(me, model, "get_schedule")
    await sets(me, "pace off")
    assert "usual pace" not in await me.says("/week")


async def test_a_short_task_booked_for_now_is_not_at_risk_once_the_pace_is_used_up(me):
    await sets(me, "pace 1h")
    await me.has("Early", estimate="PT1H", status="completed", end="20270302T083000Z")
    await me.has("Sign", estimate="PT20M", due="2027-03-02T12:00")
    assert "usual pace" not in await me.says("/week")
    await me.has("Report", estimate="PT3H", due="2027-03-02")
    risk = (await me.says("/week")).text.partition("usual pace")[2]
    assert "Report" in risk and "Sign" not in risk


async def test_what_was_learned_is_the_same_object_until_it_changes(me):
    await finished(me, 6, 55, description="Review a PR")
    learning = me.world.app.coach.weeks.learning
    actor = Actor(await me.person(), None, "", me.world.app.home.clock)
    await learning.wait(actor)
    before = await learning.of(actor)
    await me.has("Review Bo's PR")
    await learning.wait(actor)
    assert before.lengths.examples and await learning.of(actor) is before


async def test_the_command_line_waits_for_what_is_learned(me, capsys):
    await finished(me, 6, 55, description="Review a PR")
    await sets(me, "pace 2h")
    uuid = await me.has("Review Bo's PR")
    capsys.readouterr()
    await print_week(Settings(**me.world.values()), None, 7, as_json=True)
    week = json.loads(capsys.readouterr().out)
    assert week["tasks"][uuid] == {"minutes": 55, "basis": "learned"}
    assert week["pace_minutes"] == 120


async def test_after_a_restart_no_deadline_is_judged_until_the_log_is_read(me, monkeypatch):
    await me.has("Thesis", estimate="PT8H", due="2027-03-05")
    await me.says("/log 7h thesis yesterday")
    await me.world.stop()
    may_learn, refresh = asyncio.Event(), learning.Learning._refresh

    async def only_when_allowed(self, person):
        if may_learn.is_set():
            await refresh(self, person)

    monkeypatch.setattr(learning.Learning, "_refresh", only_when_allowed)
    await me.world.start()
    await me.world.reaches("2027-03-05T14:00")
    may_learn.set()
    await me.has("Audit", estimate="PT9H", due="2027-03-05")
    await me.world.passes(minutes=2)
    (warning,) = [message for message in me.chat if " short for " in message]
    assert "Audit" in warning and "Thesis" not in warning


async def test_the_history_is_not_exported_after_each_edit_and_no_work_is_missed(me):
    await finished(me, 1, description="Old")
    person, database = await me.person(), me.world.app.home.database
    notes = [
        {"entry": "20270301T090000Z", "description": "Started task"},
        {"entry": "20270301T100000Z", "description": "Stopped task"},
    ]

    async def worked_on():
        await me.world.passes(seconds=5)
        return {s.task for s in await database.read(lambda db: work_log.sightings(db, person.id))}

    assert await worked_on() == set()
    imported = record_of("Memo", annotations=notes, status="completed", end="20270301T100000Z")
    await me.shell("import", stdin=json.dumps(imported), hooks=False)
    still_open = await me.has("Draft", annotations=notes)
    assert await worked_on() == {still_open}
    await me.world.passes(hours=1)
    assert await worked_on() == {still_open, imported["uuid"]}
