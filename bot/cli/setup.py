"""`coach setup`: from nothing to a first reply."""

import os
import re
import shutil
import sys
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import click
from pydantic import SecretStr

from adapters.slack.manifest import manifest_text
from bot import env_file
from bot.cli.pair import print_code
from bot.cli.prompts import ask, ask_yes_no
from bot.clock import system_clock
from bot.home import open_home
from bot.logs import configure_logs
from bot.services import Unconfirmed, check_chat, check_model
from bot.settings import TOKEN, Settings
from harness.common.errors import CoachError, UserFacingError
from harness.common.extras import is_checkout

TASK_BIN = "COACH_TASK_BIN"


@dataclass(frozen=True)
class Secret:
    name: str
    label: str
    shape: str
    """Checked first, so that a token pasted in the wrong place is not sent to another service."""
    hint: str

    def read(self, answer: str) -> str:
        """Takes a whole line of a .env file too."""
        value = re.sub(rf"^(export +)?{self.name} *= *", "", answer).strip("\"'“”‘’` ")
        if not (TOKEN.fullmatch(value) and re.match(self.shape, value)):
            raise CoachError(f"That does not look like the {self.label}.", remedy=self.hint)
        return value


@dataclass(frozen=True)
class Service:
    title: str
    directions: str
    secrets: tuple[Secret, ...]
    check: Callable[[Settings], Awaitable[str]]


def services() -> list[Service]:
    model = Service(
        "Claude",
        "Make a key at https://console.anthropic.com/settings/keys.\n"
        "Without one, commands, buttons, reminders and the daily plan still work.",
        (
            Secret(
                "ANTHROPIC_API_KEY",
                "Anthropic API key",
                r"(?!xox|xapp-|\d+:)",
                "Anthropic's keys start with sk-ant-.",
            ),
        ),
        check_model,
    )
    telegram = Service(
        "Telegram",
        "Open https://t.me/BotFather, send /newbot, and copy the token that it gives you.",
        (Secret("TELEGRAM_BOT_TOKEN", "Telegram bot token", r"\d+:.", "It looks like 1234:AbC…."),),
        partial(check_chat, name="telegram"),
    )
    slack = Service(
        "Slack",
        "At https://api.slack.com/apps choose Create New App, From a manifest, and paste this:\n\n"
        f"{manifest_text()}\n"
        "Bot token: under Install App, install it to your workspace and copy the xoxb- token.\n"
        "App token: under Basic Information, App-Level Tokens, make one with connections:write.",
        (
            Secret("SLACK_BOT_TOKEN", "Slack bot token", "xoxb-", "It starts with xoxb-."),
            Secret("SLACK_APP_TOKEN", "Slack app token", "xapp-", "It starts with xapp-."),
        ),
        partial(check_chat, name="slack"),
    )
    return [model, telegram, slack]


class SetupWizard:
    def __init__(self, settings: Settings, overriding: dict[str, str]) -> None:
        self.settings = settings
        self.path = settings.coach_home / ".env"
        self.working: dict[str, str] = {}
        self.failed: list[str] = []
        self._overriding = overriding

    async def cover(self, service: Service) -> None:
        click.echo(f"\n{click.style(service.title, bold=True)}\n{service.directions}")
        while True:
            answers = self._answers(service)
            try:
                await self._try(service, answers)
                return
            except UserFacingError as fault:
                click.echo(f"{click.style('Not working:', fg='red')} {fault}")
            # A piped answer cannot be given again: the next line is for the next question.
            if not (answers and sys.stdin.isatty() and ask_yes_no("Try again?", default=True)):
                self.failed.append(service.title)
                return

    def _answers(self, service: Service) -> dict[Secret, str]:
        answers = {}
        for secret in service.secrets:
            blank = "keeps the present one" if self._held(secret) else "skips"
            if answer := ask(f"{secret.label} (Enter {blank})", is_secret=True):
                answers[secret] = answer
            elif not self._held(secret):
                break
        return answers

    async def _try(self, service: Service, answers: dict[Secret, str]) -> None:
        values = {secret.name: secret.read(answer) for secret, answer in answers.items()}
        lacking = [s.label for s in service.secrets if s not in answers and not self._held(s)]
        if len(lacking) == len(service.secrets):
            click.echo("Skipped.")
            return
        if lacking:
            raise CoachError(f"{service.title} also needs the {lacking[0]}.")
        changes = {name.lower(): SecretStr(value) for name, value in values.items()}
        trial = self.settings.model_copy(update=changes)
        configure_logs(trial.secrets, is_quiet=True)
        try:
            self.working[service.title] = said = await service.check(trial)
            click.echo(f"{click.style('Works:', fg='green')} {said}.")
        except Unconfirmed as fault:
            if not (
                values and sys.stdin.isatty() and ask_yes_no(f"{fault}\nStore it all the same?")
            ):
                raise
        if values:
            env_file.store(self.path, values)
            self.settings = trial
        for name, value in values.items():
            if self._overriding.get(name, value) != value:
                click.echo(f"{name} in the environment or --env-file wins over it: remove that.")

    def _held(self, secret: Secret) -> bool:
        return getattr(self.settings, secret.name.lower()) is not None


async def set_up(settings: Settings, given_file: Path | None) -> None:
    given = env_file.read_env_file(given_file) if given_file else {}
    # Opened first, so that nobody fetches four tokens only to hear that Taskwarrior is missing.
    overriding = given | env_file.without_blanks(os.environ)
    if TASK_BIN not in overriding and not shutil.which(settings.coach_task_bin):
        # The program has moved since its path was stored.
        settings = settings.model_copy(update={"coach_task_bin": "task"})
    async with open_home(settings, system_clock) as home:
        wizard = SetupWizard(settings, overriding)
        # A service manager's PATH is shorter than a shell's.
        env_file.store(wizard.path, {TASK_BIN: str(home.lists.binary.path)})
    click.echo(
        f"Each answer is checked, then stored in {wizard.path}, which only you can read.\n"
        "What you paste is not shown. You can skip any part, and run this again later."
    )
    for service in services():
        await wizard.cover(service)
    click.echo()
    if wizard.settings.has_chat_token:
        async with open_home(wizard.settings, system_clock) as home:
            await print_code(home, wizard.working.get("Telegram"))
        click.echo(
            "\nNext: start the coach with `coach run` (restart it if it is running), "
            "then use the code.\nFor a second account, `coach pair` prints another."
        )
    else:
        click.echo("Next: `coach chat` opens the coach in this terminal.")
    if is_checkout():
        click.echo("In this checkout, type `scripts/run` wherever it says `coach`.")
    if wizard.failed:
        raise CoachError(
            f"Not set up: {', '.join(wizard.failed)}.",
            remedy="Mend what is named above, and run `coach setup` again.",
        )
