"""Two homes and one database."""

import shutil

import pytest
from sqlalchemy import MetaData

from bot.backup.rows import drop_tables
from bot.ownership import NAME_FILE
from migrations.runner import upgrade
from tests.bot.owner import Machine, coach

KEPT = ("people", "accounts")


@pytest.fixture
def url(tmp_path, database_url):
    return database_url or f"sqlite:///{tmp_path}/both.db"


@pytest.fixture
def old(tmp_path, url):
    machine = Machine(tmp_path / "old", url)
    machine.run("task", "--", "add", "Mine", COACH_ALLOWED_USERS="telegram:7")
    machine.reads_the_list()
    return machine


@pytest.fixture
def new(tmp_path, url):
    return Machine(tmp_path / "new", url)


def test_a_second_home_is_refused_and_told_how_to_move(old, new, tmp_path):
    for command in (["run"], ["export"], ["setup"], ["backup", tmp_path / "b.zip"]):
        printed = new.run(*command, code=1, COACH_ALLOWED_USERS="telegram:8")
        assert str(old.home) in printed and "coach restore --force" in printed

    assert "telegram:7" in (people := old.run("people")) and "telegram:8" not in people


def test_a_home_that_is_moved_keeps_its_database(old, new):
    shutil.move(old.home, new.home)

    assert list(new.exported()) == ["Mine"]


def test_a_restore_hands_the_database_over(old, new, tmp_path):
    old.run("backup", file := tmp_path / "b.zip")
    assert str(old.home) in new.run("restore", file, code=1)

    new.run("restore", "--force", file)

    assert list(new.exported()) == ["Mine"]
    assert str(new.home) in old.run("people", code=1)


def test_a_database_whose_home_is_lost_can_be_taken_over(old, new):
    shutil.rmtree(old.home)
    assert "Nothing was changed" in new.run("take-over", code=1)

    new.run("take-over", "--yes")

    new.reads_the_list()
    assert "telegram:7" in new.run("people") and new.exported() == {}


def test_a_database_of_the_first_release_goes_to_the_home_that_used_it(old, new):
    def make_old(db):
        newest, first = MetaData(), MetaData()
        newest.reflect(db)
        rows = {name: db.execute(newest.tables[name].select()).mappings().all() for name in KEPT}
        drop_tables(db)
        upgrade(db, "0001")
        first.reflect(db)
        for name in KEPT:
            table = first.tables[name]
            db.execute(
                table.insert(), [{c.name: row[c.name] for c in table.c} for row in rows[name]]
            )

    old.database(make_old)
    (old.home / NAME_FILE).unlink()

    assert "another home" in new.run("people", code=1)
    assert not list(new.home.glob("backups/*"))
    assert list(old.exported()) == ["Mine"]
    assert str(old.home) in new.run("people", code=1)


async def test_a_database_is_not_taken_from_a_running_coach(unstarted, new, url, tmp_path):
    world = await unstarted.start(database_url=url)
    await coach(world.environment(), "backup", file := tmp_path / "b.zip")

    for command in (["take-over", "--yes"], ["restore", "--force", file]):
        assert "Stop it first" in (await coach(new.variables, *command)).stderr
