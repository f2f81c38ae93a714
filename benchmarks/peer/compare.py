"""The three bots, and a row that sets their figures side by side."""

from collections.abc import Mapping

from benchmarks.peer.bot import Bot
from benchmarks.peer.coach import Coach, Released
from benchmarks.peer.nanobot import Nanobot
from benchmarks.report import Row

BOTS: tuple[type[Bot], ...] = (Coach, Nanobot, Released)
Figures = dict[str, float]
"""One bot's, by measure."""


def row(
    figures: Mapping[type[Bot], Figures],
    measure: str,
    unit: str = "",
    against: tuple[type[Bot], ...] = (Nanobot, Released),
    **target: float,
) -> Row:
    """A target in times is of the first bot in `against`."""
    others = {bot.name: figures[bot][measure] for bot in against}
    return Row(measure, figures[Coach][measure], unit, others, **target)
