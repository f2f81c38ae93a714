"""`coach doctor`."""

from pathlib import Path

import click

from bot.doctor import Finding, examine
from bot.logs import configure_logs
from bot.settings import InvalidSettings, load_settings
from harness.common.words import count

LABELS = {"ok": ("ok", "green"), "fault": ("FAULT", "red"), "skipped": ("-", None)}
TOKENS_BY_URL_SETTING = {
    "anthropic_base_url": ["anthropic_api_key"],
    "telegram_api_url": ["telegram_bot_token"],
    "slack_api_url": ["slack_bot_token", "slack_app_token"],
}
"""A token that is meant for a mistyped address must not be tried at the default one."""


async def report(env_file: Path | None) -> int:
    """The exit code."""
    faults = 0
    try:
        settings = load_settings(env_file)
        _show(Finding("Settings", "ok", f"COACH_HOME is {settings.coach_home}"))
    except InvalidSettings as fault:
        faults += 1
        _show(Finding("Settings", "fault", str(fault)))
        tokens = [token for name in fault.names for token in TOKENS_BY_URL_SETTING.get(name, ())]
        settings = load_settings(env_file, without=fault.names + tokens)
    configure_logs(settings.secrets, is_quiet=True)
    async for finding in examine(settings):
        faults += finding.state == "fault"
        _show(finding)
    click.echo(f"\n{count(faults, 'fault')} to mend." if faults else "\nNo faults.")
    return 1 if faults else 0


def _show(finding: Finding) -> None:
    label, colour = LABELS[finding.state]
    click.echo(f"{click.style(label.ljust(5), fg=colour)}  {finding.part:<12}  {finding.message}")
