"""`coach web`."""

import click

from adapters.web.access import sign_in_url
from bot import instance
from bot.clock import system_clock
from bot.home import open_home
from bot.server import url_of
from bot.settings import Settings
from harness.common.words import duration
from harness.people import codes
from hooks.install import address_file


async def print_link(settings: Settings, user: str | None) -> None:
    """The link alone goes to standard output, so that a script can open it."""
    async with open_home(settings, system_clock) as home:
        person = await home.person(user)
        code = await home.database.write(
            lambda db: codes.issue(db, person.id, "sign-in", home.clock())
        )
    address = address_file(settings.coach_home)
    is_running = instance.is_served(settings) and address.exists()
    base_url = settings.coach_public_url or url_of(settings.coach_host, settings.port)
    # The outside address leads to `coach run`, never to a terminal's own server.
    if is_running and not (settings.coach_public_url and instance.is_claimed(settings)):
        base_url = address.read_text().strip()
    click.echo(sign_in_url(base_url, code))
    note = f"It signs a browser in once, within {duration(codes.LIFETIMES['sign-in'])}."
    first = "" if is_running else " The coach is not running: start `coach run` first."
    click.echo(note + first, err=True)
