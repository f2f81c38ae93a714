"""The day's plan, drawn from the tasks and the schedule as they are now."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime, time

from harness.common.clock import DAY
from harness.common.ids import TaskId
from harness.common.words import and_more, clip, count, day_of, full_date, relative
from harness.features.calendar.agenda import Agenda
from harness.features.plan.day import ScheduledDay
from harness.features.plan.plans import Plan
from harness.features.tasks.buttons import STUCK_BUTTONS
from harness.features.tasks.views import LIST
from harness.features.triage.view import TRIAGE
from harness.features.week.model import MIN_PIECE
from harness.features.week.words import (
    length_in_words,
    load_in_words,
    minutes_in_words,
    span_in_words,
)
from harness.messages.navigation import show_button
from harness.messages.reply import (
    ActionType,
    Button,
    Chip,
    Choices,
    Part,
    Reply,
    TaskCard,
    extra,
    reply,
    text,
)
from harness.messages.rows import row_of
from harness.people.person import Actor
from harness.people.sides import Side
from harness.tasks.cards import ButtonSet, done_button, start_or_stop_button, task_card
from harness.tasks.describe import chip_of, title
from harness.tasks.routines import is_routine
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

LARGE_BACKLOG = 5
MAX_CARDS = 5
"""Of open tasks, so that a plan fits a phone. A longer one has one fewer."""
MAX_BUTTONS = 12
MAX_ALSO = 5
MAX_DOUBTS = 3
MAX_MEETINGS_IN_LINE = 4
BRIEF_BASIS = {"learned": "learned length", "default": "guessed length"}
EVENING = time(17)
PLAN_VIEW = ActionType[*tuple[str, ...]]("plan")
ACCEPT = ActionType[*tuple[str, ...]]("plan_accept")
"""Both take the day, then the side if the plan is of only one."""
SWAP = ActionType[TaskId]("plan_swap")
DROP = ActionType[TaskId]("plan_drop")
PLAN_BUTTONS = ButtonSet(
    "plan",
    lambda chip: (
        done_button(chip),
        start_or_stop_button(chip),
        *extra(SWAP.button("Swap", chip.uuid), DROP.button("Drop", chip.uuid)),
    ),
)
LATER_BUTTONS = ButtonSet("plan_later", lambda chip: extra(*PLAN_BUTTONS.make(chip)))


def draw_past_plan(
    plan: Plan, planned: list[Task], tasks: TaskList, actor: Actor, side: Side | None
) -> Reply:
    cards = (task_card(task, tasks, actor.now, number=n) for n, task in enumerate(planned, 1))
    view = PLAN_VIEW(str(plan.day), *filter(None, [side]))
    return reply(*_heading(plan, planned, actor, side), *cards, view=view)


def draw_plan(plan: Plan, planned: list[Task], on: ScheduledDay) -> Reply:
    now, tasks, side = on.now, on.tasks, tuple(filter(None, [on.side]))
    to_do = [task for task in planned if _is_to_do(task, plan, on)]
    also = also_that_day(plan, on)
    named = {*plan.uuids, *(slot.task.uuid for slot in on.appointments)}
    named |= {task.uuid for listed in also.values() for task in listed}
    stuck = next((task for task in on.open if task.uuid == plan.stuck), None)
    is_empty = not (planned or on.appointments or any(also.values()))

    short = shortfall_in_words(on)
    parts = _heading(plan, planned, on.actor, on.side, short or _load(to_do, on))
    if is_empty:
        parts.append(text(_why_empty(plan, on)))
    parts += _timeline(plan, planned, on)
    parts += _calendar_notes(on.day.agenda or Agenda(), on.actor)
    parts += _slipping(on)
    for heading, listed in also.items():
        if listed:
            more = and_more(len(listed), MAX_ALSO)
            parts.append(text(f"{heading}: ", *_chips(listed[:MAX_ALSO], on), more))
    if spare := _next_if_time({*named, *plan.dropped, *([stuck.uuid] if stuck else [])}, to_do, on):
        parts.append(text("If there is time: ", chip_of(spare, tasks, now)))
        named.add(spare.uuid)
    others = [task for task in on.open if task.uuid not in named and not task.is_waiting(now)]
    if overdue := sum(task.is_overdue(now) and not is_routine(task) for task in others):
        parts.append(text(f"{count(overdue, 'other task')} overdue.", style="aside"))
    parts += stuck_card(stuck, tasks, now)

    buttons: list[Button] = []
    if to_do and not plan.is_accepted_for(on.side):
        buttons.append(ACCEPT.button("Accept the plan", str(plan.day), *side, style="primary"))
    if overdue >= LARGE_BACKLOG:
        buttons.append(show_button("Triage", TRIAGE()))
    elif overdue:
        buttons += extra(show_button("Show overdue", LIST("+OVERDUE", "0")))
    if on.is_today and on.open and (now.time() >= EVENING or not on.is_in_hours):
        buttons += extra(show_button("Tomorrow", PLAN_VIEW(str(plan.day + DAY), *side)))
    choices = [Choices(tuple(buttons))] if buttons else []
    drawn = reply(*parts, *choices, view=PLAN_VIEW(str(plan.day), *side))
    return replace(drawn, max_buttons=MAX_BUTTONS)


def planned_tasks(plan: Plan, found: Mapping[str, Task]) -> list[Task]:
    return [found[uuid] for uuid in plan.uuids if uuid in found]


def is_moved_on(task: Task, plan: Plan, now: datetime) -> bool:
    dates = (task.when("scheduled"), task.when("wait"))
    return any(when and day_of(when, now) > plan.day for when in dates)


def also_that_day(plan: Plan, on: ScheduledDay) -> dict[str, list[Task]]:
    """What the day brings that is not in the plan, by heading. These get no separate nudge."""
    word = relative(plan.day, on.now)
    headings = {"due": "Also due", "scheduled": "Also scheduled", "wait": "Back"}
    routines = [task for task in on.routines if task.uuid not in plan.uuids]
    found = {"Routines": routines, **{f"{heading} {word}": [] for heading in headings.values()}}
    named = {*plan.uuids, *(t.uuid for t in routines), *(s.task.uuid for s in on.appointments)}
    for task in on.open:
        for field, heading in headings.items():
            if (when := task.when(field)) and day_of(when, on.now) == plan.day:
                if task.uuid in named or not on.can_be_done(task):
                    break
                if field == "wait" and (who := task.waiting_for):
                    found.setdefault(f"Chase {who[:40]}", []).append(task)
                elif field == "due" or task.uuid not in plan.dropped:
                    found[f"{heading} {word}"].append(task)
                break
    return found


def stuck_card(task: Task | None, tasks: TaskList, now: datetime) -> Iterator[TaskCard]:
    if task and task.uuid not in tasks.blocked:
        yield task_card(
            task, tasks, now, STUCK_BUTTONS, note="You have put this off three times or more."
        )


def time_in_words(task: Task, on: ScheduledDay, *, is_brief: bool = False) -> str:
    """ "09:00–10:00, 11:00–12:00 · 2 h of 6 h". Briefly, without what the times already say."""
    slots, length = on.slots_of(task), on.week.lengths.get(task.uuid)
    if length is None:
        return ""
    if not slots:
        takes_blocks = any(work.uuid == task.uuid for work in on.week.problem.work)
        if takes_blocks and on.has_hours_for(task):
            if on.has_room_for(task, length.minutes):
                return f"Beyond your usual pace · {length_in_words(length)}"
            return f"No room {relative(on.day.date, on.now)} · {length_in_words(length)}"
        return "" if length.basis == "default" else length_in_words(length)
    minutes = sum(slot.minutes for slot in slots)
    share = f"{minutes_in_words(minutes)} of " if minutes < length.minutes else ""
    spans = ", ".join(span_in_words(slot.start, slot.end) for slot in slots)
    if is_brief and not length.correction:
        whole = minutes_in_words(length.minutes) if share else ""
        return " · ".join(filter(None, [spans, share + whole, BRIEF_BASIS.get(length.basis)]))
    return f"{spans} · {share}{length_in_words(length)}"


def _is_to_do(task: Task, plan: Plan, on: ScheduledDay) -> bool:
    return task.is_open and (bool(on.slots_of(task)) or not is_moved_on(task, plan, on.now))


def _has_words(plan: Plan, actor: Actor) -> bool:
    return not actor.scope.is_scoped or plan.written_on == actor.surface


def _heading(
    plan: Plan, planned: list[Task], actor: Actor, side: Side | None, load: str = ""
) -> list[Part]:
    done = sum(task.status == "completed" for task in planned)
    facts = filter(None, [f"{done} of {len(planned)} done" if done else "", load])
    progress = "".join(f" · {fact}" for fact in facts)
    where = " at home" if side == "home" else ""
    heading = text(f"Plan for {full_date(plan.day, actor.now)}{where}{progress}", style="heading")
    return [heading, *(plan.intro if _has_words(plan, actor) and side != "home" else ())]


def _why_empty(plan: Plan, on: ScheduledDay) -> str:
    word = relative(plan.day, on.now)
    if not on.open:
        return f"Nothing to do {word}. Add a task with /add."
    if any(task.uuid in plan.dropped for task in on.open):
        return f"Nothing is left in {word}'s plan."
    if not any(map(on.can_be_done, on.open)):
        return f"Nothing to do {word}. Everything open is blocked or waiting."
    return f"Nothing is due {word}."


def _timeline(plan: Plan, planned: list[Task], on: ScheduledDay) -> Iterator[Part]:
    """The tasks, with a line between them for the meetings and appointments that fall there."""
    now = on.now
    fixed: list[tuple[datetime, datetime, str | Chip]] = [
        (each.start, each.end, clip(each.title, 40)) for each in on.day.meetings if each.end > now
    ]
    fixed += (
        (slot.start, slot.end, _name(slot.task, on))
        for slot in on.appointments
        if slot.task.uuid not in plan.uuids
    )
    fixed.sort(key=lambda each: each[0])

    def line_until(moment: datetime | None) -> Iterator[Part]:
        pieces: list[str | Chip] = []
        meetings = 0
        while fixed and (moment is None or fixed[0][0] < moment):
            start, end, what = fixed.pop(0)
            meetings += isinstance(what, str)
            if meetings <= MAX_MEETINGS_IN_LINE or isinstance(what, Chip):
                pieces += [" · ", f"{span_in_words(start, end)} ", what]
        if meetings > MAX_MEETINGS_IN_LINE:
            pieces.append(f" · {count(meetings - MAX_MEETINGS_IN_LINE, 'more meeting')}")
        if pieces:
            yield text(*pieces[1:])

    reasons = {item.uuid: item.reason for item in plan.items if _has_words(plan, on.actor)}
    numbers = {task.uuid: number for number, task in enumerate(planned, 1)}
    later = _later(planned, on)
    for task in (task for task in planned if task not in later):
        if slots := on.slots_of(task):
            yield from line_until(slots[0].start)
        notes = []
        if _is_to_do(task, plan, on):
            notes = [
                time_in_words(task, on, is_brief=True),
                _reason(task, reasons.get(task.uuid, ""), numbers, on),
            ]
            if (short := on.week.short.get(task.uuid)) and not on.is_due(task):
                notes.append(f"{minutes_in_words(short)} short of its deadline")
        note = " · ".join(filter(None, notes))
        yield task_card(task, on.tasks, now, PLAN_BUTTONS, number=numbers[task.uuid], note=note)
    yield from line_until(None)
    cards = [
        task_card(task, on.tasks, now, LATER_BUTTONS, number=numbers[task.uuid], named_above=True)
        for task in later
    ]
    if cards:
        start = min((slot.start for task in later for slot in on.slots_of(task)), default=None)
        pieces: list[str | Chip] = [p for c in cards for p in (", ", f"({c.number}) ", c.chip)]
        yield text(f"Also, from {start:%H:%M}: " if start else "Also: ", *pieces[1:])
        yield from cards


def _later(planned: list[Task], on: ScheduledDay) -> list[Task]:
    """Those that get no row until others are done. The first, and what is due, get theirs."""
    to_do = [task for task in planned if task.is_open]
    if len(to_do) <= MAX_CARDS:
        return []
    shown = sorted(to_do, key=lambda task: not (task is to_do[0] or on.is_due(task)))
    return [task for task in to_do if task not in shown[: MAX_CARDS - 1]]


def _name(task: Task, on: ScheduledDay) -> str | Chip:
    if on.is_to_come(task):
        return title(task)
    return replace(chip_of(task, on.tasks, on.now), detail="")


def _reason(task: Task, written: str, numbers: Mapping[TaskId, int], on: ScheduledDay) -> str:
    """Only what the task's own line does not say."""
    tasks, now = on.tasks, on.now
    if task.uuid in tasks.blocked:
        first = [str(numbers[uuid]) for uuid in task.depends if uuid in numbers]
        return f"After {', '.join(first) or 'what it waits for'}"
    said = set(re.findall(r"\w+", row_of(task_card(task, tasks, now)).text.lower()))
    if set(re.findall(r"\w+", written.lower())) - said:
        return written
    if (work := tasks.ranking(now).holds_up.get(task.uuid)) and on.shows(work):
        if work.uuid in numbers:
            return f"Needed for {numbers[work.uuid]}"
        deadline = f", due {relative(day_of(work.due, now), now)}" if work.due else ""
        return f"It holds up “{title(work)}”{deadline}"
    return ""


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


def shortfall_in_words(on: ScheduledDay) -> str:
    """Outside their hours, what is due is meant for the person's own time."""
    week = on.week
    late = [t for t in on.open if t.uuid in week.short and on.is_due(t) and on.has_hours_for(t)]
    if not late:
        return ""
    times = [task.due for task in late if isinstance(task.due, datetime)]
    when = relative(on.day.date, on.now)
    if len(times) == len(late):
        when = f"by {max(times).astimezone(on.now.tzinfo):%H:%M}"
    is_guessed = any(not week.lengths[task.uuid].is_firm for task in late)
    minutes = minutes_in_words(sum(week.short[task.uuid] for task in late))
    lead = "If my guesses hold, you are" if is_guessed else "You are"
    return f"{lead} {minutes} short for what is due {when}."


def _load(to_do: list[Task], on: ScheduledDay) -> str:
    slots = tuple(slot for task in to_do for slot in on.slots_of(task))
    is_told = to_do and on.is_in_hours
    return load_in_words(replace(on.day, slots=slots, agenda=None)) if is_told else ""


def _slipping(on: ScheduledDay) -> Iterator[Part]:
    """What is owed but is no task has its share of the load, and is named only when it slips."""
    for owed in on.week.owed if on.is_today else ():
        if owed.warning and on.side in (None, owed.side):
            spans = (span_in_words(h.start, h.end) for h in on.day.held if h.owed == owed)
            yield text(owed.warning, *(f" I kept {span} free for it." for span in spans))


def _next_if_time(without: Collection[TaskId], to_do: list[Task], on: ScheduledDay) -> Task | None:
    """With nothing else to do, it is offered even outside their hours."""
    spare = dict(on.day.free)
    for slot in on.day.slots:
        if slot.task.uuid in without and not slot.is_appointment:
            spare[slot.side] = spare.get(slot.side, 0) - slot.minutes
    for held in on.day.held:
        spare[held.owed.side] = spare.get(held.owed.side, 0) - held.minutes
    if to_do and shortfall_in_words(on):
        return None
    fitting = (
        t
        for t in on.next_best(without)
        if not t.waiting_for
        if spare.get(on.side_of(t), 0) >= MIN_PIECE or not to_do
    )
    return next(fitting, None)


def _chips(listed: list[Task], on: ScheduledDay) -> list[str | Chip]:
    pieces: list[str | Chip] = [p for t in listed for p in (", ", chip_of(t, on.tasks, on.now))]
    return pieces[1:]
