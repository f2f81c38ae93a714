"""Blocks in a real Radicale. The clock starts on Tuesday 2 March 2027 at 10:00 in Berlin."""

import asyncio
from zipfile import ZipFile

import pytest

from bot.clock import system_clock
from bot.wiring import build_calendar_links
from harness.common.errors import CoachError
from harness.common.ids import Account
from harness.features.calendar_sync.caldav import Login, check_url, connect
from harness.features.week import accepted
from harness.features.week.model import Block, to_minute
from harness.people import directory
from harness.people.person import Actor
from tests.bot.owner import Machine, coach, files_in
from tests.harness.support import pushes_at, sets, told_of
from tests.standins import eventually
from tests.standins.caldav import PASSWORD, USER, CalDav, events_in, radicale
from tests.standins.feeds import SECRET, Feeds

WEDNESDAY = {"estimate": "PT1H", "scheduled": "2027-03-03"}
SLIDES = {"description": "Slides", "priority": "H", "project": "work", **WEDNESDAY}
BUDGET = {"description": "Budget", "project": "home", **WEDNESDAY}
BOTH = ["03 08:00 Slides", "03 09:00 Budget"]


@pytest.fixture(scope="module")
def upstream(tmp_path_factory):
    with radicale(tmp_path_factory.mktemp("radicale")) as url:
        yield url


@pytest.fixture
async def server(upstream):
    async with CalDav(upstream) as server:
        await server.direct("MKCALENDAR")
        yield server


async def as_owner(user):
    home = user.world.app.home
    return build_calendar_links(home), Actor(await user.person(), None, "test", home.clock)


async def links(user, server):
    calendars, actor = await as_owner(user)
    await calendars.link(actor, Login(server.address, USER, PASSWORD))


async def accepts(user):
    week = await user.says("/week")
    await user.presses("Accept", week)
    return week


async def pins(user, uuid, when):
    user.world.model.will_call("pin_block", uuid=uuid, at=when)
    user.world.model.will_say("There.")
    assert "Pinned" in await user.says("Move it")
    await user.world.tick()


@pytest.fixture
async def uuids(me, server):
    """Two accepted blocks, which are in the calendar."""
    await links(me, server)
    uuids = await me.has(SLIDES, BUDGET)
    assert "Add to calendar" not in (await accepts(me)).labels
    await me.world.tick()
    assert await server.events() == BOTH
    return uuids


async def test_events_are_made_moved_and_removed_once_each_and_past_ones_stay(me, server, uuids):
    name = await server.name_of("Slides")
    await pins(me, uuids[0], "2027-03-04T14:00")
    assert await server.events() == ["03 09:00 Budget", "04 13:00 Slides"]
    assert await server.name_of("Slides") == name

    await told_of(me, f"{uuids[0]} modify description:Talk")
    assert await server.events() == ["03 09:00 Budget", "04 13:00 Talk"]
    await me.world.reaches("2027-03-03T12:00")
    await told_of(me, f"{uuids[0]} done", f"{uuids[1]} done")
    assert await server.events() == ["03 09:00 Budget"]
    assert server.writes == ["PUT"] * 4 + ["DELETE"]

    asked = len(server.requests)
    await (await me.world.restart()).tick()
    assert len(server.requests) == asked


async def test_an_edited_or_deleted_event_is_left_to_the_person(me, server, uuids):
    await server.edits("Slides", "SUMMARY:", "LOCATION:Library\r\nSUMMARY:")
    await server.direct("DELETE", await server.name_of("Budget"))
    await pins(me, uuids[0], "2027-03-04T14:00")
    await pins(me, uuids[1], "2027-03-05T14:00")
    calendars, actor = await as_owner(me)
    assert await calendars.unlink(actor) is None
    await links(me, server)
    await me.world.tick()
    assert await server.events() == ["03 08:00 Slides"]
    assert server.writes == ["PUT"] * 2


async def test_an_edit_between_reading_and_writing_wins(me, server, uuids):
    server.before_write = lambda: server.edits("Slides", "SUMMARY:Slides", "SUMMARY:Mine")
    await pins(me, uuids[0], "2027-03-04T14:00")
    await me.world.passes(minutes=1)
    assert await server.events() == ["03 08:00 Mine", "03 09:00 Budget"]


async def test_unlinking_takes_out_only_untouched_events_still_to_come(me, server, uuids):
    await me.world.reaches("2027-03-03T09:30")
    calendars, actor = await as_owner(me)
    assert await calendars.unlink(actor) is None
    assert await server.events() == ["03 08:00 Slides"]
    assert b"DTEND:20270303T083000Z" in await server.direct("GET")
    assert not list(me.world.home.rglob("caldav-login.json"))


async def test_a_hung_server_holds_up_nobody_and_a_stop_repeats_no_write(me, server):
    await links(me, server)
    await me.has(SLIDES | {"description": "Tea; jam, C:\\new 🍵 " + "é" * 50}, BUDGET)
    await accepts(me)
    released = server.hang()
    await me.world.app.scheduler.tick()
    await eventually(lambda: server.writes)
    await me.sends("/tasks")
    await eventually(lambda: "Budget" in me.chat[-1] and "Done" in str(me.chat[-1].labels))
    await me.world.stop()
    released.set()
    await (await me.world.start()).tick()
    assert len(await server.events()) == 2 and server.writes == ["PUT"] * 2
    calendars, actor = await as_owner(me)
    await calendars.unlink(actor)
    assert await server.events() == []


async def test_a_lasting_outage_and_a_refused_password_are_each_told_once(me, server, uuids):
    server.status = 503
    await pins(me, uuids[0], "2027-03-04T14:00")
    assert await pushes_at(me, "2027-03-02T10:30") == []
    (told,) = await pushes_at(me, "2027-03-02T11:05")
    assert "error 503" in told and "keep trying" in told
    await me.world.restart()
    assert await pushes_at(me, "2027-03-02T12:00") == []
    server.status = 401
    (told,) = await pushes_at(me, "2027-03-02T13:00")
    assert "refused" in told and "coach link-calendar" in told
    assert await pushes_at(me, "2027-03-02T14:00") == []
    server.status = None
    assert await pushes_at(me, "2027-03-02T15:00") == []
    assert await server.events() == ["03 09:00 Budget", "04 13:00 Slides"]


async def test_a_scope_turns_the_other_side_into_busy(me, server, uuids):
    await sets(me, "scope slack project:work")
    await me.world.tick()
    assert sorted(event[9:] for event in await server.events()) == ["Busy", "Slides"]


async def test_after_a_restore_they_are_asked_once_to_link_again(me, server, uuids):
    world = me.world
    await world.stop()
    machine = Machine(world.folder / "machine")
    machine.settings |= world.environment()
    await asyncio.to_thread(machine.run, "backup", world.folder / "copy.zip")
    with ZipFile(world.folder / "copy.zip") as archive:
        assert not any(b"made-up p" in archive.read(name) for name in archive.namelist())
    assert "made-up p" not in await asyncio.to_thread(machine.run, "export")
    await asyncio.to_thread(machine.run, "restore", "--force", world.folder / "copy.zip")
    await world.start()
    told = [*await pushes_at(me, "2027-03-02T11:00"), *await pushes_at(me, "2027-03-02T12:00")]
    assert sum("coach link-calendar" in message for message in told) == 1
    await links(me, server)
    await pins(me, uuids[0], "2027-03-04T14:00")
    assert await server.events() == ["03 09:00 Budget", "04 13:00 Slides"]


def test_the_commands_link_check_and_unlink_with_no_coach_running(tmp_path, upstream):
    machine, server = Machine(tmp_path / "machine"), CalDav(upstream)
    address = upstream + server.path
    asyncio.run(server.direct("MKCALENDAR"))
    machine.run("task", "--", "add", "Slides")
    start = to_minute(system_clock()) + 60
    block = Block(machine.exported()["Slides"]["uuid"], start, start + 30)
    machine.database(lambda db: accepted.swap(db, directory.owner(db).id, [], [block]))

    def run(*words, typed=PASSWORD, code=0):
        printed = machine.run(*words, typed=typed, code=code)
        assert PASSWORD not in printed
        return printed

    def holders():
        return [p for p, data in files_in(machine.home).items() if b"made-up p" in (data or b"")]

    link = ("link-calendar", "--username", USER)
    assert "refused" in run(*link, address, typed="wrong", code=1)
    assert "no calendar at" in run(*link, address[:-1] + "x", code=1)
    assert "Use one of: http" in run(*link, f"{upstream}/{USER}", code=1)
    assert holders() == []
    assert "Linked" in run(*link, address)
    assert len(asyncio.run(server.events())) == 1
    assert [path.stat().st_mode & 0o777 for path in holders()] == [0o600]
    assert "takes events from sam" in run("doctor")
    assert "Unlinked" in run("unlink-calendar")
    assert holders() == [] and asyncio.run(server.events()) == []
    assert "No calendar" in run("unlink-calendar")

    machine.database(admit_another)
    run(*link, "--user", "telegram:8", address)
    assert holders()
    run("people", "remove", "--yes", "telegram:8")
    assert holders() == []


async def test_a_running_coach_follows_a_link_made_by_the_command(me, server):
    link = ("link-calendar", "--username", USER, server.address)
    done = await coach(me.world.environment(), *link, typed=PASSWORD)
    assert done.returncode == 0, done.stderr
    await me.has(SLIDES)
    await accepts(me)
    await me.world.tick()
    assert await server.events() == ["03 08:00 Slides"]


def admit_another(db):
    person = directory.create(db, "UTC", system_clock())
    directory.attach(db, person, Account("telegram", "8"), "code", system_clock())


async def test_a_redirect_is_followed_only_within_the_server(server, upstream):
    async with connect(Login(f"{server.origin}/old/", USER, PASSWORD)) as calendar:
        async with CalDav(upstream) as other:
            server.redirect = other.address
            with pytest.raises(CoachError, match="another server"):
                await calendar.check()
            assert other.requests == []
        server.redirect = server.path
        await calendar.check()
        assert str(calendar.url) == server.address


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("http://calendar.invalid/sam/", "unencrypted"),
        ("https://sam:hunter2@calendar.invalid/", "Leave them out"),
        ("calendar.invalid", "not a CalDAV address"),
        ("https://[", "not a CalDAV address"),
    ],
)
def test_an_unsafe_address_is_refused_without_being_repeated(url, words):
    with pytest.raises(CoachError, match=words) as refusal:
        check_url(url)
    assert url not in str(refusal.value)


async def file_for(user):
    await user.presses("Add to calendar", await accepts(user))
    return user.chat[-1].image


async def test_without_a_link_the_week_comes_as_a_file_that_is_no_meeting(unstarted):
    me = await (await unstarted.start(coach_private_feeds=True)).telegram.arrives()
    await me.has(SLIDES, BUDGET)
    file = await file_for(me)
    assert events_in(file) == BOTH and "document" in me.chat[-1].raw
    async with Feeds() as feeds:
        feeds.known |= {"own": file, "other": file.replace(b"@cas-coach", b"@elsewhere")}
        await sets(me, f"calendar {feeds.origin}/{SECRET}/own")
        assert "meeting" not in await me.says("/week")
        await sets(me, f"calendar {feeds.origin}/{SECRET}/other")
        assert "meeting" in await me.says("/week")


async def test_the_file_keeps_to_the_scope_of_its_surface(me):
    work = await me.world.slack.arrives()
    uuids = await me.has(SLIDES, BUDGET)
    await sets(me, "scope slack project:work")
    await pins(me, uuids[1], "2027-03-03T19:00")
    assert events_in(await file_for(work)) == ["03 08:00 Slides"]
    assert work.chat[-1].raw["files"][0]["name"] == "week-2027-03-02.ics"


async def test_an_imported_file_is_not_doubled_by_linking(me, server):
    await me.has(SLIDES)
    await server.direct("PUT", "imported.ics", await file_for(me))
    await links(me, server)
    await me.world.tick()
    assert await server.events() == ["03 08:00 Slides"] and server.writes == []
