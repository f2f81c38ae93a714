"""A list with years of history, and a busy calendar, as they stand on a given morning."""

import os
import subprocess
from datetime import UTC, datetime, time, timedelta
from functools import lru_cache
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from uuid import UUID

from aiohttp import web

from harness.people import directory
from harness.people.person import Link
from tests.standins.loopback import Loopback

TASKRC = """\
news.version=99.99.99
recurrence=off
journal.time=on
uda.estimate.type=duration
uda.estimate.label=Estimate
uda.ticket.type=string
uda.energy.type=string
uda.energy.values=high,low
"""
"""Taskwarrior would make instances by the machine's clock, which is not the test's."""

SUBJECTS = {
    "work.api": ("the rate limiter", "the paging bug", "the v2 schema", "the load test"),
    "work.hiring": ("the job advert", "the interview loop", "the take-home exercise"),
    "work.ops": ("the on-call rota", "the backup drill", "the alert rules", "the runbook"),
    "work": ("the roadmap", "the team survey", "the vendor list", "the travel claim"),
    "home": ("the boiler service", "the loft", "the spare keys", "the café loyalty card"),
    "home.garden": ("the hedge", "the shed roof", "the seed order"),
    "money": ("the pension statement", "the energy tariff", "the old subscriptions"),
    "health": ("the eye test", "the physio exercises"),
    "book": ("chapter three", "the outline", "the source list"),
    "": ("the old laptop", "the photo archive", "the bike"),
}
VERBS = ("Review", "Sort out", "Check", "Update", "Ask about", "Plan", "Finish", "Look into")
ENDINGS = ("", "", "again", "with Priya", "for Dana", "before the summer", "properly", "(part 2)")
TAGS = ("email", "errand", "deep", "quick", "phone")
NOTES = ("Dana has the numbers", "See last year's version", "Needs a quiet hour", "Tried once")

NOON = "Send the signed contract to Mei"
STARTED = "Draft the incident report"
DEADLINE = "Submit the grant application"
BLOCKER = "Get the budget sheet from finance"
NOTED = "Chase the data export"
BURIED = "Descale the espresso machine"
LIVE = (NOON, STARTED, DEADLINE, BLOCKER, NOTED)


def lived_in_tasks(now, seed=11):
    """About 250 open tasks, 60 of them long overdue, and 600 finished. Dates are datetimes."""
    random = Random(seed)

    def day(offset, hour=0):
        return datetime.combine(now.date() + timedelta(days=offset), time(hour), now.tzinfo)

    def task(description, age, **fields):
        uuid = str(UUID(int=random.getrandbits(128), version=4))
        made = {"entry": day(-age, 9), "modified": day(-age, 9)}
        return {"uuid": uuid, "description": description, "status": "pending"} | made | fields

    def ordinary(age, **fields):
        project = random.choice(list(SUBJECTS))
        words = random.choice(VERBS), random.choice(SUBJECTS[project]), random.choice(ENDINGS)
        sometimes = {
            "project": (bool(project), project),
            "priority": (0.25, random.choice("HMMMMLLL")),
            "tags": (0.4, random.sample(TAGS, random.randint(1, 2))),
            "estimate": (0.25, random.choice(("PT15M", "PT20M", "PT1H", "PT2H"))),
            "ticket": (0.5 * project.startswith("work."), f"OPS-{random.randrange(100, 999)}"),
            "energy": (0.1, random.choice(("high", "low"))),
            "notes": (0.2, {day(-age, 10): random.choice(NOTES)}),
        }
        chosen = {k: value for k, (share, value) in sometimes.items() if random.random() < share}
        return task(" ".join(words).strip(), age, **chosen | fields)

    def finished():
        end = day(-(ago := random.randrange(1, 1100)), random.randrange(9, 18))
        status = "completed" if random.random() < 0.92 else "deleted"
        record = ordinary(ago + random.randrange(1, 30), status=status, end=end, modified=end)
        if random.random() < 0.3:
            began = end - timedelta(minutes=random.randrange(15, 120))
            record["notes"] = {began: "Started task", end: "Stopped task"}
        return record

    def series(description, period, days, missed, project):
        first = {"recur": period, "rtype": "periodic", "project": project}
        template = task(description, days * missed + 1, **first, due=day(1 - days * missed))
        dues = [day(1 - days * (missed - index)) for index in range(missed + 1)]
        instances = [
            task(description, 1, **first, due=due, parent=template["uuid"], imask=index)
            for index, due in enumerate(dues)
        ]
        return [template | {"status": "recurring", "mask": "-" * len(dues)}, *instances]

    blocker = task(BLOCKER, 20, project="work", due=day(-6))
    live = [
        task(NOON, 3, project="work", due=day(0, 12), estimate="PT20M"),
        task(STARTED, 1, project="work.ops", start=day(-1, 16), estimate="PT1H"),
        task(DEADLINE, 30, project="work", priority="H", due=day(2), depends=[blocker["uuid"]]),
        blocker,
        task(
            NOTED,
            12,
            project="work.api",
            due=day(1),
            notes={day(-12, 9): "Priya said end of next week"},
        ),
        task(BURIED, 700, project="home"),
    ]
    overdue = [ordinary(ago + 20, due=day(-ago)) for ago in random.sample(range(15, 700), 60)]
    dated = [ordinary(10, due=day(ahead)) for ahead in (-2, -1, *random.sample(range(4, 120), 28))]
    undated = [ordinary(random.randrange(1, 1000)) for _ in range(132)]
    for record in random.sample(undated[20:], 10):
        record["depends"] = [random.choice(undated[:20])["uuid"]]
    hidden = [ordinary(40, wait=day(random.randrange(5, 200))) for _ in range(12)]
    repeating = [
        *series("Water the plants", "3d", 3, 5, "home"),
        *series("Hand in the timesheet", "weekly", 7, 3, "work"),
    ]
    history = [finished() for _ in range(600)]
    return [*overdue, *undated, *dated, *hidden, *repeating, *live, *history]


def write_store(folder, records, binary):
    """As 2.6's files, since the `import` of Taskwarrior 3 takes quadratic time."""
    pending = "".join(_line(record) for record in records if "end" not in record)
    completed = "".join(_line(record) for record in records if "end" in record)
    folder.mkdir(parents=True)
    for name, content in _store_files(pending, completed, binary).items():
        (folder / name).write_bytes(content)


@lru_cache(8)
def _store_files(pending, completed, binary):
    """Cached, since many tests want the same list and converting it is most of their work."""
    files = {"pending.data": pending.encode(), "completed.data": completed.encode()}
    if binary.major < 3:
        return files
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, name).write_bytes(content)
        subprocess.run(
            [binary.path, "rc.hooks=off", "rc.recurrence=off", "import-v2"],
            env={"HOME": folder, "TASKRC": os.devnull, "TASKDATA": folder},
            capture_output=True,
            check=True,
        )
        return {path.name: path.read_bytes() for path in Path(folder).glob("taskchampion.*")}


def busy_calendar(now):
    """Three years of single events, and the weekly round."""

    def event(number, title, start, minutes, rule=""):
        end = start + timedelta(minutes=minutes)
        return (
            f"BEGIN:VEVENT\r\nUID:{number}@example.com\r\nSUMMARY:{title}\r\n"
            f"DTSTART;TZID={now.tzinfo}:{start:%Y%m%dT%H%M%S}\r\n"
            f"DTEND;TZID={now.tzinfo}:{end:%Y%m%dT%H%M%S}\r\n"
            + (f"RRULE:{rule}\r\n" if rule else "")
            + "END:VEVENT\r\n"
        )

    def at(offset, hour, minute=0):
        return datetime.combine(now.date() + timedelta(days=offset), time(hour, minute))

    weekly = [
        ("Stand-up", at(-364, 9, 30), 15, "FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR"),
        ("One to one with Dana", at(-364, 11), 30, "FREQ=WEEKLY"),
        ("Planning", at(-363, 13), 120, "FREQ=WEEKLY"),
        ("Design review", at(-364, 14), 60, "FREQ=WEEKLY"),
    ]
    working_days = (offset for offset in range(-1000, 30) if at(offset, 0).weekday() < 5)
    single = [("Interview", at(offset, 15, 30), 45) for offset in working_days]
    events = "".join(event(number, *each) for number, each in enumerate(weekly + single))
    return f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{events}END:VCALENDAR\r\n".encode()


class BusyCalendar(Loopback):
    def __init__(self, now):
        super().__init__()
        self._now = now

    @property
    def feed(self):
        return f"{self.url.rstrip('/')}/busy.ics"

    def routes(self):
        return [web.get("/busy.ics", self._serve)]

    async def _serve(self, _):
        return web.Response(body=busy_calendar(self._now))


async def move_in(user, *more):
    """Links the person to a lived-in list. Returns the uuid of each description."""
    world, person = user.world, await user.person()
    records = [*lived_in_tasks(world.now.astimezone(person.zone)), *more]
    data, taskrc = world.folder / "lived-in", world.folder / "lived-in.taskrc"
    write_store(data, records, world.app.home.lists.binary)
    (data / "hooks").mkdir(exist_ok=True)
    taskrc.write_text(f"data.location={data}\n{TASKRC}")
    link = Link(taskrc, data, data / "hooks")
    await world.app.home.database.write(
        lambda db: directory.switch_list(db, person.id, link, person.zone.key, world.now)
    )
    await world.tick()
    return {record["description"]: record["uuid"] for record in records}


def _line(record):
    notes = {f"annotation_{_text(at)}": note for at, note in record.get("notes", {}).items()}
    fields = {name: value for name, value in record.items() if name != "notes"} | notes
    return "[" + " ".join(f'{name}:"{_text(value)}"' for name, value in fields.items()) + "]\n"


def _text(value):
    if isinstance(value, datetime):
        return str(int(value.astimezone(UTC).timestamp()))
    return ",".join(value) if isinstance(value, list) else str(value)
