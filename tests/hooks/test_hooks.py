import asyncio
import os
import socket
import subprocess

import aiohttp
import pytest

from harness.taskwarrior.filters import Filter
from hooks.install import address_file, remove_hooks
from tests.desk import sit_down
from tests.standins import eventually
from tests.world import World


@pytest.fixture
async def desk(tmp_path, database_url):
    folder = tmp_path / 'Sam\'s "coach" `x` & co'
    folder.mkdir()
    async with World(folder, database_url) as world:
        yield await sit_down(world)


@pytest.fixture
def calls(desk, monkeypatch):
    """Whom the endpoint has asked the watcher to look at."""
    watcher, calls = desk.world.app.coach.watcher, []
    look_soon = watcher.look_soon
    monkeypatch.setattr(watcher, "look_soon", lambda who: (calls.append(who), look_soon(who)))
    return calls


async def last_seen(desk, count):
    """Waits, with no tick and no read of ours, until the coach knows of that many open tasks."""
    lists, person = desk.service.lists, await desk.person()
    await eventually(lambda: len(lists.last_seen(person).open) == count)
    await desk.world.idle()


def typed(task, *words):
    environment = task.environment() | {"PATH": os.environ["PATH"], "HOME": str(task.paths.home)}
    command = [task.binary.path, "rc.verbose=nothing", *words]
    return subprocess.run(command, env=environment, capture_output=True, timeout=60)


async def test_without_that_persons_secret_the_answer_is_401(desk, calls):
    person = await desk.person()
    attempts = [(person.id, ""), (person.id, "Bearer é"), (999, f"Bearer {person.secret}")]
    async with aiohttp.ClientSession(desk.world.app.url) as http:

        async def post(who, offered):
            async with http.post(f"/hooks/{who}", headers={"Authorization": offered}) as answer:
                return answer.status

        assert [await post(*attempt) for attempt in attempts] == [401] * 3
        assert calls == []
        assert await post(person.id, f"Bearer {person.secret}") == 202
    assert calls == [person.id]


@pytest.mark.parametrize("is_linked", [False, True])
async def test_a_change_and_its_task_undo_arrive_with_no_tick(desk, is_linked):
    if is_linked:
        await desk.links()
    await desk.shell("add", "From the shell")
    await last_seen(desk, 1)
    await desk.shell("undo")
    await last_seen(desk, 0)


async def test_a_sync_is_reported_although_it_names_no_task(desk, calls):
    if desk.version == 2:
        pytest.skip("2.6 syncs only with a Taskserver")
    task = await desk.wrapper()
    await asyncio.to_thread(typed, task, f"rc.sync.local.server_dir={task.paths.folder}", "sync")
    await eventually(lambda: calls)


async def test_reads_and_our_own_writes_report_nothing(desk, calls):
    await desk.press(await desk.add("Ours"), "start")
    await desk.found("+ACTIVE")
    await desk.shell("list")
    place = (await desk.wrapper()).paths
    # Its lock file is removed last, so by then the hook has made any call that it was going to.
    await eventually(lambda: not any(place.shell_locks.iterdir()))
    assert calls == []


async def test_a_command_that_changes_many_tasks_is_one_call(desk, calls):
    await desk.has(*(f"{number} {'long ' * 600}" for number in range(40)))
    await desk.shell("status:pending", "done")
    await last_seen(desk, 0)
    assert len(calls) == 1


async def test_the_sweep_finds_what_fired_no_hook_or_came_while_the_coach_was_down(desk):
    task = await desk.wrapper()
    await desk.shell("add", "Quietly", hooks=False)
    await desk.world.passes(seconds=10)
    await last_seen(desk, 1)

    await desk.world.stop()
    done = typed(task, "add", "While it was down")
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
    await desk.world.start()
    await desk.world.passes(seconds=10)
    await last_seen(desk, 2)


async def test_the_command_ends_while_a_hung_coach_still_holds_the_call(desk):
    task = await desk.wrapper()
    await desk.world.stop()
    with socket.create_server(("127.0.0.1", 0)) as hung:
        address_file(task.paths.home).write_text(f"http://127.0.0.1:{hung.getsockname()[1]}\n")
        done = typed(task, "add", "Anything")
        hung.settimeout(30)
        with hung.accept()[0] as call:
            assert call.recv(4096).startswith(b"POST /hooks/")
            with pytest.raises(BlockingIOError):
                call.recv(1, socket.MSG_DONTWAIT)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


async def test_their_task_works_with_the_coachs_folder_gone(desk):
    await desk.links()
    task = await desk.wrapper()
    await desk.world.stop()
    task.paths.home.rename(task.paths.home.with_name("gone"))
    for words in (["add", "Bake 🎂"], ["1", "done"]):
        done = typed(task, *words)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


async def test_their_command_waits_for_a_write_of_ours_but_not_for_a_dead_coach(desk):
    place = (await desk.wrapper()).paths
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as coach:
        place.coach_lock.write_text(f"{coach.pid}\n")
        command = asyncio.create_task(desk.shell("add", "Theirs"))
        await eventually(lambda: any(place.shell_locks.iterdir()))
        assert await desk.pending() == []
    await command
    assert await desk.pending() == ["Theirs"]
    assert place.coach_lock.exists(), "It sat out the whole wait."


async def test_a_coach_that_hangs_in_mid_write_holds_up_one_command_only(desk):
    place = (await desk.wrapper()).paths
    place.coach_lock.write_text(f"{os.getpid()}\n")
    await desk.shell("add", "Theirs")
    assert not place.coach_lock.exists()


async def test_a_command_that_failed_or_sits_at_a_prompt_does_not_hold_our_writes_up(desk):
    task = await desk.wrapper()
    at_a_prompt = task.paths.shell_locks / str(os.getpid())
    at_a_prompt.write_text("\n")
    os.utime(at_a_prompt, (0, 0))
    assert typed(task, "add", "Bad", "due:never-ever").returncode
    await desk.add("Ours")
    assert list(task.paths.shell_locks.iterdir()) == []


async def test_removing_our_hooks_leaves_theirs(desk):
    link = await desk.links()
    theirs = await desk.hook("on-exit.theirs", "true")
    remove_hooks(link.hooks)
    assert list(link.hooks.iterdir()) == [theirs]


async def test_an_on_exit_hook_that_fails_stops_no_read_or_write(desk):
    await desk.links()
    await desk.shell("add", "Theirs")
    await desk.hook("on-exit.push", "echo no network; exit 1")
    task = await desk.wrapper()
    (uuid,) = [record["uuid"] for record in task.export(Filter(""))]

    task.apply("done", task.read([uuid])[uuid])

    assert task.read([uuid])[uuid].record["status"] == "completed"
