"""How often a typed date is read rightly, asked about, missed or silently misread.

    python -m benchmarks.phrases [--show] [DateTimeModel.json [--half even|odd] [--order day|month]]

Without a path it reads tests/cases/phrases.json. The path is that of
Specs/DateTime/English/DateTimeModel.json in Microsoft's Recognizers-Text. Of its sentences, those
count that hold one date or time which is not past. `--order` stands for a person who has already
answered the question about 03/04.
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from harness.common.errors import CoachError
from harness.dates.days import DateOrder
from harness.dates.lines import read_line
from harness.dates.lists import split_list
from harness.dates.readings import Speaker
from harness.features.reminders.typed import read_reminders
from harness.features.tasks.buttons import read_move
from harness.features.tasks.quick_add import parse_task

OWN = Path(__file__).parents[1] / "tests/cases/phrases.json"
OUTCOMES = ("right", "asked", "undated", "wrong")
Result = tuple[str, str, object]
"""The outcome, the phrase, and what was read."""


def own_results() -> Iterator[Result]:
    speaker = Speaker(datetime(2027, 3, 2, 10, tzinfo=ZoneInfo("Europe/Berlin")))
    for case in json.loads(OWN.read_text("utf-8"))["phrases"]:
        if case["command"] in ("add", "remind", "move"):
            meant = [
                list(map(_comparable, each)) for each in (case["right"], *case.get("also", ()))
            ]
            read = partial(_read, case["command"], case["text"], speaker)
            yield _judged(case["text"], read, meant)


def public_results(path: Path, half: str | None, order: DateOrder | None) -> Iterator[Result]:
    cases = json.loads(path.read_text("utf-8-sig"))
    for case in cases[half == "odd" :: 2 if half else 1]:
        found = case["Results"] if "Context" in case else []
        if len(found) != 1 or found[0]["TypeName"].split(".")[1] not in (
            "date",
            "time",
            "datetime",
        ):
            continue
        now = datetime.fromisoformat(case["Context"]["ReferenceDateTime"][:19])
        now = now.replace(tzinfo=ZoneInfo(case["Context"].get("Zone", "UTC")))
        values = (
            each.get("value", "") for each in (found[0].get("Resolution") or {}).get("values", ())
        )
        if meant := [[{"due": due}] for value in values for due in _not_past(value, now)]:
            yield _judged(case["Input"], partial(_due, case["Input"], Speaker(now, order)), meant)


def _not_past(value: str, now: datetime) -> list[str]:
    if not value[:1].isdigit():
        return []
    if len(value) == len("15:00:00"):
        days = (date.fromordinal(now.toordinal() + ahead) for ahead in (0, 1))
        return [due for day in days if (due := f"{day}T{value[:5]}") > now.isoformat()][:1]
    # The corpus writes "end of day" as its last second, which here is a whole day.
    due = value.removesuffix(" 23:59:59").replace(" ", "T")[:16]
    return [due] if due >= now.isoformat()[: len(due)] else []


def _due(text: str, speaker: Speaker) -> list[dict[str, Any]]:
    when = read_line(text, speaker).when
    return [{"due": when.isoformat()[:16]} if when else {}]


def _read(command: str, text: str, speaker: Speaker) -> list[dict[str, Any]]:
    rows: list[Any]
    if command == "add":
        rows = [parse_task(line, speaker) for line in split_list(text)]
    elif command == "remind":
        typed = read_reminders(text, speaker)
        rows = [
            {"text": each.text, "at": each.at.isoformat(), "recur": each.rule} for each in typed
        ]
    else:
        when = read_move(text, date(2027, 3, 10), speaker).when
        rows = [when and when.isoformat()]
    return list(map(_comparable, rows))


def _comparable(row: str | dict[str, Any]) -> dict[str, Any]:
    """The labels give a repeat in free words, so only its presence and first date are compared."""
    if isinstance(row, str):
        return {"due": row[:16]}
    kept = {name: row.get(name) for name in ("description", "text", "project", "priority", "tags")}
    kept["due"] = (row.get("due") or row.get("at") or "")[:16]
    kept["repeats"] = bool(row.get("recur") or row.get("repeats"))
    return {name: value for name, value in kept.items() if value}


def _judged(
    text: str, read: Callable[[], list[dict[str, Any]]], meant: list[list[dict[str, Any]]]
) -> Result:
    try:
        rows = read()
    except CoachError as question:
        return "right" if meant == [[{"due": "ASK"}]] else "asked", text, str(question)
    if rows in meant:
        return "right", text, rows
    is_undated = "due" in meant[0][0] and not any("due" in row for row in rows)
    return "undated" if is_undated else "wrong", text, (rows, meant)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", nargs="?", type=Path)
    parser.add_argument("--half", choices=("even", "odd"))
    parser.add_argument("--order", choices=("day", "month"))
    parser.add_argument("--show", action="store_true", help="list what was not read rightly")
    args = parser.parse_args()
    results = list(
        public_results(args.corpus, args.half, args.order) if args.corpus else own_results()
    )
    for result in sorted(results, key=lambda each: each[0]) if args.show else ():
        if result[0] != "right":
            print(*result, sep=" | ")
    counts = Counter(outcome for outcome, _, _ in results)
    for outcome in OUTCOMES:
        number = counts[outcome]
        print(f"{outcome:8}{number:4} of {len(results)}  {number / len(results):.1%}")


if __name__ == "__main__":
    main()
