import pytest
from sqlalchemy import func, select

from harness.store import tables
from harness.store.flags import claim_flag, read_flag, read_flags, set_flag


async def rows_in(world, table):
    return await world.app.home.database.read(
        lambda db: db.scalar(select(func.count()).select_from(table))
    )


async def test_a_mark_is_made_once_and_a_prefix_is_literal(world):
    def work(db):
        firsts = [claim_flag(db, 1, key, world.now) for key in ("a_b", "a_b", "axb")]
        set_flag(db, 1, "axb", world.now, "new")
        return firsts, read_flags(db, 1, "a_"), read_flag(db, 1, "axb")

    assert await world.app.home.database.write(work) == ([True, False, True], {"a_b": ""}, "new")


async def test_a_failed_transaction_leaves_nothing(world):
    def work(db):
        claim_flag(db, 1, "half", world.now)
        raise LookupError

    with pytest.raises(LookupError):
        await world.app.home.database.write(work)

    assert await world.app.home.database.read(lambda db: read_flag(db, 1, "half")) is None


async def test_old_rows_are_pruned_and_tasks_and_memories_are_not(me, world, model):
    await me.says("/set morning off")
    await me.says("/add Pay rent")
    await me.says("/memory add I like mornings")
    await me.says("hello")
    old = (tables.inbox, tables.transcript, tables.exchanges, tables.journal, tables.spend)
    await world.passes(days=6)
    assert all([await rows_in(world, table) for table in old])

    await world.passes(days=400)
    await world.passes(days=1)

    assert [await rows_in(world, table) for table in old] == [0] * len(old)
    assert await rows_in(world, tables.cards) == 1, "only the panel stays"
    await me.says("hello again")
    assert "Pay rent" in model.requests[-1].text and "I like mornings" in model.requests[-1].text


async def test_any_text_survives_the_database(me, model):
    odd = "nul \0, emoji 👨‍👩‍👧, quote ' \" \\u0000 %s :name"
    model.will_say(odd.replace("\\", ""))

    await me.says(odd)
    await me.says("next")

    assert model.requests[1].body["messages"][0]["content"][-1]["text"] == odd.replace(
        "\0", "\ufffd"
    )
