import re

import pytest
from sqlalchemy import select

from harness.agent.traces import Traces
from harness.features.memory import memories
from harness.features.memory.memories import MAX_CHARACTERS, MAX_MEMORY_CHARS, TYPES
from harness.messages.reply import REPLY, Reply
from harness.outbox import cards
from harness.outbox.cards import Post
from harness.people.person import Actor
from harness.store.tables import metadata

DIET = "Ketogenic diet since the diagnosis"


async def model_saves(user, content, type="profile", **more):
    model = user.world.model
    model.will_call("save_memory", type=type, content=content, **more)
    receipt = await user.says(f"Remember this: {content}")
    return receipt, model.requests[-1].tool_results[0].text


def id_in(result):
    return re.search(r"\b[0-9a-f]{8}\b", result)[0]


async def fills_in(user, label, on, text):
    """A form in Slack; a reply in Telegram."""
    if prompt := await user.presses(label, on=on):
        return await user.says(text, reply_to=prompt)
    return await user.after(user.submits_modal({"What to remember": text}))


async def places_holding(world, word):
    """Tables and files."""
    rows = await world.app.home.database.read(
        lambda db: {name: str(db.execute(select(t)).all()) for name, t in metadata.tables.items()}
    )
    files = (path for path in world.home.rglob("*") if path.is_file())
    return [name for name, held in rows.items() if word in held] + [
        path.name for path in files if word.encode() in path.read_bytes()
    ]


async def test_the_model_sees_memories_by_type_and_small_talk_saves_none(me, model):
    await me.says("I love mornings")
    assert "Nothing yet" in await me.says("/memory")
    for type_ in TYPES:
        await me.says(f"/memory add {type_.upper()}: Is <{type_}> at 9:15")
    await me.says("hello")
    for type_ in TYPES:
        memory = rf'<{type_}><memory id="\w{{8}}">Is &lt;{type_}&gt; at 9:15</memory></{type_}>'
        assert re.search(memory, model.requests[-1].last_user_text)


async def test_what_a_person_types_is_kept_as_typed(me):
    typed = ["Vision is poor at night", "tea over coffee", "coffee over tea"]
    for words in (*typed, "profile Stand-up at 9:15"):
        await me.says(f"/memory add {words}")
    assert "already remember" in await me.says("/memory add TEA  over coffee")
    listed = await me.says("/memory")
    assert all(f"Preference: {words}" in listed for words in typed)
    assert "Profile: Stand-up at 9:15" in listed and "4 of at most 60" in listed


async def test_a_fact_that_changes_stays_one_memory(me, world, model):
    _, saved = await model_saves(me, "Works from home")
    model.will_call("update_memory", id=id_in(saved), content="In the office daily")
    receipt = await me.says("I am in the office daily now")
    assert "Works from home → In the office daily" in receipt

    for again in ("In the office daily now.", "Daily in the office"):
        await world.passes(days=1)
        answer, result = await model_saves(me, again)
        assert "nearly the same" in result and id_in(result) == id_in(saved)
        assert answer.labels == []
    assert "1 of at most 60" in await me.says("/memory")
    await me.presses("Undo", on=receipt)
    assert "Works from home" in await me.says("/memory")


async def test_a_full_store_asks_for_a_merge_and_drops_nothing(user):
    for letter in "abcdefghij"[: MAX_CHARACTERS // MAX_MEMORY_CHARS]:
        await user.says(f"/memory add {letter * MAX_MEMORY_CHARS}")
    receipt, result = await model_saves(user, "One more")
    assert "Merge" in result and "Memory is full" in receipt
    listed = await user.says("/memory")
    assert "4,000 of 4,000 characters" in listed and "aaa" in listed
    await user.presses("Next", on=listed)
    assert "jjj" in listed


async def test_a_memory_lasts_through_its_last_day(me, world, model):
    receipt, _ = await model_saves(me, "On holiday", until="2027-03-14")
    assert "until Sun 14 Mar" in receipt
    await world.reaches("2027-03-14T23:59")
    assert "On holiday" in await me.says("/memory")
    await world.reaches("2027-03-15T00:00")
    await me.says("hello")
    assert "On holiday</memory>" not in model.requests[-1].text


async def test_the_dashboard_adds_edits_retypes_and_deletes(user):
    if user.platform == "slack":
        await user.after(user.opens_home())
        await user.presses("Memory", on=user.home)
    board = user.home if user.platform == "slack" else await user.says("/memory")

    await fills_in(user, "Add", board, "Stand-up at 9:15")
    assert "Preference: Stand-up at 9:15" in board
    await fills_in(user, "Edit", board, "Stand-up at 9:30")
    assert "Preference: Stand-up at 9:30" in board
    if (types := await user.presses("Type", on=board)) is None:
        types = user.modal  # A tap on Slack's Home tab is answered there.
    await user.presses("Pattern", on=types)
    assert "Pattern: Stand-up at 9:30" in board
    await user.presses("Delete", on=board)
    assert "Nothing yet" in board and "Stand-up" not in board


@pytest.mark.parametrize("deleter", ["person", "model"])
async def test_a_deleted_memory_is_left_nowhere_and_not_saved_again(me, world, model, deleter):
    uuid = await me.has("Cook")
    _, saved = await model_saves(me, "Mentioned the diagnosis")
    await me.says("/memory add Likes lists")
    await fills_in(me, "Edit", await me.says("/memory"), DIET)
    model.will_call("save_plan", uuids=[uuid], reasons=[DIET])
    model.will_say(f"You said: {DIET}")
    await world.reaches("2027-03-03T08:00")
    await me.says("what should I eat?")
    assert {"memories", "transcript", "plans"} <= set(await places_holding(world, "diagnosis"))

    if deleter == "person":
        await me.presses("Delete", on=await me.says("/memory"))
    else:
        model.will_call("delete_memory", id=id_in(saved))
        preview = await me.says("forget the diagnosis")
        await me.presses("Confirm", on=preview)
        assert "memory for good." in preview
    assert await places_holding(world, "diagnosis") == []

    await me.says("hello")
    request = model.requests[-1]
    assert len(request.body["messages"]) == 1 and "diagnosis" not in request.text
    assert "Likes lists" in request.text
    assert "did not save it again" in (await model_saves(me, DIET))[1]


async def test_forget_erases_memories_and_conversations_only_once_confirmed(user, world):
    await user.has("Cook")
    await model_saves(user, DIET)
    await user.presses("Cancel", on=await user.says("/forget"))
    stale = await user.says("/forget")
    await world.passes(minutes=11)
    await user.presses("Confirm", on=stale)
    assert DIET in await user.says("/memory")

    question = await user.says("/forget")
    await user.presses("Confirm", on=question)
    assert "Erased all memories and conversations" in question
    assert await places_holding(world, "diagnosis") == []
    assert await user.pending() == ["Cook"]


async def test_deleting_a_memory_erases_only_what_holds_it(me, world, model):
    model.will_call("save_memory", type="profile", content=DIET)
    await me.says("no more carbs, the doctor says")
    model.will_say("As you were diagnosed, keep the diet.")
    await me.says("pizza tonight?")
    model.will_call("add_tasks", tasks=[{"description": "Book the venue"}])
    model.will_say("Lisbon it is.")
    unrelated = await me.says("the offsite is in May")

    await me.presses("Delete", on=await me.says("/memory"))

    for word in ("carbs", "diagnos", "pizza"):
        assert await places_holding(world, word) == []
    await me.says("where was it again?")
    assert "the offsite is in May</person><you>Lisbon it is." in model.requests[-1].text
    await me.presses("Undo", on=unrelated)
    assert await me.pending() == []


@pytest.mark.parametrize(
    ("wording", "said", "is_held"),
    [
        ("tea", "Tea, please", True),
        ("tea", "the team met instead", False),
        ("5k", "ran a 5K", True),
        ("5k", "costs 25k", False),
        ('Says "ÉTÉ"', 'she says "été"', True),
        ("糖尿病", "我有糖尿病了", True),
        (DIET, "the diet since then", False),
        (DIET, "a ketogenic DIET", True),
    ],
)
def test_a_memory_is_traced_by_whole_words_and_close_rewordings(wording, said, is_held):
    assert Traces([wording]).are_in(said) == is_held


async def test_deleting_a_memory_parses_none_of_the_cards_that_do_not_hold_it(
    me, world, monkeypatch
):
    await me.has(*(f"Diet chore {n}" for n in range(8)))
    await me.says(f"/memory add {DIET}")
    await me.says("/tasks")
    person, database = await me.person(), world.app.home.database
    actor = Actor(person, "telegram", "delete", lambda: world.now)

    def fill(db):
        listed = cards.history(db, person.id, "telegram", 1)[0]
        for n in range(2700):
            cards.add(
                db,
                Post(person.id, f"old {n}", listed.to, Reply(listed.reply.parts)),
                world.now,
                version=0,
            )

    def forget(db):
        memories.forget(world.app.coach.features, db, actor, memories.visible(db, actor)[0].name)

    await database.write(fill)
    parsed, load = [], REPLY.load
    monkeypatch.setattr(REPLY, "load", lambda stored: parsed.append(stored) or load(stored))
    await database.write(forget)
    assert 0 < len(parsed) < 5


async def test_a_long_list_has_few_buttons_and_opens_one_memory_at_a_time(me):
    for number in range(12):
        await me.says(f"/memory add Fact {number}.")
    board = await me.says("/memory")
    assert "12 of at most 60" in board and len(board.labels) <= 16
    await me.presses("More", on=board, index=1)
    assert "Fact 1." in board and "Fact 0." not in board
    await me.presses("Delete", on=board)
    assert "11 of at most 60" in board and "Fact 0." in board and "Fact 1." not in board
