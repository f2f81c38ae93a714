"""Changes made elsewhere, as one silent message that keeps itself up to date."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from harness.common.codec import Codec
from harness.common.ids import Destination
from harness.features.nudges import triggers
from harness.features.nudges.triggers import Trigger
from harness.messages.reply import Part, Span, reply, text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.store.flags import read_flag, set_flag
from harness.tasks.cards import NO_BUTTONS, task_card
from harness.tasks.reader import TaskReader

OPEN_FOR = timedelta(hours=4)
MAX_LINES = 10
WORDS = {"added": "added", "finished": "finished", "deleted": "deleted", "redated": "re-dated"}


@dataclass(frozen=True)
class Summary:
    began: datetime
    kinds: dict[str, str]
    """What happened to each task, oldest first."""


SUMMARY: Codec[Summary] = Codec(Summary)


async def tell_changes(
    actor: Actor, destination: Destination, batch: list[Trigger], reader: TaskReader, outbox: Outbox
) -> None:
    now = actor.now
    flag = f"summary:{actor.surface}:{actor.scope}"
    stored = await outbox.database.read(partial(read_flag, person=actor.person_id, key=flag))
    summary = SUMMARY.load(stored) if stored else None
    if not (summary and timedelta() <= actor.clock() - summary.began < OPEN_FOR):
        summary = Summary(actor.clock(), {})
    for trigger in batch:
        if trigger.kind in WORDS:
            was = summary.kinds.pop(trigger.task, None)
            is_still_new = was == "added" and trigger.kind == "redated"
            summary.kinds[trigger.task] = "added" if is_still_new else trigger.kind

    tally = Counter(summary.kinds.values())
    totals = ", ".join(f"{tally[kind]} {word}" for kind, word in WORDS.items() if tally[kind])
    parts: list[Part] = [text(Span("Changed elsewhere: ", bold=True), totals)]
    newest = list(summary.kinds)[-MAX_LINES:]
    tasks = await reader.list_of(actor)
    for name, task in (await reader.look_up(actor, newest)).items():
        what = WORDS[summary.kinds[name]].capitalize()
        parts.append(task_card(task, tasks, now, NO_BUTTONS, note=what if len(tally) > 1 else ""))
    if len(summary.kinds) > MAX_LINES:
        parts.append(text(f"…and {len(summary.kinds) - MAX_LINES} earlier.", style="aside"))

    def record_sent(db: Connection) -> None:
        triggers.mark_told(db, actor.person_id, batch, now)
        set_flag(db, actor.person_id, flag, now, SUMMARY.dump(summary))

    key = f"{flag}:{summary.began.timestamp()}"
    post = Post(actor.person_id, key, destination, reply(*parts), "push", silent=True)
    await outbox.post(post, replace=True, along_with=record_sent)
