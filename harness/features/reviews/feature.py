"""The evening and weekly reviews."""

from datetime import date, time

from harness.common.errors import CoachError
from harness.dates.setting_values import in_the_afternoon, may_be_pm, or_off, show_time
from harness.dates.times import parse_time_of_day
from harness.dispatch.feature import Command, DailyPush, Feature, Setting, View, on
from harness.dispatch.pickers import TIME_OR_OFF
from harness.dispatch.request import Request
from harness.features.reviews.evening import EVENING_VIEW, LEFTOVER_BUTTONS
from harness.features.reviews.reviews import (
    KEEP_FINDING,
    Reviews,
    keep_finding,
)
from harness.messages.reply import Reply
from harness.people.person import Actor
from harness.people.preferences import Preference, Preferences

FRIDAY = 4
EVENING = Preference[time | None]("evening", time | None, time(17, 30))
WEEKLY = Preference[time | None]("weekly", time | None, time(16))


def reviews_feature(reviews: Reviews) -> Feature:
    async def review(request: Request, _: str) -> Reply:
        return await reviews.weekly(request.actor)

    async def evening(actor: Actor, day: str) -> Reply:
        if drawn := await reviews.evening(actor, date.fromisoformat(day)):
            return drawn
        raise CoachError("That review is no longer kept.")

    return Feature(
        commands=[Command("review", review, "Review the week", tells_model=True)],
        actions=[on(KEEP_FINDING, keep_finding)],
        views=[View(EVENING_VIEW.name, evening)],
        button_sets=[LEFTOVER_BUTTONS],
        settings=[
            Setting(
                "evening",
                EVENING,
                "Evening review",
                "17:30",
                or_off(_evening_time),
                show_time,
                takes_on=True,
                picker=TIME_OR_OFF,
            ),
            Setting(
                "weekly",
                WEEKLY,
                "Friday review",
                "16:00",
                or_off(_review_time),
                show_time,
                takes_on=True,
                picker=TIME_OR_OFF,
            ),
        ],
        pushes=[
            DailyPush("evening", _evening_on, reviews.push_evening),
            DailyPush("weekly", _weekly_on, reviews.push_weekly),
        ],
    )


def _evening_on(preferences: Preferences, day: date) -> time | None:
    return EVENING.of(preferences) if day.weekday() in preferences.days else None


def _weekly_on(preferences: Preferences, day: date) -> time | None:
    return WEEKLY.of(preferences) if day.weekday() == FRIDAY else None


def _review_time(text: str, _: Actor) -> time:
    at = parse_time_of_day(text)
    return in_the_afternoon(at) if may_be_pm(text) and at.hour < 9 else at


def _evening_time(text: str, _: Actor) -> time:
    at = parse_time_of_day(text)
    return in_the_afternoon(at) if may_be_pm(text) else at
