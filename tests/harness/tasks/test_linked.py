import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.race import Tally, race
from harness.taskwarrior import client
from tests.desk import lasting
from tests.world import shared_case

LIVED_IN = """
uda.githuburl.type=string
uda.points.type=numeric
uda.points.default=1
uda.reviewed.type=date
urgency.user.tag.home.coefficient=50
default.project=inbox
journal.time=on
context.office.read=-home
context.office.write=-home
context=office
"""
PERVERSE = LIVED_IN + "alias.done=delete\nalias.export=count\nalias.import=version\njson.array=off"
TIMEWARRIOR = Path("/usr/share/doc/timewarrior/ext/on-modify.timewarrior")
SECRET = "hunter2-of-the-sync-server"


async def test_every_other_field_survives_each_write_and_its_undo(desk):
    link = await desk.links(LIVED_IN)
    notes = [{"entry": "20261201T080000Z", "description": 'see "C:\\docs" / 🎂\tאמא'}]
    extras = {"githuburl": "https://example.com/1", "points": 2.5, "undeclared": "a [b]"}
    dates = {"wait": "2098-01-01", "until": "2099-01-01", "due": "2098-03-05"}
    blocker = await desk.has("Blocker")
    uuid = await desk.has(
        "Rich", depends=[blocker], annotations=notes, reviewed="20261201T080000Z", **extras, **dates
    )
    before, taskrc = await desk.records(), link.taskrc.read_text()

    await desk.update(uuid, due="2098-03-08")
    assert (await desk.records())[uuid] == before[uuid] | {"due": "20980307T230000Z"}
    await desk.undo()
    for action in ("start", "done", "delete"):
        assert (await desk.press(uuid, action)).is_changed
        await desk.undo()
        assert await desk.records() == before
    assert link.taskrc.read_text() == taskrc


async def test_their_context_aliases_and_defaults_do_not_get_in_the_way(desk):
    link = await desk.links()
    chore, _ = await desk.has(
        {"description": "PeriodicJob", "tags": ["home"]}, "Urgent", project="x"
    )
    link.taskrc.write_text(PERVERSE)
    ranked = await desk.service.find(await desk.actor(), "")
    assert [task.description for task in ranked] == ["PeriodicJob", "Urgent"]
    assert ranked[0].urgency > 50

    assert "Added ⚪ Buy milk, points 1, in inbox." in await desk.says("/add Buy milk")
    (milk,) = await desk.service.find(await desk.actor(), "milk")
    assert (milk.description, milk.project, milk.tags) == ("Buy milk", "inbox", [])
    cleared = await desk.update(milk.uuid, project="", udas={"points": None})
    assert (cleared.task.project, cleared.task.udas) == ("", {})
    assert (await desk.press(chore, "done")).task.status == "completed"
    assert link.taskrc.read_text() == PERVERSE


async def test_the_model_reads_and_sets_their_udas(desk, model):
    await desk.links("uda.points.type=numeric\nuda.size.type=string\nuda.size.values=S,L")
    uuid = await desk.has("Ticket", points=3)
    change = {"uuid": uuid, "udas": {"points": 0, "size": "L"}}
    await desk.asks(("update_tasks", {"changes": [change]}), ("find_tasks", {"filter": "size:L"}))
    task = await desk.task(uuid)
    assert (task["points"], task["size"]) == (0, "L")
    assert "points" in model.requests[-1].tool_results[0].text
    change["udas"] = {"size": "XL"}
    assert "size cannot be “XL”" in await desk.asks(("update_tasks", {"changes": [change]}))
    assert "Use one of S,L" in desk.world.model.requests[-1].tool_results[0].text


async def test_nothing_that_we_do_renumbers_their_ids(desk):
    await desk.links()
    await desk.has(*"ABCDEFGH")
    await desk.shell("list")
    seen = {task["id"]: task["uuid"] for task in await desk.tasks()}
    await desk.shell("3", "done")
    await desk.world.passes(minutes=1)
    await desk.says("/tasks status:pending")
    await desk.press(seen[1], "done")
    await desk.update(seen[2], project="x")
    await desk.add("New")
    await desk.shell("7", "done")
    assert (await desk.task(seen[7]))["status"] == "completed"


async def test_finishing_the_middle_of_a_chain_rewires_nothing(desk):
    first = await desk.has("First")
    middle = await desk.has("Middle", depends=[first])
    last = await desk.has("Last", depends=[middle])
    assert (await desk.press(middle, "done")).is_changed
    assert (await desk.task(last))["depends"] == [middle]


async def test_emoji_survive_a_hook_that_prints_them_escaped(desk):
    await desk.links()
    script = "import json, sys; print(json.dumps(json.loads(sys.stdin.readlines()[-1])))"
    for event in ("on-add", "on-modify"):
        await desk.hook(f"{event}.theirs", script, f"{sys.executable} -IS")
    title = "🎂 for Noël in C:\\udir"
    uuid = await desk.add(title)
    assert (await desk.press(uuid, "start")).task.description == title


@pytest.mark.skipif(not (TIMEWARRIOR.exists() and shutil.which("timew")), reason="no Timewarrior")
async def test_timewarrior_tracks_a_start_and_stops_on_its_undo(desk, monkeypatch):
    monkeypatch.setenv("TIMEWARRIORDB", str(desk.world.folder / "timew"))
    subprocess.run(["timew", ":yes"], capture_output=True)
    await desk.links()
    uuid = await desk.has("Bake 🎂")
    await desk.hook("on-modify.timewarrior", TIMEWARRIOR.read_text(), sys.executable)

    def is_tracking():
        return subprocess.check_output(["timew", "get", "dom.active"]).strip() == b"1"

    assert (await desk.press(uuid, "start")).summary == "Started “Bake 🎂”."
    assert is_tracking()
    # Timewarrior cannot end an interval in the second that it began.
    subprocess.run(["timew", "modify", "start", "@1", "2020-01-01T00:00"], capture_output=True)
    await desk.undo()
    assert not is_tracking()
    assert await desk.pending() == ["Bake 🎂"]


async def test_a_task_command_in_their_own_hook_is_not_refused(desk):
    await desk.links()
    uuid, task = await desk.has("Pay rent"), shlex.quote(str(desk.service.lists.binary.path))
    follow_up = f"{task} add File the receipt >/dev/null 2>&1 </dev/null"
    await desk.hook("on-exit.theirs", f'[ "$3" != command:done ] || {follow_up}')
    assert (await desk.press(uuid, "done")).is_changed
    assert await desk.pending() == ["File the receipt"]


@pytest.mark.parametrize("name", ["no_deps", "party", "party2", "party_taxes"])
async def test_a_real_export_shows_and_is_unchanged_by_an_edit_and_its_undo(desk, name):
    exported = shared_case(f"exports/{name}.json")
    await desk.links()
    await desk.shell("import", stdin=json.dumps(exported), hooks=False)
    await desk.shell("list")
    assert "Select a free weekend" in await desk.says("/tasks project:party")
    before = await desk.records()
    for uuid in (record["uuid"] for record in exported):
        assert (await desk.update(uuid, priority="L", notes=["checked"])).is_changed
        assert await desk.undo() == []
    assert await desk.records() == before


async def test_an_edit_that_skips_the_hooks_just_before_our_write_is_kept(desk, monkeypatch):
    uuid, task = await desk.has("Pay rent"), await desk.wrapper()
    put, edits = task.put, iter([["rc.hooks=off", uuid, "modify", "+theirs"]])

    def overtaken(*arguments):
        for words in edits:
            subprocess.run([task.binary.path, *words], env=task.environment() | {"HOME": "/"})
        put(*arguments)

    monkeypatch.setattr(task, "put", overtaken)
    assert (await desk.update(uuid, tags=["ours"])).task.tags == ["ours", "theirs"]
    await desk.undo()
    assert (await desk.task(uuid))["tags"] == ["theirs"]


async def test_200_writes_racing_200_from_a_shell_lose_nothing(tmp_path):
    assert await race(tmp_path, 200, with_coach=True) == [Tally(refused=0, lost=0)] * 2


async def test_a_synced_list_is_synced_on_a_schedule_and_after_a_write(desk):
    if desk.version == 2:
        pytest.skip("2.6 syncs only with a Taskserver")
    server, laptop = desk.world.folder / "server", desk.world.folder / "laptop"
    server.mkdir()
    laptop.mkdir()
    await desk.links(f"sync.local.server_dir={server}", sync=True)
    (laptop / "rc").write_text(f"sync.local.server_dir={server}\ndata.location={laptop}\n")

    def on_laptop(*words):
        command = [desk.service.lists.binary.path, *words]
        return subprocess.check_output(command, env={"TASKRC": laptop / "rc", "HOME": laptop})

    await desk.world.tick()
    on_laptop("add", "From the laptop")
    on_laptop("sync")
    await desk.world.passes(minutes=5)
    assert await desk.found("") == ["From the laptop"]

    await desk.says("/add From the chat")
    on_laptop("sync")
    mine = [lasting(task) for task in await desk.tasks("chat")]
    assert [lasting(task) for task in json.loads(on_laptop("chat", "export"))] == mine != []


async def test_a_failing_sync_is_told_once_and_its_secret_never(desk, model):
    await desk.arrives()
    broken = f"sync.local.server_dir=/dev/null/{SECRET}\nsync.encryption_secret={SECRET}"
    await desk.links(broken, sync=True)
    for _ in range(2):
        await desk.world.passes(minutes=6)
    await desk.says("/add Still works")
    await desk.asks(("find_tasks", {"filter": "due:rc.sync.encryption_secret"}))

    assert len([message for message in desk.chat if "not syncing" in message]) == 1
    assert await desk.pending() == ["Still works"]
    assert SECRET not in desk.transcript() + "".join(request.text for request in model.requests)


async def test_a_sync_that_hangs_is_given_up_and_no_write_waits_for_another(desk, monkeypatch):
    if desk.version == 2:
        pytest.skip("killing 2.6 in mid-sync could empty its files")
    monkeypatch.setattr(client, "SYNC_SECONDS", 0.5)
    await desk.arrives()
    await desk.links(sync=True)
    tries = desk.world.folder / "tries"
    await desk.hook("on-launch.hang", f"case $3 in *sync*) echo >>'{tries}'; sleep 100; esac")

    await desk.world.passes(minutes=6)
    await desk.says("/add Still works")

    assert any("did not answer in time" in message for message in desk.chat)
    assert await desk.pending() == ["Still works"]
    assert tries.read_text() == "\n"
