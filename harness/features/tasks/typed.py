"""Typed lines as new tasks."""

import asyncio

from harness.common.errors import CoachError
from harness.dispatch.request import Request
from harness.features.tasks.quick_add import parse_task, split_list
from harness.tasks.fields import TaskFields
from harness.tasks.service import MAX_TASKS_PER_CALL


async def read_tasks(request: Request, typed: str) -> list[TaskFields]:
    """One for each line."""
    lines, now = split_list(typed), request.said_at
    if not 0 < len(lines) <= MAX_TASKS_PER_CALL:
        raise CoachError(
            f"I can add 1 to {MAX_TASKS_PER_CALL} tasks at a time, one on each line.",
            remedy="For example: /add Call the dentist tomorrow 3pm",
        )
    return await asyncio.to_thread(lambda: [TaskFields(**parse_task(line, now)) for line in lines])
