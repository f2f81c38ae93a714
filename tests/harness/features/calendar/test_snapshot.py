import resource
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from harness.common.errors import CoachError
from harness.features.calendar.snapshot import Meeting, read_feed

BERLIN = ZoneInfo("Europe/Berlin")
DAY = date(2027, 4, 7)
HOUR = "DTSTART:20270407T130000Z DURATION:PT1H"


def feed(*events, head=""):
    """An event is its properties with spaces between them; "_" stands for a space in a value."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "X-WR-CALNAME:me@example.com", *head.split()]
    for number, event in enumerate(events):
        uid = [] if "UID:" in event else [f"UID:{number}"]
        lines += ["BEGIN:VEVENT", *uid, *event.split(), "END:VEVENT"]
    return "\r\n".join([*lines, "END:VCALENDAR", ""]).replace("_", " ").encode()


WORKDAY = feed(
    "SUMMARY:Stand-up DTSTART;TZID=Europe/Berlin:20270104T091500 DURATION:PT15M RRULE:FREQ=DAILY",
    "UID:w SUMMARY:Weekly DTSTART:20270106T100000Z DURATION:PT1H RRULE:FREQ=WEEKLY",
    "UID:w SUMMARY:Moved RECURRENCE-ID:20270407T100000Z DTSTART:20270407T140000Z DURATION:PT1H",
    "SUMMARY:Skipped DTSTART:20270406T060000Z DURATION:PT1H RRULE:FREQ=DAILY"
    " EXDATE:20270407T060000Z",
    "SUMMARY:Outlook DTSTART;TZID=Eastern_Standard_Time:20270407T110000 DURATION:PT30M",
    "SUMMARY:Café_with_Zoë DTSTART:20270407T120000 DTEND:20270407T130000",
    "SUMMARY:Birthday DTSTART;VALUE=DATE:20270407",
    f"SUMMARY:Free {HOUR} TRANSP:TRANSPARENT",
    f"SUMMARY:Free_in_Outlook {HOUR} X-MICROSOFT-CDO-BUSYSTATUS:FREE",
    f"SUMMARY:Off {HOUR} STATUS:CANCELLED",
    f"SUMMARY:No {HOUR} ATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com"
    " ATTENDEE:mailto:a@example.com",
    f"SUMMARY:Yes {HOUR} ATTENDEE;PARTSTAT=DECLINED:mailto:a@example.com"
    " ATTENDEE:mailto:me@example.com",
)


def at(hour, day=DAY):
    return datetime(day.year, day.month, day.day, tzinfo=BERLIN) + timedelta(hours=hour)


def meetings_on(saved, day):
    first, last = at(0, day), at(24, day)
    return [m for m in read_feed(saved, first).meetings if m.start < last and m.end > first]


def summary(*events, head=""):
    """The day's hours by title, and the titles that are in doubt on that day."""
    reading = read_feed(feed(*events, head=head), at(8))
    hours = {}
    for m in reading.meetings:
        if m.start < at(24) and m.end > at(0):
            span = tuple((each - at(0)) / timedelta(hours=1) for each in (m.start, m.end))
            hours[m.title] = hours.get(m.title, ()) + span
    return hours, {d.title for d in reading.doubts if d.start < at(24) and d.end > at(0)}


def named(cases):
    return [f"SUMMARY:{title} {event}" for title, event in cases.items()]


@pytest.mark.parametrize(
    "saved",
    [
        WORKDAY,
        b"\xef\xbb\xbf" + WORKDAY.replace(b"\r\n", b"\n"),
        WORKDAY.replace(b"\r\n", b"\r"),
        WORKDAY.replace(b"\xc3\xa9", b"\xc3\r\n \xa9"),
    ],
    ids=["clean", "bom-lf", "cr", "folded-accent"],
)
def test_a_day_holds_the_meetings_that_take_its_time(saved):
    assert meetings_on(saved, DAY) == [
        Meeting("Stand-up", at(9.25), at(9.5)),
        Meeting("Café with Zoë", at(12), at(13)),
        Meeting("Yes", at(15), at(16)),
        Meeting("Moved", at(16), at(17)),
        Meeting("Outlook", at(17), at(17.5)),
    ]


def test_a_whole_day_marked_busy_takes_that_day_alone():
    leave = feed(*(f"DTSTART;VALUE=DATE:2027040{day} TRANSP:OPAQUE" for day in (6, 7, 8)))
    assert meetings_on(leave, DAY) == [Meeting("Busy", at(0), at(24))]


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (b"<html>Sign in</html>", "doesn't give a calendar"),
        (WORKDAY[:400], "cut short"),
    ],
    ids=["page", "cut"],
)
def test_an_unusable_feed_is_never_an_empty_day(saved, said):
    with pytest.raises(CoachError, match=said):
        meetings_on(saved, DAY)


OLD = "DTSTART;TZID=Europe/Berlin:20190102T150000 DURATION:PT1H"
TEN = "20270407T100000 DURATION:PT1H"
WHOLE = "DTSTART;VALUE=DATE:20270407 DTEND;VALUE=DATE:20270408"


def definition(name, rule="FREQ=YEARLY;BYDAY=2SU;BYMONTH=3", offset="-0400"):
    """New York, as Outlook writes it."""
    return (
        f"BEGIN:VTIMEZONE TZID:{name} BEGIN:STANDARD DTSTART:16010101T020000 TZOFFSETFROM:-0400"
        " TZOFFSETTO:-0500 RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11 END:STANDARD BEGIN:DAYLIGHT"
        f" DTSTART:16010101T020000 TZOFFSETFROM:-0500 TZOFFSETTO:{offset} RRULE:{rule}"
        " END:DAYLIGHT END:VTIMEZONE "
    )


def test_loosely_written_events_are_read_as_they_were_meant():
    cases = {
        "spaces": f"{OLD} RRULE:FREQ=WEEKLY;BYDAY=MO,_WE",
        "semicolon": f"{OLD} rrule:freq=weekly;;X-NAME=1;",
        "scale": f"{OLD} RRULE:RSCALE=GREGORIAN;FREQ=WEEKLY;COUNT=-1",
        "last-day": f"{OLD} RRULE:FREQ=WEEKLY;UNTIL=20270407",
        "last-moment": f"{OLD} RRULE:FREQ=WEEKLY;UNTIL=20270407T130000Z;COUNT=999",
        "for-ever": f"{OLD} RRULE:FREQ=WEEKLY;UNTIL=99991231T235959Z",
        "ancient": "DTSTART:00010101T150000 DURATION:PT1H RRULE:FREQ=DAILY",
        "bad-exception": f"{OLD} RRULE:FREQ=WEEKLY EXDATE:soon EXDATE:",
        "empty-rule": f"{HOUR} RRULE:",
        "extra-day": f"{OLD} RDATE;VALUE=DATE:20270301,20270407",
        "period": f"{OLD} RDATE;VALUE=PERIOD:20270407T130000Z/20270407T140000Z",
        "dashes": "DTSTART:2027-04-07T15:00:00+02:00 DTEND:2027-04-07T14:00:00Z",
        "alarm": f"BEGIN:VALARM DURATION:PT5M STATUS:CANCELLED END:VALARM {HOUR}",
        "noise": f"{HOUR} a_line_with_no_colon GEO:x CREATED:00001231T000000Z SEQUENCE:x",
        "backwards": "DTSTART:20270407T140000Z DTEND:20270407T130000Z",
        "twice": f"{HOUR} {HOUR}",
        "one-id": f"UID:same {HOUR}",
        "same-id": f"UID:same {HOUR}",
        "invited-once": f"UID:orphan RECURRENCE-ID:20200101T100000Z {HOUR}",
    }
    assert summary(*named(cases)) == (dict.fromkeys(cases, (15, 16)), set())


def test_an_odd_event_that_cannot_matter_today_is_not_mentioned():
    cases = {
        "typo": f"{OLD} RRULE:FREQ=WEEKLY;UNTL=20190601T000000Z",
        "no-such-end": f"{OLD} RRULE:FREQ=WEEKLY;UNTIL=20190631",
        "ended": f"{OLD} RRULE:FREQ=WEEKLY;UNTIL=20270407T125959Z",
        "dense-but-over": f"{OLD} RRULE:FREQ=SECONDLY;COUNT=10",
        "free": f"{OLD} RRULE:FREQ=NEVER TRANSP:TRANSPARENT",
        "later": "DTSTART:20270420T100000Z DURATION:PT1H RRULE:FREQ=NEVER",
        "other-day": "DTSTART;TZID=Narnia:20270408T100000 DURATION:PT1H",
        "no-such-day": "DTSTART:20190231T100000Z DURATION:P1D",
        "no-start": "LOCATION:Home",
        "no-length": "DTSTART:20270407T100000Z",
        "year-one": "DTSTART:00010101T000000Z DURATION:P1D",
        "last-year": "DTSTART;VALUE=DATE:99991231 DURATION:P1D TRANSP:OPAQUE",
    }
    assert summary(*named(cases), HOUR) == ({"Busy": (15, 16)}, set())


def test_an_odd_event_that_may_matter_is_named_and_costs_only_itself():
    cases = {
        "dense": f"{OLD} RRULE:FREQ=SECONDLY",
        "counted": f"{OLD} RRULE:FREQ=MINUTELY;COUNT=99999999",
        "never": f"{OLD} RRULE:FREQ=HOURLY;BYSETPOS=2;BYMINUTE=0",
        "standstill": f"{OLD} RRULE:FREQ=DAILY;INTERVAL=0",
        "unknown": f"{OLD} RRULE:FREQ=FORTNIGHTLY",
        "no-frequency": f"{OLD} RRULE:BYDAY=WE",
        "lunar": f"{OLD} RRULE:RSCALE=CHINESE;FREQ=YEARLY",
        "no-such-hour": "DTSTART:20270407T250000Z DURATION:PT1H",
        "words": "DTSTART:noon DTEND:20270407T130000Z",
        "bad-length": "DTSTART:20270407T100000Z DURATION:an_hour",
    }
    assert summary(*named(cases), HOUR) == ({"Busy": (15, 16)}, set(cases))


def test_a_zone_is_found_by_its_name_or_its_definition():
    zones = [
        "Customized_Time_Zone",
        '"(UTC-05:00)_Eastern_Time_(US_&_Canada)"',
        "(UTC-05:00)_Eastern_Time_(US_&_Canada)",
        "/mozilla.org/20070129/America/Toronto",
        "america/toronto",
        '"(UTC-05:00)_New_York,_Toronto"',
        "GMT-0400",
        "America/Detroit",
    ]
    head = definition(zones[0]) + definition(zones[2]) + definition("America/Detroit", offset="x")
    cases = {str(n): f"DTSTART;TZID={zone}:{TEN}" for n, zone in enumerate(zones)}
    assert summary(*named(cases), head=head) == (dict.fromkeys(cases, (16, 17)), set())


def test_an_event_in_an_unknown_zone_is_taken_as_local_and_named():
    head = definition("Broken", offset="x") + definition("Dense", rule="FREQ=SECONDLY")
    head += "BEGIN:VTIMEZONE TZID:Empty END:VTIMEZONE X-WR-TIMEZONE:Nowhere"
    zones = ["Customized_Time_Zone", "Broken", "Dense", "Empty", "Europe", "../../x"]
    cases = {str(n): f"DTSTART;TZID={zone}:{TEN}" for n, zone in enumerate(zones)}
    assert summary(*named(cases), head=head) == (dict.fromkeys(cases, (10, 11)), set(cases))


def test_a_whole_day_takes_time_only_when_its_status_says_busy():
    outlook = "TRANSP:OPAQUE X-MICROSOFT-CDO-BUSYSTATUS"
    marked = "X-MICROSOFT-CDO-ALLDAYEVENT:TRUE"
    midnights = f"{marked} DTSTART:20270406T220000Z DTEND:20270407T220000Z"
    cases = {
        "maybe": f"{WHOLE} {outlook}:TENTATIVE",
        "maybe-midnights": f"{midnights} {outlook}:TENTATIVE",
        "unsure": f"{WHOLE} TRANSP:OPAQUE STATUS:TENTATIVE",
        "unanswered": f"{WHOLE} TRANSP:OPAQUE ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:me@example.com",
        "away": f"{WHOLE} {outlook}:OOF",
        "away-midnights": f"{midnights} {outlook}:OOF",
        "maybe-an-hour": f"{HOUR} {outlook}:TENTATIVE",
        "leave": "DTSTART;VALUE=DATE:20270101 DURATION:P97D TRANSP:OPAQUE",
    }
    hours, _ = summary(*named(cases))
    assert hours.pop("leave")[1] == 24
    assert hours == {"away": (0, 24), "away-midnights": (0, 24), "maybe-an-hour": (15, 16)}


def test_changes_to_a_series_are_followed():
    weekly, today = f"{OLD} RRULE:FREQ=WEEKLY", "RECURRENCE-ID;TZID=Europe/Berlin:20270407T150000"
    assert summary(
        *(f"UID:{uid} SUMMARY:Old {weekly}" for uid in "abcdef"),
        f"UID:a {today} DTSTART:20280101T100000Z DTEND:20280101T110000Z",
        f"UID:b {today} STATUS:CANCELLED",
        f"UID:c SUMMARY:Exchange RECURRENCE-ID;TZID=Europe/Berlin:20270407T000000 DTSTART:{TEN}",
        "UID:d SUMMARY:Onwards RECURRENCE-ID;RANGE=THISANDFUTURE:20200101T140000Z"
        " DTSTART;TZID=Europe/Berlin:20200101T170000 DURATION:PT2H",
        f"UID:e SUMMARY:Revised SEQUENCE:2 {weekly}",
        f"UID:f SUMMARY:Stale {today} {HOUR}",
        f"UID:f SUMMARY:Newest SEQUENCE:1 {today} DTSTART:{TEN}",
        f"{weekly} EXDATE;VALUE=DATE:20270407",
        f"{weekly} EXDATE:20270331T150000,20270407T150000",
    ) == (
        {"Exchange": (10, 11), "Onwards": (17, 19), "Revised": (15, 16), "Newest": (10, 11)},
        set(),
    )


def test_a_snapshot_holds_the_next_35_days():
    daily = read_feed(feed(f"{OLD} RRULE:FREQ=DAILY"), at(8)).meetings
    assert [m.start for m in daily] == [at(15 + 24 * days) for days in range(-1, 36)]


def test_years_of_past_events_cost_little():
    def spent():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    guests = " ATTENDEE;ROLE=REQ-PARTICIPANT;PARTSTAT=ACCEPTED:mailto:guest@example.com" * 12
    past = f"UID:past DTSTART:20210301T100000Z DTEND:20210301T110000Z{guests}"
    large, before = feed(*[past] * 20_000, HOUR), spent()
    assert len(large) > 19_000_000
    assert meetings_on(large, DAY) == [Meeting("Busy", at(15), at(16))]
    assert spent() - before < 3


def test_an_odd_line_or_zone_name_does_not_cost_the_event():
    cases = {
        "extra": f"{HOUR} RDATE:junk",
        "midnight": "DTSTART:20270406T230000Z DTEND:20270406T240000Z",
        "empty": f"{HOUR} DTEND:",
        "long": "DTSTART;TZID=(UTC-08:00)_Pacific_Time_(US_&_Canada):20270407T060000 DURATION:PT1H",
        "short": "DTSTART;TZID=PST:20270407T060000 DURATION:PT1H",
        "region": "DTSTART;TZID=Eastern_Time:20270407T090000 DURATION:PT1H",
        "out": f"{HOUR} RRULE:FREQ=DAILY EXRULE:FREQ=WEEKLY;BYDAY=WE",
    }
    usual = dict.fromkeys(("extra", "empty", "long", "short", "region"), (15, 16))
    assert summary(*named(cases)) == (usual | {"midnight": (1, 2)}, {"extra"})


def test_a_free_busy_feed_gives_its_busy_times():
    head = "BEGIN:VFREEBUSY FREEBUSY:20270407T080000Z/PT1H,20270407T100000Z/20270407T110000Z"
    head += " FREEBUSY;FBTYPE=FREE:20270407T130000Z/PT1H END:VFREEBUSY"
    assert summary(head=head) == ({"Busy": (10, 11, 12, 13)}, set())


def test_a_rule_in_utc_keeps_its_weekday_whatever_the_feeds_zone():
    event = "SUMMARY:Late DTSTART:20270202T233000Z DURATION:PT1H RRULE:FREQ=WEEKLY;BYDAY=TU"
    assert summary(event, head="X-WR-TIMEZONE:Europe/Berlin")[0] == {"Late": (1.5, 2.5)}
