"""Questions for the owner. Piped answers are read a line each; past the last, all are blank."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click

from harness.common.errors import CoachError


def ask(question: str, *, is_secret: bool = False) -> str:
    if not sys.stdin.isatty():
        click.echo(f"{question}:")
        with _interruptible():
            return sys.stdin.readline().strip("\ufeff \t\r\n")
    with _interruptible():
        return str(click.prompt(question, "", is_secret, show_default=False)).strip()


def ask_yes_no(question: str, *, default: bool = False) -> bool:
    while True:
        answer = ask(f"{question} [{'Y/n' if default else 'y/N'}]").lower()
        if answer in ("", "y", "yes", "n", "no"):
            return answer.startswith("y") if answer else default
        click.echo("Please answer y or n.")


def confirm(question: str) -> None:
    if not ask_yes_no(question):
        remedy = "" if sys.stdin.isatty() else "Add --yes to go ahead without being asked."
        raise CoachError("Nothing was changed.", remedy=remedy)


@contextmanager
def _interruptible() -> Iterator[None]:
    """The event loop's handler would only note a Ctrl-C, and leave the question waiting."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
