"""The `<context>` block that goes before each message."""

import asyncio
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from harness.agent.context import tasks as task_part
from harness.agent.context.hints import hints_for
from harness.agent.context.markup import data, element
from harness.agent.context.selection import names_in_use, waiting_for
from harness.agent.context.tasks import Baseline
from harness.common.codec import digest
from harness.common.errors import UserFacingError
from harness.common.ids import TaskId
from harness.common.words import clip
from harness.dates.days import weekday_names
from harness.dispatch.feature import Registry
from harness.messages.reply import Chip, Receipt, Reply, Span, TaskCard, Text
from harness.messages.rows import row_of
from harness.people.person import Actor
from harness.tasks.fields import declared_udas
from harness.tasks.reader import TaskReader
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.records import Record

SNAPSHOT_EVERY = 10
MAX_GIST_CHARS = 1500
MAX_DAMAGED = 3
MAX_DAYS_OFF = 20
OFF_THE_LOOP_FROM = 500
"""Tasks. For fewer, the hop to a thread costs more than the work."""


@dataclass(frozen=True)
class Context:
    text: str
    baseline: Baseline | None
    """To be stored once the model has really received the text."""
    shown: TaskList
    """The tasks that the model has then seen."""


@dataclass(frozen=True)
class Occasion:
    """What the turn is about."""

    message: str
    shown: Sequence[Reply] = ()
    """Pushes, commands and taps on this surface since the model last heard."""
    replying_to: Reply | None = None
    spoken_of: Sequence[str] = ()
    """Tasks of the last conversation, each by its uuid or the start of it."""
    attached: Sequence[str] = ()
    """The texts that come with the message."""
    written: Sequence[Record] = ()
    """Tasks as the writes that it has heard of since its last context left them."""


async def build_context(
    actor: Actor,
    features: Registry,
    reader: TaskReader,
    occasion: Occasion,
    baseline: Baseline | None = None,
    earlier_turns: int | None = None,
) -> Context:
    """`earlier_turns` is None outside any conversation."""
    now = actor.now
    stamp = now.isoformat(timespec="seconds")
    parts = [element("current-time", stamp, day=f"{now:%A}", zone=actor.person.preferences.zone)]
    if actor.scope.is_scoped:
        parts.append(element("scope", data(f"Only these projects exist here: {actor.scope}")))
    fault = ""
    # An earlier conversation's baseline is not what this one has seen.
    last = baseline if earlier_turns else None
    is_due = baseline is None or (earlier_turns or 0) % SNAPSHOT_EVERY == 0
    try:
        tasks = await reader.list_of(actor)
    except UserFacingError as error:
        tasks, fault = TaskList((), actor.person.list_zone), str(error)
    added = []
    for describe in features.context:
        try:
            added.append(await describe(actor, tasks))
        except UserFacingError:
            # A part that needs the list fails as the list did, which the model is told below.
            if not fault:
                raise
    parts += [line for part in added if part.precedes_tasks for line in part.elements]
    if fault:
        parts.append(element("tasks-unreadable", data(fault)))
        baseline = last
    else:
        named = [uuid for part in added for uuid in part.tasks]
        named += [t.uuid for name in occasion.spoken_of for t in tasks.starting_with(name)[:1]]
        written, baseline = await _tasks(
            actor,
            reader,
            tasks,
            occasion,
            named,
            baseline,
            in_full=is_due,
            is_continued=last is not None,
            is_diffed_later=earlier_turns is not None,
        )
        parts += filter(None, [written])
        if is_due:
            parts += _conventions(tasks)
            parts += [element("damaged-task", data(words)) for words in tasks.damaged[:MAX_DAMAGED]]
        if is_due and actor.person.link:
            parts += _udas(await reader.settings(actor))
    elements = [*_settings(actor)]
    elements += [line for part in added if not part.precedes_tasks for line in part.elements]
    if baseline and not fault:
        # "Today" and "tomorrow" mean something else on a new day.
        in_full = is_due or not last or last.day != baseline.day
        elements, digests = _news(elements, last.parts if last else {}, in_full=in_full)
        baseline = replace(baseline, parts=digests)
    elif baseline:
        baseline = replace(baseline, parts=dict.fromkeys(baseline.parts, ""))
    parts += elements
    parts += [element("shown", gist(reply, tasks)) for reply in occasion.shown]
    if occasion.replying_to:
        parts.append(element("replying-to", gist(occasion.replying_to, tasks)))
    parts += hints_for(parts[-1], occasion.message, *occasion.attached)
    seen = filter(None, map(tasks.tasks.get, baseline.seen if baseline else ()))
    return Context("\n".join(["<context>", *parts, "</context>"]), baseline, tasks.only(seen))


def gist(reply: Reply, tasks: TaskList) -> str:
    """A message that the person saw, with each task named by its uuid."""

    def piece(span: Span | Chip) -> str:
        if isinstance(span, Span):
            return data(clip(span.text, MAX_GIST_CHARS))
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
        if sum(map(len, lines)) > MAX_GIST_CHARS:
            break
    return "\n".join(lines)


def _news(
    elements: Sequence[str], told: Mapping[str, str], *, in_full: bool
) -> tuple[list[str], dict[str, str]]:
    """Those that differ from `told` and an empty one for each that has gone, then the digests."""
    by_name: dict[str, list[str]] = {}
    for each in elements:
        by_name.setdefault(re.split(r"[ />]", each, maxsplit=1)[0][1:], []).append(each)
    digests = {name: digest(same) for name, same in by_name.items()}
    fresh = [name for name in digests if in_full or digests[name] != told.get(name)]
    gone = [element(name, "") for name in told if name not in digests]
    return [*(each for name in fresh for each in by_name[name]), *gone], digests


async def _tasks(
    actor: Actor,
    reader: TaskReader,
    tasks: TaskList,
    occasion: Occasion,
    planned: list[TaskId],
    last: Baseline | None,
    *,
    in_full: bool,
    is_continued: bool,
    is_diffed_later: bool,
) -> tuple[str, Baseline]:
    now, message, baseline = actor.now, occasion.message, None if in_full else last
    is_large = len(tasks.tasks) >= OFF_THE_LOOP_FROM
    if is_large and is_continued:
        await asyncio.to_thread(task_part.versions_of, tasks)
    outdated = task_part.changed_since(occasion.written, tasks)
    if last and is_continued:
        gone = task_part.departed(last, tasks, outdated)
    else:
        gone = [name for name in occasion.spoken_of if not tasks.starting_with(name)]
    is_diffed = baseline and 0 < len(gone) <= task_part.MAX_CHANGED
    closed = await reader.look_up(actor, gone) if is_diffed else {}

    def write() -> tuple[str, Baseline]:
        changes = baseline and task_part.diff(
            baseline, tasks, closed, message, now, planned, outdated
        )
        required = [*planned, *(task.uuid for task in outdated[: task_part.MAX_REPEATED])]
        return changes or task_part.snapshot(
            tasks, message, now, last, required, is_diffed_later=is_diffed_later, gone=gone
        )

    return await asyncio.to_thread(write) if is_large else write()


def _settings(actor: Actor) -> Iterator[str]:
    preferences = actor.person.preferences
    yield element("working-hours", str(preferences.hours), days=weekday_names(preferences.days))
    if days_off := sorted(day for day in preferences.days_off if day >= actor.now.date()):
        yield element("days-off", " ".join(map(str, days_off[:MAX_DAYS_OFF])), count=len(days_off))
    for surface, scope in () if actor.scope.is_scoped else preferences.scopes.items():
        yield element("other-chat", data(f"{surface.title()} shows only the projects: {scope}"))


def _conventions(tasks: TaskList) -> Iterator[str]:
    """What the model needs in order to file a task as this person would."""
    yield from names_in_use(tasks)
    yield from waiting_for(tasks)
    if tasks.priorities != ("H", "M", "L"):
        yield element("priorities", data(", ".join(tasks.priorities)), order="most urgent first")


def _udas(settings: Mapping[str, str]) -> Iterator[str]:
    described = [
        f"{name} ({settings.get(f'uda.{name}.values') or kind})"
        for name, kind in declared_udas(settings).items()
    ]
    if described:
        yield element("udas", data(clip(", ".join(described), 600)))
