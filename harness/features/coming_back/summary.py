"""What someone missed while they were away, as one short message."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from harness.common.words import and_more, clip, count, day_of, full_date
from harness.dates.stored import end_of, start_of
from harness.features.plan.view import PLAN_VIEW
from harness.features.triage.backlog import backlog
from harness.features.triage.groups import source_of
from harness.features.triage.view import TRIAGE
from harness.features.week.risks import Risk
from harness.features.week.view import WEEK
from harness.features.week.words import minutes_in_words
from harness.messages.navigation import show_button
from harness.messages.reply import Chip, Choices, Part, Reply, Span, reply, text
from harness.tasks.cards import ANSWER_BUTTONS, task_card
from harness.tasks.describe import chip_of, title
from harness.tasks.routines import is_routine
from harness.tasks.task import Task
from harness.tasks.tasklist import TaskList

MAX_NAMED = 2
"""On each line."""


@dataclass(frozen=True)
class Missed:
    tasks: TaskList
    finished: list[Task]
    risks: list[Risk]
    since: datetime
    now: datetime

    @property
    def passed(self) -> list[Task]:
        """Deadlines, one for each series. A routine that was missed is not owed."""
        found: dict[str, Task] = {}
        for task in self._present:
            is_late = task.due and task.is_overdue(self.now) and not is_routine(task)
            if task.due and is_late and end_of(task.due, self.now.tzinfo) > self.since:
                found.setdefault(task.parent or task.uuid, task)
        return list(found.values())

    @property
    def changed(self) -> dict[str, list[Task]]:
        """By heading. A change to a task that no other tool owns is taken to be their own."""

        def is_since(task: Task, field: str) -> bool:
            when = task.when(field)
            return when is not None and start_of(when, self.now.tzinfo) > self.since

        return {
            "New": [t for t in self._present if is_since(t, "entry") and source_of(t)],
            "Closed elsewhere": [t for t in self.finished if is_since(t, "end") and source_of(t)],
            "Back on your list": [t for t in self._present if is_since(t, "wait") and not t.parent],
        }

    @property
    def is_empty(self) -> bool:
        return not (self.passed or self.risks or any(self.changed.values()))

    @property
    def _present(self) -> list[Task]:
        return [task for task in self.tasks.ranked(self.now) if not task.is_waiting(self.now)]

    def draw(self, first: Task | None, side: str | None) -> Reply:
        now = self.now
        due = [t for t in self._present if t.due and day_of(t.due, now) == now.date()]
        since = full_date(day_of(self.since, now), now)
        passed = self.passed
        news = f"{count(len(passed), 'deadline')} passed" if passed else "No deadline passed"
        parts: list[Part] = [text(f"Welcome back. {news} since {since}.", style="heading")]
        parts += _line("Passed", [_named(task) for task in passed])
        for heading, changed in self.changed.items():
            parts += _line(heading, [_named(task) for task in changed if task not in passed])
        parts += _line("At risk", [self._shortfall(risk) for risk in self.risks])
        parts += _line(
            "Due today", [chip_of(t, self.tasks, now) for t in due if not t.is_overdue(now)]
        )
        if first:
            parts.append(task_card(first, self.tasks, now, ANSWER_BUTTONS, note="Start with this"))
        buttons = [show_button("Today's plan", PLAN_VIEW(str(now.date()), *filter(None, [side])))]
        if self.risks:
            buttons.append(show_button("The week", WEEK("0")))
        if waiting := len(backlog(self.tasks, now)):
            parts.append(text(f"{count(waiting, 'task')} overdue or stale.", style="aside"))
            buttons.insert(0, show_button("Triage", TRIAGE()))
        return reply(*parts, Choices(tuple(buttons)))

    def _shortfall(self, risk: Risk) -> str:
        task = self.tasks.tasks[risk.uuid]
        due = full_date(task.due or self.now, self.now)
        return f"{title(task)} ({minutes_in_words(risk.short)} short for {due})"


def _line(heading: str, names: list[str | Chip]) -> Iterator[Part]:
    if names:
        pieces = [piece for name in names[:MAX_NAMED] for piece in ("; ", name)][1:]
        more = and_more(len(names), MAX_NAMED)
        yield text(Span(f"{heading}: ", bold=True), *pieces, more)


def _named(task: Task) -> str:
    return title(task) + (f" (chase {clip(task.waiting_for, 40)})" if task.waiting_for else "")
