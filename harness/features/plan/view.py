"""The day's plan, drawn from the tasks as they are now."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import datetime, timedelta

from harness.common.ids import TaskId
from harness.common.words import count, day_of, duration, full_date
from harness.dates.stored import end_of
from harness.features.calendar.agenda import Agenda
from harness.features.calendar.snapshot import free_time
from harness.features.plan import ranking
from harness.features.plan.plans import Plan
from harness.features.tasks.buttons import STUCK_BUTTONS
from harness.features.tasks.views import LIST
from harness.messages.navigation import show_button
from harness.messages.reply import ActionType, Chip, Choices, Part, Reply, Span, reply, text
from harness.people.person import Actor
from harness.tasks.cards import (
    LIST_BUTTONS,
    ButtonSet,
    done_button,
    start_or_stop_button,
    task_card,
)
from harness.tasks.describe import chip_of
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_ALSO = 10
MAX_DOUBTS = 3
JUST_MISSED = timedelta(hours=24)
PLAN_VIEW = ActionType[str]("plan")
ACCEPT = ActionType[str]("plan_accept")
SWAP = ActionType[TaskId]("plan_swap")
DROP = ActionType[TaskId]("plan_drop")
PLAN_BUTTONS = ButtonSet(
    "plan",
    lambda chip: (
        done_button(chip),
        start_or_stop_button(chip),
        SWAP.button("Swap", chip.uuid),
        DROP.button("Drop", chip.uuid),
    ),
)


def draw_plan(plan: Plan, found: Mapping[str, Task], tasks: TaskList, actor: Actor) -> Reply:
    now = actor.now
    view = PLAN_VIEW(str(plan.day))
    planned = [found[uuid] for uuid in plan.uuids if uuid in found]
    if not planned and plan.dropped:
        return reply("Nothing is left in today's plan. /today picks from the rest.", view=view)
    if not planned:
        hint = (
            "Everything open is blocked, waiting or for later."
            if tasks.open
            else "Add a task with /add."
        )
        return reply(f"Nothing to do today. {hint}", view=view)
    is_today = plan.day == now.date()
    has_words = not actor.scope.is_scoped or plan.written_on == actor.surface
    reasons = {item.uuid: item.reason for item in plan.items if has_words}
    heading = f"Plan for {full_date(plan.day, now)}{_progress(planned)}"
    parts: list[Part] = [text(heading, style="heading"), *(plan.intro if has_words else ())]
    for number, task in enumerate(planned, 1):
        reason = reasons.get(task.uuid) or ranking.reason_for(task, tasks, now)
        if task.uuid in tasks.blocked:
            reason = "It now waits for other tasks"
        estimate = f" · {duration(task.estimate)}" if task.estimate else ""
        buttons, note = (PLAN_BUTTONS, reason + estimate) if is_today else (LIST_BUTTONS, "")
        parts.append(task_card(task, tasks, now, buttons, number=number, note=note))
    if is_today:
        to_do = [task for task in planned if task.is_open and not is_moved_on(task, plan, now)]
        parts += _calendar_notes(plan.agenda or Agenda(), actor)
        parts += _workload(plan, to_do, tasks, actor)
        parts += _other_tasks(plan, tasks, now)
        parts += stuck_card((plan.stuck and tasks.tasks.get(plan.stuck)) or None, tasks, now)
        if not plan.is_accepted and any(task.is_open for task in planned):
            accept = ACCEPT.button("Accept the plan", str(plan.day), style="primary")
            parts.append(Choices((accept,)))
    return reply(*parts, view=view)


def is_moved_on(task: Task, plan: Plan, now: datetime) -> bool:
    scheduled = task.when("scheduled")
    return task.is_waiting(now) or bool(scheduled and day_of(scheduled, now) > plan.day)


def _progress(planned: list[Task]) -> str:
    done = sum(task.status == "completed" for task in planned)
    return f" · {done} of {len(planned)} done" if done else ""


def _calendar_notes(agenda: Agenda, actor: Actor) -> Iterator[Part]:
    if agenda.fault:
        yield text(agenda.fault, style="aside")
    notes = dict.fromkeys(
        ("An event" if actor.scope.is_scoped else f"“{doubt.title}”")
        + f" in your calendar {doubt.why}."
        for doubt in agenda.doubts
    )
    if notes:
        rest = len(notes) - MAX_DOUBTS
        more = [f"I am unsure of {count(rest, 'more event')}."] if rest > 0 else []
        yield text(" ".join([*list(notes)[:MAX_DOUBTS], *more]), style="aside")


def _workload(plan: Plan, to_do: list[Task], tasks: TaskList, actor: Actor) -> Iterator[Part]:
    agenda, now = plan.agenda, actor.now
    free = ranking.time_left(agenda, actor.person.preferences, actor.now)
    # With no estimate and no calendar, any figure would be made up.
    if free is None or not to_do or not (agenda or any(task.estimate for task in to_do)):
        return
    meetings = (
        f" around {count(len(agenda.meetings), 'meeting')}" if agenda and agenda.meetings else ""
    )
    fit = f"About {duration(ranking.work_in(to_do))} of work, {duration(free)} free{meetings}."
    pressing = [task for task in to_do if _is_pressing(task, now)]
    movable = [task for task in to_do if task not in pressing]
    moves = [task for task in ranking.overflow([*pressing, *movable], free) if task in movable]
    short, by = _shortfall(pressing, agenda or Agenda(), free, actor)
    advice: list[str | Chip] = []
    if short:
        advice += [f" You are {duration(short)} short for what is due{by}."]
    if moves:
        lead = " Other work has to wait: move " if short else " To make it fit, move "
        advice += [lead, *_chips(moves, tasks, now)]
    yield text(Span("Overfull. ", bold=True), fit, *advice) if advice else text(fit, style="aside")


def _is_pressing(task: Task, now: datetime) -> bool:
    """Due today or only just missed, so the plan never suggests moving it."""
    if task.due is None or day_of(task.due, now) > now.date():
        return False
    return end_of(task.due, now.tzinfo) > now - JUST_MISSED


def _shortfall(
    pressing: list[Task], agenda: Agenda, free: timedelta, actor: Actor
) -> tuple[timedelta, str]:
    """The most time that is lacking before any of today's deadlines, and which one that is."""
    now = actor.now
    start, end = ranking.hours_left(actor.person.preferences, now)
    timed = [(due, t) for t in pressing if isinstance(due := t.due, datetime) and start < due < end]
    lacking = [
        (
            ranking.work_in(task for due, task in timed if due <= deadline)
            - free_time(agenda.meetings, start, deadline),
            f" by {deadline.astimezone(now.tzinfo):%H:%M}",
        )
        for deadline, _ in timed
    ]
    short, by = max([*lacking, (ranking.work_in(pressing) - free, "")], key=lambda each: each[0])
    return (short + -short % timedelta(minutes=5), by) if short > timedelta() else (timedelta(), "")


def also_today(plan: Plan, tasks: TaskList, now: datetime) -> dict[str, list[Task]]:
    """What today brings that is not in the plan, by heading. These get no separate nudge."""
    headings = {"due": "Also due today", "scheduled": "Also scheduled today", "wait": "Back today"}
    found: dict[str, list[Task]] = {heading: [] for heading in headings.values()}
    for task in tasks.ranked(now):
        if task.uuid not in plan.uuids and ranking.can_be_done(task, tasks, now):
            for field, heading in headings.items():
                if (when := task.when(field)) and day_of(when, now) == now.date():
                    if field == "due" or task.uuid not in plan.dropped:
                        found[heading].append(task)
                    break
    return found


def _other_tasks(plan: Plan, tasks: TaskList, now: datetime) -> Iterator[Part]:
    named = set(plan.uuids)
    for heading, listed in also_today(plan, tasks, now).items():
        named |= {task.uuid for task in listed}
        if listed:
            more = f" and {len(listed) - MAX_ALSO} more" if len(listed) > MAX_ALSO else ""
            yield text(f"{heading}: ", *_chips(listed[:MAX_ALSO], tasks, now), more)
    others = [task for task in tasks.open if task.uuid not in named and not task.is_waiting(now)]
    if overdue := sum(task.is_overdue(now) for task in others):
        line = text(f"{count(overdue, 'other task')} overdue.", style="aside")
        yield replace(line, buttons=(show_button("Show overdue", LIST("+OVERDUE", "0")),))


def stuck_card(task: Task | None, tasks: TaskList, now: datetime) -> Iterator[Part]:
    if task and task.uuid not in tasks.blocked:
        yield task_card(
            task, tasks, now, STUCK_BUTTONS, note="You have put this off three times or more."
        )


def _chips(listed: list[Task], tasks: TaskList, now: datetime) -> list[str | Chip]:
    pieces: list[str | Chip] = [p for task in listed for p in (", ", chip_of(task, tasks, now))]
    return pieces[1:]
