"""The triage message: one group, or one task of it, and what can be decided about that."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, datetime
from typing import Literal

from harness.common.ids import TaskId
from harness.common.words import and_more, count, full_date
from harness.features.triage.backlog import backlog
from harness.features.triage.groups import GROUP_SIZE, groups, source_of
from harness.features.triage.kept import KEPT_FOR, not_kept
from harness.features.triage.room import Room, find_room
from harness.features.week.weeks import Weeks
from harness.features.work_log import work_log
from harness.messages.navigation import page_button
from harness.messages.reply import (
    ActionType,
    Button,
    Choices,
    Part,
    Reply,
    Span,
    extra,
    reply,
    text,
)
from harness.people.person import Actor
from harness.tasks.cards import NO_BUTTONS, task_card
from harness.tasks.describe import title
from harness.tasks.service import TaskService
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

Decision = Literal["done", "day", "someday", "drop", "keep"]

TRIAGE = ActionType[()]("triage")
"""The view that starts triage, or resumes it."""
STEP = ActionType[str, str, str](TRIAGE.name)
"""The same view at one group: its name, its UUIDs, and those of them to take one at a time."""
DECIDE = ActionType[Decision, str, str, str, str]("triage_decide")
"""Takes `uuid/version/day` for each task as it was shown, then the arguments of its `STEP`."""


async def draw_triage(service: TaskService, weeks: Weeks, actor: Actor, *step: str) -> Reply:
    """Once a step's tasks are dealt with it shows the next group, and after Undo them again."""
    now, tasks, view = actor.now, await service.list_of(actor), replace(TRIAGE(), args=step)
    whole = backlog(tasks, now)
    waiting, often = await weeks.database.read(
        lambda db: (not_kept(db, actor, whole), work_log.often_postponed(db, actor.person_id, now))
    )
    if not waiting:
        return reply(_all_clear(len(whole)), view=view)
    left: dict[str, Task] = {task.uuid: task for task in waiting}
    name, *listed = step or ("", "", "")
    group, singles = ([left[u] for u in uuids.split() if u in left] for uuids in listed)
    if not group:
        first = next(groups(waiting))
        name, group = first.name, list(first.tasks)
    shown = singles[:1] or group
    is_several_repeats = len(shown) > 1 and any(task.parent for task in shown)
    can_move = not (service.is_read_only or is_several_repeats)
    rooms = find_room(shown, await weeks.of(actor)) if can_move else {}

    parts: list[Part] = [text(f"Triage: {len(waiting)} to go", style="heading")]
    parts.append(text(Span(name, bold=True)))
    for number, task in enumerate(shown[:GROUP_SIZE], 1):
        notes = _notes(task, tasks, often.get(task.uuid, 0))
        if can_move and not task.waiting_for:  # The schedule gives it no time, however free.
            notes.append(_room_in_words(rooms.get(task.uuid), now))
        place = number if len(shown) > 1 else None
        parts.append(task_card(task, tasks, now, NO_BUTTONS, number=place, note=" · ".join(notes)))
    if len(shown) > GROUP_SIZE:
        parts.append(text(f"…and {len(shown) - GROUP_SIZE} later ones."))
    if source := source_of(shown[0]):
        warning = f"Another tool copies these from {source}, and may undo what you change here."
        parts.append(text(warning, style="aside"))
    here = name, _uuids(group), _uuids(singles)
    decisions = _decisions(shown, {uuid: room.day for uuid, room in rooms.items()}, here, now)
    if service.is_read_only:
        parts.append(text("I am in read-only mode, so I cannot change tasks.", style="aside"))
        decisions = decisions[-1:]
    parts += [Choices(tuple(row)) for row in (decisions, _ways_in(name, group, singles)) if row]
    return reply(*parts, view=view)


def _decisions(
    shown: Sequence[Task], days: Mapping[TaskId, date], step: tuple[str, str, str], now: datetime
) -> list[Button]:
    """Keep is the last."""
    is_repeat = any(task.parent for task in shown)
    each = f" all {len(shown)}" if len(shown) > 1 else ""
    labels: dict[Decision, str] = {"done": f"✓ Done{each and ':'}{each}"}
    if dates := sorted(set(days.values())):
        some = each if len(days) == len(shown) else f" {len(days)} of {len(shown)}"
        spread = f"Spread{some} over {len(dates)} days"
        labels["day"] = spread if dates[1:] else f"Move{some} to {full_date(dates[0], now)}"
    if not is_repeat:  # Taskwarrior wants a date on every repeat.
        labels["someday"] = f"Someday{each and ':'}{each}"
    labels |= {"drop": f"{'Skip' if is_repeat else 'Drop'}{each}", "keep": f"Keep{each}"}
    seen = " ".join(f"{task.uuid}/{task.version}/{days.get(task.uuid, '')}" for task in shown)
    return [
        DECIDE.button(
            label, decision, seen, *step, style="danger" if decision == "drop" else "plain"
        )
        for decision, label in labels.items()
    ]


def _ways_in(name: str, group: Sequence[Task], singles: Sequence[Task]) -> list[Button]:
    """Between a group and its single tasks."""
    if len(group) == 1:
        return []
    ways: dict[str, Sequence[Task]] = {f"‹ Back to all {len(group)}": ()}
    if not singles:
        ways = {f"Pick {n}": [task] for n, task in enumerate(group[:GROUP_SIZE], 1)}
        ways["One by one"] = group
    uuids = _uuids(group)
    *picks, last = (page_button(label, STEP(name, uuids, _uuids(s))) for label, s in ways.items())
    return [last, *extra(*picks)]


def _notes(task: Task, tasks: TaskList, times_put_off: int) -> list[str]:
    notes = [f"Put off {times_put_off} times"] if times_put_off else []
    if held_up := [other for other in tasks.open if task.uuid in other.depends]:
        more = and_more(len(held_up), 1)
        notes.append(f"Blocks “{title(held_up[0])}”{more}")
    return notes


def _room_in_words(room: Room | None, now: datetime) -> str:
    if room is None:
        return "No room in four weeks"
    beyond = ", beyond your usual pace" if room.is_beyond_pace else ""
    return f"Room on {full_date(room.day, now)}{beyond}"


def _all_clear(kept: int) -> str:
    if not kept:
        return "Nothing is left to triage."
    return (
        f"Nothing is left to triage. You kept {count(kept, 'task')}; "
        f"I ask again after {KEPT_FOR.days} days."
    )


def _uuids(tasks: Sequence[Task]) -> str:
    return " ".join(task.uuid for task in tasks)
