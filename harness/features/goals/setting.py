"""Setting a goal, by `set_goal` or in typed words."""

import re
from dataclasses import replace
from functools import partial

from pydantic import Field
from sqlalchemy import Connection

from harness.agent.context.markup import data, element
from harness.common.codec import digest
from harness.common.errors import CoachError
from harness.dates.lengths import parse_duration
from harness.dispatch.confirmation import Effect
from harness.dispatch.tools import Arguments, Surprise, Tool, Toolbox
from harness.features.goals import goals
from harness.features.goals.criteria import criteria_for, read_criteria
from harness.features.goals.goals import Goal, Unit
from harness.people.person import Actor
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.filters import check_filter

EXAMPLES = "/goals run 3 times a week, or /goals book 5h a week"
MAX_NAME_CHARS = 60
MAX_AMOUNT_WORDS = 5
MAX_TARGET = {"times": 100, "minutes": 100 * 60}
_WEEKLY = re.compile(r"(?i)(.+?)(?: (?:a|per|each|every) week| ?/ ?w(?:ee)?k| weekly)\b[.!]?(.*)")
_TIMES = re.compile(r"(?i)(\d{1,6}|[a-z]+?) ?(?:times?|x|×|days?|sessions?)|(\d{1,6}|once|twice)")
_COUNTING = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBERS = {"once": 1, "twice": 2} | {word: n for n, word in enumerate(_COUNTING, 1)}


class SetGoal(Arguments):
    name: str
    filter: str = Field("", description="what counts: project:, +tags, title words, or")
    target: int = Field(description="a week; 0 ends it")
    unit: Unit | None = None


def read_goal(typed: str) -> SetGoal:
    """ "run 3 times a week", "5h a week on the book", "book 5h a week project:novel", "end run"."""
    typed = " ".join(typed.split())
    if found := _WEEKLY.fullmatch(typed):
        words, rest = found[1].split(), found[2].strip()
        for size in range(min(MAX_AMOUNT_WORDS, len(words)), 0, -1):
            if amount := _amount(" ".join(words[-size:])):
                name = re.sub(r"(?i)^(?:add|set) | for$|:$", "", " ".join(words[:-size]))
                if not name:
                    name, rest = re.sub(r"(?i)^(?:on|of|for) ", "", rest), ""
                if not rest or re.search(r"[:+/]", rest):
                    return SetGoal(name=name, filter=rest, target=amount[0], unit=amount[1])
    elif ended := re.fullmatch(r"(?i)(?:end|stop|delete|remove) (.+)|(.+) (?:0|off)", typed):
        return SetGoal(name=ended[1] or ended[2], target=0)
    raise CoachError("A goal is a name and an amount a week.", remedy=f"For example: {EXAMPLES}")


def _amount(phrase: str) -> tuple[int, Unit] | None:
    if times := _TIMES.fullmatch(phrase):
        number = (times[1] or times[2]).lower()
        if number.isdecimal() or number in _NUMBERS:
            return _NUMBERS.get(number) or int(number), "times"
    try:
        return round(parse_duration(phrase).total_seconds() / 60), "minutes"
    except CoachError:
        return None


def set_goal(db: Connection, actor: Actor, asked: SetGoal, tasks: TaskList) -> str:
    """Returns its line of the receipt, or "" if the goal was already so."""
    old, new = _old_and_new(db, actor, asked, tasks)
    return "" if old == new else goals.change(db, actor, old, new)


def with_target(goal: Goal, target: int, unit: Unit, actor: Actor) -> Goal:
    if target == goal.target and unit == goal.unit:
        return goal
    return replace(goal, target=target, unit=unit, since=actor.now.date(), offered_on=None)


def _old_and_new(
    db: Connection, actor: Actor, asked: SetGoal, tasks: TaskList
) -> tuple[Goal | None, Goal | None]:
    name = " ".join(asked.name.replace("\0", "").split())
    if not 0 < len(name) <= MAX_NAME_CHARS:
        raise CoachError(f"A goal needs a name of 1 to {MAX_NAME_CHARS} characters.")
    old = goals.named(db, actor, name)
    if asked.target == 0:
        if old is None:
            raise CoachError(f"There is no goal called “{name}”.", remedy="/goals lists them.")
        return old, None
    unit = asked.unit or (old.unit if old else "times")
    if not 0 < asked.target <= MAX_TARGET[unit]:
        raise CoachError("A goal is 1 to 100 times a week, or 1 minute to 100 hours.")
    if typed := asked.filter.strip():
        check_filter(typed)
        criteria = read_criteria(typed)
    else:
        criteria = old.criteria if old else criteria_for(name, {t.project for t in tasks.open})
    counted = criteria.narrowed(actor.scope).filter
    if old is None:
        key = digest(actor.person.secret, actor.key, name, length=8)
        return None, Goal(key, name, counted, asked.target, unit, actor.now.date(), actor.surface)
    return old, replace(with_target(old, asked.target, unit, actor), filter=counted)


async def _run(box: Toolbox, asked: SetGoal) -> str:
    tasks = await box.tasks.list_of(box.actor)
    line = await box.database.write(partial(set_goal, actor=box.actor, asked=asked, tasks=tasks))
    return element("result", data(line)) if line else Surprise("It was already so.")


async def _effects(box: Toolbox, asked: SetGoal) -> list[Effect]:
    tasks = await box.tasks.list_of(box.actor)
    old, new = await box.database.read(lambda db: _old_and_new(db, box.actor, asked, tasks))
    if old is None or old == new:
        return []
    return [Effect("a goal", digest(old), goals.summary(old, new), (old.key,), False)]


SET_GOAL = Tool(
    "set_goal",
    "A weekly habit or time target. To count work, make the call that its <log> names.",
    SetGoal,
    _run,
    "Setting a goal",
    goals.KIND,
    _effects,
)
