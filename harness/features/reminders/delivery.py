"""The message that a reminder sends when it rings."""

import secrets
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice, takewhile

from harness.common.errors import UserFacingError
from harness.common.words import count, full_date
from harness.features.nudges.buttons import NUDGE_BUTTONS
from harness.features.reminders.reminders import LATE, Reminder, advance, pick_destination
from harness.messages.reply import ActionType, Choices, Part, Span, reply, text
from harness.outbox.cards import Post
from harness.outbox.outbox import Outbox
from harness.people.person import Actor
from harness.scheduler.destinations import destinations
from harness.tasks.cards import task_card
from harness.tasks.reader import TaskReader

REMIND_AGAIN = ActionType[str, str]("remind_again")
"""Takes minutes, and the reminder's words."""
MAX_MISSED = 100
"""Counting stops here."""


def can_ring(actor: Actor, reminder: Reminder, outbox: Outbox) -> bool:
    candidates = destinations(actor.person, outbox, first=reminder.surface, is_timely=True)
    return pick_destination(actor.person, reminder.surface, None, candidates) is not None


async def ring(
    actor: Actor,
    reminder: Reminder,
    reader: TaskReader,
    outbox: Outbox,
    words: Sequence[Part] | None = None,
    *,
    outlives_task: bool = False,
) -> bool:
    """Once, however many times it was missed. Not at all if its task is finished.

    `words` are the model's, for a check-in. False if it has nowhere to ring, and so stays due.
    """
    now = actor.now
    candidates = destinations(actor.person, outbox, first=reminder.surface, is_timely=True)
    if not candidates:
        return False
    parts: list[Part] = [text("⏰ ", Span(reminder.text, bold=True))]
    if words:
        parts = [*words, text(f"You asked me to check in: {reminder.text}", style="aside")]
    if remark := _remark(reminder, now):
        parts.append(text(remark, style="aside"))
    project, is_wanted = None, True
    try:
        found = await reader.look_up(actor, [reminder.task]) if reminder.task else {}
        for task in found.values():
            parts.append(task_card(task, await reader.list_of(actor), now, NUDGE_BUTTONS))
            project, is_wanted = task.project, task.is_open or task.is_series
    except UserFacingError as fault:
        parts.append(text(f"I could not look up its task. {fault}", style="aside"))
    if project is None:
        delays = (("10", "In 10 min"), ("60", "In an hour"))
        parts.append(Choices(tuple(REMIND_AGAIN.button(s, m, reminder.text) for m, s in delays)))
    if not is_wanted:
        rest = reminder if outlives_task else replace(reminder, rule=None)
        await outbox.database.write(partial(advance, actor=actor, reminder=rest))
    elif destination := pick_destination(actor.person, reminder.surface, project, candidates):
        # `advance` commits with the card and prevents repeats, so the key can be random.
        key = f"reminder:{secrets.token_hex(8)}"
        post = Post(actor.person_id, key, destination, reply(*parts), "push", tell_model=True)
        await outbox.post(post, along_with=partial(advance, actor=actor, reminder=reminder))
    else:
        return False
    return True


def _remark(reminder: Reminder, now: datetime) -> str:
    """That it is late, how many rings it stands for, and that its repeat is over."""
    first, newest = reminder.ring_at.astimezone(now.tzinfo), _newest_time(reminder, now)
    said = [f"Late: this was for {full_date(newest, now)}."] if now - newest > LATE else []
    passed = takewhile(lambda at: at.timestamp() <= now.timestamp(), reminder.rings_after(first))
    if missed := len(list(islice(passed, MAX_MISSED))):
        how_many = "At least " * (missed == MAX_MISSED) + count(missed, "earlier ring")
        said.append(f"{how_many} did not reach you, from {full_date(first, now)}.")
    if reminder.rule and not next(reminder.rings_after(now), None):
        said.append("This was the last one.")
    return " ".join(said)


def _newest_time(reminder: Reminder, now: datetime) -> datetime:
    """The last one up to `now`, found by halving: a short repeat may have missed thousands."""
    newest = low = reminder.ring_at.astimezone(UTC)
    high = now.astimezone(UTC)
    while reminder.rule and high > low:
        middle = low + (high - low) / 2 if high - low > timedelta(minutes=1) else low
        following = next(reminder.rings_after(middle.astimezone(now.tzinfo)), None)
        if following and following.timestamp() <= now.timestamp():
            newest = low = following.astimezone(UTC)
        else:
            high = middle
    return newest
