"""What the model is told of the schedule, and can ask of it. It does no arithmetic itself."""

import asyncio
from collections.abc import Iterator
from datetime import datetime, timedelta
from functools import partial

from pydantic import Field

from harness.agent.context.markup import as_result, data, element
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import clip, count, day_of, full_date
from harness.dates.stored import end_of, parse_iso
from harness.dispatch.feature import ContextPart
from harness.dispatch.tools import Arguments, Tool, Toolbox
from harness.features.week import keeping
from harness.features.week.model import Work, to_minute
from harness.features.week.risks import Verdict, what_if
from harness.features.week.week import DAYS_SHOWN, Day, Week
from harness.features.week.weeks import Weeks
from harness.features.week.words import (
    beyond_pace,
    caveats,
    corrections,
    length_in_words,
    load_in_words,
    minutes_in_words,
    name_for_model,
    pace_risk_in_words,
    span_in_words,
)
from harness.people.person import Actor
from harness.tasks.tasklist import TaskList

MAX_RISKS = 5
MAX_NEW = 50


class NewWork(Arguments):
    description: str = ""
    minutes: int = Field(gt=0, le=100_000)
    due: str
    project: str = Field("", description="if it is not work")


class GetSchedule(Arguments):
    start: str = Field("", description="a day, or today")
    end: str = Field("", description="included")
    what_if: list[NewWork] = Field([], description="would these fit?", max_length=MAX_NEW)


class PinBlock(Arguments):
    uuid: str
    at: str = Field(description="a day or a time; empty unpins")
    minutes: int | None = Field(None, description="if only a part", gt=0)


def week_tools(weeks: Weeks) -> list[Tool]:
    reading = "Blocks, meetings, free time and deadlines at risk, up to four weeks ahead."
    pinning = "Fix or move when a task is worked on. Its dates stay."
    return [
        Tool(
            "get_schedule",
            reading,
            GetSchedule,
            partial(_get, weeks),
            "Reading the week",
            in_pushes=True,
        ),
        Tool("pin_block", pinning, PinBlock, partial(_pin, weeks), "Pinning a block", keeping.KIND),
    ]


def week_context(week: Week, tasks: TaskList) -> ContextPart:
    """From tomorrow, so that it stays true while the clock moves."""
    days = (day for day in week.days[1:DAYS_SHOWN] if day.has_hours or day.slots)
    lines = [f"{day.date:%a} {day.date.day}: {load_in_words(day)}" for day in days]
    lines += _corrections(week, week.days[:DAYS_SHOWN], tasks)
    # Apart, since the risks change less often than the load, and are sent only when they do.
    told = {"week": lines, "deadlines": _risks(week, tasks)}
    named = [uuid for uuid in _nearest(week)[:MAX_RISKS] if uuid in tasks.tasks]
    return ContextPart([element(name, data("; ".join(each))) for name, each in told.items()], named)


async def _get(weeks: Weeks, box: Toolbox, asked: GetSchedule) -> str:
    actor, now = box.actor, box.actor.now
    whole, tasks = await weeks.asked_for(actor), await box.tasks.list_of(actor)
    week = weeks.seen_by(actor, whole)
    first = day_of(parse_iso(asked.start, actor.person.zone), now) if asked.start else now.date()
    last = day_of(parse_iso(asked.end, actor.person.zone), now) if asked.end else first
    if not (asked.start or asked.end or asked.what_if):
        last += timedelta(DAYS_SHOWN - 1)
    if last < first:
        raise CoachError("The end is before the start.")
    days = tuple(day for day in week.days if first <= day.date <= last)
    lines: list[str] = []
    if asked.what_if:
        new = [_work(weeks, actor, whole, *each) for each in enumerate(asked.what_if)]
        lines += _verdict(await asyncio.to_thread(what_if, whole, new), week, tasks)
        lines.append("The schedule as it stands, without it:")
    lines += (line for day in days for line in _day(day, week, tasks))
    if first < now.date() or last > week.days[-1].date:
        lines.append(f"The schedule runs from today to {week.days[-1].date}.")
    lines += [*_risks(week, tasks), *_corrections(week, days, tasks), *caveats(week, days)]
    box.meet((s.task for day in days for s in day.slots if s.task.uuid in tasks.tasks), tasks)
    return element("schedule", data("\n".join(lines)))


async def _pin(weeks: Weeks, box: Toolbox, asked: PinBlock) -> str:
    actor = box.actor
    task = (await box.tasks.require(actor, [asked.uuid]))[asked.uuid]
    when = parse_iso(asked.at, actor.person.zone) if asked.at else None
    return as_result(await keeping.pin(weeks, actor, task, when, asked.minutes))


def _work(weeks: Weeks, actor: Actor, week: Week, number: int, asked: NewWork) -> Work:
    now, person = to_minute(actor.now), actor.person
    deadline = to_minute(end_of(parse_iso(asked.due, person.zone), person.zone))
    if not now < deadline <= week.problem.end:
        raise CoachError(f"I can try a deadline from now to {week.days[-1].date}.")
    project = asked.project or next(iter(actor.scope.projects), "")
    side = weeks.sides.of(person, project) if project else "work"
    return Work(TaskId(f"new {number}"), asked.minutes, now, deadline, side=side)


def _verdict(verdict: Verdict, week: Week, tasks: TaskList) -> Iterator[str]:
    if not (verdict.short or verdict.slips):
        yield f"Yes, it fits, with {minutes_in_words(verdict.spare)} to spare. No deadline slips."
        yield "The time to spare counts only work with a deadline by then; other tasks would wait."
        if moved := verdict.moved.intersection(week.tasks):
            yield f"The accepted blocks of {count(len(moved), 'task')} would move."
        if verdict.beyond_pace:
            named = [_named(u, week, tasks) for u in sorted(verdict.beyond_pace) if u in week.tasks]
            which = ", ".join(named[:MAX_RISKS])
            yield f"{pace_risk_in_words(week)}: it needs fuller days" + (
                f", as would {which}" if which else "."
            )
        return
    lacking = verdict.short + sum(verdict.slips.values())
    yield f"No: {lacking} minutes short."
    if verdict.short:
        yield f"Even if it comes first, I find no room for {minutes_in_words(verdict.short)} of it."
    for uuid, minutes in list(verdict.slips.items())[: 2 * MAX_RISKS]:
        which = _named(uuid, week, tasks) if uuid in week.tasks else "a task outside this chat"
        yield f"Would slip, by {minutes_in_words(minutes)}: {which}"
    if (rest := len(verdict.slips) - 2 * MAX_RISKS) > 0:
        yield f"And {rest} more would slip."


def _day(day: Day, week: Week, tasks: TaskList) -> Iterator[str]:
    yield f"{day.date:%a} {day.date}: {load_in_words(day)}"
    entries: list[tuple[datetime, datetime, str]] = [
        (each.start, each.end, f"meeting: {clip(each.title, 50)}") for each in day.meetings
    ]
    entries += [(each.start, each.end, each.label) for each in day.held]
    for slot in day.slots:
        kinds = (
            ("appointment", slot.is_appointment),
            ("pinned", slot.is_pinned),
            ("accepted", slot.is_accepted),
        )
        notes = [name for name, holds in kinds if holds][:1]
        notes += ["guessed length"] * (week.lengths[slot.task.uuid].basis == "default")
        name = name_for_model(slot.task, tasks)
        entries.append((slot.start, slot.end, name + (f" ({', '.join(notes)})" if notes else "")))
    yield from (f" {span_in_words(start, end)} {what}" for start, end, what in sorted(entries))


def _nearest(week: Week) -> list[TaskId]:
    return sorted(week.short, key=lambda uuid: week.tasks[uuid].record["due"])


def _risks(week: Week, tasks: TaskList) -> list[str]:
    def lack(uuid: TaskId) -> str:
        """The figure that the person is shown."""
        if firm := week.firm_short.get(uuid):
            return f"{minutes_in_words(firm)} short"
        return f"{minutes_in_words(week.short[uuid])} short if guesses hold"

    lines = [f"At risk, {lack(u)}: {_named(u, week, tasks)}" for u in _nearest(week)[:MAX_RISKS]]
    more = [f"{len(week.short) - MAX_RISKS} more at risk"] if len(week.short) > MAX_RISKS else []
    slow = [_named(task.uuid, week, tasks) for task in beyond_pace(week)[:MAX_RISKS]]
    at_pace = [f"{pace_risk_in_words(week)}: {', '.join(slow)}"] if slow else []
    return [*lines, *more, *at_pace] or ["no deadline at risk"]


def _corrections(week: Week, days: tuple[Day, ...], tasks: TaskList) -> Iterator[str]:
    for task, words in corrections(week, days):
        yield f"{name_for_model(task, tasks)}: {words}"


def _named(uuid: TaskId, week: Week, tasks: TaskList) -> str:
    task = week.tasks[uuid]
    due = f"due {full_date(task.due, week.now)}, " if task.due else ""
    needs = length_in_words(week.lengths[uuid])
    return f"{name_for_model(task, tasks)} ({due}needs {needs})"
