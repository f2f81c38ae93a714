import json
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pytest

from harness.common.errors import CoachError
from harness.dates.zones import _OTHER_NAMES, find_zone
from harness.features.nudges.settings import NUDGE_SETTINGS
from harness.features.settings.core import CORE_SETTINGS
from harness.features.settings.pause import pause_setting
from harness.people.preferences import Preferences
from harness.people.sides import Sides

NOW = datetime(2027, 3, 2, 10, tzinfo=ZoneInfo("Europe/Berlin"))
ACTOR = SimpleNamespace(
    now=NOW, person=SimpleNamespace(zone=NOW.tzinfo, preferences=Preferences(str(NOW.tzinfo)))
)
SETTINGS = {
    each.name: each for each in [*CORE_SETTINGS, *NUDGE_SETTINGS, pause_setting(Sides(None))]
}
READ = {
    "quiet 22:00-07:00": ["10-7", "10pm–7am", "10pm to 7", "22-7", "from 10 at night until 7"],
    "quiet 23:00-07:00": ["11 — 7", "between 11 and 7", "2300-0700", "eleven to seven"],
    "quiet 00:00-07:00": ["12-7", "midnight to 7", "12-7am", "24:00-07:00", "0-7"],
    "quiet 00:30-07:30": ["12:30-7:30"],
    "quiet 13:00-15:00": ["1-3pm", "1pm-3", "13-15"],
    "quiet 20:00-09:00": ["8pm-9", "8-9am"],
    "hours 09:00-17:00": ["9-5", "9 to 5", "9am till 5", "9-17", "9 AM - 5 P.M."],
    "hours 09:00-17:30": ["9 to 5:30", "9-5.30", "9 to half past 5"],
    "hours 13:00-17:00": ["1-5"],
    "hours 14:00-22:00": ["2-10pm", "2-10"],
    "hours 12:00-20:00": ["12-8", "noon to 8"],
    "hours 08:00-12:00": ["8-12"],
    "hours 07:00-19:00": ["7-7"],
    "hours 22:00-06:00": ["22:00-06:00", "10pm-6am"],
    "days Mon-Fri": ["M-F", "Mo-Fr", "weekdays", "Monday through Friday"],
    "days Mon, Wed, Fri": ["MWF", "mon, wed, fri", "mon,wed,fri", "m/w/f"],
    "days Mon-Sat": ["every day except sunday"],
    "lead 15 min": ["15", "15 mins", "15 minutes before", "quarter of an hour"],
    "pause until Wed 3 Mar": ["today", "for today", "the rest of the day", "until tomorrow", "eod"],
    "pause until Mon 8 Mar": ["until Monday", "this week", "until next week", "through Sunday"],
    "pause until Tue 16 Mar": ["2 weeks", "for a fortnight", "till 16 March"],
    "pause until Thu 1 Apr": ["until the end of the month", "this month"],
    "timezone America/Sao_Paulo": ["São Paulo", "america/sao_paulo"],
    "timezone America/Los_Angeles": ["San Francisco", "PST", "Pacific Standard Time", "L.A."],
    "timezone Etc/GMT-2": ["GMT+2", "UTC+02:00", "+2"],
    "timezone Asia/Kolkata": ["Mumbai", "India", "UTC+5:30"],
    "timezone Europe/Berlin": ["München", "CET", "Berlin time"],
}


@pytest.mark.parametrize(("right", "typed"), [(k, each) for k in READ for each in READ[k]])
def test_a_value_is_read_as_it_was_meant(right, typed):
    name, _, shown = right.partition(" ")
    assert SETTINGS[name].show(SETTINGS[name].read(typed, ACTOR), ACTOR) == shown


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("quiet", "1-3", "01:00-03:00 or 13:00-15:00"),
        ("quiet", "7am-7am", "the same"),
        ("hours", "5-9", "05:00-09:00 or 17:00-21:00"),
        ("days", "M T W", "Tue or Thu"),
        ("pause", "2", "hours, days or a time"),
        ("pause", "next week", "until it begins or until it ends"),
        ("timezone", "Canada", "several time zones"),
        ("timezone", "GMT+25", "don't know"),
    ],
)
def test_a_value_with_no_one_meaning_is_refused_with_the_reason(name, typed, said):
    with pytest.raises(CoachError, match=said):
        SETTINGS[name].read(typed, ACTOR)


def test_every_other_name_of_a_zone_leads_to_it():
    for key, names in _OTHER_NAMES.items():
        assert {find_zone(name).key for name in names.split(", ")} == {key}


async def test_the_sample_settings_are_stored_as_meant(me):
    cases = json.loads((Path(__file__).parents[3] / "cases/phrases.json").read_text("utf-8"))
    for case in cases["phrases"]:
        if case["command"] == "set" and not case["text"].startswith("scope"):
            (shown,) = case["right"][0].values()
            receipt = (await me.says(f"/set {case['text']}")).text
            assert "✓" in receipt and shown in receipt.rpartition("→")[2], case["text"]
