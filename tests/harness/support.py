"""What the tests of pushes share."""

import asyncio
import json

from harness.people import directory
from harness.people.person import Link
from tests.tasks import record_of

WEDNESDAY = "2027-03-03T08:00"
"""The first morning plan after `START`."""


async def pushes_at(user, moment):
    """The new messages that reaching a moment brings."""
    before = user.chat
    await user.world.reaches(moment)
    return [message for message in user.chat if message not in before]


async def told_of(user, *commands, stdin=None):
    """Runs each command in a shell. Returns the new messages of the next 15 seconds."""
    before = user.chat
    for command in commands:
        await user.shell(*command.split(), stdin=stdin, hooks=False)
    await user.world.passes(seconds=8)
    await user.world.passes(seconds=6)
    return [message for message in user.chat if message not in before]


async def sets(user, *settings):
    for setting in settings:
        answer = await user.says(f"/set {setting}")
        assert "✓" in answer, answer


def order(message, *names):
    """Those of the names that the message holds, as they stand in it."""
    return sorted((name for name in names if name in message), key=message.text.index)


def importable(tasks):
    return "\n".join(json.dumps(record_of(task)) for task in tasks)


async def link_own_list(user, tasks):
    """Switches them to a Taskwarrior of their own that holds the tasks."""
    world, person = user.world, await user.person()
    data, taskrc = world.folder / "own", world.folder / "own.taskrc"
    (data / "hooks").mkdir(parents=True)
    taskrc.write_text(f"data.location={data}\nnews.version=99.99.99\n")
    filling = await asyncio.create_subprocess_exec(
        world.app.home.lists.binary.path,
        "import",
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        env={"TASKRC": str(taskrc), "HOME": str(world.folder)},
    )
    await filling.communicate(importable(tasks).encode())
    assert filling.returncode == 0
    link = Link(taskrc, data, data / "hooks")
    await world.app.home.database.write(
        lambda db: directory.switch_list(db, person.id, link, "Europe/Berlin", world.now)
    )
    return link
