"""The tasks finished in a week, as a bar chart."""

import math
from dataclasses import dataclass
from datetime import date
from itertools import count

from harness.features.stats.figures import Figures
from harness.messages.drawing import GREY, GRID, MUTED_TEXT, PALETTE, Canvas

WIDTH, HEIGHT = 720, 380
LEFT, TOP, RIGHT, BOTTOM = 56, 76, 480, 322
"""The edges of the area that the bars stand in."""
MARGIN = 20
LEGEND_LEFT = RIGHT + 24
BAR_SHARE = 0.62
MAX_GRID_STEPS = 5


@dataclass(frozen=True)
class Series:
    name: str
    colour: str
    counts: list[int]
    """One for each day."""


def draw_chart(figures: Figures, days: list[date]) -> bytes:
    """A PNG of the tasks finished each day, stacked by project."""
    canvas, series = Canvas(WIDTH, HEIGHT), _series(figures, days)
    totals = [sum(one.counts[index] for one in series) for index in range(len(days))]
    canvas.text(MARGIN, 30, f"Tasks finished: {sum(totals)}", size=20, bold=True)
    task_height = _draw_grid(canvas, max(1, *totals))
    day_width = (RIGHT - LEFT) / len(days)
    half_bar = day_width * BAR_SHARE / 2
    for index, day in enumerate(days):
        x, y = LEFT + day_width * (index + 0.5), float(BOTTOM)
        for one in series:
            if height := one.counts[index] * task_height:
                canvas.rectangle(x - half_bar, y - height, x + half_bar, y, one.colour)
                y -= height
        if totals[index]:
            canvas.text(x, y - 6, str(totals[index]), bold=True, anchor="ms")
        canvas.text(x, BOTTOM + 17, f"{day:%a}", anchor="mm")
        canvas.text(x, BOTTOM + 35, f"{day.day} {day:%b}", size=13, colour=MUTED_TEXT, anchor="mm")
    _draw_legend(canvas, series)
    return canvas.png()


def _series(figures: Figures, days: list[date]) -> list[Series]:
    """The largest projects each get a colour, and the rest share grey."""
    groups = [group for group in (*figures.groups, figures.rest) if group and group.finished]
    return [
        Series(
            "others" if group is figures.rest else group.name,
            GREY if group is figures.rest else colour,
            [sum(each.day == day for each in group.finished) for day in days],
        )
        for group, colour in zip(groups, (*PALETTE, GREY), strict=False)
    ]


def _draw_grid(canvas: Canvas, tallest: int) -> float:
    """Returns the height of one task."""
    round_numbers = (digit * 10**power for power in count() for digit in (1, 2, 5))
    step: int = next(step for step in round_numbers if step * MAX_GRID_STEPS >= tallest)
    highest = math.ceil(tallest / step) * step
    task_height = (BOTTOM - TOP) / highest
    for value in range(0, highest + 1, step):
        y = BOTTOM - value * task_height
        canvas.line((LEFT, y), (RIGHT, y), GRID if value else GREY)
        canvas.text(LEFT - 10, y, str(value), size=13, colour=MUTED_TEXT, anchor="rm")
    return task_height


def _draw_legend(canvas: Canvas, series: list[Series]) -> None:
    for row, one in enumerate(series):
        y = TOP + 7 + row * 28
        canvas.rectangle(LEGEND_LEFT, y - 7, LEGEND_LEFT + 14, y + 7, one.colour, radius=3)
        canvas.text(LEGEND_LEFT + 22, y, one.name, max_width=142)
        canvas.text(WIDTH - MARGIN, y, str(sum(one.counts)), colour=MUTED_TEXT, anchor="rm")
