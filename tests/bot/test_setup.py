import re
import shutil

from bot.env_file import read_env_file
from tests.bot.owner import coach

SECRETS = ["ANTHROPIC_API_KEY", "TELEGRAM_BOT_TOKEN", "SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"]


def task_path(variables):
    return {"COACH_TASK_BIN": shutil.which(variables["COACH_TASK_BIN"])}


def newcomer(world):
    """Their environment, and the secrets that they have yet to give."""
    variables = world.environment(coach_allowed_users=None)
    return variables, {name: variables.pop(name) for name in SECRETS}


async def test_setup_takes_a_newcomer_to_a_first_reply(today, unstarted):
    variables, secrets = newcomer(unstarted)
    key, telegram, bot, app = secrets.values()
    pasted = f" {key} \r\nTELEGRAM_BOT_TOKEN='{telegram}'\n{bot}\n{app}"

    done = await coach(variables, "setup", typed=pasted)

    assert (done.returncode, done.stderr) == (0, "")
    assert read_env_file(unstarted.home / ".env") == secrets | task_path(variables)
    assert (unstarted.home / ".env").stat().st_mode & 0o777 == 0o600
    assert not any(secret in done.stdout for secret in secrets.values())
    assert '"messages_tab_enabled": true' in done.stdout
    assert "coach run" in done.stdout
    code = re.search(r"https://t\.me/CoachBot\?start=(\S+)", done.stdout)[1]
    world = await unstarted.start()
    await world.telegram.says(f"/start {code}")
    assert (await world.telegram.person()).is_owner


async def test_a_second_run_keeps_what_is_there_and_stores_nothing_that_fails(unstarted):
    variables, secrets = newcomer(unstarted)
    unstarted.home.mkdir()
    kept = f"# mine\nTELEGRAM_BOT_TOKEN={secrets['TELEGRAM_BOT_TOKEN']}\n"
    (unstarted.home / ".env").write_text(kept)
    unstarted.slack_server.scopes.remove("im:history")
    bot, app = secrets["SLACK_BOT_TOKEN"], secrets["SLACK_APP_TOKEN"]

    done = await coach(variables, "setup", typed=f"{bot}\n\n{bot}\n{app}\n")

    assert done.returncode == 1
    assert "does not look like the Anthropic API key" in done.stdout
    assert "Works: @CoachBot" in done.stdout
    assert re.search("im:history.*reinstall", done.stdout)
    assert (unstarted.home / ".env").read_text().startswith(kept)
    assert read_env_file(unstarted.home / ".env").keys() == {"TELEGRAM_BOT_TOKEN", "COACH_TASK_BIN"}


def test_everything_can_be_skipped(machine):
    printed = machine.run("setup")

    assert printed.count("Skipped.") == 3
    assert "coach chat" in printed


async def test_a_code_for_a_new_person_gives_them_a_list_of_their_own(today, world, me):
    await me.has("The owner's task")
    done = await coach(world.environment(), "pair", "--new")
    friend = world.someone("telegram:8")

    await friend.says(re.search(r"code: (\S+)", done.stdout)[1])

    assert not (await friend.person()).is_owner
    assert await friend.pending() == []


def test_a_service_with_a_short_path_finds_the_taskwarrior_that_setup_found(machine):
    del machine.settings["COACH_TASK_BIN"]
    before = machine.folder / "Sam's #1 bin"
    before.mkdir()
    (before / "task").symlink_to(machine.task_bin)
    machine.run("setup", PATH=str(before))
    assert "(owner)" in machine.run("people", PATH=str(machine.folder))

    machine.run("setup", PATH=str(before.rename(machine.folder / "moved")))
    assert "(owner)" in machine.run("people", PATH=str(machine.folder))
