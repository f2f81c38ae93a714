"""The `<context>` block that goes before each message."""

import asyncio
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta

from harness.coaching import ranking
from harness.coaching.agenda import Agenda
from harness.coaching.plans import Plan
from harness.coaching.setting_words import shown
from harness.context import tasks as task_part
from harness.context.markup import data, element
from harness.context.selection import names_in_use
from harness.context.tasks import Baseline
from harness.memory.memories import TYPES, Memory
from harness.messages.errors import CoachError
from harness.messages.ids import TaskId
from harness.messages.reply import Chip, Receipt, Reply, Span, TaskCard, Text
from harness.messages.rows import row_of
from harness.messages.words import clip
from harness.people.person import Actor
from harness.tasks.fields import declared_udas
from harness.tasks.reader import TaskReader
from harness.tasks.tasklist import TaskList

SNAPSHOT_EVERY = 10
LONGEST_GIST = 1500
MOST_MEETINGS = 12
MOST_DAMAGED = 3
OFF_THE_LOOP_FROM = 500
"""Tasks. For fewer, the hop to a thread costs more than the work."""


@dataclass(frozen=True)
class Situation:
    """What the block tells, besides the time and the tasks."""

    memories: list[Memory]
    plan: Plan | None = None
    agenda: Agenda | None = None
    shown: list[Reply] = field(default_factory=list)
    """Pushes, commands and taps on this surface since the model last heard."""
    replying_to: Reply | None = None


@dataclass(frozen=True)
class Context:
    text: str
    baseline: Baseline | None
    """To be stored once the model has really received the text."""
    shown: TaskList
    """The tasks that the model has then seen."""


async def build_context(
    actor: Actor,
    reader: TaskReader,
    situation: Situation,
    message: str,
    baseline: Baseline | None,
    earlier_turns: int,
) -> Context:
    now = actor.now
    stamp = now.isoformat(timespec="seconds")
    parts = [element("current-time", stamp, day=f"{now:%A}", zone=actor.person.preferences.zone)]
    if actor.scope.is_walled:
        parts.append(element("scope", data(f"Only these projects exist here: {actor.scope}")))
    parts += _memories(situation.memories)
    try:
        tasks = await reader.list(actor)
        is_due = baseline is None or earlier_turns % SNAPSHOT_EVERY == 0
        planned = situation.plan.uuids if situation.plan else []
        written, baseline = await _tasks(
            actor, reader, tasks, message, planned, baseline, in_full=is_due
        )
        if written:
            parts.append(written)
        if is_due:
            parts += _habits(tasks, actor)
            parts += [
                element("damaged-task", data(words)) for words in tasks.damaged[:MOST_DAMAGED]
            ]
        if is_due and actor.person.link:
            parts += _udas(await reader.settings(actor))
    except CoachError as fault:
        tasks = TaskList((), actor.person.list_zone)
        parts.append(element("tasks-unreadable", data(str(fault))))
    parts += _day(situation.plan, situation.agenda, tasks, actor)
    parts += [element("shown", gist(reply, tasks)) for reply in situation.shown]
    if situation.replying_to:
        parts.append(element("replying-to", gist(situation.replying_to, tasks)))
    seen = filter(None, map(tasks.tasks.get, baseline.seen if baseline else ()))
    return Context("\n".join(["<context>", *parts, "</context>"]), baseline, tasks.only(seen))


def gist(reply: Reply, tasks: TaskList) -> str:
    """A message that the person saw, with each task named by its uuid."""

    def piece(span: Span | Chip) -> str:
        if isinstance(span, Span):
            return data(clip(span.text, LONGEST_GIST))
        state = f" ({span.state})" if span.is_closed else ""
        return element("task-ref", data(clip(span.title, 80) + state), uuid=tasks.short(span.uuid))

    lines: list[str] = []
    for part in reply.parts:
        if isinstance(part, TaskCard) and not part.named_above:
            lead = f"{part.number}. " if part.number else ""
            lines.append(f"{lead}{piece(part.chip)} {data(part.note)}".strip())
        elif isinstance(part, Text | Receipt):
            spans = part.spans if isinstance(part, Text) else row_of(part).spans
            lines.append("".join(map(piece, spans[:30])))
        if sum(map(len, lines)) > LONGEST_GIST:
            break
    return "\n".join(lines)


async def _tasks(
    actor: Actor,
    reader: TaskReader,
    tasks: TaskList,
    message: str,
    planned: list[TaskId],
    last: Baseline | None,
    *,
    in_full: bool,
) -> tuple[str, Baseline]:
    now, baseline = actor.now, None if in_full else last
    is_large = len(tasks.tasks) >= OFF_THE_LOOP_FROM
    if is_large:
        await asyncio.to_thread(task_part.versions_of, tasks)
    gone = task_part.departed(baseline, tasks) if baseline else []
    closed = await reader.look_up(actor, gone) if gone else {}

    def write() -> tuple[str, Baseline]:
        changes = baseline and task_part.diff(baseline, tasks, closed, message, now, planned)
        return changes or task_part.snapshot(tasks, message, now, last, planned)

    return await asyncio.to_thread(write) if is_large else write()


def _memories(memories: list[Memory]) -> Iterator[str]:
    def one(memory: Memory) -> str:
        until = {"until": memory.last_day} if memory.last_day else {}
        return element("memory", data(memory.content), id=memory.name, **until)

    groups = {type_: "".join(one(m) for m in memories if m.type == type_) for type_ in TYPES}
    yield element("memories", "".join(element(name, held) for name, held in groups.items() if held))


def _habits(tasks: TaskList, actor: Actor) -> Iterator[str]:
    """What the model needs in order to file and time a task as this person would."""
    preferences = actor.person.preferences
    yield element("working-hours", str(preferences.hours), days=shown("days", preferences, actor))
    yield from names_in_use(tasks)
    if tasks.priorities != ("H", "M", "L"):
        yield element("priorities", data(", ".join(tasks.priorities)), order="most urgent first")
    for surface, scope in () if actor.scope.is_walled else preferences.scopes.items():
        yield element("other-chat", data(f"{surface.title()} shows only the projects: {scope}"))


def _udas(settings: Mapping[str, str]) -> Iterator[str]:
    described = [
        f"{name} ({settings.get(f'uda.{name}.values') or kind})"
        for name, kind in declared_udas(settings).items()
    ]
    if described:
        yield element("udas", data(clip(", ".join(described), 600)))


def _day(plan: Plan | None, agenda: Agenda | None, tasks: TaskList, actor: Actor) -> Iterator[str]:
    to_do = [tasks.short(uuid) for uuid in plan.uuids if uuid in tasks.tasks] if plan else []
    free = ranking.time_left(agenda, actor.person.preferences, actor.now)
    is_unknown = agenda and agenda.fault and not agenda.meetings
    minutes = (
        {}
        if free is None or is_unknown
        else {"free-minutes-left-today": free // timedelta(minutes=1)}
    )
    if plan or agenda:
        yield element("plan", " ".join(to_do), **minutes)
    if agenda:
        yield element("meetings", data(_meetings(agenda, actor)), when="still to come today")


def _meetings(agenda: Agenda, actor: Actor) -> str:
    zone = actor.person.zone
    to_come = [meeting for meeting in agenda.meetings if meeting.end > actor.clock()]
    lines = [
        f"{meeting.start.astimezone(zone):%H:%M}-{meeting.end.astimezone(zone):%H:%M} "
        + ("busy" if actor.scope.is_walled else clip(meeting.title, 50))
        for meeting in to_come[:MOST_MEETINGS]
    ]
    if len(to_come) > MOST_MEETINGS:
        lines.append(f"and {len(to_come) - MOST_MEETINGS} more")
    if agenda.fault:
        lines.append(agenda.fault)
    return "; ".join(lines)
