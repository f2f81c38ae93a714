"""Some days of the schedule as a calendar: a row for each day, with the hours across."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil, floor

from harness.features.week.week import Day, Week
from harness.messages.drawing import BACKGROUND, GREY, GRID, MUTED_TEXT, PALETTE, TEXT, Canvas
from harness.tasks.describe import title

WIDTH, LEFT, RIGHT, TOP = 520, 62, 504, 40
BAR, LINE, GAP = 22, 19, 14
MAX_LINES = 8
AT_RISK = "#c5221f"
MEETING = "#d2d6db"


@dataclass(frozen=True)
class Bar:
    start: float
    end: float
    """In hours from the day's midnight."""
    colour: str
    number: str = ""
    label: str = ""


def draw_week(week: Week, days: Sequence[Day]) -> bytes:
    """Titles go under the bars, since a half-hour bar is too narrow for one on a phone."""
    rows = [(day, list(_bars(week, day))) for day in days]
    blocks = [bar for _, bars in rows for bar in bars if bar.number]
    # An all-day meeting does not stretch the axis.
    shown = blocks + [bar for _, bars in rows for bar in bars if bar.end - bar.start < 12]
    first = floor(min([9, *(bar.start for bar in shown)]))
    last = ceil(max([17, *(bar.end for bar in shown)]))
    heights = [
        BAR + GAP + LINE * min(MAX_LINES, len(day.slots) + len(day.held)) + 6 for day in days
    ]
    canvas = Canvas(WIDTH, TOP + sum(heights))

    def x(hour: float) -> float:
        return LEFT + (RIGHT - LEFT) * (min(max(hour, first), last) - first) / (last - first)

    for hour in range(first, last + 1, 1 if last - first <= 12 else 2):
        canvas.text(x(hour), 18, str(hour % 24), size=13, colour=MUTED_TEXT, anchor="mm")
    y = TOP
    for (day, bars), height in zip(rows, heights, strict=True):
        canvas.line((10, y - 7), (RIGHT, y - 7), GRID)
        colour = TEXT if day.has_hours or day.slots else GREY
        canvas.text(10, y + BAR / 2, f"{day.date:%a} {day.date.day}", bold=True, colour=colour)
        for bar in bars:
            left, right = x(bar.start), x(bar.end) - 1
            if right > left:
                canvas.rectangle(left, y, right, y + BAR, bar.colour, radius=3)
            if bar.number and right - left >= 8:
                centre = (left + right) / 2, y + BAR / 2
                canvas.text(*centre, bar.number, size=12, colour=BACKGROUND, bold=True, anchor="mm")
            elif not bar.number and right - left >= 36:
                canvas.text(left + 4, y + BAR / 2, bar.label, size=11, max_width=right - left - 6)
        listed = [bar for bar in bars if bar.number]
        for index, bar in enumerate(listed[:MAX_LINES]):
            is_last = index == MAX_LINES - 1 and len(listed) > MAX_LINES
            label = f"{len(listed) - index} more" if is_last else bar.label
            row = y + BAR + 13 + index * LINE
            canvas.text(LEFT, row, "+" if is_last else bar.number, colour=bar.colour, bold=True)
            canvas.text(LEFT + 16, row, label, max_width=RIGHT - LEFT - 16)
        y += height
    return canvas.png()


def _bars(week: Week, day: Day) -> Iterator[Bar]:
    def hours(moment: datetime) -> float:
        return (moment.date() - day.date).days * 24 + moment.hour + moment.minute / 60

    for meeting in day.meetings:
        yield Bar(hours(meeting.start), hours(meeting.end), MEETING, label=meeting.title)
    for number, slot in enumerate(day.slots, 1):
        is_at_risk = slot.task.uuid in week.short
        colour = AT_RISK if is_at_risk else PALETTE[2] if slot.side == "home" else PALETTE[0]
        note = "At risk: " if is_at_risk else "Pinned: " if slot.is_pinned else ""
        label = f"{slot.start:%H:%M}  {'' if slot.is_appointment else note}{title(slot.task)}"
        yield Bar(hours(slot.start), hours(slot.end), colour, str(number), label)
    for number, held in enumerate(day.held, len(day.slots) + 1):
        label = f"{held.start:%H:%M}  {held.label}"
        yield Bar(hours(held.start), hours(held.end), PALETTE[1], str(number), label)
