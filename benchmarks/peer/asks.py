"""What the person asks, and the answer that the model gives to it through every bot."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from random import Random
from typing import Any, Literal

Kind = Literal["add", "finish", "move", "remind", "remember", "today", "talk"]
Record = dict[str, Any]

EVERYDAY: tuple[Kind, ...] = ("add", "finish", "move", "remind", "remember")
A_DAY: tuple[Kind, ...] = (
    *("today", "add", "talk", "finish", "move", "talk"),
    *("remind", "add", "finish", "remember", "talk", "finish"),
)
MEMORIES = (
    "Works best before noon",
    "Leads the API team, with Dana as manager",
    "Is writing a book on weekends",
    "Picks up the children on Wednesdays",
    "Puts off phone calls",
    "Likes short, direct answers",
    "Wants to run a half marathon in autumn",
    "Starts more easily with a ten-minute first step",
)
NEW_FACTS = (
    *("I swim on Thursday evenings", "my sister is called Noor", "long meetings drain me"),
    *("I commute by train", "music helps me concentrate", "I am learning Portuguese"),
    *("lunch is never before one", "our dog needs an early walk"),
)
ERRANDS = (
    *("Buy printer ink", "Return the library novels", "Renew my passport", "Order new curtains"),
    *("Oil the gate hinge", "Frame the concert poster", "Collect the dry cleaning"),
    *("Sharpen the kitchen knives", "Donate winter coats", "Replace the smoke alarm battery"),
    *("Wrap a present for Noor", "Reserve theatre seats", "Defrost the freezer"),
    *("Top up my rail card", "Mend the tent zip", "Cancel the magazine"),
)
PEOPLE = ("the dentist", "Grandma", "the plumber", "Uncle Theo", "the bank", "our landlord", "Ines")
ADVICE = (
    "Start with the contract for Mei, since it is due at noon and takes twenty minutes. Then go "
    "back to the incident report. After lunch, ask finance for the budget sheet, which is holding "
    "up the grant application."
)
SYMPATHY = "That sounds like a lot. Pick the smallest piece, give it ten minutes, and then see."


@dataclass(frozen=True)
class Ask:
    kind: Kind
    words: str
    answer: str
    subject: str = ""
    """The task's title, the reminder's text or the fact."""
    uuid: str = ""
    when: datetime | None = None

    @property
    def day(self) -> str:
        return f"{self.when:%Y-%m-%d}"

    @property
    def time(self) -> str:
        return f"{self.when:%Y-%m-%dT%H:%M}"


TODAY = Ask("today", "what should I do today?", ADVICE)
TALK = Ask("talk", "I am finding it hard to get going", SYMPATHY)


class Asker:
    """Enough for a week with no request made twice. The same seed gives the same requests."""

    def __init__(self, records: Sequence[Record], now: datetime, seed: int) -> None:
        plain = _plain_tasks(records)
        self._tasks: Iterator[Record] = iter(Random(seed).sample(plain, len(plain)))
        self._errands, self._facts, self._people = iter(ERRANDS), iter(NEW_FACTS), cycle(PEOPLE)
        # After the run's end, since nanobot would call the model to deliver a reminder.
        self._later = (now + timedelta(days=10)).replace(hour=16, minute=0, second=0, microsecond=0)

    def ask(self, kind: Kind) -> Ask:
        when, day = self._later, f"{self._later:%-d %B}"
        match kind:
            case "add":
                title = next(self._errands)
                answer = f"Added, and due on {day}."
                return Ask(kind, f"add “{title}” for {day}", answer, title, when=when)
            case "finish":
                title, uuid = self._next_task()
                return Ask(kind, f"mark “{title}” done", "That is done. Nice work.", title, uuid)
            case "move":
                title, uuid = self._next_task()
                return Ask(kind, f"move “{title}” to {day}", f"Moved to {day}.", title, uuid, when)
            case "remind":
                text = f"Ring {next(self._people)}"
                words = f"remind me on {day} at 16:00: {text}"
                return Ask(kind, words, f"I will remind you on {day} at four.", text, when=when)
            case "remember":
                fact = next(self._facts)
                return Ask(kind, f"remember that {fact}", "I will keep that in mind.", fact)
            case "today":
                return TODAY
            case "talk":
                return TALK

    def _next_task(self) -> tuple[str, str]:
        record = next(self._tasks)
        return record["description"], record["uuid"]


def _plain_tasks(records: Sequence[Record]) -> list[Record]:
    """Open tasks that their titles name alone, and that no other task or series hangs on."""
    pending = [record for record in records if record["status"] == "pending"]
    titles = Counter(record["description"] for record in pending)
    blockers = {uuid for record in pending for uuid in record.get("depends", ())}
    return [
        record
        for record in pending
        if sum(n for title, n in titles.items() if record["description"] in title) == 1
        if record["uuid"] not in blockers and not record.keys() & {"depends", "wait", "recur"}
        if "(" not in record["description"]
    ]
