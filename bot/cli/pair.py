"""`coach pair`."""

from datetime import timedelta

import click

from bot.clock import system_clock
from bot.home import Home, open_home
from bot.services import check_chat
from bot.settings import Settings
from harness.common.errors import CoachError
from harness.common.words import count
from harness.people import codes


async def print_pairing(settings: Settings, *, is_new_person: bool) -> None:
    async with open_home(settings, system_clock) as home:
        telegram_bot = None
        if settings.telegram_bot_token:
            try:
                telegram_bot = await check_chat(settings, "telegram")
            except CoachError as fault:
                click.echo(f"There is no Telegram link this time. {fault}", err=True)
        await print_code(home, telegram_bot, is_new_person=is_new_person)


async def print_code(home: Home, telegram_bot: str | None, *, is_new_person: bool = False) -> None:
    owner, settings = await home.person(None), home.settings
    purpose: codes.Purpose = "invite" if is_new_person else "join"
    code = await home.database.write(lambda db: codes.issue(db, owner.id, purpose, home.clock()))
    minutes = codes.LIFETIMES[purpose] // timedelta(minutes=1)
    lasts = count(minutes, "minute") if minutes < 120 else count(minutes // 60, "hour")
    effect = (
        "admits one more person, with tasks and memories of their own"
        if is_new_person
        else "joins one chat account to the owner's tasks and memories"
    )
    click.echo(f"Pairing code: {code}\nIt works once, within {lasts}, and {effect}.")
    if telegram_bot:
        link = f"https://t.me/{telegram_bot.removeprefix('@')}?start={code}"
        click.echo(f"  Telegram: open {link} and press Start.")
    elif settings.telegram_bot_token:
        click.echo("  Telegram: send the code to the bot.")
    if settings.slack_bot_token:
        click.echo("  Slack: open the app's Messages tab and send the code.")
    if not settings.has_chat_token:
        click.echo("No chat is set up to send it in yet: `coach setup` adds Telegram or Slack.")
    elif not is_new_person and owner.membership_on("slack") and owner.membership_on("telegram"):
        click.echo("The owner has both accounts already. For someone else: `coach pair --new`.")
