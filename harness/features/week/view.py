"""`/week`: each day's load, what is at risk, and a picture."""

import asyncio
from base64 import b64encode
from collections.abc import Iterable, Iterator

from harness.common.words import and_more, count, full_date
from harness.features.week.picture import draw_week
from harness.features.week.risks import firm_risks
from harness.features.week.ways_out import chip_or_title, risk_line
from harness.features.week.week import DAYS_SHOWN, Day, Slot, Week
from harness.features.week.weeks import Weeks
from harness.features.week.words import (
    beyond_pace,
    caveats,
    corrections,
    entries_of,
    load_in_words,
    pace_risk_in_words,
    span_in_words,
)
from harness.messages.navigation import show_button
from harness.messages.reply import (
    ActionType,
    Chip,
    Choices,
    Part,
    Picture,
    Reply,
    Span,
    reply,
    text,
)
from harness.people.person import Actor
from harness.tasks.describe import title
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_RISKS = 3
WEEK = ActionType[str]("week")
TIMES = ActionType[str]("week_times")
"""Both take the number of weeks ahead."""
ACCEPT = ActionType[str, str, str]("week_accept")
"""The first and last day, and the blocks that were shown."""
ADD_TO_CALENDAR = ActionType[()]("week_file")


async def week_reply(weeks: Weeks, reader: TaskReader, actor: Actor, ahead: int) -> Reply:
    whole, tasks = await weeks.asked_for(actor), await reader.list_of(actor)
    week, now = weeks.seen_by(actor, whole), actor.now
    days = _days(week, ahead)
    heading = f"{full_date(days[0].date, now)} to {full_date(days[-1].date, now)}"
    at_risk = f" · {count(len(week.short), 'deadline')} at risk" if week.short else ""
    loads = [
        piece
        for day in days
        for piece in (
            "\n",
            Span(f"{day.date:%a} {day.date.day}", bold=True),
            f" · {load_in_words(day)}",
            "".join(f" · {each.owed.name} at {each.start:%H:%M}" for each in day.held),
        )
    ]
    parts: list[Part] = [text(heading + at_risk, style="heading"), text(*loads[1:])]
    parts += [text(Span("At risk", bold=True))] if week.short else []
    parts += await asyncio.to_thread(risk_parts, whole, week, tasks)
    parts += (
        text(f"“{title(t)}”: {words}.", style="aside") for t, words in corrections(week, days)
    )
    parts += (text(line, style="aside") for line in caveats(week, days))
    slots = [slot for day in days for slot in day.slots if not slot.is_appointment]
    if guessed := {s.task.uuid for s in slots if week.lengths[s.task.uuid].basis == "default"}:
        parts.append(text(f"I guessed the length of {count(len(guessed), 'task')}.", style="aside"))
    buttons = [show_button("Times", TIMES(str(ahead)))] if any(map(entries_of, days)) else []
    if not all(slot.is_accepted for slot in slots):
        shown = as_shown(slots)
        span = str(days[0].date), str(days[-1].date)
        buttons.insert(0, ACCEPT.button("Accept the week", *span, shown, style="primary"))
    elif slots:
        buttons.insert(0, ADD_TO_CALENDAR.button("Add to calendar"))
    if days[-1] is not week.days[-1]:
        buttons.append(show_button("The week after", WEEK(str(ahead + 1))))
    if any(day.slots or day.meetings or day.held for day in days):
        png = b64encode(await asyncio.to_thread(draw_week, week, days)).decode()
        parts.insert(0, Picture(png, f"Your blocks and meetings, {heading}"))
    return reply(*parts, Choices(tuple(buttons))) if buttons else reply(*parts)


async def times_reply(weeks: Weeks, actor: Actor, ahead: str) -> Reply:
    """The picture's blocks, as text."""
    week = await weeks.of(actor)
    parts = [
        text(
            Span(full_date(day.date, week.now), bold=True),
            *(f"\n{span_in_words(start, end)} {what}" for start, end, what in entries_of(day)),
        )
        for day in _days(week, int(ahead))
        if day.slots or day.held
    ]
    return reply(*parts) if parts else reply("Nothing has a block on those days.")


def as_shown(slots: Iterable[Slot]) -> str:
    """For `ACCEPT`."""
    return " ".join(f"{s.task.uuid}/{s.block.start}/{s.block.end}" for s in slots)


def risk_parts(whole: Week, week: Week, tasks: TaskList) -> list[Part]:
    """What is at risk, with its ways out. `week` and `tasks` are as the surface may see them."""
    parts = list(_at_risk(whole, week, tasks))
    if slow := beyond_pace(week):
        lead = Span(f"{pace_risk_in_words(week)}: ", bold=True)
        parts.append(text(lead, *_few(slow, tasks, week)))
    return parts


def _days(week: Week, ahead: int) -> tuple[Day, ...]:
    first = min(ahead * DAYS_SHOWN, len(week.days) - DAYS_SHOWN)
    return week.days[first : first + DAYS_SHOWN]


def _at_risk(whole: Week, week: Week, tasks: TaskList) -> Iterator[Part]:
    risks = firm_risks(whole, week.short)[:MAX_RISKS]
    if not week.short:
        coming = (task.due and not task.is_overdue(week.now) for task in week.tasks.values())
        if any(coming) and not beyond_pace(week):
            yield text("Every coming deadline has its time.", style="aside")
        return
    yield from (risk_line(risk, week, tasks) for risk in risks)
    others = [week.tasks[uuid] for uuid in week.short if all(uuid != r.uuid for r in risks)]
    if others:
        lead = (
            "I found no room for "
            if len(risks) == MAX_RISKS
            else "If my guesses hold, I have no room for "
        )
        yield text(lead, *_few(others, tasks, week))


def _few(named: list[Task], tasks: TaskList, week: Week) -> list[str | Chip]:
    pieces: list[str | Chip] = [
        p for t in named[:MAX_RISKS] for p in (", ", chip_or_title(t, tasks, week))
    ]
    return [*pieces[1:], f"{and_more(len(named), MAX_RISKS)}."]
