"""Calendars: the feeds that a person has given, and today's meetings for the model."""

import re
from datetime import datetime, timedelta

from harness.agent.context.markup import data, element
from harness.common.errors import CoachError
from harness.common.words import clip, count, full_date
from harness.dates.setting_values import or_off
from harness.dispatch.feature import ContextPart, Feature, Setting
from harness.dispatch.pickers import Picker
from harness.features.calendar.agenda import CALENDARS, FRESH_FOR, Agenda, Calendars
from harness.people.person import Actor
from harness.scheduler import times
from harness.tasks.tasklist import TaskList

MAX_CALENDARS = 5


def _calendars(text: str, actor: Actor) -> tuple[str, ...]:
    """Adds to the existing feeds, since their secret URLs are hard to type again."""
    from harness.features.calendar.feeds import check_feed_url

    known = CALENDARS.of(actor.person.preferences)
    if found := re.fullmatch(r"(?i)(?:remove|off) ([1-9])", text):
        if int(found[1]) > len(known):
            raise CoachError(f"You have {count(len(known), 'calendar feed')}.")
        return tuple(url for number, url in enumerate(known, 1) if number != int(found[1]))
    given = map(check_feed_url, text.split()[: MAX_CALENDARS + 1])
    feeds = tuple(dict.fromkeys([*known, *given]))
    if len(feeds) > MAX_CALENDARS:
        raise CoachError(
            f"I can read up to {MAX_CALENDARS} calendar feeds.",
            remedy="/set calendar remove 2 removes the second.",
        )
    return feeds


MAX_MEETINGS = 12


def _meeting_lines(agenda: Agenda, actor: Actor) -> str:
    zone = actor.person.zone
    to_come = [meeting for meeting in agenda.meetings if meeting.end > actor.clock()]
    lines = [
        f"{meeting.start.astimezone(zone):%H:%M}-{meeting.end.astimezone(zone):%H:%M} "
        + ("busy" if actor.scope.is_scoped else clip(meeting.title, 50))
        for meeting in to_come[:MAX_MEETINGS]
    ]
    if len(to_come) > MAX_MEETINGS:
        lines.append(f"and {len(to_come) - MAX_MEETINGS} more")
    if agenda.fault:
        lines.append(agenda.fault)
    return "; ".join(lines)


KEPT_FRESH_FOR = timedelta(days=7)
"""After a person's last message or tap."""
WORTH_DATING = timedelta(hours=1)
SETTING = Setting(
    "calendar",
    CALENDARS,
    "Calendar",
    "URL",
    or_off(_calendars, ()),
    lambda feeds, _: count(len(feeds), "feed"),
    aliases=("calendars",),
    is_secret=True,
    picker=Picker(takes_off=True, hint="Add the address of an iCalendar feed"),
    for_model=False,
    remark=lambda feeds, _: "/set calendar remove 2 removes the second" if len(feeds) > 1 else "",
)


def calendar_feature(calendars: Calendars) -> Feature:
    async def context(actor: Actor, _: TaskList) -> ContextPart:
        if (agenda := await calendars.cached_agenda(actor)) is None:
            return ContextPart()
        lines = data(_meeting_lines(agenda, actor))
        at = calendars.read_at(actor.person)
        is_old = at and actor.now - at > WORTH_DATING
        dated = {"as-of": full_date(at, actor.now)} if at and is_old else {}
        return ContextPart([element("meetings", lines, when="still to come today", **dated)])

    async def refresh(actor: Actor) -> datetime | None:
        """Also erases a removed feed's copy. No answer waits for a feed, so it is kept fresh."""
        person, now = actor.person, actor.now
        if await calendars.cached_agenda(actor) and person.was_active_within(KEPT_FRESH_FOR, now):
            left = (calendars.read_at(person) or now) + FRESH_FOR - now
            wait = left if timedelta() < left < FRESH_FOR else FRESH_FOR
            return times.may_nudge_from(person.preferences, now + wait)
        return None

    return Feature(settings=[SETTING], context=[context], on_wake=[refresh])
