"""What the coach keeps of what the page sent, and for how long."""

import asyncio
from io import BytesIO

from sqlalchemy import select

from harness.store.tables import inbox, uploads
from tests.adapters.web.visitors import button_of, of_type

NOTES = [{"name": "notes.txt", "media_type": "text/plain"}]


async def stored(world, column):
    return await world.app.home.database.read(
        lambda db: list(filter(None, db.scalars(select(column))))
    )


async def puts(visitor, message, content=b"Ring the plumber"):
    path, origin = f"/files/{message}/0?name=notes.txt", {"Origin": visitor.world.app.url}
    return await visitor.status(path, "PUT", data=BytesIO(content), headers=origin)


async def test_commands_are_kept_without_secrets_until_the_history_is_shortened(world, visitor):
    kept = {
        "/set morning 08:15": "/set morning 08:15",
        "/set Calendars=hush": "/set calendar …",
        "/settings calender hush": "/settings …",
        "/sett calendar hush": "/sett …",
        "/link hush": "/link …",
    }
    for typed in kept:
        await visitor.asks("say", text=typed)
    await visitor.socket.close()
    history = await visitor.connects()
    assert [each["text"] for each in of_type(history["events"], "said")] == list(kept.values())
    assert "hush" not in str(history)

    await visitor.socket.close()
    await world.reaches("2027-03-02T15:00")
    await world.telegram.says("/set history off")
    assert of_type((await visitor.connects())["events"], "said") == []
    assert "hush" not in str(await stored(world, inbox.c.payload))


async def test_a_command_goes_with_the_memory_that_it_holds(world, visitor):
    for typed in ("/memory add Has diabetes", "/tasks"):
        await visitor.asks("say", text=typed)
    (memory,) = (await visitor.reads("memories"))["memories"]
    events = await visitor.asks("act", action="delete_memory", args=[memory["name"]])
    (erased,) = of_type(events, "erased") or of_type(await visitor.until("erased"), "erased")
    assert [each["text"] for each in of_type(erased["events"], "said")] == ["/tasks"]


async def test_a_file_outlasts_a_restart_and_goes_once_it_is_read(world, visitor, model):
    assert await puts(visitor, "m1", b"x" * 20_000_100) == 400
    assert await puts(visitor, "m1") == 204
    model.will_wait(never := asyncio.Event(), after="One")
    model.will_say("One moment.", chunks=["One", " moment."])
    await visitor.sends("say", id="m1", text="", files=NOTES)
    await visitor.until("text")
    await visitor.socket.close()
    await world.stop()
    never.set()
    asked = len(model.requests)
    await world.start()
    await visitor.connects()
    await visitor.asks("say", text="thanks")
    assert "Ring the plumber" in str(vars(model.requests[asked]))
    assert await stored(world, uploads.c.handle) == []


async def test_a_file_waits_for_retry_until_everything_is_forgotten(world, visitor, model):
    await puts(visitor, "m1")
    model.will_fail(400)
    await visitor.asks("say", id="m1", text="read it", files=NOTES)
    question = of_type(await visitor.asks("say", text="/forget"), "reply")[-1]
    assert len(await stored(world, uploads.c.handle)) == 1
    await visitor.asks("press", button=button_of(question, "Confirm"))
    assert await stored(world, uploads.c.handle) == []


async def test_every_choice_that_a_setting_offers_is_taken(visitor):
    topics = (await visitor.reads("settings"))["topics"]
    for setting in (each for held in topics.values() for each in held if each["kind"] == "choice"):
        for option in setting["options"]:
            events = await visitor.asks("say", text=f"/set {setting['name']} {option}")
            (answer,) = of_type(events, "reply")
            assert answer["reply"]["parts"][0]["type"] == "receipt", (setting["name"], option)
