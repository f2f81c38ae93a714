from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.common.errors import CoachError
from harness.dates.lists import split_list
from harness.dates.readings import DateQuestion, Speaker
from harness.features.tasks.quick_add import parse_task

WEDNESDAY = Speaker(datetime(2027, 1, 6, 10, 0, tzinfo=ZoneInfo("Europe/Berlin")))
FRIDAY, AT_THREE = "2027-01-08", "2027-01-07T15:00:00+01:00"


@pytest.mark.parametrize(
    ("text", "title", "fields"),
    [
        ("Review RFC +next due:fri", "Review RFC", {"tags": ["next"], "due": FRIDAY}),
        (
            "PRO:Work.Ops Rotate  keys Pri:h",
            "Rotate  keys",
            {"project": "Work.Ops", "priority": "H"},
        ),
        ("Go +on-call tags:a,b home", "Go home", {"tags": ["on-call", "a", "b"]}),
        ('Call due:"tomorrow 3pm" mum', "Call mum", {"due": AT_THREE}),
        ("Call due:“tomorrow 3pm”", "Call", {"due": AT_THREE}),
        ("Call due:tomorrow 3pm est:1h30", "Call", {"due": AT_THREE, "estimate": 90}),
        ("Call due: fri", "Call", {"due": FRIDAY}),
        ("Pay wait:due-1d due:fri", "Pay", {"due": FRIDAY, "wait": "2027-01-07"}),
        ("Pay sched:fri until:eom", "Pay", {"scheduled": FRIDAY, "until": "2027-01-31"}),
        ("Bins due:fri recur:Weekly", "Bins", {"due": FRIDAY, "recur": "weekly"}),
        ("Tax due:fri recur:6m", "Tax", {"due": FRIDAY, "recur": "P6M"}),
        ("Call mum tomorrow 3pm +home", "Call mum", {"due": AT_THREE, "tags": ["home"]}),
        ("Call Tom at 5pm", "Call Tom", {"due": "2027-01-06T17:00:00+01:00"}),
        ("Meet May at 4", "Meet May", {"due": "2027-01-06T16:00:00+01:00"}),
        ("Movie night friday", "Movie night", {"due": FRIDAY}),
        ("Go the day after tomorrow", "Go", {"due": FRIDAY}),
        ("Paint est:2 hours", "Paint", {"estimate": 120}),
        ("Read USA Today tomorrow", "Read USA Today", {"due": "2027-01-07"}),
        ("Call Sam today", "Call Sam", {"due": "2027-01-06"}),
        ("Call mum Tomorrow", "Call mum", {"due": "2027-01-07"}),
        ("Send it by Friday", "Send it", {"due": FRIDAY}),
        ("Turn the heating on tomorrow", "Turn the heating on", {"due": "2027-01-07"}),
        ("Read the Monday report fri", "Read the Monday report", {"due": FRIDAY}),
        (
            "Water plants every monday",
            "Water plants",
            {"due": "2027-01-11", "recur": "FREQ=WEEKLY;BYDAY=MO;DTSTART=20270111"},
        ),
        (
            "Bins due:fri every 2 weeks",
            "Bins",
            {"due": FRIDAY, "recur": "FREQ=WEEKLY;INTERVAL=2;DTSTART=20270108"},
        ),
        ("Gym tomorrow 3-4:30pm", "Gym", {"due": AT_THREE, "scheduled": AT_THREE, "estimate": 90}),
        (
            "Call tomorrow 3pm for 20 min",
            "Call",
            {"due": AT_THREE, "scheduled": AT_THREE, "estimate": 20},
        ),
        ("Pay 12.50 on 15 March", "Pay 12.50", {"due": "2027-03-15"}),
        ("Pay at the end of the month", "Pay", {"due": "2027-01-31"}),
        ("Learn Greek someday", "Learn Greek", {"wait": "9999-12-30"}),
        ("Call tomorrow 2pm London time", "Call", {"due": AT_THREE}),
        ("Pay $5.30 in room 3.15 fri", "Pay $5.30 in room 3.15", {"due": FRIDAY}),
        ("Dinner fri at 9", "Dinner", {"due": "2027-01-08T21:00:00+01:00"}),
        (
            "Rent every month on the 1st",
            "Rent",
            {"due": "2027-02-01", "recur": "FREQ=MONTHLY;BYMONTHDAY=1;DTSTART=20270201"},
        ),
        ("Plan Monday due:fri", "Plan Monday", {"due": FRIDAY}),
        ("due:fri -- Explain due:x +y tomorrow", "Explain due:x +y tomorrow", {"due": FRIDAY}),
    ],
)
def test_fields_are_taken_and_the_rest_is_the_title(text, title, fields):
    assert parse_task(text, WEDNESDAY) == {"description": title, **fields}


@pytest.mark.parametrize(
    "title",
    [
        *("Read the Monday report", "Email May", "buy sun cream", "Chapter 3", "+1 the PR"),
        *("See https://example.com/?due:fri", "re: invoice", "Re:invoice", "a  b\tc", "Call Tom"),
        *("Upgrade to 3.11", "Release 1.10", "Support 24/7", "Plan movie night", "Run 20 min"),
        *(
            "Join the march",
            "I sat down",
            "Plan Q3",
            "Prepare for Black Friday",
            "Project: the plan",
        ),
        *("Read USA Today", "Cancel Psychology Today"),
        *("Read John 3:16", "Enjoy the sun", "Tomorrow", "Learn C++", "Send weekly report"),
    ],
)
def test_an_ordinary_title_is_left_alone(title):
    assert parse_task(title, WEDNESDAY) == {"description": title}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Pay due:soonish", "soonish"),
        ("Pay recur:often", "often"),
        ("Pay est:ages", "ages"),
        ("Pay due:fri 25:00", "25:00"),
        ("Pay" + " due:fri" * 9, "too many"),
        ("Pay due:", "due:"),
        ("Pay 31 feb", "31 feb"),
        ("Pay due:fri due:mon", "twice"),
        ("+home due:fri", "title"),
    ],
)
def test_a_bad_value_is_named(text, named):
    with pytest.raises(CoachError, match=named):
        parse_task(text, WEDNESDAY)


@pytest.mark.parametrize(
    "text",
    ["Pay 03/04", "Pay due:03/04 3pm", 'Pay due:"03/04"', "Pay by 03/04", "Pay every day at 7"],
)
def test_each_answer_to_a_question_gives_the_task(text):
    with pytest.raises(DateQuestion) as asked:
        parse_task(text, WEDNESDAY)
    dated = [reading for reading in asked.value.readings if reading.when]
    assert len(dated) == 2
    for reading in dated:
        task = parse_task(
            text, Speaker(WEDNESDAY.now, answers={text: {asked.value.phrase: reading}})
        )
        assert (task["description"], task["due"]) == ("Pay", reading.when.isoformat())


@pytest.mark.parametrize(
    "text",
    [
        *("Book a table for tomorrow 7pm", "Monday's call at 3pm", "Call tursday 3pm"),
        *("Rent 1st of the month", "Call fri after 3", "Party sat 8pm-late", "Gym mon-fri 7am"),
        *("Call Bo 10 tonight", "Call Friday 7-6"),
        *("Call Mon or Tue", "Gym 3 times a week", "Call 3pm London", "Look at 3 flats"),
        *("Pills every day except holidays", "Move the call from 3pm to 4pm", "Buy Sunday Times"),
    ],
)
def test_a_doubtful_date_is_asked_about_and_no_date_keeps_the_whole_line(text):
    with pytest.raises(DateQuestion) as asked:
        parse_task(text, WEDNESDAY)
    answers = {text: {asked.value.phrase: asked.value.readings[-1]}}
    assert parse_task(text, Speaker(WEDNESDAY.now, answers=answers)) == {"description": text}


def test_headings_and_ticked_lines_are_not_tasks_and_a_day_heads_its_lines():
    pasted = "# Shopping\n- [x] bread\n- milk\n---\n**Friday:**\n- ~~gym~~\n- call Bo\nHome:\n- mop"
    assert [parse_task(line, WEDNESDAY) for line in split_list(pasted)] == [
        {"description": "milk"},
        {"description": "call Bo", "due": FRIDAY},
        {"description": "mop"},
    ]


@settings(derandomize=True, deadline=None)
@given(st.text().filter(str.strip))
def test_anything_after_two_dashes_is_kept_as_typed(text):
    assert parse_task(f"-- {text}", WEDNESDAY) == {"description": text.strip()}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\u2028"])
def test_a_pasted_list_loses_its_bullets_and_nothing_else(line_end):
    lines = ["\ufeff- milk", "", "  2) eggs", "* [ ] tea", "•jam", "1.5 kg rice", "+1 it", "-"]
    assert split_list(line_end.join(lines)) == [
        "milk",
        "eggs",
        "tea",
        "jam",
        "1.5 kg rice",
        "+1 it",
    ]
