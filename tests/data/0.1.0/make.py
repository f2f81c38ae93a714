"""Makes this folder's data. It runs only in a checkout of 0.1.0: see README.md."""

import asyncio
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from bot.backup.archive import write_backup
from harness.people import codes
from tests.adapters.web.visitors import Visitor
from tests.world import World

LEFT_OUT = {"hooks", "backups", "address", "terminal.token"}
"""The hooks and the last two belong to one machine and one run."""
REMINDERS = {
    "Passport": ("2027-03-03T12:00", None),
    "Pills": ("2027-03-02T20:00", "daily"),
    "Stand-up": ("2027-03-03T09:15", "weekdays"),
    "Gym": ("2027-03-04T18:00", "mon,thu"),
    "Bins": ("2027-03-07T19:00", "weekly"),
    "Meter": ("2027-03-31T11:00", "monthly"),
}


async def live(world, cards):
    """Tuesday 2 March 2027, from 10:00 to 11:00 in Berlin."""
    me, slack, model = world.telegram, world.slack, world.model

    async def asks(tool, user=me, **arguments):
        model.will_call(tool, **arguments)
        model.will_say("Right.")
        return await user.says("Please see to it")

    async def name_of(table, column, words):
        query = f"SELECT name FROM {table} WHERE {column} = '{words}'"
        return await world.app.home.database.read(lambda db: db.exec_driver_sql(query).scalar())

    async def opens(label, card):
        await me.presses(label, card)
        return card

    await me.arrives()
    await slack.arrives()
    friend = world.someone("telegram:8")
    await friend.says(await pairing_code(world))
    await friend.says("/add Friend's task")
    await friend.says("/memory add Friend keeps bees")

    uuids = {}
    for name in ("Report", "Taxes", "Draft", "Finished", "Renamed", "Deleted", "Doomed"):
        uuids[name] = await me.has(name, project="work")
    for name in ("Later", "Nudged", "Shifted", "Chosen"):
        uuids[name] = await me.has(name, due="2027-03-02T11:15")
    uuids["Dentist"] = await me.has("Dentist 🦷", due="2027-03-04", project="home")
    chores = await me.has(*(f"Chore {n:02}" for n in range(1, 25)), project="chores")
    await me.says("/set scope slack project:work")
    for setting in ("morning 8:30", "quiet 23:00-06:00", "cap 20", "push telegram"):
        await me.says(f"/set {setting}")
    await me.says("/memory add Prefers mornings for deep work")
    await asks("save_memory", type="preference", content="Run a marathon", until="2027-10-01")
    for text, (at, repeat) in REMINDERS.items():
        await asks("set_reminder", text=text, at=at, **({"repeat": repeat} if repeat else {}))
    await me.says("/remind every 2 weeks on friday 14:00 Payroll")
    await me.says("/remind in 50 min Stretch")
    await asks(
        "add_tasks", tasks=[{"description": "Rent", "due": "2027-04-01", "recur": "monthly"}]
    )
    await asks("save_plan", uuids=[uuids["Report"], uuids["Draft"]])
    for day in ("2027-03-05", "2027-03-08", "2027-03-09", "2027-03-10"):
        await asks("update_tasks", changes=[{"uuid": uuids["Dentist"], "due": day}])
    await asks("set_task_status", uuids=[uuids["Report"]], action="start")
    await world.passes(minutes=25)
    await asks("set_task_status", uuids=[uuids["Report"]], action="stop")
    await world.passes(minutes=25)
    cards["ring"] = next(m for m in reversed(me.chat) if "Stretch" in m)
    cards["nudge"] = nudge = next(m for m in reversed(me.chat) if "Nudged" in m)
    await world.passes(minutes=10)

    def row_of(name):
        return sorted(("Later", "Nudged", "Shifted", "Chosen"), key=nudge.text.index).index(name)

    await me.presses("Snooze", nudge, row_of("Later"))
    await me.presses("An hour", nudge)
    await me.presses("Snooze", nudge, row_of("Nudged"))

    async def details(name):
        return await me.presses("Details", await me.says(f"/tasks {uuids[name]}"))

    async def listed(name):
        card = await me.says(f"/tasks {uuids[name]}")
        return card if any("Move" in x for x in card.labels) else await details(name)

    cards["move menu"] = await opens("Move", await listed("Shifted"))
    cards["date prompt"] = await me.presses("Pick", await opens("Move", await listed("Chosen")))
    cards["list"] = await me.says("/tasks project:chores")
    cards["choice"] = await me.says("/done Chore")
    cards["date question"] = await me.says("/remind 4/5 10:00 Visa")
    cards["review"] = await me.says("/review")
    cards["slack list"] = await slack.says(f"/tasks {uuids['Taxes']}")

    cards["task added"] = await me.says("/add Added")
    cards["task done"] = await me.says("/done Finished")
    change = {"uuid": uuids["Renamed"], "description": "New name"}
    cards["task changed"] = await asks("update_tasks", changes=[change])
    asked = await asks("set_task_status", uuids=[uuids["Deleted"]], action="delete")
    cards["task deleted"] = await opens("Confirm", asked)
    cards["memory added"] = await me.says("/memory add Likes green tea")
    await me.says("/memory add Lives in Bonn")
    cards["memory changed"] = await asks(
        "update_memory",
        id=await name_of("memories", "content", "Lives in Bonn"),
        content="Lives in Kiel",
    )
    cards["reminder set"] = await me.says("/remind tomorrow 15:00 Parcel")
    await me.says("/remind tomorrow 16:00 Library")
    cards["reminder cancelled"] = await asks(
        "cancel_reminder", id=await name_of("reminders", "text", "Library")
    )
    cards["setting changed"] = await me.says("/set evening 18:45")
    cards["plan saved"] = await asks("save_plan", uuids=[uuids["Draft"], uuids["Taxes"]])
    cards["plan"] = await me.says("/today")
    cards["memories"] = await me.says("/memory")
    cards["reminders"] = await me.says("/remind")
    cards["panel"] = me.pinned
    cards["confirm deletion"] = await asks(
        "set_task_status", uuids=[uuids["Doomed"]], action="delete"
    )
    changes = [{"uuid": uuid, "priority": "L"} for uuid in chores[:6]]
    cards["confirm changes"] = await asks("update_tasks", changes=changes)
    model.will_fail(400)
    cards["retry"] = await me.says("What about the failed one?")
    world.errors.records.clear()
    return uuids


async def pairing_code(world):
    person = await world.telegram.person()
    return await world.app.home.database.write(
        lambda db: codes.issue(db, person.id, "invite", world.now)
    )


def copy_home(home, file):
    """As a crash would leave it."""
    with tempfile.TemporaryDirectory() as scratch, ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for number, path in enumerate(sorted(p for p in home.rglob("*") if p.is_file())):
            name = path.relative_to(home)
            if LEFT_OUT & set(name.parts) or path.name.endswith(("-wal", "-shm", "lock")):
                continue
            if path.suffix in (".db", ".sqlite3"):
                with closing(sqlite3.connect(path)) as db:
                    db.execute("VACUUM INTO ?", [str(path := Path(scratch, str(number)))])
                with closing(sqlite3.connect(path)) as db:
                    db.execute("PRAGMA journal_mode=WAL")  # VACUUM INTO drops the mode.
            archive.write(path, name)


def as_sent(user):
    return [
        {"id": m.id, "chat": m.chat, "text": m.text, "raw": m.raw}
        | {"buttons": [vars(button) for button in m.buttons]}
        for m in user.messages
        if not m.deleted
    ]


async def main(out):
    out.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        async with World(Path(folder)) as world:
            await world.start()
            cards = {}
            uuids = await live(world, cards)
            visitor = await Visitor(world).signs_in()
            cookies = {cookie.key: cookie.value for cookie in visitor.http.cookie_jar}
            await visitor.http.close()

            world.model.will_wait(held := asyncio.Event())
            asked = len(world.model.requests)
            await world.telegram.acked(await world.telegram.sends("First unanswered"))
            await world.model.request(asked + 1)
            await world.telegram.acked(await world.telegram.sends("Second unanswered"))
            copy_home(world.home, out / "home.zip")
            write_backup(world.app.home.database.engine, world.home, out / "backup.zip", world.now)
            seen = {
                "now": world.now.isoformat(),
                "tasks": uuids,
                "cookies": cookies,
                "cards": {name: card.id for name, card in cards.items()},
                "telegram": as_sent(world.telegram),
                "slack": as_sent(world.slack),
            }
            with ZipFile(out / "chats.zip", "w", ZIP_DEFLATED) as archive:
                archive.writestr("chats.json", json.dumps(seen))
            for name, card in cards.items():
                print(name, repr(card.text[:90]), card.labels[-3:])
            held.set()
            await world.idle()


asyncio.run(main(Path(sys.argv[1])))
