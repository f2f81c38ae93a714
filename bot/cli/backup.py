"""`coach backup` and `coach restore`."""

import asyncio
import os
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import click

from bot.backup.archive import write_backup
from bot.backup.manifest import MANIFEST_NAME, Manifest
from bot.cli.people import name_of
from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from harness.common.errors import CoachError
from harness.common.words import count


async def back_up(settings: Settings, path: Path) -> None:
    _refuse_to_overwrite(path)
    async with open_home(settings, system_clock) as home:
        engine = home.database.engine
        written, taken = await asyncio.to_thread(
            write_backup, engine, settings.coach_home, path, home.clock()
        )
    click.echo(f"Backed up {_contents(taken)} to {written}. Keys and tokens are not in it.")
    if written != path:
        click.echo(f"{path} was left as it is, since it holds data that this backup lacks.")
    if taken.gaps:
        raise CoachError(
            f"The backup lacks {count(len(taken.gaps), 'list')}. {' '.join(taken.gaps)}",
            remedy="Run `coach doctor`, and keep your older backups.",
        )
    if written != path:
        raise CoachError(
            "That file has tasks that are gone from here, or is another coach's.",
            remedy="Check COACH_HOME and DATABASE_URL, then restore that file or name a new one.",
        )


async def restore_backup(settings: Settings, path: Path, *, force: bool) -> None:
    from bot.backup.restore import restore

    done = await restore(settings, path, system_clock(), force=force)
    taken = done.manifest
    click.echo(f"Restored {_contents(taken)}, as of {taken.taken_at:%Y-%m-%d %H:%M} UTC.")
    for gap in taken.gaps:
        click.echo(f"A list was not in the backup. {gap}")
    if done.passed_reminders:
        passed = count(done.passed_reminders, "repeating reminder")
        click.echo(f"{passed} came due since the backup, and will not ring for that time.")
    for person, copy in done.linked:
        assert person.link
        is_here = os.access(person.link.data, os.R_OK | os.X_OK) and os.access(
            person.link.taskrc, os.R_OK
        )
        state = "was left as it is" if is_here else "is not on this machine"
        click.echo(f"The linked list of {name_of(person)}, {person.link.data}, {state}.")
        if copy:
            accounts = [m.account for m in person.memberships if not person.is_owner]
            user = f" --user {accounts[0]}" if accounts else ""
            click.echo(f"  To use the backup's copy: coach link-taskwarrior{user} --taskrc {copy}")
    if done.replaced:
        click.echo(f"What was here before is in {done.replaced}.")
    needs_keys = "" if settings.has_chat_token else "`coach setup` for keys and tokens, then "
    click.echo(f"Next: {needs_keys}`coach doctor`, then `coach`.")


def _contents(taken: Manifest) -> str:
    return f"{count(taken.people, 'person', 'people')} and {count(taken.lists, 'task list')}"


def _refuse_to_overwrite(path: Path) -> None:
    """An earlier backup may be replaced, and so may an empty file such as `mktemp` makes."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        if path.is_file():
            with ZipFile(path) as archive:
                if MANIFEST_NAME in archive.namelist():
                    return
    except BadZipFile:
        pass
    raise CoachError(f"{path} exists, and is not a backup of the coach.", remedy="Name a new file.")
