"""Asking, once, how much of a timer that was left running was work."""

import re
from dataclasses import replace
from datetime import datetime, timedelta

from sqlalchemy import Connection

from harness.common.clock import MINUTE
from harness.common.errors import ALREADY_ANSWERED, CoachError
from harness.common.words import duration, full_date
from harness.dates.lengths import parse_duration
from harness.dates.spelling import tidy
from harness.dates.times import read_times
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.features.work_log import told, work_log
from harness.features.work_log.observing import running_timer
from harness.features.work_log.sightings import Sighting, forgotten_from
from harness.features.work_log.tables import work_stretches
from harness.messages.incoming import ButtonPress
from harness.messages.reply import ActionType, Choices, Reply, reply, text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.people.sides import Sides
from harness.scheduler import times
from harness.scheduler.destinations import destination_for
from harness.tasks.describe import quoted, title
from harness.tasks.reader import TaskReader
from harness.tasks.task import Task

WORKED = ActionType[str, str]("worked")
"""Takes the timer, and the minutes; without them, the typed reply says."""
LIKELY_MINUTES = (30, 60, 120)
ASK_WITHIN = timedelta(days=30)
"""Some people keep a task started for months, as a mark and not a timer."""
MAX_AT_ONCE = 3
LATER = timedelta(hours=3)


class ForgottenTimers:
    def __init__(self, reader: TaskReader, outbox: Outbox) -> None:
        self._reader = reader
        self._outbox = outbox

    async def ask(self, actor: Actor) -> datetime | None:
        """Returns when there will be another to ask about."""
        person, now = actor.person, actor.now
        active = [task for task in (await self._reader.list_of(actor)).open if task.is_active]
        timers = await self._outbox.database.read(lambda db: _unsettled(db, actor, active))
        due, coming = [], []
        for timer in timers:
            side = Sides(self._outbox.work_surface).of(person, timer.project)
            at = times.may_nudge_from(person.preferences, now, side)
            if timer.state == "running":
                at = max(at, _next_morning(timer, actor))
            if at > now:
                coming.append(at)
            else:
                due.append(timer)
        if due:
            tasks = await self._reader.look_up(actor, {timer.task for timer in due})
            known = [timer for timer in due if timer.task in tasks]
            for timer in known[:MAX_AT_ONCE]:
                await self._ask_about(actor, timer, tasks[timer.task])
            coming += [now + LATER] if len(known) > MAX_AT_ONCE else []
        return min(coming, default=None)

    async def _ask_about(self, actor: Actor, timer: Sighting, task: Task) -> None:
        if destination := destination_for(actor.person, self._outbox, task.project):
            key = f"timer:{timer.task}:{timer.start.timestamp()}"
            question = _question(timer, task, actor)

            def mark_asked(db: Connection) -> None:
                # Read again, since the timer may have been stopped meanwhile.
                rows = [seen for seen in _of_task(db, actor, timer) if seen.start == timer.start]
                open_ones = [s for s in rows or [timer] if s.state in ("running", "to_ask")]
                work_log.store(db, actor.person_id, [replace(s, state="asked") for s in open_ones])

            post = Post(actor.person_id, key, destination, question, "push", tell_model=True)
            await self._outbox.post(post, along_with=mark_asked)


def _of_task(db: Connection, actor: Actor, timer: Sighting) -> list[Sighting]:
    return work_log.sightings(db, actor.person_id, work_stretches.c.task == timer.task)


def _unsettled(db: Connection, actor: Actor, active: list[Task]) -> list[Sighting]:
    """One for each timer, whatever saw it, unless another source has its true length."""
    person = actor.person_id
    timers = [running_timer(db, person, task) for task in active]
    timers += work_log.sightings(db, person, work_stretches.c.state == "to_ask")
    found: list[Sighting] = []
    for timer in timers:
        if timer.state == "asked" or actor.now - timer.start > ASK_WITHIN:
            continue
        settled = (s for s in _of_task(db, actor, timer) if s.state in ("believed", "asked"))
        others = (s for s in (*settled, *found) if s.task == timer.task and s.source != "told")
        if not any(timer.is_same_work(other) and other.end >= timer.start for other in others):
            found.append(timer)
    return found


def _next_morning(timer: Sighting, actor: Actor) -> datetime:
    late = forgotten_from(timer.start, actor.person.zone).astimezone(actor.person.zone)
    return times.next_at(actor.person.preferences.morning or times.USUAL_START, late)


def _question(timer: Sighting, task: Task, actor: Actor) -> Reply:
    now, hours = actor.now, actor.person.preferences.hours
    since, is_running = full_date(timer.start, now), timer.state == "running"
    ran = timer if not is_running else replace(timer, seconds=(now - timer.start).total_seconds())
    whole = round(ran.seconds / 60)
    labels = {minutes: duration(minutes * MINUTE) for minutes in LIKELY_MINUTES}
    start = timer.start.astimezone(now.tzinfo)
    rest_of_day = (times.next_at(hours.end, start) - timer.start) // MINUTE
    buttons = [(label, minutes) for minutes, label in labels.items()]
    if hours.includes(start.time()) and 0 < rest_of_day < whole:
        buttons.append((f"Until end of my day ({hours.end:%H:%M})", rest_of_day))
    elif not is_running and whole <= told.MAX_MINUTES:
        buttons.append(("All of it", whole))
    state = "has been running since" if is_running else f"ran for {duration(whole * MINUTE)} from"
    asked = (
        f"The timer on “{title(task)}” {state} {since}. How long did you really work? "
        "Tap one, or reply with a length. Until then I count none of it."
    )
    kept = told.SIGHTING.dump(ran)
    choices = (WORKED.button(label, kept, str(n)) for label, n in [*buttons, ("None", 0)])
    return Reply((text(asked), Choices(tuple(choices))), on_reply=WORKED(kept, ""))


async def answer(request: Request, kept: str, chosen: str) -> Result:
    actor, timer = request.actor, told.SIGHTING.load(kept)
    is_tap = isinstance(request.arrival, ButtonPress)
    if is_tap and not request.still_offers(WORKED):
        return Toast(ALREADY_ANSWERED)
    typed = (request.values or {}).get("text", "")
    length = int(chosen) * MINUTE if chosen else _read_answer(typed, timer, actor)
    if length > max(timer.end, actor.now) - timer.start:
        raise CoachError("That is longer than the timer ran.", remedy="Reply with a length.")
    task = (await request.tasks.require(actor, [timer.task]))[timer.task]
    if (
        task.is_active
        and task.moment("start") == timer.task_start
        and not request.tasks.is_read_only
    ):
        await request.tasks.press(actor, task.uuid, "stop")
    seen = replace(
        timer,
        project=task.project,
        seconds=length.total_seconds(),
        source="answer",
        state="believed",
    )
    day = full_date(timer.start.astimezone(actor.person.zone).date(), actor.now)
    summary = f"Logged {duration(length) if length else 'no time'} on {quoted(task)} for {day}."
    await request.write(lambda db, who: told.record(db, who, task, seen, summary))
    return CardEdit(lambda shown: shown.without(WORKED)) if is_tap else reply()


def _read_answer(typed: str, timer: Sighting, actor: Actor) -> timedelta:
    """A length, "none", or "until 6pm"."""
    words = re.sub(r"^(?:about|around|roughly|maybe|just|only) ", "", tidy(typed))
    if words in ("none", "nothing", "no", "zero", "none of it"):
        return timedelta()
    if words in ("all", "all of it"):
        return timer.end - timer.start
    until = re.fullmatch(r"(?:until|till|to) (.+)", words)
    if until:
        # A bare "5" is whichever 5 o'clock came first.
        bare = re.fullmatch(r"(?:1[0-2]|[1-9])(?:[:.]\d\d)?", until[1])
        readings = [f"{until[1]}am", f"{until[1]}pm"] if bare else [until[1], f"at {until[1]}"]
        if not (hours := [hour for reading in readings for hour in read_times(reading)]):
            raise CoachError("Until what time?", remedy="Reply with “until 6pm”, or with a length.")
        start = timer.start.astimezone(actor.person.zone)
        return min(times.next_at(hour, start) for hour in hours) - timer.start
    return parse_duration(words)
