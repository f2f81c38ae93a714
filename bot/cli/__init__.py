"""The `coach` command. Only click is imported up here, so that `--help` is instant."""

import gc
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click

if TYPE_CHECKING:
    from bot.settings import Settings

T = TypeVar("T")

user_option = click.option(
    "--user", metavar="ACCOUNT", help="telegram:ID or slack:ID. The owner, unless given."
)


yes_option = click.option("--yes", "-y", is_flag=True, help="Ask no questions.")


def run_with_settings(work: "Callable[[Settings], Awaitable[T]]", *, logs: bool = False) -> T:
    """Runs a command's work with the settings. Without `logs`, only errors are logged."""
    from bot.logs import configure_logs
    from bot.settings import load_settings

    async def run() -> T:
        settings = load_settings(_env_file())
        configure_logs(settings.secrets, is_quiet=not logs)
        return await work(settings)

    return _run_async(run())


def _run_async(work: Coroutine[None, None, T]) -> T:
    """A fault becomes one line and exit code 1."""
    import asyncio

    from harness.common.errors import UserFacingError

    try:
        return asyncio.run(work)
    except UserFacingError as fault:
        raise click.ClickException(str(fault)) from None
    except BrokenPipeError:
        raise  # Click ends quietly on it.
    except OSError as error:
        raise click.ClickException(
            f"I cannot use {error.filename or 'the disk'}: {error.strerror or error}. "
            "Check its owner, its permissions and the free space."
        ) from None


def _env_file() -> Path | None:
    named: Path | None = click.get_current_context().find_root().params["env_file"]
    return named


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--env-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Settings to read after the environment.",
)
@click.version_option(package_name="cas-coach")
@click.pass_context
def main(context: click.Context, env_file: Path | None) -> None:
    """A coach for your Taskwarrior tasks, in Slack, Telegram, the browser and the terminal.

    With no command: `run` if a bot token is set, otherwise `chat`.
    """
    if context.invoked_subcommand is None:

        async def has_token(settings: "Settings") -> bool:
            return settings.has_chat_token

        context.invoke(run if run_with_settings(has_token) else chat)


@main.command()
def run() -> None:
    """Serve every surface that is set up, until stopped."""
    from bot.tuning import tune_interpreter

    tune_interpreter()
    from bot.cli.run import serve

    run_with_settings(serve, logs=True)


@main.command()
def chat() -> None:
    """Talk to the coach in this terminal. Piped lines are answered one by one."""
    from bot.cli.chat import run_chat

    run_with_settings(run_chat)


@main.command()
@user_option
def web(user: str | None) -> None:
    """Print a one-use link that signs a browser in to the web page."""
    from bot.cli.web import print_link

    run_with_settings(lambda settings: print_link(settings, user))


@main.command()
@user_option
def mcp(user: str | None) -> None:
    """Offer the coach's tools to another agent, as an MCP server on stdio."""
    from bot.cli.mcp import serve_mcp

    run_with_settings(lambda settings: serve_mcp(settings, user))


@main.command()
def setup() -> None:
    """Ask for keys and tokens, check them and store them."""
    from bot.cli.setup import set_up

    run_with_settings(lambda settings: set_up(settings, _env_file()))


@main.command()
@click.option("--new", is_flag=True, help="Admit another person, with a list of their own.")
def pair(new: bool) -> None:
    """Print a one-use code that admits a chat account."""
    from bot.cli.pair import print_pairing

    run_with_settings(lambda settings: print_pairing(settings, is_new_person=new))


@main.command(context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False})
@user_option
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="-- ARGS")
@click.pass_context
def task(context: click.Context, user: str | None, arguments: tuple[str, ...]) -> None:
    """Run the real `task ARGS` on a person's list."""
    from bot.tuning import tune_interpreter

    tune_interpreter()
    from bot.cli.task import run_task

    gc.freeze()  # Or Python searches all that was imported for garbage, on its way out.
    context.exit(run_with_settings(lambda settings: run_task(settings, user, arguments)))


@main.command()
@user_option
@click.option("--taskrc", type=click.Path(path_type=Path), help="Where `task` looks, unless given.")
@click.option("--sync", is_flag=True, help="Run `task sync` on a schedule and after each change.")
@click.option("--zone", metavar="ZONE", help="The zone in which the list's whole days start.")
@yes_option
def link_taskwarrior(
    user: str | None, taskrc: Path | None, sync: bool, zone: str | None, yes: bool
) -> None:
    """Switch a person to their own, existing Taskwarrior."""
    from bot.cli.link_taskwarrior import link_list

    run_with_settings(lambda settings: link_list(settings, user, taskrc, zone, sync=sync, yes=yes))


@main.command()
@user_option
@click.option("--yes", "-y", is_flag=True, hidden=True, expose_value=False)
def unlink_taskwarrior(user: str | None) -> None:
    """Take the coach's hooks out of a linked Taskwarrior."""
    from bot.cli.link_taskwarrior import unlink_list

    run_with_settings(lambda settings: unlink_list(settings, user))


@main.command()
@user_option
@click.option("--username", required=True, metavar="NAME", help="On the calendar's server.")
@click.argument("url")
def link_calendar(user: str | None, username: str, url: str) -> None:
    """Keep accepted blocks in the CalDAV calendar at URL. The password is asked for, or piped."""
    from bot.cli.link_calendar import link

    run_with_settings(lambda settings: link(settings, user, username, url))


@main.command()
@user_option
def unlink_calendar(user: str | None) -> None:
    """Stop writing to a calendar, and take the coach's coming events out of it."""
    from bot.cli.link_calendar import unlink

    run_with_settings(lambda settings: unlink(settings, user))


@main.command()
@click.pass_context
def doctor(context: click.Context) -> None:
    """Check every part, and say how to mend each fault."""
    from bot.cli.doctor import report

    context.exit(_run_async(report(_env_file())))


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy the database and all task data to FILE, a zip."""
    from bot.cli.backup import back_up

    run_with_settings(lambda settings: back_up(settings, file))


@main.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--force", is_flag=True, help="Replace what the coach holds now. A copy is kept.")
def restore(file: Path, force: bool) -> None:
    """Bring a backup back. Stop the coach first."""
    from bot.cli.backup import restore_backup

    run_with_settings(lambda settings: restore_backup(settings, file, force=force))


@main.command()
@yes_option
def take_over(yes: bool) -> None:
    """Hand the database to this COACH_HOME, when its own is lost."""
    from bot.cli.take_over import take_over as hand_over

    run_with_settings(lambda settings: hand_over(settings, yes=yes))


@main.command()
@user_option
def export(user: str | None) -> None:
    """Print a person's data as JSON for `task import`."""
    from bot.cli.export import print_export

    run_with_settings(lambda settings: print_export(settings, user))


@main.command()
@user_option
@click.option("--days", type=click.IntRange(1, 29), default=7, help="Seven, unless given.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def week(user: str | None, days: int, as_json: bool) -> None:
    """Print the schedule from now."""
    from bot.cli.week import print_week

    run_with_settings(lambda settings: print_week(settings, user, days, as_json))


@main.command()
@user_option
@click.option("--from", "start", default="", metavar="DAY", help="This week, without either day.")
@click.option("--to", "end", default="", metavar="DAY", help="Included. Today, unless given.")
@click.option(
    "--by", type=click.Choice(["project", "tag", "day", "week", "month"]), default="project"
)
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def stats(user: str | None, start: str, end: str, by: str, as_json: bool) -> None:
    """Print what was finished, and the time worked."""
    from bot.cli.stats import print_stats

    run_with_settings(lambda settings: print_stats(settings, user, start, end, by, as_json))


@main.group(invoke_without_command=True)
@click.pass_context
def people(context: click.Context) -> None:
    """List the people whom the coach serves, or remove one."""
    if context.invoked_subcommand is None:
        context.invoke(list_)


@people.command("list")
def list_() -> None:
    """List everyone, with their accounts and lists."""
    from bot.cli.people import list_people

    run_with_settings(list_people)


@people.command()
@click.argument("who")
@yes_option
def remove(who: str, yes: bool) -> None:
    """Erase a person and their data. WHO is an account, or their number in the list."""
    from bot.cli.people import remove_person

    run_with_settings(lambda settings: remove_person(settings, who, yes=yes))
