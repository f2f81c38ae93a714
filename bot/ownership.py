"""A database belongs to one home, since its rows describe that home's lists and people.

The home has a random name in a file, and the database holds the same name. So the folder can be
moved or copied to a new machine, while any other folder is refused.
"""

import fcntl
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, delete, insert, inspect, select

from bot.settings import Settings
from harness.common.errors import CoachError
from harness.store import tables
from harness.store.database import Database
from harness.store.files import write_file
from harness.taskwarrior.paths import PEOPLE
from hooks.install import SECRET_FILE

NAME_FILE = "home-id"
IN_USE = "hashtext('coach_in_use')"


class OtherHome(CoachError):
    def __init__(self, home: Path, place: str) -> None:
        super().__init__(
            f"The database of DATABASE_URL belongs to {place}, not to {home}.",
            remedy="For a second coach, use another database. To move to a new machine, stop the "
            "old coach and copy its whole COACH_HOME here, or take `coach backup FILE` there and "
            "run `coach restore --force FILE` here. If the old folder is lost, `coach take-over` "
            "keeps what the database holds.",
        )


def require_own(db: Connection, settings: Settings) -> None:
    """For a database of any revision. The built-in one is inside the home, so needs no check."""
    if settings.database_url and (place := other_home(db, settings.coach_home)):
        raise OtherHome(settings.coach_home, place)


def other_home(db: Connection, home: Path) -> str | None:
    """Where the database's home is, unless it is this one."""
    has_table = inspect(db).has_table
    if has_table(tables.home.name) and (owner := db.execute(select(tables.home)).first()):
        return None if owner.name == _name(home) else f"the home {owner.place}"
    return "another home" if has_table("people") and _was_used_elsewhere(db, home) else None


def is_recorded(db: Connection, home: Path) -> bool:
    name = _name(home)
    return name is not None and db.scalar(select(tables.home.c.name)) == name


def record(db: Connection, home: Path) -> None:
    """Within a transaction that keeps other commands waiting, so that they agree on the name."""
    if not (name := _name(home)):
        write_file(home / NAME_FILE, (name := secrets.token_hex(16)) + "\n")
    db.execute(delete(tables.home))
    db.execute(insert(tables.home).values(name=name, place=f"{home} on {socket.gethostname()}"))


@contextmanager
def using(database: Database) -> Iterator[None]:
    """Shows other homes that the database is in use. It never keeps a coach from starting."""
    with _lock(database, is_shared=True):
        yield


def require_unused(database: Database, place: str) -> None:
    with _lock(database, is_shared=False) as is_free:
        if not is_free:
            raise CoachError(
                f"A coach is running on this database, from {place}.", remedy="Stop it first."
            )


@contextmanager
def _lock(database: Database, *, is_shared: bool) -> Iterator[bool]:
    if database.is_sqlite:
        path = Path(f"{database.engine.url.database}.lock")
        path.touch(0o600)
        with path.open("a") as file:
            is_held = True
            try:
                fcntl.flock(file, (fcntl.LOCK_SH if is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
            except BlockingIOError:
                is_held = False
            yield is_held
        return
    db = database.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
    try:
        lock = f"SELECT pg_try_advisory_lock{'_shared' * is_shared}({IN_USE})"
        yield bool(db.exec_driver_sql(lock).scalar())
    finally:
        # Ending the connection frees the lock, and works after the server has restarted too.
        db.invalidate()
        db.close()


def _name(home: Path) -> str | None:
    file = home / NAME_FILE
    return file.read_text("utf-8", "replace").strip() or None if file.exists() else None


def _was_used_elsewhere(db: Connection, home: Path) -> bool:
    """A database from before homes had names is known by the secrets that its hooks were given."""
    people = db.execute(select(tables.people.c.secret, tables.people.c.list_stamp)).all()
    given = "".join(file.read_text() for file in (home / PEOPLE).glob(f"*/{SECRET_FILE}"))
    if any(person.secret in given for person in people):
        return False
    is_freshly_restored = not given and (home / PEOPLE).exists()
    return any(person.list_stamp is not None for person in people) and not is_freshly_restored
