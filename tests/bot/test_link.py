import json
import sqlite3
from contextlib import closing

import pytest

from harness.people import directory
from tests.bot.owner import Machine, coach, files_in
from tests.tasks import stamp

TWO_PEOPLE = {"COACH_ALLOWED_USERS": "telegram:7,telegram:8"}


def link_of(machine):
    return machine.database(directory.owner).link


def test_linking_adds_only_hooks_and_unlinking_takes_only_those_away(machine):
    machine.has_taskwarrior("Theirs")
    hook = machine.has_hook("on-exit.mine", f"touch {machine.folder}/ran")
    taskrc, tasks = machine.taskrc.read_bytes(), machine.their_tasks()

    printed = machine.run("link-taskwarrior", typed="y\n")

    assert str(machine.data) in printed and "on-exit.mine" in printed
    assert list(machine.exported()) == ["Theirs"]
    (backup,) = machine.home.glob("backups/before-link-*")
    assert "Theirs" in machine.task(f"rc.data.location={backup}", "export")
    (machine.folder / "ran").unlink(missing_ok=True)
    assert "Theirs" in machine.task("list")
    assert (machine.folder / "ran").exists()

    machine.run("unlink-taskwarrior")

    assert list(hook.parent.iterdir()) == [hook]
    assert (machine.taskrc.read_bytes(), machine.their_tasks()) == (taskrc, tasks)
    assert machine.exported() == {}


@pytest.mark.parametrize("typed", ["n\n", ""])
def test_nothing_happens_without_a_yes(machine, typed):
    machine.has_taskwarrior("Theirs")
    before = files_in(machine.data)

    assert "Nothing was changed" in machine.run("link-taskwarrior", typed=typed, code=1)

    assert (files_in(machine.data), link_of(machine)) == (before, None)


@pytest.mark.parametrize("way", ["xdg", "variables", "option"])
def test_the_list_is_found_where_taskwarrior_finds_it(machine, way):
    taskrc = machine.folder / "config" / "task" / "taskrc"
    taskrc.parent.mkdir(parents=True)
    taskrc.write_text("data.location=~/wrong\r\ninclude more # mine\r\n")
    (taskrc.parent / "more").write_text("data.location = $HOME/my tasks\nhooks.location=~/hooks\n")
    (machine.folder / "hooks").mkdir()
    if way == "xdg":
        machine.shell["XDG_CONFIG_HOME"] = str(machine.folder / "config")
    else:
        machine.shell["TASKRC"] = str(taskrc)
    if way == "variables":
        machine.shell["TASKDATA"] = str(machine.folder / "elsewhere")
    machine.task("add", "Theirs")
    options = ["--taskrc", machine.shell.pop("TASKRC")] if way == "option" else []

    machine.run("link-taskwarrior", "--yes", *options)

    assert list(machine.exported()) == ["Theirs"]
    assert list((machine.folder / "hooks").glob("on-launch*"))


def test_hooks_that_are_off_stay_off(machine):
    machine.has_taskwarrior("Theirs", settings="hooks=off\n")
    machine.has_hook("on-exit.asleep", f"touch {machine.folder}/ran")

    printed = machine.run("link-taskwarrior", "--yes")

    assert "turns hooks off" in printed
    assert list(machine.exported()) == ["Theirs"]
    assert not (machine.folder / "ran").exists()


def test_the_coachs_tasks_move_and_a_whole_day_stays_on_its_day(machine):
    machine.run("task", "--", "add", "Ours 🎉", "due:2030-03-05", "+home")
    uuid = machine.exported()["Ours 🎉"]["uuid"]
    machine.has_taskwarrior({"description": "Theirs", "due": stamp("2030-01-01", "Asia/Tokyo")})

    printed = machine.run("link-taskwarrior", "--yes", COACH_TIMEZONE="Asia/Tokyo")

    assert "Moved 1 task" in printed
    assert machine.database(directory.owner).list_zone.key == "Asia/Tokyo"
    moved = machine.their_tasks()["Ours 🎉"]
    assert (moved["uuid"], moved["tags"]) == (uuid, ["home"])
    assert moved["due"] == stamp("2030-03-05", "Asia/Tokyo")
    machine.run("unlink-taskwarrior")
    assert machine.exported() == {}


def test_a_moved_series_is_not_doubled(machine):
    machine.run("task", "--", "add", "Weekly", "due:today-15d", "recur:weekly")
    machine.run("task", "--", "list")
    ours = {task["uuid"] for task in json.loads(machine.run("export"))[:-1]}
    machine.has_taskwarrior("Theirs")

    machine.run("link-taskwarrior", "--yes")

    machine.task("list")
    assert {task["uuid"] for task in json.loads(machine.task("/Weekly/", "export"))} == ours
    assert len(ours) > 3


def test_tasks_that_are_not_moved_come_back_on_unlinking(machine):
    machine.run("task", "--", "add", "Ours")
    machine.has_taskwarrior("Theirs")

    machine.run("link-taskwarrior", "--zone", "tokyo", typed="y\nn\n")

    assert list(machine.their_tasks()) == ["Theirs"]
    machine.run("unlink-taskwarrior")
    assert list(machine.exported()) == ["Ours"]
    assert machine.database(directory.owner).list_zone.key == "Europe/Berlin"


def test_a_task_that_their_hook_refuses_is_kept_for_another_try(machine):
    machine.run("task", "--", "add", "Ours")
    machine.has_taskwarrior("Theirs")
    hook = machine.has_hook("on-add.strict", "echo Needs a project; exit 1")

    assert "Needs a project" in machine.run("link-taskwarrior", "--yes", code=1)

    hook.unlink()
    machine.run("link-taskwarrior", "--yes")
    assert machine.their_tasks().keys() == {"Ours", "Theirs"}


def test_a_link_that_fails_leaves_nothing_behind(machine):
    machine.has_taskwarrior("Theirs")
    machine.has_hook("on-launch.0", "exit 1")
    before = files_in(machine.data)

    machine.run("link-taskwarrior", "--yes", code=1)

    assert (files_in(machine.data), link_of(machine)) == (before, None)
    assert not list(machine.home.glob("backups/*")) + list(machine.home.glob("people/*"))


@pytest.mark.parametrize("has_both", [False, True])
def test_the_other_versions_list_is_refused_and_never_shown_as_empty(machine, has_both):
    machine.taskrc.touch()
    machine.data.mkdir()
    is_three = machine.task("--version").startswith("3")
    if has_both:
        machine.task("export")
    if is_three:
        (machine.data / "pending.data").write_text('[description:"Theirs" status:"pending"]\n')
    else:
        with closing(sqlite3.connect(machine.data / "taskchampion.sqlite3")) as db:
            db.execute("CREATE TABLE tasks (uuid, data)")
    before = files_in(machine.data)

    assert "COACH_TASK_BIN" in machine.run("link-taskwarrior", "--yes", code=1)

    assert files_in(machine.data) == before


def test_two_people_cannot_link_one_list_and_removing_one_spares_it(machine):
    machine.has_taskwarrior("Theirs")
    machine.run("link-taskwarrior", "--yes", "--user", "telegram:8", **TWO_PEOPLE)

    assert "Person 2 has linked that list" in machine.run("link-taskwarrior", "--yes", code=1)

    machine.run("people", "remove", "2", "--yes")
    assert list(machine.their_tasks()) == ["Theirs"]
    assert not list(machine.data.glob("hooks/*"))


def test_sync_is_tried_at_once_and_its_secret_is_not_shown(machine):
    machine.has_taskwarrior("Theirs", settings="sync.encryption_secret=hidden\n")

    printed = machine.run("link-taskwarrior", "--yes", "--sync")

    assert "`task sync` failed" in printed and "hidden" not in printed
    assert link_of(machine).sync


def test_linking_with_sync_fetches_their_tasks_and_sends_the_moved_ones(machine, tmp_path):
    if machine.task("--version").startswith("2"):
        pytest.skip("2.6 syncs only with a Taskserver")
    laptop, server = Machine(tmp_path / "laptop"), tmp_path / "server"
    server.mkdir()
    laptop.has_taskwarrior("From the laptop", settings=f"sync.local.server_dir={server}\n")
    laptop.task("sync")
    machine.has_taskwarrior(settings=f"sync.local.server_dir={server}\n")
    machine.run("task", "--", "add", "Ours")

    assert "`task sync` works" in machine.run("link-taskwarrior", "--yes", "--sync")

    laptop.task("sync")
    assert machine.exported().keys() == laptop.their_tasks().keys() == {"From the laptop", "Ours"}


async def test_a_running_coach_follows_the_link_with_no_restart(world, me):
    await me.says("/add Ours")
    laptop = Machine(world.folder)
    laptop.has_taskwarrior("Theirs")

    done = await coach(world.environment(), "link-taskwarrior", "--yes")

    assert done.returncode == 0, done.stderr
    listed = (await me.says("/tasks")).text
    assert "Ours" in listed and "Theirs" in listed
    await me.says("/add Later")
    assert laptop.their_tasks().keys() == {"Ours", "Theirs", "Later"}


@pytest.mark.parametrize(
    ("options", "typed", "unit", "moved"),
    [(["--yes"], "", "minutes", 90), ([], "y\ny\nweeks\nh\n", "hours", 1.5)],
)
def test_an_estimate_of_no_known_unit_is_asked_about(machine, options, typed, unit, moved):
    machine.run("task", "--", "add", "Ours", "estimate:90min", "priority:H")
    settings = "uda.estimate.type=numeric\nuda.priority.type=numeric\n"
    theirs = {"description": "Theirs", "estimate": 30, "priority": 2}
    machine.has_taskwarrior(theirs, settings=settings)

    printed = machine.run("link-taskwarrior", *options, typed=typed)

    assert "gives no unit" in printed and f"“estimate”, in {unit}" in printed
    assert link_of(machine).estimate == ("estimate", unit)
    ours = machine.their_tasks()["Ours"]
    assert (ours["estimate"], ours["priority"]) == (moved, 2)


def test_a_hook_still_finds_its_libraries_when_the_coach_runs_as_a_service(machine):
    machine.has_taskwarrior("Theirs")
    machine.has_hook("on-launch.needy", '[ -d "$THEIR_LIB" ]')

    machine.run("link-taskwarrior", "--yes", THEIR_LIB=str(machine.folder), THEIR_KEY="hunter2")

    assert list(machine.exported()) == ["Theirs"]
    assert "hunter2" not in repr(link_of(machine))
