from tests.harness.support import sets, told_of


async def test_undo_in_words_takes_back_one_earlier_change_however_often_it_runs(me, model):
    await me.says("/add Keep this")
    await me.says("/add Wrong one")
    model.will_call("add_tasks", tasks=[{"description": "Right one"}])
    model.will_call("undo")
    model.will_call("undo")
    answer = await me.says("undo that, I meant the right one")
    assert "✓ Deleted" in answer and "✓ Undone" not in answer
    assert await me.pending() == ["Keep this", "Right one"]


async def test_finishing_names_what_it_unblocked_in_scope_and_no_nudge_repeats_it(me):
    draft, other = await me.has("Draft", "Figures", project="work")
    await me.has(
        {"description": "Send it", "project": "work", "depends": [draft]},
        {"description": "Print it", "project": "work", "depends": [draft, other]},
        {"description": "Holiday", "project": "home", "depends": [draft]},
    )
    await sets(me, "scope telegram project:work")
    answer = await me.says("/done draft")
    assert "That unblocks “Send it”." in answer
    assert "Holiday" not in answer
    assert "Print it" not in answer
    assert await told_of(me) == []
