"""The scheduler beside taskcheck and CP-SAT, on generated weeks: `python -m benchmarks.week`.

taskcheck reads the real clock and counts in days, so a week starts tomorrow, and every deadline is
the end of a day. All three get the same free time. Times are CPU times.
"""

import json
import os
import re
import resource
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from itertools import accumulate
from pathlib import Path
from random import Random
from statistics import median
from time import process_time
from uuid import UUID
from zoneinfo import ZoneInfo

import click

from benchmarks.lists import taskwarrior
from benchmarks.report import Row, Table, hardware
from harness.common.ids import PersonId
from harness.dates.stored import stamp
from harness.features.calendar.agenda import Agenda
from harness.features.calendar.snapshot import Meeting
from harness.features.week.inputs import Inputs
from harness.features.week.scheduler import schedule
from harness.features.week.timeline import without
from harness.features.week.week import work_out
from harness.features.work_log.learning import Learned
from harness.people.person import Person
from harness.people.preferences import Preferences
from harness.people.sides import Sides
from harness.tasks.tasklist import TaskList
from harness.taskwarrior.records import Record

WORKING_DAYS = 5
HOURS = (9 * 60, 17 * 60)
PRIORITIES = {1: "L", 2: "M", 3: "H"}
FAST = "--no-auto-adjust-urgency"
TODAY = datetime.now(UTC).date()


@dataclass(frozen=True)
class Job:
    uuid: str
    minutes: int
    value: int
    day: int | None
    """Of its deadline. Tomorrow is 0."""
    depends: list[str]


@dataclass(frozen=True)
class Case:
    jobs: list[Job]
    meetings: list[list[tuple[int, int]]]
    """For each day, in minutes from its midnight."""

    def free(self) -> list[list[tuple[int, int]]]:
        return [without([HOURS], day) for day in self.meetings]

    def value(self, met: set[str]) -> int:
        return sum(job.value for job in self.jobs if job.uuid in met)


def generate(random: Random, tasks: int, deadlines: int, days: int = WORKING_DAYS) -> Case:
    jobs: list[Job] = []
    for number in range(tasks):
        depends = [random.choice(jobs).uuid] if jobs and random.random() < 0.15 else []
        day = random.randrange(days) if number >= tasks - deadlines else None
        uuid = str(UUID(int=random.getrandbits(128), version=4))
        minutes = random.choice((15, 30, 45, 60, 90, 120))
        jobs.append(Job(uuid, minutes, random.randint(1, 3), day, depends))
    starts = (random.sample(range(*HOURS, 30), random.randint(1, 5)) for _ in range(days))
    meetings = [[(at, at + random.choice((30, 60))) for at in day] for day in starts]
    return Case(random.sample(jobs, len(jobs)), meetings)


def moment(day: int, minute: int = 0) -> datetime:
    return datetime.combine(TODAY, time(), UTC) + timedelta(days=day + 1, minutes=minute)


def records(case: Case, estimate: str) -> list[Record]:
    return [
        {"uuid": job.uuid, "description": job.uuid[:8], "status": "pending"}
        | {"entry": stamp(moment(-2)), "priority": PRIORITIES[job.value]}
        | {estimate: f"PT{job.minutes // 60}H{job.minutes % 60}M"}
        | ({"depends": job.depends} if job.depends else {})
        | ({} if job.day is None else {"due": stamp(moment(job.day, 24 * 60 - 1))})
        for job in case.jobs
    ]


def inputs_of(case: Case) -> Inputs:
    zone, now = ZoneInfo("UTC"), moment(0)
    preferences = Preferences("UTC", days=tuple(moment(d).weekday() for d in range(WORKING_DAYS)))
    person = Person(PersonId(1), True, preferences, "", zone, None, None, False, now, None, ())
    agendas = {
        moment(day).date(): Agenda(
            tuple(Meeting("", moment(day, s), moment(day, e)) for s, e in at)
        )
        for day, at in enumerate(case.meetings)
    }
    tasks = TaskList(records(case, "estimate"), zone)
    return Inputs(person, Sides(None), tasks, agendas, (), (), Learned({}))


def milliseconds(run: Callable[..., object], *arguments: object) -> float:
    began = process_time()
    run(*arguments)
    return (process_time() - began) * 1000


def coach(case: Case) -> tuple[set[str], float]:
    week = work_out(inputs_of(case), moment(0))
    met = {job.uuid for job in case.jobs if job.day is not None and job.uuid not in week.short}
    return met, milliseconds(schedule, week.problem)


def taskcheck(peer: Path, case: Case, *flags: str) -> tuple[set[str], float]:
    with tempfile.TemporaryDirectory() as home:
        path = f"{Path(taskwarrior().path).parent}{os.pathsep}{os.defpath}"

        def run(*command: str | Path, typed: str = "") -> str:
            env = {"HOME": home, "PATH": path, "TZ": "UTC"}
            done = subprocess.run(command, input=typed, env=env, text=True, capture_output=True)
            if done.returncode:
                raise click.ClickException(f"{command[0]} failed: {done.stderr[-500:]}")
            return done.stdout

        Path(home, ".taskrc").write_text(f"data.location={home}\nnews.version=99.99.99\n")
        run(peer / "bin/taskcheck", "--install", typed="y\n" * 3)
        hours = {moment(day).weekday(): spans for day, spans in enumerate(case.free())}
        lines = (
            f"{moment(day):%A} = ".lower()
            + str(
                [[m // 60 + m % 60 / 100 for m in s] for s in hours.get(moment(day).weekday(), [])]
            )
            for day in range(7)
        )
        settings = "\n".join(["[time_maps.work]", *lines, "[scheduler]", "days_ahead = 7"])
        Path(home, ".config/task/taskcheck.toml").write_text(settings + "\n[calendars]\n")
        tasks = [record | {"time_map": "work"} for record in records(case, "estimated")]
        run("task", "import", typed=json.dumps(tasks))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run(peer / "bin/taskcheck", "--schedule", *flags)
        taken = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        notes = {r["uuid"]: r.get("scheduling", "") for r in json.loads(run("task", "export"))}
    due = (job for job in case.jobs if job.day is not None)
    return {job.uuid for job in due if _is_met(job, notes[job.uuid])}, taken * 1000


def _is_met(job: Job, note: str) -> bool:
    """It writes a line for each day, in whole minutes, so each may be one short."""
    assert job.day is not None
    lines = re.findall(r"(\d{4}-\d\d-\d\d) - P(?:\d+D)?T?(?:(\d+)H)?(?:(\d+)M)?", note)
    in_time = [line for line in lines if date.fromisoformat(line[0]) <= moment(job.day).date()]
    return sum(int(h or 0) * 60 + int(m or 0) + 1 for _, h, m in in_time) >= job.minutes


def optimum(peer: Path, cases: list[Case]) -> list[set[str]]:
    weeks = [
        {
            "tasks": list(map(asdict, case.jobs)),
            "free_until": list(accumulate(sum(e - s for s, e in day) for day in case.free())),
        }
        for case in cases
    ]
    command = [peer / "bin/python", "-I", Path(__file__).with_name("week_oracle.py")]
    return list(
        map(set, json.loads(subprocess.check_output(command, input=json.dumps(weeks), text=True)))
    )


def compare(
    peer: Path, cases: list[Case], label: str, *, is_overloaded: bool, is_slow: bool
) -> list[Row]:
    ours, best = list(map(coach, cases)), optimum(peer, cases)
    peers = {"fast mode": [taskcheck(peer, case, FAST) for case in cases]}
    counts = {name: sum(len(met) for met, _ in runs) for name, runs in peers.items()}
    if is_slow:
        peers["default mode"] = [taskcheck(peer, case) for case in cases]
    met, fast, most = sum(len(m) for m, _ in ours), counts["fast mode"], sum(map(len, best))
    pairs = [pair for runs in peers.values() for pair in zip(ours, runs, strict=False)]
    value = sum(case.value(m) for case, (m, _) in zip(cases, ours, strict=True))
    best_value = sum(map(Case.value, cases, best))
    taken = median(ms for _, ms in ours)
    rows = [
        Row("weeks with fewer met", sum(len(a[0]) < len(b[0]) for a, b in pairs), "", most=0),
        Row("deadlines met", met, "", counts, least=fast * (1.5 if is_overloaded else 1)),
        Row("deadlines met", met, "", {"CP-SAT": most}, least=0.97 * most),
        Row("the same by priority", value, "", {"CP-SAT": best_value}, least=0.97 * best_value),
        *(
            Row("time", taken, "ms", {name: median(ms for _, ms in runs)}, most_times=0.01)
            for name, runs in peers.items()
        ),
        Row(
            "`work_out`",
            median(milliseconds(work_out, inputs_of(c), moment(0)) for c in cases),
            "ms",
        ),
    ]
    return [replace(row, measure=f"{label}: {row.measure}") for row in rows]


def at_scale(random: Random, deadlines: int) -> list[Row]:
    """After accepting, a meeting takes tomorrow morning and a long task falls due the day after."""
    case = generate(random, 5000, deadlines, days=28)
    week = work_out(inputs_of(case), moment(0))
    blocks = tuple(slot.block for day in week.days for slot in day.slots)
    urgent = Job(str(UUID(int=1)), 240, 3, 1, [])
    changed = Case([*case.jobs, urgent], [[(9 * 60, 12 * 60)], *case.meetings[1:]])
    times = {
        "scheduler": milliseconds(schedule, week.problem),
        "`work_out`": milliseconds(work_out, inputs_of(case), moment(0)),
        "`work_out`, accepted and then changed": milliseconds(
            work_out, replace(inputs_of(changed), accepted=blocks), moment(0)
        ),
    }
    label = f"5,000 tasks, {deadlines:,} due"
    return [Row(f"{label}: {name}", taken, "ms", most=1000) for name, taken in times.items()]


@click.command()
@click.argument("peer", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seed", default=0)
@click.option("--weeks", default=10, help="Of each load.")
@click.option("--slow", is_flag=True, help="Also taskcheck's default mode: up to minutes a week.")
def main(peer: Path, seed: int, weeks: int, slow: bool) -> None:
    """PEER is a virtual environment with taskcheck 1.6.0 and ortools."""
    random, rows, note = Random(seed), [], hardware()
    for deadlines in (20, 50):
        cases = [generate(random, 200, deadlines) for _ in range(weeks)]
        rows += compare(
            peer.absolute(), cases, f"{deadlines} due", is_overloaded=deadlines > 20, is_slow=slow
        )
    rows += [row for deadlines in (100, 1250, 5000) for row in at_scale(random, deadlines)]
    click.echo(Table(f"{weeks} weeks of 200 tasks at each load, beside taskcheck", note, rows))


if __name__ == "__main__":
    main()
