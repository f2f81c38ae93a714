import io
from datetime import date

import pytest
from PIL import Image, ImageColor

from harness.features.reviews.chart import RIGHT, draw_chart
from harness.features.stats.figures import Figures, Finished, Group
from harness.messages.drawing import PALETTE, SCALE

DAYS = [date(2027, 3, day) for day in range(1, 8)]


def chart_of(*days):
    groups = {name: Group(name) for day in days for name in day}
    for day, counts in zip(DAYS, days, strict=False):
        for name, number in counts.items():
            groups[name].finished += [Finished(None, day, None)] * number
    figures = Figures((DAYS[0], DAYS[-1]), "project", Group(""), list(groups.values()))
    return Image.open(io.BytesIO(draw_chart(figures, DAYS)))


@pytest.mark.parametrize("factor", [1, 7, 1000])
def test_each_projects_bars_are_in_proportion_to_its_tasks(factor):
    chart = chart_of({"work": 2 * factor, "home": factor}, {"work": factor})
    bars = chart.crop((0, 0, RIGHT * SCALE, chart.height))
    areas = {colour: area for area, colour in bars.getcolors(1 << 16)}
    work, home = (areas[ImageColor.getrgb(colour)] for colour in PALETTE[:2])
    assert work / home == pytest.approx(3, rel=0.03)


@pytest.mark.parametrize("names", [("дом", "сад"), ("ζωή", "φως"), ("é", "ł")])
def test_names_beyond_ascii_are_drawn_as_letters_and_not_as_boxes(names):
    first, second = (chart_of({name: 1}).tobytes() for name in names)
    assert first != second


def test_a_long_name_is_cut_before_it_reaches_its_count():
    first, second = (chart_of({"two\nlines " + "w" * n: 1}).tobytes() for n in (15, 5000))
    assert first == second
