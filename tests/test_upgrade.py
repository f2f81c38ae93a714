"""What 0.1.0 stored, opened by today's code. tests/data/0.1.0/README.md says what is in it."""

import json
import os
import subprocess
from datetime import date, datetime, timedelta
from functools import cache
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import pytest
from sqlalchemy import NullPool, create_engine, select

from bot.backup import rows
from bot.backup.restore import restore
from bot.settings import Settings
from harness.people.preferences import to_image
from harness.store.tables import metadata
from migrations.runner import changing_schema, upgrade
from tests.adapters.web.visitors import Visitor
from tests.standins.users import Button, Message, State
from tests.world import BERLIN

MEMORIES = {
    "Prefers mornings for deep work",
    "Run a marathon",
    "Likes green tea",
    "Lives in Kiel",
    "Friend keeps bees",
}
NEXT_RINGS = {
    "Pills": "03-02 20:00",
    "Stand-up": "03-03 09:15",
    "Passport": "03-03 12:00",
    "Parcel": "03-03 15:00",
    "Gym": "03-04 18:00",
    "Payroll": "03-05 14:00",
    "Bins": "03-07 19:00",
    "Meter": "03-31 11:00",
}


@cache
def data_folder():
    binary = os.environ.get("COACH_TASK_BIN", "task")
    version = subprocess.run([binary, "--version"], capture_output=True, text=True, check=True)
    return Path(__file__).parent / "data" / "0.1.0" / f"taskwarrior{version.stdout[0]}"


def old_marks(prefix):
    with ZipFile(data_folder() / "backup.zip") as archive:
        marks = map(json.loads, archive.read("database/marks.jsonl").splitlines())
    return [mark["value"] for mark in marks if mark["key"].startswith(prefix)]


def berlin(text):
    return datetime.fromisoformat(f"2027-{text}").replace(tzinfo=BERLIN)


class Upgrade:
    """A world whose chats hold what 0.1.0 sent, at the moment when 0.1.0 stopped."""

    def __init__(self, world):
        self.world, self.me = world, world.telegram
        with ZipFile(data_folder() / "chats.zip") as archive:
            self.old = json.loads(archive.read("chats.json"))
        world.now = datetime.fromisoformat(self.old["now"])
        self.uuids = self.old["tasks"]
        sent = {}
        for name, server in (("telegram", world.telegram_server), ("slack", world.slack_server)):
            user = getattr(world, name).user
            for each in self.old[name]:
                buttons = [Button(**button) for button in each["buttons"]]
                state = State(each["text"], buttons=buttons, raw=each["raw"])
                message = Message(each["id"], each["chat"], state, on_change=user.changed.notify)
                sent[message.id] = server._messages[message.chat, message.id] = message
                user.messages.append(message)
        self.cards = {name: sent[id] for name, id in self.old["cards"].items()}
        self.me.pins.append(self.cards["panel"])
        # A platform never uses an id twice.
        world.telegram_server._ids = count(10_000)
        world.telegram_server._update_ids = count(800_000)
        for part in (world.slack_server, world.slack_server.socket, world.slack_server.views):
            part._ids = count(10_000)
        world.now += timedelta(seconds=5)

    async def in_place(self):
        settings = Settings(**self.world.values())
        with ZipFile(data_folder() / "home.zip") as archive:
            archive.extractall(self.world.home)
        if settings.database_url:
            (self.world.home / "coach.db").unlink()
            engine = create_engine(settings.sqlalchemy_url, poolclass=NullPool)
            with changing_schema(engine) as db, ZipFile(data_folder() / "backup.zip") as archive:
                upgrade(db, "0001")
                for table in rows.tables_of(db).values():
                    rows.load(db, table, archive)
        await self.world.start()
        return self

    async def from_backup(self):
        settings = Settings(**self.world.values())
        await restore(settings, data_folder() / "backup.zip", self.world.now, force=False)
        await self.world.start()
        return self

    async def presses(self, label, card, index=0):
        """The button as 0.1.0 sent it, even if the message has been redrawn since."""
        message = self.cards[card]
        return await self.me.presses(label, (*message.history, message.state)[0], index)

    async def rows(self, table):
        query = select(metadata.tables[table])
        return await self.world.app.home.database.read(lambda db: db.execute(query).all())

    async def task(self, name):
        return await self.me.task(self.uuids[name])

    async def due(self, name):
        return datetime.fromisoformat((await self.task(name))["due"])

    async def settings(self):
        return to_image((await self.me.person()).preferences)

    async def memories(self):
        return {row.content for row in await self.rows("memories")}

    async def rings(self):
        return {row.text: row.ring_at for row in await self.rows("reminders")}

    async def planned(self):
        (row,) = await self.rows("plans")
        return {name for name, uuid in self.uuids.items() if uuid in row.plan}

    async def told_by(self, moment):
        before = len(self.me.chat)
        await self.world.reaches(moment)
        return "\n".join(message.text for message in self.me.chat[before:])


@pytest.fixture
async def upgraded(unstarted):
    return await Upgrade(unstarted).in_place()


@pytest.fixture(params=["in_place", "from_backup"])
async def either(request, unstarted):
    return await getattr(Upgrade(unstarted), request.param)()


async def test_everything_that_was_stored_is_there(either):
    me, world = either.me, either.world
    assert await either.memories() == MEMORIES
    assert [row.last_day for row in await either.rows("memories") if row.last_day] == [
        date(2027, 10, 1)
    ]
    assert await either.rings() == {text: berlin(at) for text, at in NEXT_RINGS.items()}
    assert {"Draft", "Taxes"} <= await either.planned()

    chosen = await either.settings()
    assert (chosen["morning"], chosen["evening"]) == ("08:30:00", "18:45:00")
    assert (chosen["quiet"]["start"], chosen["cap"], chosen["push"]) == ("23:00:00", 20, "telegram")

    assert {"Dentist 🦷", "Added", "New name", "Chore 24"} <= set(await me.pending())
    (series,) = await me.tasks("status:recurring")
    assert (series["description"], series["recur"]) == ("Rent", "monthly")
    # Taskwarrior timed the work by the real clock, so its length is whatever 0.1.0 wrote down.
    ((project, start, seconds),) = map(json.loads, old_marks("worked:"))
    (worked,) = await either.rows("work_stretches")
    assert (worked.task, worked.project) == (either.uuids["Report"], project)
    assert (worked.start, worked.seconds) == (datetime.fromisoformat(start), seconds)
    put_off = [row.task for row in await either.rows("postponements")]
    assert put_off == [either.uuids["Dentist"]] * len(old_marks("put-off:")) != []

    at_work = await world.slack.says("/tasks")
    assert "Taxes" in at_work
    assert "Dentist" not in at_work
    friends = await world.someone("telegram:8").says("/tasks")
    assert "Friend's task" in friends
    assert "Taxes" not in friends


async def test_reminders_ring_on_time_and_keep_their_rules(either):
    after_that = {
        "Pills": "03-03 20:00",
        "Stand-up": "03-04 09:15",
        "Gym": "03-08 18:00",
        "Payroll": "03-19 14:00",
        "Bins": "03-14 19:00",
        "Meter": "04-30 11:00",
    }
    for text, at in NEXT_RINGS.items():
        assert text in await either.told_by(berlin(at))
        following = berlin(after_that[text]) if text in after_that else None
        assert (await either.rings()).get(text) == following


async def test_a_snooze_ends_on_time_and_nothing_is_told_twice(either):
    assert await either.told_by(berlin("03-02 11:05")) == ""
    assert "Later" not in await either.told_by(berlin("03-02 11:59"))
    assert "Later" in await either.told_by(berlin("03-02 12:00"))


async def test_unanswered_messages_are_answered_once(upgraded, model):
    asked = json.dumps([request.body for request in model.requests])
    assert "First unanswered" in asked
    assert "Second unanswered" in asked
    assert any(message.id >= 10_000 for message in upgraded.me.chat)
    assert all(row.is_done for row in await upgraded.rows("inbox"))

    requests = len(model.requests)
    await upgraded.world.restart()
    assert len(model.requests) == requests


async def test_a_browser_stays_signed_in(upgraded):
    visitor = Visitor(upgraded.world)
    async with visitor.http:
        visitor.http.cookie_jar.update_cookies(upgraded.old["cookies"])
        assert (await visitor.connects())["type"] == "history"


async def test_the_old_database_is_backed_up_first(upgraded):
    (file,) = upgraded.world.home.glob("backups/before-migration-*.zip")
    with ZipFile(file) as archive:
        assert b"Run a marathon" in archive.read("database/memories.jsonl")


async def test_old_buttons_on_tasks_work(either):
    await either.presses("Next", "list")
    assert either.cards["list"].edits
    first, second = (
        {n for n in range(1, 25) if f"Chore {n:02}" in state}
        for state in (either.cards["list"].history[0], either.cards["list"])
    )
    assert second
    assert first.isdisjoint(second)

    await either.presses("Done", "choice")
    assert len(await either.me.tasks("project:chores", "status:completed")) == 1
    await either.world.slack.presses("Done", either.cards["slack list"])
    assert (await either.task("Taxes"))["status"] == "completed"

    await either.presses("Tomorrow", "move menu")
    assert await either.due("Shifted") == berlin("03-03 11:15")
    await either.me.says("2027-03-12 15:00", reply_to=either.cards["date prompt"])
    assert await either.due("Chosen") == berlin("03-12 15:00")

    await either.presses("An hour", "nudge")
    assert "Nudged" not in await either.told_by(berlin("03-02 11:59"))
    assert "Nudged" in await either.told_by(berlin("03-02 12:01"))


async def test_old_buttons_on_reminders_memories_and_plans_work(either):
    await either.presses("Cancel", "reminders")
    assert "Pills" not in await either.rings()
    await either.presses("In 10 min", "ring")
    await either.presses("May", "date question")
    rings = await either.rings()
    assert rings["Stretch"] == either.world.now + timedelta(minutes=10)
    assert rings["Visa"] == berlin("05-04 10:00")

    await either.presses("Delete", "memories")
    assert len(await either.memories()) == len(MEMORIES) - 1
    await either.presses("Start", "plan")
    assert "start" in await either.task("Draft")
    assert await either.presses("Go through", "review")
    await either.presses("Next", "panel")
    assert "Chore" in either.cards["panel"]


async def test_a_waiting_confirm_makes_its_changes_and_retry_asks_again(upgraded, model):
    assert (await upgraded.task("Doomed"))["status"] == "pending"
    await upgraded.presses("Confirm", "confirm deletion")
    assert (await upgraded.task("Doomed"))["status"] == "deleted"
    await upgraded.presses("Confirm", "confirm changes")
    assert len(await upgraded.me.tasks("priority:L")) == 6

    model.will_call("add_tasks", tasks=[{"description": "Tried again"}])
    await upgraded.presses("Retry", "retry")
    assert "Tried again" in await upgraded.me.pending()
    assert "What about the failed one?" in json.dumps(model.requests[-1].body)


async def test_undo_takes_back_each_kind_of_old_change(either):
    for card in (
        *("plan saved", "setting changed", "reminder cancelled", "reminder set", "nudge"),
        *("memory changed", "memory added"),
        *("task deleted", "task changed", "task done", "task added"),
    ):
        await either.presses("Undo", card)

    pending = await either.me.pending()
    assert {"Deleted", "Renamed", "Finished"} <= set(pending)
    assert "Added" not in pending
    assert await either.memories() == MEMORIES - {"Likes green tea", "Lives in Kiel"} | {
        "Lives in Bonn"
    }
    rings = await either.rings()
    assert rings["Library"] == berlin("03-03 16:00")
    assert "Parcel" not in rings
    assert (await either.settings())["evening"] == "17:30:00"
    assert "Report" in await either.planned()
    assert not [row for row in await either.rows("notices") if "snooze" in row.kind]


async def test_the_undo_command_finds_the_last_old_change_and_its_receipt(upgraded):
    await upgraded.me.says("/undo")

    assert "Report" in await upgraded.planned()
    assert not any("Undo" in label for label in upgraded.cards["plan saved"].labels)
