"""Makes each fault happen to a real `coach run`, and prints what came of it as Markdown."""

import asyncio
import signal
import sys
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks.faults.kills import ROTA, Series
from benchmarks.faults.rows import SLOW, Row, all_rows
from benchmarks.faults.stage import NotRun


async def outcome(row: Row, room: asyncio.Semaphore) -> tuple[str, str]:
    async with room:
        with TemporaryDirectory() as folder:
            try:
                return "pass", await row.run(Path(folder))
            except NotRun as reason:
                return "not run", str(reason)
            except Exception as error:
                print(f"{row.name}:", *traceback.format_exception(error), file=sys.stderr)
                return "FAIL", str(error).partition("\n")[0] or repr(error)


async def print_table(rows: list[Row], at_once: int) -> bool:
    # So that the coaches, the mount and the database server are cleared away, as on Ctrl-C.
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    room = asyncio.Semaphore(at_once)
    in_order = sorted(rows, key=lambda row: row.name not in SLOW)
    print("| fault | result | what happened |\n|---|---|---|", flush=True)

    async def show(row: Row) -> bool:
        verdict, seen = await outcome(row, room)
        print(f"| {row.fault} | {verdict} | {seen} |", flush=True)
        return verdict != "FAIL"

    async with asyncio.TaskGroup() as group:
        running = [group.create_task(show(row)) for row in in_order]
    return all(task.result() for task in running)


@click.command(help=f"{__doc__} NAMES picks the rows whose names start so.")
@click.argument("names", nargs=-1)
@click.option("--kills", default=Series.kills, show_default=True)
@click.option("--seed", default=Series.seed, show_default=True)
@click.option(
    "--coaches",
    default=Series.coaches,
    type=click.IntRange(1),
    show_default=True,
    help="Coaches that share the kills on the API runtime.",
)
@click.option(
    "--sdk-share",
    default=Series.sdk_share,
    type=click.FloatRange(0, 1),
    show_default=True,
    help="The share of the kills that one more coach takes, on the Agent SDK runtime.",
)
@click.option(
    "--job",
    "jobs",
    multiple=True,
    type=click.Choice(sorted({job.__name__ for job in ROTA})),
    help="Kill only in this kind of work.",
)
@click.option("--at-once", default=4, show_default=True, help="Rows that run side by side.")
def main(names: tuple[str, ...], at_once: int, **series: Any) -> None:
    known = all_rows(Series(**series))
    if unknown := [name for name in names if not any(r.name.startswith(name) for r in known)]:
        raise click.UsageError(f"No row {unknown[0]!r}: {', '.join(r.name for r in known)}.")
    rows = [row for row in known if row.name.startswith(names or "")]
    try:
        sys.exit(0 if asyncio.run(print_table(rows, at_once)) else 1)
    except asyncio.CancelledError:
        raise click.Abort from None


if __name__ == "__main__":
    main()
