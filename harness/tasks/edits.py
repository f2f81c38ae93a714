"""Requests as steps. One request about a series may take several."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.common.ids import TaskId
from harness.common.words import count
from harness.dates.stored import stamp
from harness.people.person import Actor
from harness.tasks.describe import chip_of, describe_fields, quoted, title
from harness.tasks.fields import (
    NATIVE,
    EditContext,
    StatusAction,
    TaskChange,
    TaskFields,
    apply_fields,
    native,
)
from harness.tasks.new_series import as_series, changed_rule, ending_on, first_slot, read_recur
from harness.tasks.rule_series import (
    NOT_COPIED,
    TIMING,
    Newest,
    Slot,
    as_template,
    dates_at,
    day_of_slot,
    membership,
    on_wall,
    slot_of,
    unmade_slots,
    zone_of,
)
from harness.tasks.series import coming_instances
from harness.tasks.steps import NothingToDo, Step, existing, seeded_uuid, status_step
from harness.tasks.task import NEWEST, RULE, SERIES, SLOT, ZONE, Task, changed_fields
from harness.taskwarrior.records import DATE_FIELDS, Record, with_fields, without

VERBS = {"done": "Finish", "start": "Start", "stop": "Stop", "reopen": "Reopen", "delete": "Delete"}


@dataclass(frozen=True)
class Edit:
    """One request about one existing task, with every name resolved."""

    uuid: TaskId
    action: StatusAction | None = None
    change: TaskChange | None = None


@dataclass(frozen=True)
class Preview:
    """What an edit would do."""

    task: Task
    line: str = ""
    changed: tuple[TaskId, ...] = ()
    deletes: bool = False


def add_step(
    uuid: TaskId, fields: TaskFields, context: EditContext, like: Record | None = None
) -> Step:
    def make() -> Record:
        copied = without(like or {}, NOT_COPIED)
        blank = copied | {"uuid": uuid, "status": "pending", "entry": stamp(context.now)}
        record = apply_fields(context.tasks.wrap(blank), fields, context)
        if "description" not in record:
            raise CoachError("A task needs a description.")
        return (
            as_series(context.tasks.wrap(record), fields.recur, context.now)
            if fields.recur
            else record
        )

    return _adding(uuid, make)


def steps_for(edit: Edit, context: EditContext, actor: Actor) -> list[Step]:
    task = context.tasks.tasks.get(edit.uuid)
    if edit.action:
        members = _members(edit.uuid, context, actor) if edit.action == "delete" else []
        uuids = [edit.uuid, *(member.uuid for member in members)]
        return [status_step(uuid, edit.action, context.now) for uuid in uuids]

    change = edit.change
    assert change is not None
    series = context.tasks.tasks.get(task.parent or task.uuid) if task else None
    if series and not (series.is_series and actor.scope.admits(series.project)):
        series = None
    given = change.model_fields_set
    period = (change.recur or "").removeprefix(NATIVE)
    is_new_period = "recur" in given and period != (task.recur if task else "")
    if series and (change.series or series is task):
        if is_new_period and not change.recur:
            return [status_step(series.uuid, "delete", context.now)]
        if not is_new_period and series.rule and "due" not in given:
            return _change_in_place(series, change, context, actor)
        if is_new_period or given.intersection(TIMING):
            return _replace_series(
                series, change if is_new_period else _same_period(change), context, actor
            )
        members = _members(series.uuid, context, actor)
        return [_update_step(each.uuid, change, context) for each in [series, *members]]
    if is_new_period and (task is None or series):
        raise CoachError(
            "That would change how a whole series repeats." if series else "That task is closed.",
            remedy="If that is meant, ask for the series to be changed." if series else "",
        )
    if is_new_period and task and change.recur:
        successor = add_step(seeded_uuid(task.uuid, actor.key), change, context, task.record)
        return _led_by(task, successor, change, context)
    return [_update_step(edit.uuid, change, context)]


def preview(edit: Edit, task: Task, context: EditContext, actor: Actor) -> Preview:
    known = {**context.tasks.tasks, task.uuid: task} if not task.is_open else context.tasks.tasks
    results: dict[Step, Record] = {}
    for step in steps_for(edit, context, actor):
        before = known.get(step.uuid)
        with suppress(NothingToDo):
            after = step.make(before)
            if before is None or changed_fields(before.record, after):
                results[step] = after
    if not results:
        return Preview(task)
    first, *rest = results
    before, after = known.get(first.uuid), results[first]
    others = f" (and {count(len(rest), 'open task')} of it)" if rest else ""
    if edit.action:
        verb = "End the series" if task.is_series else VERBS[edit.action]
        if edit.action == "delete" and task.is_open and task.parent in context.tasks.tasks:
            verb = "Skip this one"
        # Two tasks may have one title.
        state = "finished" if task.status == "completed" else ""
        about = filter(None, [title(task), chip_of(task, context.tasks, context.now).detail, state])
        line = f"{verb}: {' · '.join(about)}{others}"
    elif first.verb:
        line = f"Stop repeating: {title(task)}"
    else:
        verb = "Change" if before else "Repeat from now on:"
        line = describe_fields(verb, before, context.tasks.wrap(after), context.now) + others
    # A template that gives way to its successor is no loss.
    lost = [s for s in results if s.verb == "delete" and (before or not known[s.uuid].is_series)]
    # Taskwarrior deletes a task when its `until` passes.
    deletes = bool(lost or (edit.change and edit.change.until))
    return Preview(task, line, tuple(step.uuid for step in results), deletes)


def _update_step(uuid: TaskId, change: TaskChange, context: EditContext) -> Step:
    return Step(uuid, _name(change), lambda found: apply_fields(existing(found), change, context))


def _same_period(change: TaskChange) -> TaskChange:
    return change.model_copy(update={"recur": None})


def _change_in_place(
    series: Task, change: TaskChange, context: EditContext, actor: Actor
) -> list[Step]:
    """For a series with a rule whose instances stay on their dates."""
    zone, given = context.now.tzinfo, change.model_fields_set
    members = _members(series.uuid, context, actor)
    # A `wait` or `scheduled` is meant for the next instance, and the others follow it.
    slot = _next_slot(series, members, context)

    def changed(template: Task) -> Task:
        record = template.record
        if slot and given.intersection(TIMING):
            record = record | dates_at(template, slot, zone) | {ZONE: str(zone)}
        new = context.tasks.wrap(apply_fields(context.tasks.wrap(record), change, context))
        if "until" not in given or new.rule is None:
            return new
        rule = ending_on(new.rule, new.when("until"), context.now)
        return context.tasks.wrap(without(new.record, {"until"}) | {RULE: str(rule)})

    new = changed(series)
    steps = [Step(series.uuid, _name(change), lambda found: changed(existing(found)).record)]
    for member in members:
        at = slot_of(member)
        if at and new.rule and new.rule.until and day_of_slot(at) > new.rule.until:
            steps.append(status_step(member.uuid, "delete", context.now))
        else:
            dates = dates_at(new, at, zone_of(member)) if at else {}
            own = {name: dates.get(name) for name in given.intersection(TIMING)}
            steps.append(_member_step(member.uuid, change, own, context))
    return steps


def _replace_series(
    series: Task, change: TaskChange, context: EditContext, actor: Actor
) -> list[Step]:
    """Changed in place, a series would take the instances of its old dates for made."""
    now, wrap, old = context.now, context.tasks.wrap, series.rule
    members = _members(series.uuid, context, actor)
    ahead = _ahead(series, members, context)
    slot = _next_slot(series, members, context) or now.date()
    like = series.record | dates_at(series, slot, now.tzinfo)
    asked = wrap(apply_fields(wrap(like), change, context))
    given = change.model_fields_set
    due = on_wall(asked.due, now.tzinfo) if asked.due else slot
    rule = read_recur(change.recur, wrap(asked.record), now) if change.recur else None
    first: Slot = due
    if old or rule:
        rule, since = changed_rule(old, rule, series, slot, due if "due" in given else None, now)
    if rule and not (change.recur or "").startswith(NATIVE):
        if "until" in given or "until" in like:
            rule = ending_on(rule, asked.when("until"), now)
        first = first_slot(rule, since)
    else:
        rule = None
    # Dates that were not asked about stay as far from the due date as they were.
    kept = {
        name: at for name, at in dates_at(series, first, now.tzinfo).items() if name not in given
    }
    uuid = seeded_uuid(series.uuid, actor.key)
    record = without(asked.record, NOT_COPIED) | kept | {"uuid": uuid, "entry": stamp(now)}
    if rule:
        record = as_template(without(record, {"until"}), rule, first, series.list_zone, now)
    else:
        record = as_series(wrap(record), change.recur or native(series.record["recur"]), now)
    successor = _adding(uuid, lambda: record)
    ending = status_step(series.uuid, "delete", now)
    leader = ahead[0] if ahead and rule and old else None
    steps = _led_by(leader, successor, change, context) if leader else [successor]
    steps += [ending, *(status_step(m.uuid, "delete", now) for m in ahead if m is not leader)]
    behind = [member for member in members if member not in ahead and rule and old]
    return steps + [_member_step(m.uuid, change, {SERIES: uuid}, context) for m in behind]


def _led_by(task: Task, successor: Step, change: TaskChange, context: EditContext) -> list[Step]:
    """A new series whose first instance is that task, with its notes and what waits for it."""
    series, zone = context.tasks.wrap(successor.make(None)), context.now.tzinfo
    if (slot := next(unmade_slots(series), None)) is None:
        # Taskwarrior cannot turn a task into a series of its own, so one takes its place.
        return [successor, status_step(task.uuid, "delete", context.now)]
    record = series.record | {NEWEST: str(Newest(slot, task.uuid))}
    cleared = dict.fromkeys({*change.model_fields_set.intersection(TIMING), "until"})
    own = cleared | dates_at(series, slot, zone) | membership(series, slot, zone)
    return [
        _adding(successor.uuid, lambda: record),
        _member_step(task.uuid, change, own, context),
    ]


def _member_step(uuid: TaskId, change: TaskChange, own: Record, context: EditContext) -> Step:
    """The change with `own` in place of its dates, which are about the series."""
    undated = TaskChange(**change.model_dump(exclude_unset=True, exclude=set(DATE_FIELDS)))

    def make(found: Task | None) -> Record:
        return with_fields(apply_fields(existing(found), undated, context), own)

    return Step(uuid, _name(change), make)


def _ahead(series: Task, members: list[Task], context: EditContext) -> list[Task]:
    """Earliest first. Where the next counts from finishing, a late one is still the next."""
    is_chained = series.rule and series.rule.after_completion
    ahead = (member for member in members if is_chained or not member.is_overdue(context.now))
    return sorted(ahead, key=lambda task: task.record.get(SLOT) or task.record.get("due", ""))


def _next_slot(series: Task, members: list[Task], context: EditContext) -> Slot | None:
    now = context.now
    coming = coming_instances(context.tasks.only([series]), now, now + timedelta(400))
    for task in [*_ahead(series, members, context), *coming]:
        if slot := slot_of(task) or (task.due and on_wall(task.due, now.tzinfo)):
            return slot
    return None


def _adding(uuid: TaskId, make: Callable[[], Record]) -> Step:
    def unless_added(found: Task | None) -> Record:
        if found:
            raise NothingToDo(f"{quoted(found)} was already added.")
        return make()

    return Step(uuid, "add", unless_added)


def _name(change: TaskChange) -> str:
    return digest(change.model_dump_json(exclude_unset=True))


def _members(series: TaskId, context: EditContext, actor: Actor) -> list[Task]:
    return context.tasks.within(actor.scope).instances_of(series)
