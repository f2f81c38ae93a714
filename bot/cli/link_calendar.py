"""`coach link-calendar` and `coach unlink-calendar`."""

import click

from bot.cli.people import name_of
from bot.cli.prompts import ask
from bot.clock import system_clock
from bot.home import open_home
from bot.settings import Settings
from bot.wiring import build_calendar_links
from harness.common.errors import CoachError
from harness.features.calendar_sync.caldav import Login, check_url
from harness.people.person import Actor


async def link(settings: Settings, account: str | None, username: str, typed_url: str) -> None:
    url = check_url(typed_url)
    if not username or ":" in username or not username.isprintable():
        raise CoachError("A user name cannot be empty or hold a colon.")
    async with open_home(settings, system_clock) as home:
        actor = Actor(await home.person(account), None, "link-calendar", home.clock)
        password = ask(f"Password for {username}", is_secret=True)
        if not password or not password.isprintable():
            raise CoachError("No usable password was given.", remedy="Type it, or pipe it in.")
        links = build_calendar_links(home)
        await links.link(actor, Login(url, username, password))
        click.echo(f"Linked. The blocks that {name_of(actor.person)} accepts go to {url}")
        try:
            await links.sync(actor)
        except CoachError as fault:
            raise CoachError(
                f"Not all the blocks are there yet. {fault}", remedy="`coach run` keeps trying."
            ) from None


async def unlink(settings: Settings, account: str | None) -> None:
    async with open_home(settings, system_clock) as home:
        actor = Actor(await home.person(account), None, "unlink-calendar", home.clock)
        links = build_calendar_links(home)
        if await links.of(actor.person_id) is None:
            click.echo(f"No calendar is linked for {name_of(actor.person)}.")
            return
        fault = await links.unlink(actor)
    click.echo("Unlinked, and the password is erased.")
    if fault:
        raise CoachError(
            f"The coach's events may still be in the calendar. {fault}",
            remedy="Delete them there, or link and unlink it again.",
        )
    click.echo("The coach's coming events are removed. Past and edited ones stay.")
