import shutil
import sqlite3
import threading

import pytest

from harness.common.errors import CoachError
from harness.tasks.fields import TaskChange, TaskFields
from harness.taskwarrior import client
from harness.taskwarrior.paths import STORE_OF_VERSION
from tests.standins import eventually
from tests.world import shared_case

SECRET = "hunter2-of-the-sync-server"


async def test_every_text_is_stored_exactly_when_added_edited_noted_and_restored(desk):
    texts, service = shared_case("task-texts.json"), desk.service
    added = await service.add(await desk.turn(), [TaskFields(description=t) for t in texts])
    uuids, original = [outcome.uuid for outcome in added], await desk.records()
    assert [original[uuid]["description"] for uuid in uuids] == texts

    edits = list(zip(uuids, reversed(texts), texts, strict=True))
    changes = [TaskChange(uuid=u, description=title, notes=[note]) for u, title, note in edits]
    await service.update(await desk.turn(), changes)
    stored = await desk.records()
    for uuid, title, note in edits:
        record = stored[uuid]
        assert record["description"] == title
        assert [each["description"] for each in record["annotations"]] == [note]

    assert await desk.undo() == []
    assert await desk.records() == original


async def test_every_verb_keeps_every_text(desk):
    text = " ".join(shared_case("task-texts.json"))
    uuid = await desk.add(text, notes=[text])
    for action in ("start", "stop", "done", "delete", "reopen"):
        outcome = await desk.press(uuid, action)
        assert outcome.is_changed
        assert (outcome.task.description, outcome.task.notes) == (text, [text])


@pytest.mark.parametrize("scope", [None, "work"])
async def test_no_filter_changes_leaks_or_leaves_its_scope(desk, scope):
    cases = shared_case("filters.json")
    await desk.links(f"sync.encryption_secret={SECRET}\ntaskd.credentials={SECRET}")
    await desk.has("Inside buy milk", project="work.api", tags=["next"])
    await desk.has("Outside buy milk", project="home", tags=["next", "@home"])
    await desk.has("Outside too", project="workout")
    before, place = await desk.records(), (await desk.wrapper()).paths
    taskrc = place.taskrc.read_text()

    seen = [title for typed in cases["allow"] for title in await desk.found(typed, within=scope)]
    for typed in cases["refuse"]:
        try:
            seen += await desk.found(typed, within=scope)
        except CoachError as refusal:
            seen.append(str(refusal))

    assert "Inside buy milk" in seen
    assert ("Outside" in str(seen)) == (scope is None)
    assert SECRET not in str(seen)
    assert (await desk.records(), place.taskrc.read_text()) == (before, taskrc)
    assert not list(desk.world.folder.rglob("guard-was-passed"))


async def test_filters_find_what_they_say(desk):
    await desk.has("buy milk", project="due", tags=["on-call"], priority="H")
    await desk.has("the vet's café", project="Home Stuff", tags=["@home", "on"])
    await desk.has("fix src.main", status="completed", end="2026-12-02T09:00")
    milk, vet = ["buy milk"], ["the vet's café"]
    expected = {
        **dict.fromkeys(["buy milk", '"buy milk"', "/BUY MILK/", "project:due", "+on-call"], milk),
        **dict.fromkeys(["not +@home", "pri:H limit:1", "“buy milk”"], milk),
        **dict.fromkeys(["the vet's", "café", "project:'Home Stuff'", "-on-call", "+on"], vet),
        "+@home OR pri:H": milk + vet,
        "src.main": [],
        "src.main status:completed": ["fix src.main"],
    }
    assert {typed: await desk.found(typed) for typed in expected} == expected


async def test_taskwarrior_itself_refuses_what_gets_past_the_wrapper(desk):
    uuid = await desk.has("Keep me")
    task, before = await desk.wrapper(), await desk.records()
    never = [["execute", "touch passed"], ["exe", "touch passed"], ["config", "hooks", "off"]]
    never += [["undo"], ["show"], ["add", "x"], [uuid, "modify", "x"], [uuid, "edit"]]
    never += [[uuid, "purge"], [uuid, "annotate", "command:export"], ["sync"]]
    attempts = [(mode, words) for mode in ("read", "write", "import") for words in never]
    attempts += [("read", [uuid, "done"]), ("read", [uuid, "rm"]), ("read", ["import"])]
    attempts += [("write", ["import"]), ("import", [uuid, "delete"]), ("sync", ["export"])]

    for mode, words in attempts:
        done = task.run_unchecked(mode, words, b'{"description":"slipped in"}')
        assert (done.returncode, b"CAS Coach refused" in done.stderr) == (4, True), (mode, words)
    assert await desk.records() == before
    assert not (task.paths.folder / "passed").exists()


async def test_a_guard_hook_that_blocks_nothing_stops_all_work(desk, monkeypatch):
    uuid = await desk.has("Keep me")
    monkeypatch.setattr("hooks.install.COACH_HOOKS", {})
    (await desk.wrapper()).paths.guard.unlink()

    with pytest.raises(CoachError, match="guard hook"):
        await desk.press(uuid, "done")
    assert await desk.pending() == ["Keep me"]


async def test_a_moved_hooks_folder_stops_all_work(desk):
    link = await desk.links()
    uuid = await desk.has("Keep me")
    elsewhere = desk.world.folder / "moved"
    elsewhere.mkdir()
    link.taskrc.write_text(f"hooks.location={elsewhere}\n")

    for work in (lambda: desk.found(""), lambda: desk.press(uuid, "done")):
        with pytest.raises(CoachError, match="has moved"):
            await work()
    assert await desk.pending() == ["Keep me"]


async def test_a_guard_that_lost_its_x_bit_is_put_back(desk):
    task = await desk.wrapper()
    task.paths.guard.chmod(0o600)
    await desk.add("Anything")
    assert task.run_unchecked("read", ["undo"]).returncode == 4


async def test_read_only_mode_reads_and_changes_nothing(desk, model):
    uuid = await desk.has("Keep me")
    receipt = await desk.says("/add Added before")
    await desk.world.restart(coach_read_only=True)
    before = await desk.records()

    assert "Keep me" in await desk.says("/tasks")
    for command in ("/add Milk", "/done keep", "/undo"):
        assert "read-only" in await desk.says(command)
    await desk.presses("Undo", on=receipt)
    await desk.sees_toast("read-only")
    await desk.asks(("set_task_status", {"uuids": [uuid], "action": "done"}))
    assert model.requests[-1].tool_results[0].is_error
    assert await desk.records() == before


async def test_their_hooks_see_none_of_the_coachs_secrets(desk, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "SLACK_BOT_TOKEN", "DATABASE_URL", "TASKDATA", "LD_AUDIT"):
        monkeypatch.setenv(name, SECRET)
    seen = desk.world.folder / "environment"
    await desk.hook("on-exit.spy", f"env >'{seen}'")
    await desk.add("Anything")
    assert "TZ=Europe/Berlin" in seen.read_text()
    assert SECRET not in seen.read_text()


async def test_a_missing_folder_is_an_error_and_never_an_empty_list(desk):
    await desk.add("Keep me")
    data = (await desk.wrapper()).paths.data
    aside = data.rename(data.with_name("aside"))
    assert "missing" in await desk.says("/tasks")
    await desk.world.restart()
    assert "missing" in await desk.says("/add Milk")
    assert not data.exists()

    aside.rename(data)
    await desk.world.passes(minutes=1)
    assert "Keep me" in await desk.says("/tasks")
    assert not [message for message in desk.chat if "eleted" in message]


async def test_the_other_versions_data_is_an_error_and_is_left_untouched(desk):
    link, other = await desk.links(), 5 - desk.version
    shutil.rmtree(link.data)
    link.data.mkdir()
    (link.data / STORE_OF_VERSION[other]).write_text("theirs")
    assert f"written by Taskwarrior {other}" in await desk.says("/tasks")
    assert [path.name for path in link.data.iterdir()] == [STORE_OF_VERSION[other]]


async def test_a_read_that_hangs_is_given_up(desk, monkeypatch):
    await desk.has("Keep me", tags=["a"])
    hang = await desk.hook("on-launch.hang", "sleep 600")
    with monkeypatch.context() as patch:
        patch.setattr(client, "READ_SECONDS", 0.2)
        assert "did not answer in time" in await desk.says("/tasks +a")
    hang.unlink()
    assert "Keep me" in await desk.says("/tasks +a")


async def test_a_write_that_hangs_is_never_killed_and_is_counted_when_it_ends(desk, monkeypatch):
    uuid, go = await desk.has("Slow one"), desk.world.folder / "go"
    wait = f"until [ -e '{go}' ]; do sleep 0.02; done"
    await desk.hook("on-modify.slow", f'read -r _; read -r new; {wait}; printf "%s\\n" "$new"')
    task = await desk.wrapper()
    with monkeypatch.context() as patch:
        patch.setattr(client, "WRITE_SECONDS", 0.2)
        answer = await desk.says("/done slow")
    go.touch()
    assert "cannot say" in answer
    assert "Done:" not in answer

    await eventually(lambda: not task._unfinished_write.is_alive())
    assert await desk.pending() == []
    await desk.says("/undo")
    assert (await desk.task(uuid))["status"] == "pending"


async def test_a_locked_database_is_retried_and_the_task_is_done_once(desk, monkeypatch):
    if desk.version == 2:
        pytest.skip("2.6 has no database")
    link = await desk.links()
    uuid = await desk.has("Pay rent")
    card = await desk.says("/tasks")
    task, refused = await desk.wrapper(), threading.Event()
    status_bar = sqlite3.connect(link.data / STORE_OF_VERSION[3], check_same_thread=False)
    run = task.run_unchecked

    def until_refused_once(mode, *arguments):
        if mode != "write" or refused.is_set():
            return run(mode, *arguments)
        status_bar.execute("BEGIN EXCLUSIVE")
        done = run(mode, *arguments)
        status_bar.close()
        if b"locked" in done.stderr:
            refused.set()
        return done

    monkeypatch.setattr(task, "run_unchecked", until_refused_once)
    await desk.presses("Done", on=card)
    assert refused.is_set()
    assert (await desk.task(uuid))["status"] == "completed"
    assert card.text.count("Finished") == 1
