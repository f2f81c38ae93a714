"""The questions of the first conversation. Each is one paragraph with its buttons."""

from dataclasses import dataclass
from typing import Literal, get_args

from harness.common.words import count
from harness.features.welcome import places
from harness.messages.reply import ActionType, Button, Part, Span, Text
from harness.people.person import Actor

Step = Literal["timezone", "hours", "calendar", "task", "plan"]
"""The first three are the names of their settings."""
STEPS: tuple[Step, ...] = get_args(Step)

GO = ActionType[Step]("welcome_go")
REGION = ActionType[str]("welcome_region")
"""Without a name, it lists the regions."""
CHOOSE = ActionType[Step, str]("welcome_choose")
TYPE = ActionType[Step, str]("welcome_type")
"""Its second argument is the card that asked, once the answer comes from outside that card."""
LEAVE = ActionType[()]("welcome_leave")
_NAMES = {action.name for action in (GO, REGION, CHOOSE, TYPE, LEAVE)}

USUAL_HOURS = ("08:00-16:00", "09:00-17:00", "09:00-18:00", "10:00-18:00")


@dataclass(frozen=True)
class Typed:
    """How to ask for an answer that no button has."""

    title: str
    what: str
    hint: str


TYPED: dict[Step, Typed] = {
    "timezone": Typed("Time zone", "your city", "Such as Lisbon or America/Toronto."),
    "hours": Typed("Working hours", "your working hours", "Such as 7:30-15:30."),
    "calendar": Typed(
        "Calendar",
        "your calendar's iCal link",
        "Google Calendar's settings call it the secret address. In Outlook or iCloud, publish "
        "the calendar to get it.",
    ),
    "task": Typed("First task", "your first task", "Such as: Call Sam today 3pm"),
}


def after(step: Step) -> Step:
    return STEPS[STEPS.index(step) + 1]


def is_step(part: Part) -> bool:
    return any(button.action.name in _NAMES for button in part.buttons)


def zone(actor: Actor, *, is_from_profile: bool) -> Text:
    """Yes changes nothing, so a zone that follows a profile goes on following it."""
    present = actor.person.preferences.zone
    is_known = is_from_profile or actor.person.preferences.is_zone_chosen
    others = [] if is_known else [each for each in places.COMMON if each != present]
    return _question(
        f"Is your time zone {present}?",
        f"It is {actor.now:%H:%M} there. /set timezone changes it at any time.",
        GO.button("Yes", "hours", style="primary"),
        *_places(others, actor),
        REGION.button("Elsewhere", ""),
        LEAVE.button("Skip setup"),
    )


def region(actor: Actor, name: str) -> Text:
    city = TYPE.button("Type a city", "timezone", "")
    if name not in places.REGIONS:
        regions = (REGION.button(each, each) for each in places.REGIONS)
        return _question("Where are you?", "", *regions, city, skip("timezone"))
    return _question(
        "Whose clocks do you share?",
        "I will follow that place's summer time too.",
        *_places(places.REGIONS[name], actor),
        city,
        REGION.button("‹ Back", ""),
    )


def hours(actor: Actor) -> Text:
    present = str(actor.person.preferences.hours)
    return _question(
        "When do you work?",
        "I fit each day's plan into those hours.",
        *(
            CHOOSE.button(each, "hours", each, style="primary" if each == present else "plain")
            for each in sorted({*USUAL_HOURS, present})
        ),
        TYPE.button("Other hours", "hours", ""),
        skip("hours"),
    )


def calendar() -> Text:
    return _question(
        "Shall I plan around your meetings?",
        "I need a link to your calendar, which I only read.",
        TYPE.button("Add a calendar", "calendar", "", style="primary"),
        skip("calendar"),
    )


def first_task() -> Text:
    return _question(
        "What is one thing that you need to do?",
        "Then I will plan your day.",
        TYPE.button("Add a task", "task", "", style="primary"),
        skip("task"),
    )


def ready(open_tasks: int) -> Text:
    """In place of the first task, for a list that has some or cannot be changed."""
    plan = GO.button("Plan my day", "plan", style="primary")
    return _question("You are set up.", f"Your list has {count(open_tasks, 'open task')}.", plan)


def skip(step: Step) -> Button:
    return GO.button("Skip", after(step))


def _places(zones: list[str], actor: Actor) -> list[Button]:
    return [CHOOSE.button(places.label(each, actor.now), "timezone", each) for each in zones]


def _question(asked: str, detail: str, *buttons: Button) -> Text:
    spans = (Span(asked, bold=True), *([Span(f"\n{detail}")] if detail else []))
    return Text(spans, buttons=buttons)
