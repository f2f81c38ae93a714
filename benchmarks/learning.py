"""Learned lengths and pace on real work logs, each predicted from the past alone.

    python -m benchmarks.learning [FOLDER] [--tuning]

FOLDER holds sip.csv and renzo.csv, which docs/performance.md describes. `--tuning` shows only the
part on which constants may be chosen.
"""

import argparse
import csv
from collections import defaultdict
from datetime import date
from itertools import groupby
from pathlib import Path
from statistics import mean, median

from harness.features.work_log.learning import MAX_EXAMPLES
from harness.features.work_log.lengths import DEFAULT_MINUTES, Example, Lengths, terms_of
from harness.features.work_log.pace import usual_pace

LOGS = Path(__file__).parents[2] / "shared/cases/work-logs"
TUNING_PERSON, LAST_TUNING_YEAR = "13", 2010
POMODORO = 25
Row = dict[str, str]


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def length_errors(rows: list[Row]) -> dict[str, list[float]]:
    """For one person. A task is predicted from those finished before the day it was entered."""

    def example(row: Row) -> Example:
        terms = terms_of(row["title"], row["project"], [row["kind"]])
        estimate = max(1, round(60 * float(row["estimate_hours"])))
        return Example(terms, estimate, 60 * float(row["actual_hours"]))

    def known_on(row: Row) -> str:
        # Some were entered after they were finished, and must not be their own examples.
        return min(row["entered"], row["finished"])

    finished = [(r["finished"], example(r)) for r in sorted(rows, key=lambda r: r["finished"])]
    errors = defaultdict(list)
    for day, entered in groupby(sorted(rows, key=known_on), known_on):
        lengths = Lengths([each for end, each in finished if end < day][-MAX_EXAMPLES:])
        for task in map(example, entered):
            guesses = {
                "flat": DEFAULT_MINUTES,
                "learned": lengths.of(task.terms, None).minutes,
                "own": task.estimate or DEFAULT_MINUTES,
                "corrected": lengths.of(task.terms, task.estimate).minutes,
            }
            for name, guess in guesses.items():
                errors[name].append(max(guess / task.minutes, task.minutes / guess))
    return errors


def paced_days(rows: list[Row]) -> list[tuple[date, int, float]]:
    """Each day with work, the pace known that morning, and the minutes worked."""
    worked: defaultdict[date, float] = defaultdict(float)
    for row in rows:
        worked[date.fromisoformat(row["date"])] += POMODORO * float(row["actual_pomodoros"] or 0)
    return [
        (day, pace, minutes)
        for day, minutes in sorted(worked.items())
        if minutes and (pace := usual_pace(worked, day, lambda day: day.weekday() < 5))
    ]


def pace_figures(days: list[tuple[date, int, float]]) -> tuple[float, float]:
    """The share of days that reached the pace, and of the time worked that it filled."""
    filled = sum(min(pace, minutes) for _, pace, minutes in days)
    return mean(m >= pace for _, pace, m in days), filled / sum(m for _, _, m in days)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=LOGS)
    parser.add_argument("--tuning", action="store_true")
    asked = parser.parse_args()
    if not all((asked.folder / name).exists() for name in ("sip.csv", "renzo.csv")):
        print(f"Skipped: {asked.folder} lacks sip.csv or renzo.csv.")
        return
    tasks, days = read(asked.folder / "sip.csv"), paced_days(read(asked.folder / "renzo.csv"))
    for part in ("tuning",) if asked.tuning else ("tuning", "held out"):
        is_tuning, errors = part == "tuning", defaultdict[str, list[float]](list)
        for person in sorted({row["person"] for row in tasks}):
            if (person == TUNING_PERSON) == is_tuning:
                own = length_errors([row for row in tasks if row["person"] == person])
                print(f"{part}, person {person}: {_medians(own)}")
                for name, values in own.items():
                    errors[name] += values
        print(f"{part}, {len(errors['own'])} tasks: {_medians(errors)}")
        chosen = [each for each in days if (each[0].year <= LAST_TUNING_YEAR) == is_tuning]
        reached, filled = pace_figures(chosen)
        print(f"{part}, {len(chosen)} days: pace reached on {reached:.1%}, filling {filled:.1%}")


def _medians(errors: dict[str, list[float]]) -> str:
    return ", ".join(f"{name} {median(values):.3f}x" for name, values in errors.items())


if __name__ == "__main__":
    main()
