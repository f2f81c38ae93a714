"""The schedule as the page reads and changes it. It is Tuesday 2 March 2027, 10:00 in Berlin."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from harness.features.week.grid import Column
from harness.features.week.model import to_minute


def blocks_of(reading):
    return [
        (day["date"][5:], each["times"], each["state"])
        for day in reading["days"]
        for each in day["entries"]
    ]


def named(entry):
    return {name: str(entry[name]) for name in ("uuid", "start", "end")}


async def test_a_trial_stores_nothing_and_a_move_or_its_undo_leaves_other_pins(world, visitor):
    me = world.telegram
    await me.has({"description": "Thesis", "estimate": "PT3H", "due": "2027-03-30"})
    await me.says("/pin Thesis friday 9:00-10:00")
    before = await visitor.reads("week")
    rest = next(e for day in before["days"] for e in day["entries"] if e["state"] == "proposed")

    for to, why in {
        "2027-03-05T09:30": "That time is taken by “Thesis”, 09:00–10:00.",
        "2027-03-28T02:30": "The clocks skip 02:30 on Sun 28 Mar.",
        "2027-05-01T09:00": "I schedule from now to Tue 30 Mar.",
        "2027-02-31T09:00": "is not a date",
    }.items():
        assert why in (await visitor.reads("what_if", **named(rest), to=to, minutes=120))["refusal"]
    assert await visitor.status("/api/what_if?uuid=x") == 400

    longer = await visitor.reads("what_if", **named(rest), to="2027-03-04T16:00", minutes=180)
    assert longer["words"].startswith("Thu 4 Mar 16:00–18:00. It needs no more")

    to = "2027-03-28T01:30"
    trial = await visitor.reads("what_if", **named(rest), to=to, minutes=120)
    assert blocks_of(trial) == [
        ("03-05", "09:00–10:00", "pinned"),
        ("03-28", "01:30–04:30", "pinned"),
    ]
    assert trial["days"][26]["clock_change"] == "Clocks go forward 1 h"
    assert await visitor.reads("week") == before
    await visitor.asks("act", action="move_block", args=[*named(rest).values(), to, "120"])
    assert (await visitor.reads("week"))["days"] == trial["days"]
    await visitor.asks("say", text="/undo")
    assert await visitor.reads("week") == before

    day = next(day for day in before["days"] if not day["is_accepted"])
    await visitor.asks("act", action="accept_blocks", args=[day["date"], day["date"], day["shown"]])
    assert {state for *_, state in blocks_of(await visitor.reads("week"))} == {"accepted", "pinned"}
    await visitor.asks("say", text="/undo")
    assert await visitor.reads("week") == before


@pytest.mark.parametrize(
    ("day", "start", "end", "rows"),
    [
        ("2027-03-28", "03-28T09:00+02:00", "03-28T10:00+02:00", (540, 600)),
        ("2027-03-28", "03-28T01:00+01:00", "03-28T03:00+02:00", (60, 120)),
        ("2027-10-31", "10-31T09:00+01:00", "10-31T10:00+01:00", (540, 600)),
        ("2027-10-31", "10-31T02:45+02:00", "10-31T02:15+01:00", (165, 195)),
        ("2027-10-31", "10-31T23:00+01:00", "11-01T01:00+01:00", (1380, 1440)),
        ("2027-11-01", "10-31T23:00+01:00", "11-01T01:00+01:00", (0, 60)),
        ("2027-11-01", "10-31T23:00+01:00", "11-01T00:00+01:00", None),
    ],
)
def test_things_lie_at_their_clock_time_when_clocks_change_and_over_midnight(day, start, end, rows):
    column = Column.of(date.fromisoformat(day), ZoneInfo("Europe/Berlin"))
    span = (to_minute(datetime.fromisoformat(f"2027-{each}")) for each in (start, end))
    assert column.rows(*span) == rows
