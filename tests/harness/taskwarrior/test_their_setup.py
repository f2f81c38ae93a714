"""A linked Taskwarrior that is not the default one."""

import subprocess
from datetime import timedelta

import pytest

from harness.common.errors import CoachError
from harness.tasks.estimates import Estimates
from harness.tasks.priorities import Priorities
from harness.taskwarrior.paths import OUTDATED_HOOKS

ODD_SETTINGS = """
limit=2
date.iso=0
dateformat=Y-D-M
abbreviation.minimum=9
expressions=postfix
sugar=0
obfuscate=1
debug=1
debug.parser=2
debug.hooks=2
xterm.title=1
_forcecolor=1
allow.empty.filter=0
due=900
uda.progress.type=string
uda.price.type=numeric
context.one.read=+none
context.one.rc.limit=1
context=one
"""
GOOD, BAD = (f"{digit * 8}-1111-4111-8111-111111111111" for digit in "12")


async def listed(desk):
    return await desk.service.list_of(await desk.actor())


async def test_no_setting_changes_what_is_read_or_how_a_filter_parses(desk):
    link = await desk.links()
    soon = desk.keeps_real_time().date() + timedelta(days=400)
    await desk.has(
        *"ABC", {"description": "D", "project": "work", "priority": "H", "due": f"{soon}"}
    )
    await desk.has("E", due="2090-02-01T09:00")
    link.taskrc.write_text(ODD_SETTINGS)

    assert await desk.found("") == list("ABCDE")
    assert await desk.found("pro:work") == await desk.found("pri:H") == ["D"]
    assert await desk.found("due.after:2090-01-03") == ["E"]
    assert await desk.found("due.after:2090-01-03T10:00") == ["E"]
    assert await desk.found("+DUE") == []
    assert (await desk.press(await desk.add("F"), "done")).is_changed


async def test_their_own_priorities_are_ranked_and_can_be_typed(desk):
    await desk.links("uda.priority.values=U,H,M,,L")
    await desk.says("/add Fire pri:u\nRent pri:high\nPlain\nSomeday pri:L")
    tasks = await listed(desk)
    assert tasks.priorities == ("U", "H", "M", "L")
    ranks = {t.description: (t.priority_rank, t.is_high_priority) for t in tasks.open}
    assert ranks == {
        "Fire": (0, True),
        "Rent": (1, True),
        "Plain": (3, False),
        "Someday": (4, False),
    }
    assert "Use U, H, M, L" in await desk.says("/add Odd pri:urgent")


async def test_numeric_priorities_are_read_and_written_as_numbers(desk):
    await desk.links("uda.priority.type=numeric")
    two, _ = await desk.has({"description": "Two", "priority": 2}, "Plain")
    assert "priority 10" in await desk.says("/add Ten pri:10")
    assert (await listed(desk)).priorities == ("10", "2")
    assert (await desk.update(two, priority="high")).task.priority == "10"
    assert (await listed(desk)).damaged == []


@pytest.mark.parametrize(
    ("values", "weights", "order", "high"),
    [
        ("A,B,C,", {}, "ABC", "A"),
        ("L,M,H,", {"H": 6, "M": 3.9, "L": 1.8}, "HML", "H"),
        ("1,2,3", {"1": 1, "3": 9}, "321", "3"),
        ("now,high,low", {}, ["now", "high", "low"], ["now", "high"]),
    ],
)
def test_the_most_urgent_priority_comes_first(values, weights, order, high):
    settings = {f"urgency.uda.priority.{v}.coefficient": str(w) for v, w in weights.items()}
    scheme = Priorities.of(
        settings | {"uda.priority.type": "string", "uda.priority.values": values}, []
    )
    assert scheme.values == tuple(order)
    assert list(filter(scheme.is_high, scheme.order)) == list(high)


async def test_a_list_without_priorities_has_none_to_set(desk):
    await desk.links("uda.priority.type=\nuda.priority.values=\nuda.priority.label=")
    uuid = await desk.add("Plain")
    tasks = await listed(desk)
    assert (tasks.priorities, tasks.open[0].is_high_priority) == ((), False)
    with pytest.raises(CoachError, match="declares none"):
        await desk.update(uuid, priority="H")


@pytest.mark.parametrize(
    ("name", "declared", "stored"),
    [
        ("estimate", {"type": "numeric", "label": "Est(min)"}, {"estimate": 90}),
        ("estHours", {"type": "numeric"}, {"estHours": 1.5}),
        ("est", {"type": "duration"}, {"est": "PT1H30M"}),
        ("estimate", {"type": "string", "values": "huge,small"}, {"estimated": "PT1H30M"}),
        ("estimate", {"type": "numeric", "label": "Story points"}, {"estimated": "PT1H30M"}),
        ("totalactivetime", {"type": "duration"}, {"estimate": "PT1H30M"}),
    ],
)
def test_an_estimate_goes_in_their_field_and_never_over_one_of_another_kind(name, declared, stored):
    kept = Estimates.of({f"uda.{name}.{key}": value for key, value in declared.items()})
    assert kept.fields({}, 90) == stored
    assert kept.read(stored) == timedelta(minutes=90)


async def test_an_estimate_in_minutes_stays_in_minutes(desk):
    await desk.links("uda.estimate.type=numeric\nuda.estimate.label=Est(min)")
    uuid = await desk.has("Quick", estimate=5)
    assert (await listed(desk)).tasks[uuid].estimate == timedelta(minutes=5)
    await desk.update(uuid, estimate=90)
    assert (await desk.task(uuid))["estimate"] == 90


async def links_damaged(desk, fields):
    link = await desk.links("uda.n.type=numeric")
    good = f'description:"Good" entry:"1796083200" status:"pending" uuid:"{GOOD}"'
    bad = f'description:"Bad" entry:"1796083200" project:"home" uuid:"{BAD}" {fields}'
    (link.data / "pending.data").write_text(f"[{good}]\n[{bad}]\n")
    if desk.version == 3:
        await desk.shell("rc.confirmation=off", "import-v2", hooks=False)


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        (f'status:"pending" depends:"&open;\\"{GOOD}\\"&close;"', "depends"),
        ('status:"pending" n:"abc"', "n"),
        ('status:"pending" due:"99999999999999"', "date"),
        ('status:"recurring" recur:"weekly"', "due"),
        ('status:"recurring" recur:"garbage" due:"1796083200"', "recur"),
    ],
)
async def test_a_damaged_task_costs_only_itself_and_is_named(desk, fields, named):
    await links_damaged(desk, fields)
    assert (await listed(desk)).damaged == [f"“Bad” (22222222) has a damaged {named} field"]
    assert await desk.found("/Good/") == ["Good"]
    await desk.add("New")
    assert (await desk.press(GOOD, "done")).is_changed
    if named != "depends":
        assert "damaged" in (await desk.update(BAD, tags=["x"])).summary


async def test_mangled_dependencies_still_block_and_a_write_mends_them(desk):
    await links_damaged(desk, f'status:"pending" depends:"&open;\\"{GOOD}\\"&close;"')
    assert (await listed(desk)).blocked == {BAD}
    assert (await desk.press(BAD, "start")).summary == "Started “Bad”."
    assert (await desk.task(BAD))["depends"] == [GOOD]


async def test_their_hooks_get_their_environment_less_the_coachs_secrets(desk, monkeypatch):
    secret = "made-up-key-of-the-coach"
    for name in ("ANTHROPIC_API_KEY", "TELEGRAM_BOT_TOKEN", "A_COPY"):
        monkeypatch.setenv(name, secret)
    monkeypatch.setenv("PERL5LIB", "/their/perl")
    await desk.links()
    hook = await desk.hook("on-exit-spy", 'env >"$(dirname "$0")/seen"')
    await desk.add("Anything")
    seen = hook.with_name("seen").read_text()
    assert "PERL5LIB=/their/perl" in seen and secret not in seen

    hook.with_name("seen").unlink()
    hook.chmod(0o600)
    await desk.add("Another")
    assert not hook.with_name("seen").exists()


async def test_their_shell_repairs_a_chain_once_an_upgrade_has_removed_the_old_hooks(desk):
    link = await desk.links()
    first = await desk.has("First")
    middle = await desk.has("Middle", depends=[first])
    last = await desk.has("Last", depends=[middle])
    task = await desk.wrapper()
    await desk.world.stop()
    for name in OUTDATED_HOOKS:
        (link.hooks / name).write_text("#!/bin/sh\ntail -n 1\n")
        (link.hooks / name).chmod(0o700)
    await desk.world.start()
    await desk.world.passes(seconds=10)

    shell = task.environment() | {"HOME": str(link.data), "PATH": "/usr/bin:/bin"}
    done = subprocess.run([task.binary.path, middle, "done"], env=shell, input=b"yes\n")
    assert done.returncode == 0
    assert (await desk.task(last))["depends"] == [first]


async def test_a_whole_day_until_lasts_to_the_days_end(desk):
    today = desk.keeps_real_time().astimezone((await desk.person()).zone).date()
    uuid = await desk.add("Last chance", until=today.isoformat())
    await desk.shell("list")
    assert (await listed(desk)).tasks[uuid].when("until") == today
    assert (await desk.task(uuid))["until"].endswith("5959Z")
