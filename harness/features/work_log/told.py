"""Work that a person tells of afterwards: `/log`, the `log_work` tool, and their Undo."""

import asyncio
import re
from datetime import date, datetime, time, timedelta

from pydantic import Field
from sqlalchemy import Connection

from harness.agent.context.markup import data, element
from harness.common.clock import DAY
from harness.common.codec import Codec, digest
from harness.common.errors import CoachError
from harness.common.words import clip, day_of, duration, full_date, one_line
from harness.dates.day_ranges import read_day_ranges
from harness.dates.days import WEEKDAY, in_order
from harness.dates.lengths import parse_duration, read_length
from harness.dates.order import order_of
from harness.dates.spelling import tidy
from harness.dates.stored import parse_iso
from harness.dispatch.commands import MissingWords
from harness.dispatch.feature import Undoer
from harness.dispatch.receipts import about
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.dispatch.tools import Arguments, Reported, Tool, Toolbox
from harness.features.work_log import work_log
from harness.features.work_log.sightings import Sighting
from harness.features.work_log.tables import work_stretches
from harness.messages.reply import ActionType, Choices, Reply, reply
from harness.people.person import Actor
from harness.scheduler import times
from harness.store import journal
from harness.store.database import Database
from harness.store.journal import Entry
from harness.tasks.describe import quoted, title
from harness.tasks.fields import TaskFields
from harness.tasks.finished import FinishedTasks
from harness.tasks.search import FILLERS, matching, words_of
from harness.tasks.service import TaskService
from harness.tasks.task import Task

KIND = "work"
SIGHTING: Codec[Sighting] = Codec(Sighting)
LOG_ON = ActionType[int, str, str, str]("log_work")
"""Takes the minutes, the day, and a task or else the title of a new one."""
MAX_MINUTES = 24 * 60
MAX_CHOICES = 5
MAX_PHRASE_WORDS = 5
LATELY = timedelta(days=14)
EXAMPLE = "2h RFC yesterday"


class LogWork(Arguments):
    minutes: int
    day: str = Field("", description="or today")
    uuid: str = ""
    description: str = Field("", description="without uuid: adds a finished task")
    project: str = ""
    tags: list[str] = Field([])


def record(
    db: Connection, actor: Actor, task: Task, seen: Sighting, summary: str, step: str = ""
) -> None:
    work_log.store(db, actor.person_id, [seen])
    image = {"stretch": SIGHTING.dump(seen)} | about(task, "Logged")
    journal.record(db, actor, KIND, seen.task, summary, after=image, step=step)


def _undo(db: Connection, actor: Actor, entry: Entry) -> None:
    seen = SIGHTING.load((entry.after or {})["stretch"])
    if not actor.scope.admits(seen.project):
        raise CoachError("I left work that is no longer available here as it is.")
    work_log.store(db, actor.person_id, [], [seen])
    journal.record(db, actor, KIND, seen.task, "That time is no longer logged")


UNDOER = Undoer(KIND, _undo)


async def log_work(database: Database, tasks: TaskService, actor: Actor, asked: LogWork) -> str:
    """Returns its line of the receipt."""
    now = actor.now
    day = day_of(parse_iso(asked.day, actor.person.zone), now) if asked.day else now.date()
    _check(asked.minutes, day, now)
    if asked.uuid:
        task = (await tasks.require(actor, [asked.uuid]))[asked.uuid]
    else:
        draft = TaskFields(
            description=asked.description, project=asked.project, tags=asked.tags, done_at=str(day)
        )
        (added,) = await tasks.add(actor, [draft])
        if added.task is None:
            raise Reported(added.summary)
        task = added.task
    if task.is_series:
        raise CoachError(f"“{title(task)}” is a whole series.", remedy="Pick one of its tasks.")
    return await database.write(lambda db: _add(db, actor, task, asked.minutes, day))


def _check(minutes: int, day: date, now: datetime) -> None:
    if not 0 < minutes <= MAX_MINUTES:
        raise CoachError("I can log 1 minute to 24 hours on a day.", remedy="Log each day alone.")
    if day > now.date():
        raise CoachError(f"{full_date(day, now)} has not come yet, so I logged nothing.")


def _add(db: Connection, actor: Actor, task: Task, minutes: int, day: date) -> str:
    person, now, step = actor.person_id, actor.now, digest(task.uuid, minutes, str(day))
    for entry in journal.entries_of(db, person, actor.key):
        if entry.step == step:
            return entry.summary  # A rerun after a crash.
    midnight, length = times.at(day, time(), now), timedelta(minutes=minutes)
    start = max(midnight, min(times.at(day, time(12), now), now - length))
    taken = {s.start for s in work_log.sightings(db, person, work_stretches.c.task == task.uuid)}
    while start in taken:
        start += timedelta(seconds=1)
    that_day = work_log.stretches(db, person, midnight, times.at(day + DAY, time(), now))
    total = sum((each.length for each in that_day if each.task == task.uuid), length)
    summary = f"Logged {duration(length)} on {quoted(task)} for {full_date(day, now)}."
    summary += f" That makes {duration(total)} on it that day." if total > length else ""
    seen = Sighting(task.uuid, task.project, start, length.total_seconds(), "told")
    record(db, actor, task, seen, summary, step)
    return summary


async def _run_tool(box: Toolbox, asked: LogWork) -> str:
    return element("result", data(await log_work(box.database, box.tasks, box.actor, asked)))


LOG_WORK = Tool(
    "log_work",
    "Time worked without a timer.",
    LogWork,
    _run_tool,
    "Logging work",
    KIND,
)


async def log_command(finished: FinishedTasks, request: Request, typed: str) -> Reply:
    if not typed:
        raise MissingWords
    actor, now = request.actor, request.said_at
    ranked = (await request.tasks.list_of(actor)).ranked(actor.now)
    minutes, words, day = await asyncio.to_thread(_read, typed, ranked, actor, now)
    _check(minutes, day, now)
    ends = {t: day_of(t.moment("end") or now, now) for t in reversed(await finished.of(actor))}
    lately = [task for task, end in ends.items() if end >= day - LATELY]
    # One that was finished before that day may be the last of its kind, and not this one.
    current = [*ranked, *(task for task in lately if ends[task] >= day)]
    found, is_exact = await asyncio.to_thread(matching, words, current)
    if not (is_exact and len(found) == 1):
        found = found or await asyncio.to_thread(_alike, words, [*ranked, *lately])
        if found:
            labels = {t.uuid: _label(t, now) for t in found[:MAX_CHOICES]}
            buttons = [LOG_ON.button(labels[uuid], minutes, str(day), uuid, "") for uuid in labels]
            buttons.append(LOG_ON.button("A new, finished task", minutes, str(day), "", words))
            length = duration(timedelta(minutes=minutes))
            return reply(f"{length} on which task? Nothing is logged yet.", Choices((*buttons,)))
    uuid = found[0].uuid if found else ""
    asked = LogWork(minutes=minutes, day=str(day), uuid=uuid, description=words)
    await log_work(request.database, request.tasks, actor, asked)
    return reply()


async def log_on(request: Request, minutes: int, day: str, uuid: str, words: str) -> Result:
    if not request.still_offers(LOG_ON):
        return Toast("That has already been logged.")
    asked = LogWork(minutes=minutes, day=day, uuid=uuid, description=words)
    await log_work(request.database, request.tasks, request.actor, asked)
    return CardEdit(lambda _: reply())


def _alike(typed: str, tasks: list[Task]) -> list[Task]:
    """The titles with most of the typed words, each give or take a slip. The closest come first."""
    from rapidfuzz.distance import OSA

    wanted = [word for word in words_of(typed) if word not in FILLERS]

    def shared(task: Task) -> int:
        words = words_of(task.description)
        return sum(any(OSA.distance(w, x) <= (len(w) + 2) // 5 for x in words) for w in wanted)

    counts = {task: shared(task) for task in tasks}
    return sorted((t for t, n in counts.items() if 2 * n > len(wanted)), key=lambda t: -counts[t])


def _label(task: Task, now: datetime) -> str:
    end = task.moment("end")
    about = f"done {full_date(day_of(end, now), now)}" if end else clip(task.project, 20)
    return " · ".join(filter(None, [one_line(task.description, 36), about]))


def _read(typed: str, tasks: list[Task], actor: Actor, now: datetime) -> tuple[int, str, date]:
    """The length comes first or last, and the day may stand at either end of the rest."""
    titles = {task.description.casefold() for task in tasks}
    words, minutes, day = typed.split(), None, None
    # Or else "9-11 RFC" would be refused for its date.
    has_length = any(_take_minutes(rest) for rest in [words, *(rest for _, rest in _ends(words))])
    for _ in range(2 if has_length else 0):
        if minutes is None and (found := _take_minutes(words)):
            minutes, words = found
        is_title = " ".join(words).casefold() in titles
        if day is None and not is_title and (dated := _take_day(words, actor, now)):
            day, words = dated
    name = re.sub(r"(?i)^(?:on|for) | for$", "", " ".join(words))
    if minutes is None or not name:
        raise CoachError("How long, and on what?", remedy=f"For example: /log {EXAMPLE}")
    return minutes, name, day or now.date()


def _ends(words: list[str]) -> list[tuple[str, list[str]]]:
    """Each phrase at the start, then at the end, longest first, with the words that are left."""
    sizes = range(min(MAX_PHRASE_WORDS, len(words) - 1), 0, -1)
    first = [(" ".join(words[:size]), words[size:]) for size in sizes]
    return first + [(" ".join(words[-size:]), words[:-size]) for size in sizes]


def _take_minutes(words: list[str]) -> tuple[int, list[str]] | None:
    # A bare number is a length only at the start, and only if nothing else is: "3 reviews 2h".
    phrases = [each for each in _ends(words) if not each[0].isdecimal()]
    for phrase, rest in [*phrases, *_ends(words[:2])[:1]]:
        try:
            length = parse_duration(phrase)
        except CoachError:
            continue
        return round(length.total_seconds() / 60), words[1:] if phrase.isdecimal() else rest
    return None


def _has_length(words: list[str]) -> bool:
    found = (read_length(tidy(phrase)) for phrase, _ in _ends(words))
    return any(length and length.seconds for length in found)


def _take_day(words: list[str], actor: Actor, now: datetime) -> tuple[date, list[str]] | None:
    order = order_of(actor)
    for phrase, rest in _ends(words):
        tidied = tidy(in_order(phrase, order) if order else phrase)
        # Words such as "Sun" or "Tom" may begin a title.
        if tidied.isdecimal() or (words[-len(rest) :] == rest and len(tidied) <= 3):
            continue
        if _has_length(phrase.split()):
            continue  # "1h30 yesterday" is no time of day here.
        days = [first for first, last in read_day_ranges(tidied, now) if first == last]
        if days and re.fullmatch(rf"(?:on |this |last )?{WEEKDAY}", tidied):
            back = (now.weekday() - days[0].weekday()) % 7
            return now.date() - (back or 7 * tidied.startswith("last")) * DAY, rest
        past = {day for day in days if day <= now.date()}
        if len(past) > 1:
            raise CoachError(f"“{phrase}” could be two days.", remedy="Write the month's name.")
        if past or (days and "tomorrow" in tidied):
            return min(past or days), rest
    return None
