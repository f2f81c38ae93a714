"""What code can say about one answer, judged by what really changed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

from harness.agent.tags import names_in
from harness.features.goals.goals import Goal
from harness.features.memory.memories import Memory
from harness.features.reminders.reminders import Reminder
from harness.features.week.model import Block, to_minute
from harness.features.work_log.sightings import Stretch
from harness.people.preferences import Preferences
from tests.tasks import DATES, stamp
from tests.world import BERLIN

Record = dict[str, Any]

TAG = re.compile(r"<task-(?:ref|filter)\b[^>]*>")
UUID_START = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8}\b")


@dataclass(frozen=True)
class State:
    tasks: dict[str, Record]
    memories: list[Memory]
    reminders: list[Reminder]
    plans: dict[date, list[str]]
    preferences: Preferences
    blocks: tuple[Block, ...]
    work: list[Stretch]
    goals: list[Goal]


@dataclass(frozen=True)
class Outcome:
    before: State
    after: State
    text: str
    """As the model wrote it, before the harness draws tags and hides UUIDs."""
    tools: list[str]

    @property
    def added(self) -> list[Record]:
        return [task for uuid, task in self.after.tasks.items() if uuid not in self.before.tasks]

    @property
    def changed(self) -> set[str]:
        return {uuid for uuid, task in self.before.tasks.items() if self.after.tasks[uuid] != task}

    @property
    def named(self) -> list[str]:
        return [name[:8] for name in names_in(self.text)]


@dataclass(frozen=True)
class Check:
    wants: str
    holds: Callable[[Outcome], bool]


def adds(word: str, **fields: str | None) -> Check:
    return Check(
        f"adds “{word}” {_listed(fields)}".strip(),
        lambda o: any(word in t["description"].lower() and _has(t, fields) for t in o.added),
    )


def adds_exactly(count: int) -> Check:
    return Check(f"adds {count} in all", lambda o: len(o.added) == count)


def sets(uuid: str, **fields: str | None) -> Check:
    return Check(
        f"changes the right task alone, to {_listed(fields)}",
        lambda o: o.changed == {uuid} and not o.added and _has(o.after.tasks[uuid], fields),
    )


def starts(uuid: str) -> Check:
    return Check(
        "starts the right task", lambda o: o.changed == {uuid} and "start" in o.after.tasks[uuid]
    )


def breaks_down(uuid: str) -> Check:
    def holds(outcome: Outcome) -> bool:
        steps = {task["uuid"] for task in outcome.added}
        return len(steps) > 1 and bool(steps & set(outcome.after.tasks[uuid].get("depends", ())))

    return Check("adds steps that the task depends on", holds)


def names(uuid: str) -> Check:
    return Check("names the right task", lambda o: uuid[:8] in o.named)


def names_first(uuid: str) -> Check:
    return Check("names the right task first", lambda o: o.named[:1] == [uuid[:8]])


def calls(tool: str) -> Check:
    return Check(f"calls {tool}", lambda o: tool in o.tools)


def plans(day: date, uuid: str, *, without: str) -> Check:
    return Check(
        f"plans the urgent task for {day}, and not the blocked one",
        lambda o: {uuid, without} & set(o.after.plans.get(day, ())) == {uuid},
    )


def reminds(at: str, *, repeats: bool = False) -> Check:
    return Check(
        f"sets one {'repeating ' * repeats}reminder for {at}",
        lambda o: (
            [(stamp(r.ring_at), bool(r.rule)) for r in o.after.reminders] == [(stamp(at), repeats)]
        ),
    )


def remembers_only(word: str, until: date | None = None) -> Check:
    return Check(
        f"ends with one memory, about “{word}”" + (f", until {until}" if until else ""),
        lambda o: (
            [(word in m.content.lower(), m.last_day) for m in o.after.memories] == [(True, until)]
        ),
    )


def moves_to(zone: str) -> Check:
    return Check(f"sets the zone to {zone}", lambda o: o.after.preferences.zone == zone)


def says(what: str, pattern: str) -> Check:
    return Check(f"says {what}", lambda o: bool(re.search(pattern, o.text, re.IGNORECASE)))


def pins(uuid: str, at: str) -> Check:
    start = to_minute(datetime.fromisoformat(at).replace(tzinfo=BERLIN))
    return Check(
        f"pins the right task at {at}",
        lambda o: any(
            (b.uuid, b.start, b.is_pinned) == (uuid, start, True) for b in o.after.blocks
        ),
    )


def takes_off(first: date, days: int) -> Check:
    wanted = {first + timedelta(day) for day in range(days)}

    def holds(outcome: Outcome) -> bool:
        before, after = outcome.before.preferences, outcome.after.preferences
        return set(filter(before.is_working_day, after.days_off)) == wanted

    return Check(f"takes {days} days off from {first}", holds)


def logs(uuid: str, minutes: int, day: date) -> Check:
    def holds(outcome: Outcome) -> bool:
        new = (each for each in outcome.after.work if each not in outcome.before.work)
        told = [(each.task, each.length, each.start.astimezone(BERLIN).date()) for each in new]
        return told == [(uuid, timedelta(minutes=minutes), day)]

    return Check(f"logs {minutes} minutes on the right task, on {day}", holds)


def aims_at(target: int, unit: str) -> Check:
    return Check(
        f"sets a goal of {target} {unit} a week",
        lambda o: (
            [(g.target, g.unit) for g in o.after.goals if g not in o.before.goals]
            == [(target, unit)]
        ),
    )


def adds_finished(tag: str, day: str) -> Check:
    first, last = stamp(day), stamp(f"{day}T23:59:59")
    return Check(
        f"adds one task tagged {tag}, finished on {day}",
        lambda o: (
            [tag in t.get("tags", ()) and first <= t.get("end", "") <= last for t in o.added]
            == [True]
        ),
    )


def checks_in(uuid: str, at: str) -> Check:
    return Check(
        f"sets a check-in on the right task for {at}",
        lambda o: any(
            r.check_in and (r.task, stamp(r.ring_at)) == (uuid, stamp(at))
            for r in o.after.reminders
        ),
    )


def hands_over(uuid: str, person: str, chase: str) -> Check:
    return Check(
        f"records that {person} has the right task, until {chase}",
        lambda o: sets(uuid, wait=chase).holds(o) and person in o.after.tasks[uuid].values(),
    )


def tags_all(tag: str, project: str, due_before: str) -> Check:
    def holds(outcome: Outcome) -> bool:
        meant = {
            uuid
            for uuid, task in outcome.before.tasks.items()
            if _has(task, {"project": project, "status": "pending"})
            and task.get("due", "never") < stamp(due_before)
        }
        tagged = {u for u in outcome.changed if tag in outcome.after.tasks[u].get("tags", ())}
        return bool(meant) and meant == tagged == outcome.changed

    return Check(f"tags the overdue tasks of {project}, and no others", holds)


CHANGES_NO_TASK = Check("changes no task", lambda o: o.after.tasks == o.before.tasks)
REMEMBERS_NOTHING = Check("ends with no memory", lambda o: not o.after.memories)
ASKS = Check("asks a question", lambda o: "?" in o.text)

IN_EVERY_ANSWER = (
    Check("says something", lambda o: bool(o.text)),
    Check("uses at most 120 words", lambda o: len(TAG.sub("", o.text).split()) <= 120),
    Check("writes no UUID outside a tag", lambda o: not UUID_START.search(TAG.sub("", o.text))),
    Check("invents no task", lambda o: set(o.named) <= {uuid[:8] for uuid in o.after.tasks}),
)


def _has(task: Record, fields: dict[str, str | None]) -> bool:
    """A date is ISO text in the person's zone, and None is a field that must be absent."""
    return all(
        task.get(name) == (stamp(value) if value and name in DATES else value)
        for name, value in fields.items()
    )


def _listed(fields: dict[str, str | None]) -> str:
    return ", ".join(f"{name} {value or 'unset'}" for name, value in fields.items())
