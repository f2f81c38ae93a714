"""Typed lines as new tasks."""

import asyncio

from harness.common.errors import CoachError
from harness.dates.lists import split_list
from harness.dispatch.questions import speaker_of
from harness.dispatch.request import Request
from harness.features.tasks.quick_add import parse_task
from harness.tasks.fields import TaskFields
from harness.tasks.service import MAX_TASKS_PER_CALL


async def read_tasks(request: Request, typed: str) -> list[TaskFields]:
    """One for each line, except those handed to the model."""
    lines, speaker = split_list(typed), speaker_of(request)
    if not lines and any(map(str.isalpha, typed)):
        raise CoachError("There is nothing to add: every line is ticked or a heading.")
    if not 0 < len(lines) <= MAX_TASKS_PER_CALL:
        raise CoachError(
            f"I can add 1 to {MAX_TASKS_PER_CALL} tasks at a time, one on each line.",
            remedy="For example: /add Call the dentist tomorrow 3pm",
        )
    own = [line for line in lines if line not in speaker.handed_over]
    return await asyncio.to_thread(
        lambda: [TaskFields(**parse_task(each, speaker)) for each in own]
    )
