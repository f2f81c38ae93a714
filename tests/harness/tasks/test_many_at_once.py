import json
import subprocess

import pytest

from harness.tasks import writer
from harness.tasks.fields import TaskChange, TaskFields
from harness.taskwarrior.client import Busy

TITLES = ["one", 'a "line"\\n with {braces} 🎉', "three", "four", "five"]


@pytest.fixture(autouse=True)
def any_pace_is_quick(monkeypatch):
    monkeypatch.setattr(writer, "RUN_SECONDS", 1000)


async def paste(desk, key="paste"):
    return await desk.service.add(
        await desk.actor(key), [TaskFields(description=title) for title in TITLES]
    )


async def watch_writes(desk, monkeypatch, before=lambda number: None):
    task, commands = await desk.wrapper(), []
    run = task.run_unchecked

    def watched(mode, arguments, *more):
        if mode in ("import", "write"):
            commands.append(arguments[-1])
            before(len(commands))
        return run(mode, arguments, *more)

    monkeypatch.setattr(task, "run_unchecked", watched)
    return commands


def shell(task, *words):
    variables = task.environment() | {"HOME": "/"}
    subprocess.run([task.binary.path, "rc.hooks=off", *words], env=variables, check=True)


async def test_a_paste_shares_one_import_is_added_once_and_can_be_undone(desk, monkeypatch):
    commands = await watch_writes(desk, monkeypatch)
    for _ in range(2):
        assert [outcome.task.description for outcome in await paste(desk)] == TITLES
    assert (commands, await desk.pending()) == (["import"] * 2, sorted(TITLES))
    await desk.undo("paste")
    assert await desk.pending() == []
    assert commands.count("delete") == (2 if desk.version == 2 else 5)


async def test_their_hook_sees_each_pasted_task_once_and_may_refuse_or_change_it(desk):
    log = desk.world.folder / "seen"
    script = f"""read -r task; echo >>'{log}'
case "$task" in *three*) echo "not that"; exit 1;; esac
printf '%s\\n' "$task" | sed s/four/FOUR/"""
    await desk.hook("on-add.picky", script)
    outcomes = await paste(desk)
    assert [outcome.is_failed for outcome in outcomes] == [False, False, True, False, False]
    assert "not that" in outcomes[2].summary
    assert outcomes[3].summary == "Added “FOUR”."
    assert len(log.read_text()) == 5


async def test_an_import_that_fails_halfway_doubles_no_task_and_loses_no_edit(desk, monkeypatch):
    task = await desk.wrapper()
    put_all = task.put_all

    def with_a_bad_record(records, replacing):
        # Apart, since 2.6 would otherwise store none.
        put_all(records[:2], replacing)
        if len(records) > 1:
            shell(task, records[1]["uuid"], "modify", "+theirs")
            put_all([records[2], {"uuid": "bad"}], replacing)

    monkeypatch.setattr(task, "put_all", with_a_bad_record)
    outcomes = await paste(desk)
    assert all(outcome.is_changed for outcome in outcomes)
    assert outcomes[2].task.tags == ["theirs"]
    assert await desk.pending() == sorted(TITLES)


async def test_an_import_that_finds_the_list_locked_halfway_loses_no_edit(desk, monkeypatch):
    task, interrupted = await desk.wrapper(), []
    run = task.run_unchecked

    def locked_once(mode, arguments, stdin=b"", *more):
        if mode != "import" or b"\n" not in stdin or interrupted:
            return run(mode, arguments, stdin, *more)
        interrupted.append(first := stdin.splitlines()[0])
        run(mode, arguments, first, *more)
        shell(task, json.loads(first)["uuid"], "modify", "+theirs")
        return subprocess.CompletedProcess(arguments, 2, b"", b"database is locked")

    monkeypatch.setattr(task, "run_unchecked", locked_once)
    assert (await paste(desk))[1].task.tags == ["theirs"]
    assert await desk.pending() == sorted(TITLES)


async def test_a_list_that_turns_busy_amid_a_paste_still_reports_what_was_added(desk, monkeypatch):
    commands = await watch_writes(desk, monkeypatch)

    def lock(task):
        if commands:
            raise Busy("Something else is holding your task list.")

    monkeypatch.setattr(writer, "_lock_shell", lock)
    outcomes = await paste(desk)
    assert [outcome.is_failed for outcome in outcomes] == [False, True, True, True, True]
    assert "holding" in outcomes[1].summary
    assert await desk.pending() == ["one"]


async def test_an_edit_amid_a_bulk_change_is_kept_and_no_note_is_doubled(desk, monkeypatch):
    uuids, task = await desk.has(*TITLES), await desk.wrapper()
    await watch_writes(
        desk, monkeypatch, lambda number: number == 2 and shell(task, uuids[3], "modify", "+theirs")
    )
    changes = [TaskChange(uuid=uuid, notes=["Seen"]) for uuid in uuids]
    outcomes = await desk.service.update(await desk.turn(), changes)
    assert [len(outcome.task.record["annotations"]) for outcome in outcomes] == [1] * 5
    assert outcomes[3].task.tags == ["theirs"]


async def test_a_task_that_they_finish_amid_a_bulk_change_is_not_claimed(desk, monkeypatch):
    uuids, task = await desk.has(*TITLES), await desk.wrapper()
    await watch_writes(
        desk, monkeypatch, lambda number: number == 1 and shell(task, uuids[3], "done")
    )
    outcomes = await desk.service.set_status(await desk.turn(), uuids, "done")
    assert [outcome.is_changed for outcome in outcomes] == [True, True, True, False, True]
