"""`coach people`."""

import shutil
from functools import partial

import click

from bot.cli.prompts import confirm
from bot.clock import system_clock
from bot.home import Home, open_home
from bot.platforms import CHATS
from bot.settings import Settings
from harness.common.errors import CoachError
from harness.common.ids import PersonId
from harness.people import directory
from harness.people.admission import parse_account
from harness.people.person import Person
from harness.taskwarrior.paths import person_folder
from hooks.install import remove_hooks


def name_of(person: Person) -> str:
    if person.is_owner:
        return "the owner"
    accounts = ", ".join(str(membership.account) for membership in person.chats)
    return f"person {person.id}" + (f" ({accounts})" if accounts else "")


async def list_people(settings: Settings) -> None:
    async with open_home(settings, system_clock) as home:
        people = await home.database.read(directory.find)
    table = [("No.", "Name", "Accounts", "Zone", "Last active", "List"), *map(_row, people)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


async def remove_person(settings: Settings, who: str, *, yes: bool) -> None:
    async with open_home(settings, system_clock) as home:
        person = await _find(home, who.strip())
        if person.is_owner:
            raise CoachError(
                "The owner cannot be removed.", remedy="`coach people` lists the others."
            )
        listed = {account for group in home.policy.allowed for account in group}
        if named := [m.account for m in person.memberships if m.account in listed]:
            raise CoachError(
                f"COACH_ALLOWED_USERS names {named[0]}, who would be admitted again at once.",
                remedy="Take them out of it first.",
            )
        click.echo(f"This erases {name_of(person)}: their tasks, memories, reminders and history.")
        if person.link:
            click.echo(f"Their linked list in {person.link.data} only loses the coach's hooks.")
        if not yes:
            confirm("Erase them?")
        await home.database.write(partial(directory.remove, person=person.id))
        await home.database.scrub()
    _remove_files(settings, person)
    click.echo("Removed. Backups that were taken earlier still hold their data.")
    if settings.coach_allow_workspace and person.membership_on("slack"):
        click.echo("COACH_ALLOW_WORKSPACE admits them afresh if they write again.")


def _remove_files(settings: Settings, person: Person) -> None:
    if person.link:
        remove_hooks(person.link.hooks)
    if (folder := person_folder(settings.coach_home, person.id)).exists():
        shutil.rmtree(folder)


async def _find(home: Home, who: str) -> Person:
    """Also finds someone who has been shut out, and so has no account that `--user` takes."""
    if who.isdecimal():
        number = PersonId(int(who)) if len(who) < 10 else None
    else:
        holder = partial(directory.former_holder, account=parse_account(who, CHATS))
        number = await home.database.read(holder)
    if number and (person := await home.database.read(partial(directory.load, person=number))):
        return person
    raise CoachError(f"There is no person {who}.", remedy="`coach people` lists them.")


def _row(person: Person) -> tuple[str, ...]:
    chats = person.chats
    # People choose their names, which could hold terminal escape codes.
    name = "".join(filter(str.isprintable, next((m.name for m in chats if m.name), "")))[:30]
    link = person.link
    return (
        str(person.id),
        f"{name} (owner)".strip() if person.is_owner else name or "-",
        " + ".join(f"{m.account}{' (blocked the bot)' * m.is_blocked}" for m in chats) or "none",
        person.preferences.zone,
        f"{person.active_at.astimezone(person.zone):%Y-%m-%d}" if person.active_at else "never",
        f"{link.data}{', synced' * link.sync}" if link else "the coach's",
    )
