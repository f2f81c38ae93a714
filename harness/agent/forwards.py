"""Making a task of another person's message, without the model."""

from collections.abc import Sequence

from harness.common.words import clip, one_line
from harness.messages.incoming import Forward
from harness.messages.reply import Part
from harness.people.person import Actor
from harness.tasks.cards import added_cards
from harness.tasks.fields import MAX_TEXT_CHARS, TaskFields
from harness.tasks.service import TaskService

MAX_TITLE_CHARS = 120


def title_from(words: str, sender: str) -> str:
    return one_line(words, MAX_TITLE_CHARS) or f"Message from {sender or 'someone'}"


def source_notes(forward: Forward) -> list[str]:
    quoted = f"From {forward.sender}: {forward.text}" if forward.sender else forward.text
    return [note for note in (clip(quoted, MAX_TEXT_CHARS), forward.link) if note.strip()]


async def capture_forwards(
    service: TaskService, actor: Actor, forwards: Sequence[Forward]
) -> list[Part]:
    """The words are only copied: no date, field or command is read from them."""
    drafts = [
        TaskFields(
            description=title_from(forward.text, forward.sender),
            notes=source_notes(forward),
        )
        for forward in forwards
    ]
    added = await service.add(actor, drafts)
    return added_cards([each.task for each in added], await service.list_of(actor), actor.now)
