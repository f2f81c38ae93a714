import json
from dataclasses import replace

import pytest

from harness.common.ids import Account
from harness.features.memory import memories
from harness.features.reminders import reminders
from harness.people import directory
from harness.people.person import Actor
from tests.bot.owner import Machine
from tests.world import START

TWO_PEOPLE = {"COACH_ALLOWED_USERS": "telegram:7,slack:U8"}
AWKWARD = 'Café 🎉 "quoted" [a] back\\slash\\'


def test_a_person_is_removed_with_their_data_but_only_after_a_yes(machine):
    machine.run("task", "--user", "slack:u8", "--", "add", "Private", **TWO_PEOPLE)
    folder = machine.home / "people" / "2"

    machine.run("people", "remove", "slack:U8", typed="n\n", code=1)
    assert "slack:U8" in machine.run("people") and folder.exists()

    machine.run("people", "remove", "slack:U8", typed="YES\r\n")
    assert "slack:U8" not in machine.run("people") and not folder.exists()


@pytest.mark.parametrize(
    ("who", "words"),
    [("1", "owner"), ("2", "COACH_ALLOWED_USERS"), ("9" * 30, "no person"), ("bob", "telegram:")],
)
def test_who_cannot_be_removed_is_told_why(machine, who, words):
    assert words in machine.run("people", "remove", who, "--yes", code=1, **TWO_PEOPLE)
    assert len(machine.database(directory.find)) == 2


def test_a_chosen_name_cannot_steer_the_terminal(machine):
    machine.run("people", **TWO_PEOPLE)
    account = Account("slack", "U8")
    machine.database(lambda db: directory.change_account(db, account, name="Ann\x1b]0;x\x07\nB"))

    assert "Ann]0;xB" in machine.run("people")


def test_an_export_is_whole_holds_no_secret_and_is_taken_by_task_import(machine, tmp_path):
    machine.has_taskwarrior(
        {"description": AWKWARD, "tags": ["a"], "due": "2030-01-01", "ticket": "7"},
        {"description": "Finished", "status": "completed", "end": "2026-12-02"},
    )
    machine.run("link-taskwarrior", "--yes", **TWO_PEOPLE)
    machine.run("task", "--user", "slack:U8", "--", "add", "Someone else's")

    def fill(db):
        actor = Actor(directory.owner(db), "telegram", "test", lambda: START)
        memories.save(db, actor, "profile", AWKWARD)
        reminders.add(db, actor, "Stretch", START)
        chosen = actor.person.preferences
        feeds = replace(chosen, extra={"calendars": ["https://calendar.example/hidden"]})
        directory.save_preferences(db, actor.person_id, feeds, START)
        return actor.person.secret

    secret = machine.database(fill)

    printed = machine.run("export")

    about = json.loads(printed)[-1]
    assert about["memories"] == [{"type": "profile", "content": AWKWARD}]
    assert about["reminders"] == [{"text": "Stretch", "at": START.isoformat()}]
    assert about["settings"]["timezone"] == "Europe/Berlin"
    assert not any(words in printed for words in (secret, "hidden", "Someone else"))
    other = Machine(tmp_path / "other")
    other.taskrc.touch()
    other.task("import", typed=printed)
    imported = other.their_tasks()
    assert imported.pop(about["description"])["status"] == "deleted"
    assert imported.keys() == {AWKWARD, "Finished"}
    for name, task in machine.exported().items():
        assert all(imported[name][key] == task[key] for key in task.keys() - {"modified"})


def test_a_new_database_never_hands_one_persons_list_to_another(machine):
    machine.run("task", "--user", "slack:U8", "--", "add", "Private", **TWO_PEOPLE)
    machine.run("backup", file := machine.folder / "backup.zip")
    machine.settings["DATABASE_URL"] = f"sqlite:///{machine.folder}/new.db"
    newcomer = {"COACH_ALLOWED_USERS": "telegram:7,telegram:9"}

    printed = machine.run("export", "--user", "telegram:9", code=1, **newcomer)

    assert "coach restore --force" in printed and "Private" not in printed
    machine.run("restore", "--force", file)
    assert list(machine.exported("--user", "slack:U8")) == ["Private"]
