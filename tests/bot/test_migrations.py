import shutil

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, inspect, text

from bot.settings import Settings
from harness.store.full_text import is_index
from harness.store.tables import metadata
from migrations import runner
from tests.bot.owner import Machine

SECOND = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", {previous!r}

def upgrade():
    recreate = "always" if op.get_bind().dialect.name == "sqlite" else "auto"
    with op.batch_alter_table("people", recreate=recreate) as people:
        people.add_column(sa.Column("nickname", sa.Text))
    {more}
"""


@pytest.fixture
def release(tmp_path, monkeypatch):
    """Makes the coach a version with one more migration."""

    def newer(more=""):
        folder = shutil.copytree(runner.FOLDER, tmp_path / "migrations")
        script = SECOND.format(previous=runner.revisions()[-1], more=more)
        (folder / "versions" / "9000_nickname.py").write_text(script)
        monkeypatch.setattr(runner, "FOLDER", folder)

    return newer


def columns_of_people(db):
    return [column["name"] for column in inspect(db).get_columns("people")]


def test_the_migrations_make_exactly_the_tables_of_the_models(machine):
    def differences(db):
        options = {"version_table": runner.VERSION_TABLE, "compare_type": True}
        options["include_name"] = lambda name, *_: not is_index(name)
        return compare_metadata(MigrationContext.configure(db, opts=options), metadata)

    assert machine.database(differences) == []
    assert not list(machine.home.glob("backups/*"))


def test_a_migration_is_backed_up_first_and_keeps_every_row(machine, release, tmp_path):
    machine.run("task", "--", "add", "Old task", COACH_ALLOWED_USERS="telegram:7")
    release()

    assert "telegram:7" in machine.run("people")

    assert "nickname" in machine.database(columns_of_people)
    other = Machine(tmp_path / "other")
    other.run("restore", machine.home / "backups" / "before-migration-9000.zip")
    assert list(other.exported("--user", "telegram:7")) == ["Old task"]
    assert "nickname" in other.database(columns_of_people)


def test_a_migration_that_fails_changes_nothing(machine, release, monkeypatch):
    machine.run("people")
    folder = runner.FOLDER
    release(more='op.execute("DROP TABLE no_such_table")')

    assert "no_such_table" in machine.run("people", code=1)

    monkeypatch.setattr(runner, "FOLDER", folder)
    assert "nickname" not in machine.database(columns_of_people)


def test_a_newer_database_and_its_backup_are_refused(machine, release, monkeypatch, tmp_path):
    machine.run("backup", tmp_path / "old.zip")
    folder = runner.FOLDER
    release()
    machine.run("backup", tmp_path / "new.zip")
    monkeypatch.setattr(runner, "FOLDER", folder)

    assert "newer version" in machine.run("people", code=1)
    assert "newer version" in machine.run("restore", "--force", tmp_path / "new.zip", code=1)
    machine.run("restore", "--force", tmp_path / "old.zip")
    assert "(owner)" in machine.run("people")


def test_another_programs_database_is_not_replaced_even_by_force(machine, tmp_path):
    Machine(tmp_path / "other").run("backup", tmp_path / "backup.zip")
    machine.home.mkdir()
    url = machine.settings.get("DATABASE_URL")
    engine = create_engine(Settings(coach_home=machine.home, database_url=url).sqlalchemy_url)
    with engine.begin() as db:
        db.execute(text("CREATE TABLE orders (id integer)"))

    assert "not the coach's" in machine.run("people", code=1)
    assert "not the coach's" in machine.run("restore", "--force", tmp_path / "backup.zip", code=1)

    assert inspect(engine).get_table_names() == ["orders"]
    engine.dispose()
