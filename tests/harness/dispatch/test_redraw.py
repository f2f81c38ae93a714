from tests.harness.support import importable
from tests.tasks import record_of
from tests.world import World


async def test_a_task_finished_in_a_shell_is_struck_out_on_every_surface(me, world, model):
    slack = await world.slack.arrives()
    uuid, _ = await me.has("Send invoice", "Call Bo")
    model.will_say(f'Start with <task-ref uuid="{uuid}"/>.')
    shown = [await me.says("what now?"), await me.says("/today"), await slack.says("/tasks")]
    other = await slack.says("/tasks /Bo/")

    await me.shell(uuid, "done")
    await me.until(lambda: shown[0].struck)
    await world.idle()

    assert [message.struck for message in shown] == [["Send invoice"]] * 3
    assert shown[0].labels == [] and other.edits == 0
    assert len(model.requests) == 1


async def test_a_change_with_no_hook_or_during_downtime_is_found_within_a_minute(user, world):
    uuid = await user.has("Send invoice")
    listed = await user.says("/tasks")
    await user.shell(uuid, "modify", "Send the invoice", "priority:H", hooks=False)
    await world.restart()
    await world.tick()
    assert "Send the invoice · high priority" in listed

    await user.shell(uuid, "start", hooks=False)
    await world.passes(seconds=59)
    assert "⏹ Stop" in listed.labels


async def test_a_card_follows_the_task_that_blocks_it_and_one_that_is_deleted(me):
    first = await me.has("Buy paint")
    second = await me.has("Paint", depends=[first], project="shed")
    listed = await me.says("/tasks project:shed")
    assert "🔒" in listed
    await me.says("/done buy paint")
    assert "🔒" not in listed
    await me.shell(second, "delete")
    await me.until(lambda: "(deleted)" in listed)


async def test_a_burst_of_500_changes_is_drawn_within_the_rates_newest_first(tmp_path):
    async with World(tmp_path, rate_limits=True) as world:
        await world.start()
        users = [await world.telegram.arrives(), await world.slack.arrives()]
        tasks = [record_of(f"Task {n}") for n in range(10)]
        await users[0].shell("import", stdin=importable(tasks), hooks=False)
        shown = [[await user.says("/tasks") for _ in range(3)] for user in users]

        done = [task | {"status": "completed", "end": world.now} for task in tasks]
        burst = importable([*done, *(f"Ticket {n}" for n in range(490))])
        await users[0].shell("import", stdin=burst)
        await users[0].until(lambda: shown[0][0].struck, timeout=30)
        await world.idle()

        for messages in shown:
            assert [(len(m.struck), m.edits) for m in messages] == [(10, 1)] * 3
            assert sorted(messages, key=lambda message: message.at) == messages[::-1]


async def test_a_redraw_that_a_stop_cut_short_is_finished_after_the_restart(me, world):
    uuid = await me.has("Send invoice")
    listed = await me.says("/tasks")
    await me.shell(uuid, "done", hooks=False)
    person, lists = await me.person(), world.app.home.lists
    async with lists.lock(person):
        await lists.refresh(person)
        await world.stop()
    assert not listed.struck
    await world.start()
    await world.tick()
    assert listed.struck == ["Send invoice"]
