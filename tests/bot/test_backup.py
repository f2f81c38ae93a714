import asyncio
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from zipfile import ZipFile

import pytest
from sqlalchemy import select, update

from bot.backup import DAILY_KEPT, backups_folder, daily_backup
from bot.backup.archive import write_backup
from bot.backup.restore import restore
from bot.settings import Settings
from harness.common.errors import CoachError
from harness.store import tables
from tests.bot.owner import Machine, coach, files_in


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def every_row(db):
    return {
        name: [row._asdict() for row in db.execute(select(table).order_by(*table.primary_key))]
        for name, table in tables.metadata.tables.items()
    }


def test_a_backup_travels_between_machines_and_databases(machine, file, tmp_path):
    first, last = Machine(tmp_path / "first"), Machine(tmp_path / "last")
    first.run("task", "--", "add", "Mine 🎉", COACH_ALLOWED_USERS="telegram:7,telegram:8")
    first.run("task", "--user", "telegram:8", "--", "add", "Theirs")
    (first.home / "prompt.md").write_text("Be brief.")
    first.run("backup", file, ANTHROPIC_API_KEY="sk-hidden")
    assert file.stat().st_mode & 0o777 == 0o600

    machine.run("pair")
    machine.run("restore", file)
    machine.run("backup", file)
    last.run("restore", file)

    assert last.exported() == first.exported() != {}
    assert list(last.exported("--user", "telegram:8")) == ["Theirs"]
    assert last.database(every_row)["people"] == first.database(every_row)["people"]
    assert (last.home / "prompt.md").read_text() == "Be brief."
    assert "\n3 " in machine.run("people", COACH_ALLOWED_USERS="telegram:7,telegram:9")


def test_data_is_replaced_only_by_force_and_a_copy_is_kept(machine, file, tmp_path):
    machine.run("task", "--", "add", "Old")
    machine.run("backup", file)
    machine.run("task", "--", "add", "New")

    assert "--force" in machine.run("restore", file, code=1)
    assert machine.exported().keys() == {"Old", "New"}

    machine.run("restore", "--force", file)
    assert machine.exported().keys() == {"Old"}
    machine.run("restore", "--force", *machine.home.glob("backups/restore-*/replaced.zip"))
    assert machine.exported().keys() == {"Old", "New"}


def test_a_damaged_database_can_be_replaced(file, tmp_path):
    machine = Machine(tmp_path / "machine")
    machine.run("task", "--", "add", "Kept")
    machine.run("backup", file)
    (machine.home / "coach.db").write_text("Not a database. " * 100)

    assert "coach restore" in machine.run("people", code=1)
    machine.run("restore", "--force", file)

    assert list(machine.exported()) == ["Kept"]


def rewrite(file, change):
    with ZipFile(file) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with ZipFile(file, "w") as archive:
        for name, content in change(members).items():
            archive.writestr(name, content)


def test_a_damaged_or_foreign_file_changes_nothing(machine, file):
    machine.run("task", "--", "add", "Kept")
    machine.run("backup", file)
    rewrite(file, dict)
    whole, before = file.read_bytes(), (files_in(machine.home), machine.database(every_row))
    for damage in (
        lambda: file.write_bytes(whole[: len(whole) // 2]),
        lambda: file.write_bytes(whole.replace(b"Kept", b"Lost")),
        lambda: rewrite(file, lambda _: {"holiday.jpg": b"photo"}),
        lambda: rewrite(file, lambda members: members | {"database/people.jsonl": b'{"id":1}'}),
    ):
        file.write_bytes(whole)
        damage()
        assert "Nothing was changed" in machine.run("restore", "--force", file, code=1)
    assert (files_in(machine.home), machine.database(every_row)) == before


def test_only_the_coachs_own_files_are_unpacked(machine, file, tmp_path):
    Machine(tmp_path / "other").run("backup", file)
    strays = ("../stray", "people/../../stray", "people/1/tasks/hooks/stray", ".env")
    rewrite(file, lambda members: members | dict.fromkeys(strays, b"x"))

    machine.run("restore", file)

    assert not list(tmp_path.rglob("stray")) + list(tmp_path.rglob(".env"))


def test_a_backup_never_replaces_another_kind_of_file(machine, file):
    file.write_text("My novel")

    assert "not a backup" in machine.run("backup", file, code=1)
    assert "could not be written" in machine.run("backup", file.parent / "no" / "b.zip", code=1)
    assert file.read_text() == "My novel"


def test_a_linked_list_is_backed_up_but_never_written_to(machine, file):
    machine.has_taskwarrior("Old")
    machine.run("link-taskwarrior", "--yes")
    machine.run("backup", file)
    machine.task("add", "New")
    before = files_in(machine.data)

    machine.run("restore", "--force", file)
    assert files_in(machine.data) == before

    shutil.rmtree(machine.data)
    assert "is missing" in machine.run("backup", file.with_name("later.zip"), code=1)
    printed = machine.run("restore", "--force", file)
    assert "is not on this machine" in printed and not machine.data.exists()
    machine.run(*printed.partition("copy: coach ")[2].splitlines()[0].split(), "--yes")
    assert list(machine.exported()) == ["Old"]


async def test_a_backup_taken_amid_writes_is_whole_and_restore_waits_for_a_stop(world, me, file):
    await me.says("/add First")
    taking = asyncio.ensure_future(coach(world.environment(), "backup", file))
    for number in range(12):
        await me.says(f"/add Task {number}")
    assert (await taking).returncode == 0

    with pytest.raises(CoachError, match="already running"):
        await restore(Settings(**world.values()), file, world.now, force=True)

    await world.stop()
    await restore(Settings(**world.values()), file, world.now, force=True)
    await world.start()
    kept = set(await me.pending())
    assert kept == {"First", *(f"Task {number}" for number in range(len(kept) - 1))}


async def test_a_restored_coach_repeats_only_a_single_reminder(world, file):
    me = await world.slack.arrives()
    await me.has("Send the invoice", due="2027-03-03T09:00")
    await me.says("/remind tomorrow 8:30 stretch")
    await me.says("/remind every day at 8:40 stand up")
    home = world.app.home
    await home.database.write(lambda db: db.execute(update(tables.cards).values(sent_version=0)))
    await asyncio.to_thread(write_backup, home.database.engine, world.home, file, world.now)
    await world.reaches("2027-03-03T08:45")
    await me.says("/add After the backup")
    await me.says("hello")
    await world.stop()
    world.now += timedelta(minutes=1)
    said, asked = list(me.chat), len(world.model.requests)
    histories = len(world.slack_server.calls_to("conversations.history"))

    done = await restore(Settings(**world.values()), file, world.now, force=True)
    await world.start()
    await world.slack_server.call("conversations.history", histories + 1)
    await world.tick()

    *earlier, late = me.chat
    assert (earlier, len(world.model.requests)) == (said, asked)
    assert "stretch" in late and "Late" in late
    assert done.passed_reminders == 1
    assert await me.pending() == ["Send the invoice"]
    await world.reaches("2027-03-04T08:40")
    assert any("stand up" in message.text for message in me.chat[len(said) :])


async def test_one_backup_a_day_is_taken_across_restarts_and_a_week_is_kept(world, me):
    await me.says("/add Kept")
    folder = world.home / "backups"
    await daily_backup(world.app.home)
    (first,) = folder.iterdir()
    written = first.stat().st_mtime_ns
    await world.restart()
    await daily_backup(world.app.home)
    assert [path.stat().st_mtime_ns for path in folder.iterdir()] == [written]

    for _ in range(DAILY_KEPT):
        world.now += timedelta(days=1)
        await daily_backup(world.app.home)
    week = sorted(folder.iterdir())
    assert len(week) == DAILY_KEPT and first not in week
    with ZipFile(week[-1]) as archive:
        assert json.loads(archive.read("cas-coach-backup.json"))["lists"] == 1

    shutil.rmtree(world.home / "people")
    world.now += timedelta(days=1)
    await daily_backup(world.app.home)
    assert sorted(folder.glob("daily-*")) == week
    assert len(list(folder.glob("incomplete-*"))) == 1


def test_a_backup_is_restored_where_a_linked_list_is_out_of_reach(machine, file):
    machine.has_taskwarrior("Theirs")
    machine.run("link-taskwarrior", "--yes")
    machine.run("backup", file)
    shutil.rmtree(machine.data)
    machine.data.touch()

    assert "To use the backup's copy" in machine.run("restore", "--force", file)


def lose_folder(machine):
    shutil.rmtree(machine.home / "people/1/tasks")


def empty_store(machine):
    for name in ("pending.data", "taskchampion.sqlite3"):
        for path in (machine.home / "people/1/tasks").glob(f"{name}*"):
            path.write_bytes(b"")


def lose_everything(machine):
    shutil.rmtree(machine.home)


def start_a_new_store(machine):
    lose_folder(machine)
    machine.run("task", "--", "count")


@pytest.mark.parametrize(
    ("loss", "was_read"),
    [
        (lose_folder, True),
        (lose_folder, False),
        (empty_store, True),
        (start_a_new_store, False),
        (lose_everything, False),
    ],
)
def test_a_backup_taken_after_a_loss_never_replaces_the_one_from_before(
    file, tmp_path, loss, was_read
):
    machine = Machine(tmp_path / "machine")
    machine.run("task", "--", "add", "Precious")
    if was_read:
        machine.reads_the_list()
    machine.run("backup", file)
    whole = file.read_bytes()
    loss(machine)

    for _ in range(2):
        assert "was left as it is" in machine.run("backup", file, code=1)

    assert file.read_bytes() == whole
    assert sorted(path.name for path in tmp_path.glob("*.zip")) == ["backup.2.zip", "backup.zip"]
    machine.run("restore", "--force", file)
    assert list(machine.exported()) == ["Precious"]
    machine.run("backup", file)


async def test_an_incomplete_daily_backup_is_tried_again_that_day(world, me):
    await me.says("/add Kept")
    away = (world.home / "people").rename(world.folder / "away")
    await daily_backup(world.app.home)
    away.rename(world.home / "people")

    await daily_backup(world.app.home)

    assert (world.home / "backups/daily-2027-03-02.zip").exists()


async def test_daily_backups_never_push_out_those_of_a_lost_database(unstarted, file, tmp_path):
    await asyncio.to_thread(Machine(tmp_path / "former").run, "backup", file)
    world = await unstarted.start()
    former = file.rename(backups_folder(world.home) / "daily-2027-01-01.zip")
    for day in range(1, DAILY_KEPT + 1):
        shutil.copy(former, former.with_name(f"daily-2099-01-0{day}.zip"))

    for _ in range(DAILY_KEPT + 1):
        await daily_backup(world.app.home)
        world.now += timedelta(days=1)

    assert former.exists()
    assert len(list(former.parent.glob("daily-2027-03-*"))) == DAILY_KEPT


def test_a_list_begun_again_after_a_loss_does_not_replace_the_good_backup(machine, file):
    machine.has_taskwarrior("Old")
    machine.run("link-taskwarrior", "--yes")
    machine.run("backup", file)
    good = file.read_bytes()
    shutil.rmtree(machine.data)
    machine.data.mkdir()
    machine.task("add", "New")
    with closing(sqlite3.connect(machine.home / "coach.db")) as db, db:
        db.execute("DELETE FROM seen_tasks")

    assert "left as it is" in machine.run("backup", file, code=1)
    assert file.read_bytes() == good
