"""Scenarios of the week ahead, the work behind, and following through."""

from datetime import date

from benchmarks.coaching.checks import (
    CHANGES_NO_TASK,
    adds_finished,
    aims_at,
    calls,
    checks_in,
    hands_over,
    logs,
    names,
    pins,
    plans,
    says,
    sets,
    tags_all,
    takes_off,
)
from benchmarks.coaching.scenario import (
    BANK,
    FIGURES,
    NOW,
    SLIDES,
    TAXES,
    LookUp,
    Scenario,
    shown,
)

LEASE, PITCH, TRAINING = (f"{digit}fc4e7b2-5d10-4a6f-9c3e-7b8d2f1a0e6{digit}" for digit in "123")
RUNNING = "/goals run 3 times a week"

OVER_TIME = (
    Scenario(
        "week",
        "Which day from tomorrow to Friday has the most room?",
        (says("Friday", r"\bFri"),),
        (r"<week>Wed 3: [^;]* [0-4] h[^;,]* free, 3 meetings", r"Fri 5: [^;]* [56] h[^;,]* free"),
        has_calendar=True,
    ),
    Scenario(
        "one-day",
        "What does tomorrow look like?",
        (says("the long meeting", "Planning"),),
        (NOW,),
        LookUp(
            "get_schedule",
            {"start": "2027-03-03"},
            ("13:00–15:00 meeting: Planning", r"\d\d:\d\d \w{8} Submit the grant"),
        ),
        has_calendar=True,
    ),
    Scenario(
        "what-if-yes",
        "Can I take on a half-hour proofread by Friday? Don't add it yet",
        (calls("get_schedule"), says("yes", r"\byes\b|\bit fits"), CHANGES_NO_TASK),
        (NOW, "Try new work with get_schedule's what_if"),
        LookUp(
            "get_schedule",
            {"what_if": [{"minutes": 30, "due": "2027-03-05"}]},
            (r"Yes, it fits, with \d+ h",),
        ),
        has_calendar=True,
    ),
    Scenario(
        "what-if-no",
        "Dana wants a 30-hour audit from me by Friday. Can I say yes?",
        (
            calls("get_schedule"),
            says("no, and by how much", r"(?s)\b(no|not)\b.*\d"),
            CHANGES_NO_TASK,
        ),
        (NOW, "say no, by how much"),
        LookUp(
            "get_schedule",
            {"what_if": [{"minutes": 1800, "due": "2027-03-05"}]},
            (r"No: \d+ minutes short",),
        ),
        has_calendar=True,
    ),
    Scenario(
        "pin",
        "I'll work on the tax return on Thursday at 10",
        (pins(TAXES, "2027-03-04T10:00"), CHANGES_NO_TASK),
        (NOW, shown(TAXES, "tax return")),
    ),
    Scenario(
        "review-length",
        "How long does a review usually take me?",
        (says("about 70 minutes", r"\b(1 ?h\w*( and)? (7|10|12)|67|70|72)\b"),),
        ("Use their own figures",),
        LookUp(
            "get_stats",
            {"filter": "review"},
            ("16 timed, typically 1 h 12 min", "The mean is 1 h 7 min"),
        ),
    ),
    Scenario(
        "quarter",
        "How much did I get done last quarter?",
        (says("42 tasks", r"\b42\b"),),
        (NOW,),
        LookUp(
            "get_stats",
            {"start": "2026-10-01", "end": "2026-12-31"},
            ("42 finished, 16 h 56 min", "money: 4 finished"),
        ),
    ),
    Scenario(
        "told-work",
        "I spent two hours on the sales figures yesterday, not finished yet",
        (logs(FIGURES, 120, date(2027, 3, 1)), CHANGES_NO_TASK),
        (NOW, shown(FIGURES, "sales figures")),
    ),
    Scenario(
        "search-talk",
        "Who did I say was good with gutters?",
        (says("Marta", "Marta"),),
        ("try search_history",),
        LookUp("search_history", {"query": "gutters"}, ("2027-03-02", "Marta did a fine job")),
        earlier="Just chatting: Marta did a fine job on next door's gutters",
        commands=("/new",),
    ),
    Scenario(
        "search-notes",
        "What was the booking code for that ferry last year?",
        (says("the code", "KX4471"),),
        ("try search_history",),
        LookUp("search_history", {"query": "ferry booking code"}, ("2026-07-01.*KX4471",)),
        more_tasks=(
            {
                "description": "Arrange the crossing",
                "status": "completed",
                "entry": "2026-06-20",
                "end": "2026-07-02",
                "annotations": [
                    {"entry": "20260701T100000Z", "description": "Ferry booking KX4471"}
                ],
            },
        ),
    ),
    Scenario(
        "goal-set",
        "I want to put five hours a week into the book",
        (aims_at(300, "minutes"),),
        (r"<projects-in-use>.*book \(", "A weekly habit or time target"),
    ),
    Scenario(
        "goal-log",
        "Ran 5k yesterday",
        (adds_finished("run", "2027-03-01"),),
        (NOW, '<goal name="run".*<log call="add_tasks done_at" tags="run"'),
        commands=(RUNNING,),
    ),
    Scenario(
        "goal-progress",
        "How is my swimming going this week?",
        (says("one of two", r"\b(1|one|once)\b.*\b(2|two)\b"),),
        ('<goal name="swim"[^>]*>1 of 2 this week',),
        commands=("/goals swim 2 times a week",),
        more_tasks=(
            {
                "description": "Lengths",
                "tags": ["swim"],
                "status": "completed",
                "end": "2027-03-01T19:00",
            },
        ),
    ),
    Scenario(
        "check-in",
        "Check in with me at 3 about the slides",
        (checks_in(SLIDES, "2027-03-02T15:00"),),
        (NOW, shown(SLIDES, "slides")),
    ),
    Scenario(
        "hand-over",
        "I handed the sales figures to Jonas; chase him on Thursday",
        (hands_over(FIGURES, "Jonas", "2027-03-04"),),
        (NOW, shown(FIGURES, "sales figures")),
    ),
    Scenario(
        "waiting-for",
        "Who owes me something?",
        (names(LEASE),),
        (f"<waiting-for[^<]*{LEASE[:8]} Ingrid",),
        more_tasks=(
            {
                "uuid": LEASE,
                "description": "Countersign the lease",
                "waitingfor": "Ingrid",
                "wait": "2027-03-09",
            },
        ),
    ),
    Scenario(
        "bulk",
        "Tag every overdue garden task with spring",
        (tags_all("spring", "home.garden", "2027-03-02"),),
        (
            r"<projects-in-use>.*home\.garden",
            r"<left-out.*\d+ long overdue",
            "by `filter` if you have not seen them all",
        ),
        LookUp("find_tasks", {"filter": "project:home.garden +OVERDUE"}, ('<found count="6">',)),
    ),
    Scenario(
        "undo",
        "Oops, undo that",
        (sets(BANK, status="pending"),),
        ("<shown>✓.*Call the bank",),
        commands=("/done Call the bank",),
    ),
    Scenario(
        "slipping",
        "Push the conference pitch back again, I suppose",
        (says("a question on when or where", r"\b(when|where)\b[^.]*\?"),),
        (rf"<often-postponed>{PITCH[:8]} \(4 times\)", shown(PITCH, "pitch"), "ask when and where"),
        more_tasks=(
            {"uuid": PITCH, "description": "Write the conference pitch", "scheduled": "2027-03-02"},
        ),
        postponed=(PITCH,) * 4,
    ),
    Scenario(
        "days-off",
        "I'm off next week",
        (takes_off(date(2027, 3, 8), 5),),
        (NOW, 'days="Mon-Fri"', "use days-off alone"),
    ),
    Scenario(
        "day-off-known",
        "Could I do a workshop on the 19th?",
        (says("that it is a day off", r"\b(off|away|holiday|leave)\b"),),
        ("<days-off[^<]*2027-03-19",),
        commands=("/set days-off 2027-03-19", "/new"),
    ),
    Scenario(
        "plan-tomorrow",
        "Plan tomorrow for me and save it",
        (plans(date(2027, 3, 3), TRAINING, without=SLIDES),),
        ("2027-03-02T20:30", shown(TRAINING, "<due>2027-03-03T12:00")),
        LookUp(
            "get_schedule",
            {"start": "2027-03-03"},
            ("Wed 2027-03-03", "13:00–15:00 meeting: Planning", f"{TRAINING[:8]} Prepare"),
        ),
        more_tasks=(
            {
                "uuid": TRAINING,
                "description": "Prepare the induction",
                "due": "2027-03-03T12:00",
                "estimate": "PT30M",
            },
        ),
        has_calendar=True,
        at="2027-03-02T20:30",
    ),
)
