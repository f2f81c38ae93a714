from bot.wiring import declared_features
from harness.features.settings.changes import split_name
from tests.harness.support import sets

TYPED = {
    "timezone new york": "Europe/Berlin → America/New_York (it is 04:00 there)",
    "TZ = Europe/Berlin": "Time zone: America/New_York → Europe/Berlin",
    "morning 8:30": "Morning plan: 08:00 → 08:30.",
    "evening OFF": "Evening review: 17:30 → off",
    "weekly 3pm": "Friday review: 16:00 → 15:00",
    "days all": "Working days: Mon-Fri → Mon-Sun",
    "days mon, wed": "→ Mon, Wed",
    "hours 9am to 6pm": "Working hours: 09:00-17:00 → 09:00-18:00",
    "hours 9-5": "→ 09:00-17:00",
    "quiet 11pm-6am": "Quiet hours: 22:00-07:00 → 23:00-06:00",
    "quiet 22-7": "→ 22:00-07:00",
    "quiet off": "→ off",
    "lead 1h": "30 min → 1 h",
    "lead 15m": "→ 15 min",
    "changes Important": "all → important",
    "cap 0": "Nudges a day: 8 → 0",
    "pause monday": "Pause: off → until Mon 8 Mar",
    "pause until 3": "→ until Tue 2 Mar 15:00",
    "pause for 2 hours": "→ until Tue 2 Mar 12:00",
    "pause off": "→ off",
    "evening on": "off → 17:30",
    "evening 6": "→ 18:00",
    "Friday review 3:30": "→ 15:30",
    "weekly 10": "→ 10:00",
    "quiet hours 10-7": "→ 22:00-07:00",
    "quiet 1-6": "→ 01:00-06:00",
    "hours 9-5:30": "→ 09:00-17:30",
    "time  zone to Paris": "→ Europe/Paris",
    "push Slack": "your first chat → Slack",
}
REFUSED = {
    "colour blue": "There are: timezone",
    "mornin 8": "Did you mean morning?",
    "timezone Australia": "several time zones",
    "morning": "/set morning 08:30",
    "morning 25:00": "25:00",
    "timezone Mars": "Europe/Berlin",
    "quiet 22:00": "a start and an end. For example: /set quiet 22:00-07:00",
    "hours 9": "a start and an end. For example: /set hours 09:00-17:00",
    "lunch 1pm-1pm": "the same. For example: /set lunch 12:30-13:30",
    "hours 17:00-09:00": "end after they start",
    "lead 3 weeks": "a week at most",
    "changes some": "all, important or off",
    "cap -1": "0 to 99",
    "pause yesterday": "has passed",
    "push email": "telegram",
    "days someday": "someday",
    "calendar nonsense": "http",
}


async def test_every_setting_is_read_as_people_type_it(me):
    answers = {typed: (await me.says(f"/set {typed}")).text for typed in TYPED}
    assert {typed: got for typed, got in answers.items() if TYPED[typed] not in got} == {}
    await me.world.restart()
    assert "Morning plan: 08:30" in await me.says("/settings")


async def test_a_bad_value_names_the_remedy_and_changes_nothing(me):
    before = (await me.says("/settings")).text
    answers = {typed: (await me.says(f"/set {typed}")).text for typed in REFUSED}
    assert {typed: got for typed, got in answers.items() if REFUSED[typed] not in got} == {}
    assert (await me.says("/settings")).text == before


async def test_undo_restores_a_setting_unless_it_has_changed_since(me):
    first = await me.says("/set morning 09:00")
    await sets(me, "morning 10:00")
    await me.presses("Undo", on=first)
    assert "changed since" in first and not first.struck and first.labels == []
    await me.says("/undo")
    assert "Morning plan: 09:00" in await me.says("/settings")


async def test_the_model_cannot_redirect_pushes_or_add_a_calendar(me, model):
    model.will_call("change_setting", name="push", value="slack")
    assert "Only the person" in await me.says("send my pushes to Slack")
    assert "your first chat" in await me.says("/settings")


async def test_a_value_with_several_readings_offers_them_as_buttons(me):
    meant = {
        "hours 5-9": ("17:00-21:00", "→ 17:00-21:00"),
        "quiet 1-3": ("13:00-15:00", "→ 13:00-15:00"),
        "days M W T": ("Thu", "→ Mon, Wed, Thu"),
        "pause 3": ("3 days", "→ until Fri 5 Mar"),
        "pause next week": ("Through", "→ until Mon 15 Mar"),
        "days-off 04/05": ("4 May", "→ Tue 4 May"),
        "timezone Australia": ("Sydney", "→ Australia/Sydney"),
    }
    for typed, (label, receipt) in meant.items():
        asked = await me.says(f"/set {typed}")
        assert "Nothing is saved yet" in asked and 1 < len(asked.labels) <= 16
        await me.presses(label, on=asked)
        assert receipt in asked


def test_a_setting_can_be_named_as_the_list_shows_it():
    settings = declared_features().settings
    for setting in settings:
        assert split_name(settings, f"{setting.label} off") == (setting.name, "off")
