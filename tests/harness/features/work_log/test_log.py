import json
import shutil
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest

from bot.home import open_home
from harness.features.work_log import told, work_log
from harness.features.work_log.sightings import Sighting, counted, is_forgotten
from tests.world import BERLIN

HOOK = Path("/usr/share/doc/timewarrior/ext/on-modify.timewarrior")
MINUTE = timedelta(minutes=1)


def at(text):
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=BERLIN).astimezone(UTC)


def stamp(text):
    return f"{at(text):%Y%m%dT%H%M%SZ}"


def notes(*times, words=("Started task", "Stopped task")):
    return [{"entry": stamp(t), "description": words[n % 2]} for n, t in enumerate(times)]


async def read(desk, what, *arguments):
    person = await desk.person()
    return await desk.world.app.home.database.read(lambda db: what(db, person.id, *arguments))


async def logged(desk):
    """The day, title and minutes of each stretch."""
    await desk.world.tick()
    titles = {task["uuid"]: task["description"] for task in await desk.tasks()}
    return [
        (f"{s.start.astimezone(BERLIN):%m-%d}", titles[s.task], round(s.length / MINUTE))
        for s in await read(desk, work_log.stretches)
    ]


def questions(desk):
    return [message for message in desk.chat if "The timer on" in message]


def test_time_is_counted_once_and_goes_to_the_task_started_last():
    def seen(task, start, minutes, source):
        return Sighting(task, "", at(f"03-01T{start}"), minutes * 60, source)

    found = counted(
        [
            seen("a", "09:00", 200, "timer"),
            seen("a", "09:00:01", 180, "journal"),
            seen("b", "10:00", 60, "timew"),
            seen("b", "10:10", 20, "journal"),
            seen("c", "10:30", 45, "told"),
        ]
    )
    minutes = [(each.task, round(each.length / MINUTE)) for each in found]
    assert minutes == [("a", 60), ("b", 60), ("c", 45), ("a", 60)]


@pytest.mark.parametrize(
    ("start", "hours", "doubted"),
    [("22:00", 10, True), ("23:00", 3, False), ("03:00", 3, False), ("08:00", 13, True)],
)
def test_only_a_timer_that_runs_all_night_or_all_day_is_doubted(start, hours, doubted):
    assert is_forgotten(Sighting("a", "", at(f"03-01T{start}"), hours * 3600), BERLIN) is doubted


async def test_postponements_are_kept_when_forgiven_or_old_but_not_when_undone(desk):
    uuid = await desk.has("Taxes", due="2027-03-03")
    for day in ("04", "05", "06", "07"):
        await desk.update(uuid, due=f"2027-03-{day}")
    await desk.undo()
    now = desk.world.now
    assert await read(desk, work_log.often_postponed, now) == {uuid: 3}
    assert await read(desk, work_log.often_postponed, now + timedelta(61)) == {}
    await (await desk.request()).write(
        lambda db, who: work_log.clear_postponements(db, who.person_id, uuid)
    )
    assert await read(desk, work_log.often_postponed, now) == {}
    moves = [(p.field, p.moved_from, p.moved_to) for p in await read(desk, work_log.postponed)]
    assert moves == [("due", date(2027, 3, n), date(2027, 3, n + 1)) for n in (3, 4, 5)]


async def test_start_and_stop_are_timed_by_the_coachs_clock_and_undone(desk):
    await desk.links("journal.time=on")
    uuid = await desk.has("Report", project="work")
    await desk.press(uuid, "start")
    await desk.world.passes(minutes=40)
    before = await read(desk, work_log.version)
    await desk.press(uuid, "stop")
    assert await logged(desk) == [("03-02", "Report", 40)]
    assert await read(desk, work_log.version) != before
    await desk.undo()
    await desk.world.passes(minutes=10)
    await desk.press(uuid, "done")
    await desk.update(uuid, project="home")
    assert await logged(desk) == [("03-02", "Report", 50)]
    assert [each.project for each in await read(desk, work_log.stretches)] == ["home"]


async def test_imported_notes_are_read_in_the_taskrcs_words_and_old_timers_are_let_be(desk):
    words = ("Los", "Halt")
    await desk.links("journal.time.start.annotation=Los\njournal.time.stop.annotation=Halt")
    await desk.has("Open", annotations=notes("02-03T09:00", "02-03T09:30"))
    times = ("02-01T09:00", "02-01T10:00", "02-01T16:00", "02-02T09:00", "02-02T11:00")
    finished = {"description": "Review", "status": "completed", "end": stamp("02-02T11:20")}
    record = json.dumps(finished | {"annotations": notes(*times, words=words)})
    await desk.world.tick()
    await desk.shell("import", stdin=record)
    await desk.says("/stats")
    expected = [("02-01", "Review", 60), ("02-02", "Review", 20), ("02-03", "Open", 30)]
    assert await logged(desk) == expected
    await desk.world.restart()
    await desk.world.passes(days=1)
    assert (await logged(desk), questions(desk)) == (expected, [])


async def test_a_command_that_reads_the_list_first_loses_no_change_made_in_the_shell(desk):
    now = desk.keeps_real_time()
    uuid = await desk.has("Report", start=f"{now - 20 * MINUTE:%Y%m%dT%H%M%SZ}", due="2037-03-03")
    await desk.shell(uuid, "stop", hooks=False)
    await desk.shell(uuid, "modify", "due:2037-03-09", hooks=False)
    settings = desk.world.app.home.settings
    await desk.world.stop()
    async with open_home(settings, lambda: now) as home:
        await home.lists.current(await home.person("telegram:7"))
    await desk.world.start()
    assert [each[1:] for each in await logged(desk)] == [("Report", 20)]
    assert [each.moved_to for each in await read(desk, work_log.postponed)] == [date(2037, 3, 9)]


@pytest.mark.skipif(not (HOOK.exists() and shutil.which("timew")), reason="no Timewarrior")
async def test_timewarrior_is_matched_to_tasks_counted_once_and_followed(desk, monkeypatch):
    def timew(*words):
        subprocess.run(["timew", *words, ":yes"], capture_output=True, check=True)

    monkeypatch.setenv("TIMEWARRIORDB", str(desk.world.folder / "timew"))
    timew("track", "20260105T090000Z", "-", "20260105T094500Z", "Review", "home")
    timew("track", "20260105T120000Z", "-", "20260105T130000Z", "lunch")
    await desk.links("journal.time=on")
    await desk.has("Review", project="work")
    await desk.has("Review", project="home")
    uuid = await desk.has("Bake bread", tags=["oven"])
    await desk.hook("on-modify.timewarrior", HOOK.read_text(), sys.executable)
    assert await logged(desk) == [("01-05", "Review", 45)]
    assert [each.project for each in await read(desk, work_log.stretches)] == ["home"]

    now = desk.keeps_real_time()
    await desk.press(uuid, "start")
    timew("modify", "start", "@1", f"{now - 30 * MINUTE:%Y%m%dT%H%M%SZ}")
    desk.keeps_real_time()
    await desk.press(uuid, "stop")
    await desk.world.passes(days=1)
    assert [each[1:] for each in await logged(desk)] == [("Review", 45), ("Bake bread", 30)]
    timew("modify", "start", "@3", "20260105T093000Z")
    await desk.world.passes(days=1)
    assert [each[2] for each in await logged(desk)] == [15, 30]
    timew("track", "20260106T090000Z", "-", "20260106T092500Z", "Review", "home")
    assert "Time: 25 min" in await desk.says("/stats 2026-01-06")


async def test_a_timer_left_on_is_asked_about_once_in_the_morning(desk):
    uuid = await desk.has("Report")
    await desk.world.reaches("2027-03-02T15:30")
    await desk.press(uuid, "start")
    await desk.world.reaches("2027-03-03T06:00")
    assert questions(desk) == []
    await desk.world.reaches("2027-03-03T08:00")
    await desk.world.reaches("2027-03-04T08:00")
    (question,) = questions(desk)
    assert await logged(desk) == []
    await desk.presses("Until end of my day", question)
    assert "Logged 1 h 30 min on “Report”" in question
    assert await logged(desk) == [("03-02", "Report", 90)]
    assert "start" not in await desk.task(uuid)
    await desk.says("/undo")
    assert (await logged(desk), len(questions(desk))) == ([], 1)


async def test_a_timer_stopped_after_the_night_waits_for_the_pause_and_takes_a_reply(desk):
    uuid = await desk.has("Report")
    await desk.says("/set pause friday")
    await desk.press(uuid, "start")
    await desk.world.reaches("2027-03-03T09:00")
    await desk.press(uuid, "done")
    assert (await logged(desk), questions(desk)) == ([], [])
    await desk.world.reaches("2027-03-08T09:00")
    (question,) = questions(desk)
    assert "longer than" in await desk.says("30 days", reply_to=question)
    await desk.says("about two hours", reply_to=question)
    assert await logged(desk) == [("03-02", "Report", 120)]
    await desk.says("until 1pm", reply_to=question)
    assert await logged(desk) == [("03-02", "Report", 180)]
    for words, minutes in {"until 5": 420, "till 11.30": 90, "until 18": 480}.items():
        await desk.says(words, reply_to=question)
        assert await logged(desk) == [("03-02", "Report", minutes)]
    assert "Until what time?" in await desk.says("until I left", reply_to=question)


async def test_log_asks_about_a_misspelt_title_but_not_about_an_unlike_one(desk):
    await desk.has("Write the RFC", "Sort out the keys with Priya")
    assert "Write the RFC" in (await desk.says("/log 20m RCF")).labels
    assert "Logged 45 min on “swim”" in await desk.says("/log 45m swim sunday")
    assert "How long, and on what?" in await desk.says("/log 9-11 RFC")


async def test_a_task_is_finished_on_the_day_that_is_told(desk):
    draft = {"description": "Run 5k", "done_at": "2027-03-01"}
    answer = await desk.asks(("add_tasks", {"tasks": [draft]}))
    assert "Added “Run 5k”, done on Mon 1 Mar." in answer
    (run,) = await desk.tasks()
    assert (run["status"], run["end"]) == ("completed", stamp("03-01T12:00"))
    await desk.presses("Undo", answer)
    assert (await desk.task(run["uuid"]))["status"] == "deleted"

    uuid = await desk.has("Report")
    outcome = await desk.update(uuid, done_at="2027-02-28T23:30")
    assert outcome.summary == "Finished “Report”, done on Sun 28 Feb."
    await desk.undo()
    early = {"changes": [{"uuid": uuid, "done_at": "2027-03-03"}]}
    assert "has not come yet" in await desk.asks(("update_tasks", early))
    assert await desk.pending() == ["Report"]


async def test_time_told_to_the_model_is_logged_on_its_day_exported_and_undone(desk):
    uuid = await desk.has("RFC", project="work")
    answer = await desk.asks(
        ("log_work", {"minutes": 120, "uuid": uuid[:8], "day": "2027-03-01"}),
        ("log_work", {"minutes": 30, "description": "Run"}),
    )
    assert "Logged 2 h on “RFC” for Mon 1 Mar." in answer
    assert await logged(desk) == [("03-01", "RFC", 120), ("03-02", "Run", 30)]
    features, actor = desk.world.app.coach.features, await desk.actor(within="work")
    exported = await read(desk, lambda db, _: features.exported(db, actor))
    assert [(each["task"], each["seconds"]) for each in exported["work"]] == [(uuid, 7200)]
    await desk.presses("Undo", answer)
    assert (await logged(desk), await desk.pending()) == ([], ["RFC"])


async def test_log_needs_no_model_and_asks_which_task(desk):
    await desk.has("Write the RFC", "Review budget", "Review slides")
    await desk.says("/log 2h RFC yesterday")
    assert "2 h 30 min on it that day" in await desk.says("/log 30m RFC yesterday")
    await desk.presses("slides", await desk.says("/log 20m review"))
    await desk.says("/log 45m Swim sunday")
    assert "has not come yet" in await desk.says("/log 1h RFC tomorrow")
    assert "How long" in await desk.says("/log RFC")
    assert await logged(desk) == [
        ("02-28", "Swim", 45),
        ("03-01", "Write the RFC", 120),
        ("03-01", "Write the RFC", 30),
        ("03-02", "Review slides", 20),
    ]
    assert len(await desk.pending()) == 3


async def test_the_length_and_day_of_a_log_line_stand_at_either_end(desk):
    actor = await desk.actor()
    for typed, (minutes, name, day) in {
        "two hours on the RFC": (120, "the RFC", "03-02"),
        "RFC 1h30 yesterday": (90, "RFC", "03-01"),
        "yesterday 45 min ran 5k": (45, "ran 5k", "03-01"),
        "90 RFC last friday": (90, "RFC", "02-26"),
        "3 reviews 2h": (120, "3 reviews", "03-02"),
        "1h chapter 2": (60, "chapter 2", "03-02"),
        "1h RFC 3 days ago": (60, "RFC", "02-27"),
        "1h RFC on 25 feb": (60, "RFC", "02-25"),
        "1h RFC tuesday": (60, "RFC", "03-02"),
        "1h call Tom": (60, "call Tom", "03-02"),
        "1h report for March": (60, "report for March", "03-02"),
    }.items():
        expected = minutes, name, date.fromisoformat(f"2027-{day}")
        assert told._read(typed, [], actor, actor.now) == expected, typed
