"""`coach take-over`."""

from contextlib import closing

import click

from bot import ownership
from bot.cli.prompts import confirm
from bot.clock import system_clock
from bot.database import connect, hand_over, translate_database_errors
from bot.instance import hold_home
from bot.settings import Settings


async def take_over(settings: Settings, *, yes: bool) -> None:
    async with hold_home(settings):
        with closing(connect(settings)) as database, translate_database_errors(database):
            with database.engine.connect() as db:
                place = ownership.other_home(db, settings.coach_home)
            if place is None:
                click.echo("The database belongs to no other home.")
                return
            click.echo(
                f"The database belongs to {place}, which will no longer be able to use it.\n"
                "Accounts, memories and reminders come with it. Tasks do not: they are in that "
                "home's `people` folder, and in its backups."
            )
            if not yes:
                confirm(f"Hand it to {settings.coach_home}?")
            ownership.require_unused(database, place)
            hand_over(database, settings.coach_home, system_clock())
    click.echo("It now belongs to this home. Next: `coach doctor`.")
