"""What code can say about one answer, judged by what really changed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Any

from harness.agent.tags import names_in
from harness.features.memory.memories import Memory
from harness.features.reminders.reminders import Reminder
from harness.people.preferences import Preferences
from tests.tasks import DATES, stamp

Record = dict[str, Any]

TAG = re.compile(r"<task-(?:ref|filter)\b[^>]*>")
UUID_START = re.compile(r"\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8}\b")


@dataclass(frozen=True)
class State:
    tasks: dict[str, Record]
    memories: list[Memory]
    reminders: list[Reminder]
    plan: list[str]
    preferences: Preferences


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


def plans(uuid: str, *, without: str) -> Check:
    return Check(
        "plans the urgent task and not the blocked one",
        lambda o: uuid in o.after.plan and without not in o.after.plan,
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
