"""`coach link-taskwarrior` and `coach unlink-taskwarrior`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

import click

from bot import linking, taskrc
from bot.backup.archive import OWN_ZONE
from bot.cli.conventions import choose_estimate, show_conventions
from bot.cli.people import name_of
from bot.cli.prompts import ask_yes_no, confirm
from bot.clock import system_clock
from bot.home import Home, open_home
from bot.settings import Settings, machine_zone
from harness.common.errors import CoachError
from harness.common.words import count
from harness.dates.zones import parse_iana_zone
from harness.people import directory
from harness.people.person import Link, Person
from harness.store.files import write_file
from harness.tasks.task import Conventions
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.client import Taskwarrior
from harness.taskwarrior.paths import ListPaths, stores_in
from harness.taskwarrior.taskrc import is_on, read_settings
from hooks.install import hook_files, remove_hooks


async def link_list(
    settings: Settings,
    account: str | None,
    named_taskrc: Path | None,
    named_zone: str | None,
    *,
    sync: bool,
    yes: bool,
) -> None:
    zone = named_zone and parse_iana_zone(named_zone).key
    async with open_home(settings, system_clock) as home:
        person, link = await home.person(account), taskrc.find_link(named_taskrc, sync=sync)
        everyone = await home.database.read(directory.find)
        linking.check_link(home, link, [other for other in everyone if other.id != person.id])
        theirs = linking.list_of(home, person, link)
        own_zone = linking.own_zone(person, settings.coach_home)
        move = linking.Move(linking.list_of(home, person, None), own_zone)
        _show_plan(person, link, theirs.paths)
        moves = _confirm_move(move, yes=yes)

        with linking.trial_link(home, theirs) as (backup, records):
            zone = zone or linking.zone_of_whole_days(records, _likely_zones(home, person))
            declared = theirs.settings()
            earlier = (
                person.link.estimate if person.link and person.link.data == link.data else None
            )
            link = replace(link, estimate=choose_estimate(declared, records, earlier, yes=yes))
            conventions = Conventions.of(declared, records, link)
            if moves:
                click.echo("Moving them, one at a time…")
                move.copy_to(theirs, zone, conventions)
            if stores_in(move.own.paths.data):
                write_file(theirs.paths.folder / OWN_ZONE, own_zone + "\n")
            await _switch(home, person, link, zone)
        if person.link and person.link.hooks != link.hooks:
            remove_hooks(person.link.hooks)
        tasks = TaskList(records, ZoneInfo(zone), conventions)
        open_tasks = len(tasks.open)
        click.echo(f"Linked, with {count(open_tasks, 'open task')}. The backup is in {backup}.")
        click.echo(f"A date at midnight in {zone} counts as a whole day (--zone names another).")
        show_conventions(tasks)
        if moves:
            # Until the switch, a running coach could still write to the old list.
            move.copy_to(theirs, zone, conventions)
            _finish_move(move, backup)
        if sync:
            _try_sync(theirs)


async def unlink_list(settings: Settings, account: str | None) -> None:
    async with open_home(settings, system_clock) as home:
        person = await home.person(account)
        if person.link is None:
            click.echo(f"Nothing to do: {name_of(person)} has no linked list.")
            return
        await _switch(home, person, None, linking.own_zone(person, settings.coach_home))
    remove_hooks(person.link.hooks)
    click.echo(
        f"Unlinked. The coach's hooks are gone from {person.link.hooks}; nothing else changed.\n"
        f"The tasks stay in {person.link.data}, and the coach is back on a list of its own."
    )


async def _switch(home: Home, person: Person, link: Link | None, zone: str) -> None:
    switch = partial(directory.switch_list, person=person.id, link=link, list_zone=zone)
    await home.database.write(partial(switch, now=home.clock()))


def _likely_zones(home: Home, person: Person) -> list[str]:
    zones = (person.preferences.zone, person.list_zone.key, home.policy.zone, machine_zone())
    return list(filter(None, zones))


def _show_plan(person: Person, link: Link, paths: ListPaths) -> None:
    ours = hook_files(paths)
    others = [hook.name for hook in paths.their_hooks()]
    lines = [
        f"This switches {name_of(person)} to the Taskwarrior list in {link.data}. It will:",
        f"  - back that list up, into {paths.home / 'backups'}",
        f"  - add {count(len(ours), 'hook')}, named *cas-coach, to {link.hooks}",
        *([f"  - keep your hooks, and run them too: {', '.join(others)}"] if others else []),
        f"  - read {link.taskrc}, and never edit it",
        "  - run `task sync` every few minutes and after each change"
        if link.sync
        else "  - never run `task sync` (--sync turns that on)",
    ]
    if person.link and person.link.data != link.data:
        lines.append(f"  - stop using {person.link.data}")
    if not is_on(read_settings(link.taskrc), "hooks"):
        lines.append(
            "Your taskrc turns hooks off, so the coach runs none of yours, "
            "and changes from your shell take some seconds to show."
        )
    click.echo("\n".join(lines))


def _confirm_move(move: linking.Move, *, yes: bool) -> bool:
    """Whether to move the coach's own tasks. Raises if they would rather not link at all."""
    try:
        held = move.tasks()
    except CoachError as fault:
        click.echo(f"The coach's own list cannot be read, and stays where it is. {fault}")
        held = []
    if held:
        done = sum(record["status"] == "completed" for record in held)
        finished = f", {done:,} of them done" if done else ""
        click.echo(f"The coach's own list holds {count(len(held), 'task')}{finished}.")
    if yes:
        return bool(held)
    confirm("Go ahead?")
    if not held or ask_yes_no("Move those tasks to your list?", default=True):
        return bool(held)
    click.echo("They stay in the coach's folder, and come back when you unlink.")
    return False


def _finish_move(move: linking.Move, backup: Path) -> None:
    click.echo(f"Moved {count(len(move.copied), 'task')} to your list.")
    if not move.refused:
        move.put_away(backup)
        return
    for reason in move.refused.values():
        click.echo(f"  Not moved: {reason}")
    raise CoachError(
        f"The list is linked, but {count(len(move.refused), 'task')} stayed in the coach's folder.",
        remedy="Mend the cause and run this command again.",
    )


def _try_sync(theirs: Taskwarrior) -> None:
    try:
        theirs.sync()
        click.echo("`task sync` works.")
    except CoachError as fault:
        click.echo(f"{fault} The coach will keep trying.")
