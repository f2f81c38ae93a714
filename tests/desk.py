"""The owner's list, reached through the task service as well as the chat and the shell."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from harness.dispatch.request import Request
from harness.dispatch.undo import take_back
from harness.people import directory
from harness.people.person import Actor, Link
from harness.people.scope import Scope
from harness.store import journal
from harness.tasks.fields import TaskChange, TaskFields
from tests.world import Someone


def lasting(record):
    return {k: v for k, v in record.items() if k not in ("modified", "id", "urgency")}


async def sit_down(unstarted):
    world = await unstarted.start(slack_bot_token=None, slack_app_token=None)
    return Desk(world, world.telegram.user)


class Desk(Someone):
    """Each write is a turn of its own, and `key` names the last."""

    key = None

    @property
    def service(self):
        return self.world.app.coach.tasks

    @property
    def version(self):
        return self.service.lists.binary.major

    async def wrapper(self):
        await self.service.list_of(await self.actor())
        return self.service.lists.wrapper(await self.person())

    async def actor(self, key=None, *, within=None, **traits):
        person = await self.person()
        if within:
            scoped = replace(person.preferences, scopes={"telegram": Scope((within,))})
            person = replace(person, preferences=scoped)
        key = key or secrets.token_hex(4)
        return Actor(person, "telegram", key, lambda: self.world.now, **traits)

    async def turn(self):
        actor = await self.actor()
        self.key = actor.key
        return actor

    async def add(self, description, **fields):
        draft = TaskFields(description=description, **fields)
        (outcome,) = await self.service.add(await self.turn(), [draft])
        assert outcome.is_changed, outcome.summary
        return outcome.uuid

    async def update(self, uuid, **fields):
        return (await self.service.update(await self.turn(), [TaskChange(uuid=uuid, **fields)]))[0]

    async def press(self, uuid, action):
        return await self.service.press(await self.turn(), uuid, action)

    async def undo(self, key=None):
        features = self.world.app.coach.features
        asked = await self.request()
        undone = await take_back(
            features, asked.database, asked.tasks, asked.actor, key or self.key
        )
        return undone.notes

    async def request(self, key=None):
        database = self.world.app.home.database
        return Request(await self.actor(key), None, None, database, self.service)

    async def journal(self, key=None):
        read = partial(journal.entries_of, person=(await self.person()).id, key=key or self.key)
        return await self.world.app.home.database.read(read)

    async def found(self, typed, **traits):
        tasks = await self.service.find(await self.actor(**traits), typed)
        return sorted(task.description for task in tasks)

    async def records(self):
        return {task["uuid"]: lasting(task) for task in await self.tasks()}

    async def asks(self, *calls, answer="Done!"):
        """One turn in which the model makes these (tool, arguments) calls, a round each."""
        for name, arguments in calls:
            self.world.model.will_call(name, **arguments)
        self.world.model.will_say(answer)
        return await self.says("See to it, please")

    async def links(self, taskrc="", *, sync=False):
        folder = self.world.folder / 'their "own" it\'s'
        link = Link(folder / "taskrc", folder / "data", folder / "data" / "hooks", sync)
        link.hooks.mkdir(parents=True)
        link.taskrc.write_text(f"news.version=99.0.0\n{taskrc}\n")
        person = await self.person()
        await self.world.app.home.database.write(
            lambda db: directory.switch_list(db, person.id, link, "Europe/Berlin", self.world.now)
        )
        await self.wrapper()
        return link

    async def hook(self, name, script, shell="/bin/sh"):
        path = (await self.wrapper()).paths.hooks / name
        path.write_text(f"#!{shell}\n{script}\n")
        path.chmod(0o700)
        return path

    def keeps_real_time(self):
        """Taskwarrior makes instances by the machine's clock."""
        self.world.now = datetime.now(UTC)
        return self.world.now
