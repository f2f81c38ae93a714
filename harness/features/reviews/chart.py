"""The week as one picture."""

import io
import warnings

from harness.common.words import clip
from harness.features.reviews.week import Week

COLOURS = ("#3b6fb6", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")
OTHER = "#9aa0a6"
INK = "#30343a"


def draw_chart(week: Week) -> bytes:
    """A PNG of the tasks finished each day, stacked by project."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(7.2, 3.8), dpi=130, layout="constrained")
    axes = figure.subplots()
    named = [project for project, _ in week.by_project.most_common(len(COLOURS))]
    layers = [(f"{clip(name, 22)} ({week.by_project[name]})", [name]) for name in named]
    if rest := [project for project in week.by_project if project not in named]:
        layers.append((f"others ({sum(week.by_project[name] for name in rest)})", rest))
    labels = [f"{day:%a}\n{day.day} {day:%b}" for day in week.days]
    heights = [0] * len(week.days)
    stacks = []
    for (_, projects), colour in zip(layers, (*COLOURS, OTHER), strict=False):
        counts = [sum(week.finished[day][name] for name in projects) for day in week.days]
        stacks.append(axes.bar(labels, counts, 0.62, bottom=heights, color=colour))
        heights = [below + number for below, number in zip(heights, counts, strict=True)]
    axes.bar_label(stacks[-1], [str(height or "") for height in heights], padding=3, color=INK)
    axes.set_title(f"Tasks finished: {sum(heights)}", loc="left", color=INK, fontweight="bold")
    axes.set_ylim(0, max(heights) * 1.15)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(length=0, colors=INK)
    axes.grid(axis="y", color="#e6e8eb")
    axes.set_axisbelow(True)
    swatches = [stack[0] for stack in stacks]
    legend = figure.legend(swatches, [name for name, _ in layers], loc="outside right center")
    legend.set_frame_on(False)
    for entry in legend.get_texts():
        entry.set_parse_math(False)
    image = io.BytesIO()
    with warnings.catch_warnings():
        # A project named in a script that the font lacks is still named in the text below.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(image, format="png")
    return image.getvalue()
