"""`COACH_TASK_BIN=/path/to/task python -m benchmarks [--quick] [--seed N] [SECTION...]`"""

import asyncio
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks import floor, wide
from benchmarks.peer.tables import TABLES, tables
from benchmarks.report import Options, hardware

SECTIONS = {"peer": tables(*TABLES), "floor": floor.tables, "wide": wide.tables}
PARTS = SECTIONS | {f"peer.{name}": tables(name) for name in TABLES}


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--quick", is_flag=True, help="Fewer rounds, and so rougher figures.")
@click.option("--seed", default=0, help="Another number gives other task lists.")
def main(sections: tuple[str, ...], quick: bool, seed: int) -> None:
    """Measure the real `coach run` against the loopback stand-ins, and print Markdown tables."""
    click.echo(f"{hardware()} Seed {seed}.{' A quick run.' * quick}\n")

    async def run(name: str, folder: Path) -> None:
        async for table in PARTS[name](Options(folder, quick, seed)):
            click.echo(table)

    for name in sections or SECTIONS:
        began = time.perf_counter()
        with TemporaryDirectory(prefix="coach-benchmark-") as folder:
            asyncio.run(run(name, Path(folder)))
        click.echo(f"{name} took {time.perf_counter() - began:.0f} s.", err=True)


if __name__ == "__main__":
    main()
