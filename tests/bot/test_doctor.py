import re
import shutil

from hooks import install
from tests.bot.owner import coach


def faults(printed):
    return dict(re.findall(r"^FAULT +(.+?)  +(.*)", printed, re.M))


async def test_a_running_coach_is_found_well(world, me):
    await me.has("A task")

    done = await coach(world.environment(), "doctor")

    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    well = re.findall(r"^ok +(.+?)  ", done.stdout, re.M)
    assert {"Guard hook", "On-exit hook", "Lists", "Model", "Telegram", "Slack"} < set(well)
    assert f"running at {world.app.url}" in done.stdout
    assert await me.pending() == ["A task"]


async def test_every_fault_is_reported_with_its_remedy(unstarted):
    unstarted.slack_server.scopes.remove("im:history")
    unstarted.home.mkdir()
    (unstarted.home / "coach.db").write_text("Not a database. " * 100)
    variables = unstarted.environment(
        database_url=None,
        coach_daily_budget="plenty",
        coach_timezone="Mars/Olympus",
        coach_task_bin="no-such-task",
        anthropic_api_key="sk-hidden",
        telegram_bot_token="1:hidden",
    )

    done = await coach(variables, "doctor")

    remedies = {
        "Settings": "COACH_DAILY_BUDGET",
        "Time zone": "COACH_TIMEZONE",
        "Database": "coach restore",
        "Taskwarrior": "COACH_TASK_BIN",
        "Model": "coach setup",
        "Telegram": "@BotFather",
        "Slack": "im:history.*reinstall",
    }
    found = faults(done.stdout)
    assert (done.returncode, done.stderr, found.keys()) == (1, "", remedies.keys())
    assert all(re.search(remedies[part], words) for part, words in found.items())
    assert "hidden" not in done.stdout


def test_hooks_that_are_there_but_do_nothing_are_faults(machine, monkeypatch):
    monkeypatch.setattr("bot.doctor.hooks.NOTIFY_TIMEOUT_SECONDS", 0.2)
    for hooks in ("SHELL_HOOKS", "COACH_HOOKS"):
        working = {name: s for name, s in getattr(install, hooks).items() if "launch" in name}
        monkeypatch.setattr(install, hooks, working)

    assert faults(machine.run("doctor", code=1)).keys() == {"Guard hook", "On-exit hook"}


def test_a_missing_list_is_a_fault_and_is_not_made_afresh(machine):
    machine.has_taskwarrior("Theirs")
    machine.run("link-taskwarrior", "--yes")
    shutil.rmtree(machine.data)

    found = faults(machine.run("doctor", code=1))

    assert list(found) == ["List 1"]
    assert f"{machine.data} is missing" in found["List 1"]
    assert not machine.data.exists()
