import re
import uuid
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.agent.context import tasks as part
from harness.agent.context.markup import fields_of
from harness.agent.context.selection import mentioned_in
from harness.tasks.tasklist import TaskList
from tests.tasks import record_of, stamp
from tests.world import BERLIN, START


def numbered(number, **fields):
    name = str(uuid.UUID(int=(number + 1) << 96, version=4))
    return record_of({"description": f"Chore {number}", "uuid": name} | fields)


def listed(records):
    return TaskList(records, BERLIN)


def diff(before, after, message="", now=START):
    _, baseline = part.snapshot(listed(before), "", START)
    tasks = listed(after)
    closed = {r["uuid"]: tasks.wrap(r) for r in after if r["uuid"] not in tasks.tasks}
    changes = part.diff(baseline, tasks, closed, message, now)
    return changes and changes[0]


def test_urgency_ids_and_the_passing_of_time_are_no_change():
    task = numbered(1, due="2027-03-02T15:00", priority="H", urgency=3, id=1)
    later = task | {"urgency": 9, "id": 7, "modified": stamp(START)}

    assert diff([task], [later], now=START + timedelta(days=2)) == ""


def test_a_diff_has_only_what_changed_and_the_unchanged_high_priority_tasks():
    kept, edited, done, deleted = (numbered(n, project="a", priority="H") for n in range(4))
    cleared = {k: v for k, v in edited.items() if k != "project"} | {"due": stamp("2027-03-05")}
    after = [
        kept,
        cleared,
        done | {"status": "completed"},
        deleted | {"status": "deleted"},
        numbered(9),
    ]

    tree = ElementTree.fromstring(diff([kept, edited, done, deleted], after))

    def group(name):
        return {task.get("uuid"): {f.tag: f.text for f in task} for task in tree.find(name)}

    assert group("modified") == {
        "00000002": {"project": None, "due": "2027-03-05", "due_relative": "in 3 days"},
        "00000003": {"status": "completed"},
    }
    assert group("added") == {"0000000a": {"description": "Chore 9"}}
    assert list(group("removed")) == ["00000004"]
    assert list(group("high-priority")) == ["00000001"]


def test_a_snapshot_is_whole_up_to_sixty_tasks():
    text, _ = part.snapshot(listed(map(numbered, range(60))), "", START)

    assert text.count("<task ") == 60 and "left-out" not in text


def test_a_long_list_gives_what_matters_most_and_what_the_message_names():
    special = [
        numbered(500, start=START),
        numbered(501, due="2027-02-01"),
        numbered(502, due="2027-03-03"),
        numbered(503, priority="H"),
        numbered(504, urgency=50),
    ]
    rest = [numbered(n, project="work.a" if n % 2 else "home", urgency=1) for n in range(200)]
    hidden = numbered(505, description="Renew the Passports")

    text, _ = part.snapshot(listed([hidden, *rest, *special[::-1]]), "is my passport ok?", START)

    names = re.findall("<description>(.*?)<", text)
    assert names[:4] == ["Chore 500", "Chore 502", "Chore 503", "Chore 504"]
    assert names[-2:] == ["Renew the Passports", "Chore 501"] and len(names) == 7
    assert '<left-out count="199">199 undated or for later<' in text


@pytest.mark.parametrize(
    "crowd",
    [
        {"due": "2027-01-10"},
        {"due": "2027-02-28"},
        {"due": "2027-03-02"},
        {"due": "2026-06-01", "priority": "H"},
        {"start": "2026-06-01"},
        {"priority": "H", "description": "Wordy 任务 " * 40},
    ],
)
def test_no_crowd_of_tasks_hides_the_live_ones(crowd):
    live = [
        numbered(500, due="2027-03-02T12:00"),
        numbered(501, due="2027-03-04", priority="H", depends=[numbered(502)["uuid"]]),
        numbered(502, depends=[numbered(503)["uuid"]]),
        numbered(503, due="2025-01-01"),
        numbered(504, start=START),
    ]
    tasks = listed([*(numbered(n, urgency=20, **crowd) for n in range(150)), *live])

    text, _ = part.snapshot(tasks, "what should I do today?", START)

    assert all(f"Chore {n}<" in text for n in range(500, 505)) and len(text.encode()) < 11_000


def test_a_blocker_comes_before_what_it_holds_up_even_in_a_cycle():
    a, b, c = (numbered(n)["uuid"] for n in range(3))
    records = [
        numbered(0, due="2027-03-03", depends=[b]),
        numbered(1, depends=[c]),
        numbered(2, depends=[a]),
        numbered(3, priority="H"),
    ]

    ranked = listed(records).ranked(START)

    assert [task.description[-1] for task in ranked] == [*"2103"]


def test_a_planned_task_that_the_model_never_saw_is_sent():
    tasks = listed([numbered(n, urgency=-n) for n in range(100)])
    _, baseline = part.snapshot(tasks, "", START)

    text, _ = part.diff(baseline, tasks, {}, "", START, [numbered(99)["uuid"]])

    assert "Chore 99" in text


def test_a_new_day_chooses_afresh_from_a_long_list():
    tasks = [numbered(n) for n in range(100)]

    assert diff(tasks, tasks, now=START + timedelta(days=1)) is None


def test_a_changed_task_that_the_model_never_saw_is_sent_whole():
    before = [numbered(n, project="p", urgency=-n) for n in range(100)]

    text = diff(before, [*before[:-1], before[-1] | {"priority": "L"}])

    assert "<description>Chore 99</description><project>p</project><priority>L" in text


def test_a_later_snapshot_of_a_long_list_does_not_swallow_a_change():
    before = [numbered(n, urgency=-n) for n in range(100)]
    _, baseline = part.snapshot(listed(before), "", START)
    after = listed([*before[:-1], before[-1] | {"description": "Retitled"}])

    assert "Retitled" in part.snapshot(after, "", START, baseline)[0]


def test_at_most_ten_unchanged_high_priority_tasks_are_repeated():
    before = [numbered(n, priority="H") for n in range(30)]

    assert (
        len(ElementTree.fromstring(diff(before, [*before, numbered(40)])).find("high-priority"))
        == 10
    )


def test_a_high_priority_task_is_repeated_in_brief_only_if_the_model_has_it_whole():
    tasks = [numbered(n, priority="H", project="p", due="2027-03-05") for n in range(2)]
    _, baseline = part.snapshot(listed(tasks), "", START)
    del baseline.seen[tasks[1]["uuid"]]

    text, _ = part.diff(baseline, listed([*tasks, numbered(9)]), {}, "", START)

    known, unseen = ({f.tag for f in t} for t in ElementTree.fromstring(text).find("high-priority"))
    assert known == {"description", "due", "due_relative"}
    assert unseen == known | {"project", "priority"}


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("mark renew my passport done", {0, 1}),
        ("“Renew my passport” is done, and so is the gutter", {0, 1, 3}),
        ("the passport is renewed", {0, 1, 2, 4}),
        ("I renew my passports", {0, 1, 2, 4}),
    ],
)
def test_a_title_given_whole_brings_only_the_tasks_that_it_could_mean(message, expected):
    titles = ["Renew my passport", "Renew my old passport", "Renew the lease", "Clear the gutter"]
    titles += ["Passport"]
    tasks = listed([numbered(n, description=title) for n, title in enumerate(titles)])

    assert {titles.index(task.description) for task in mentioned_in(message, tasks)} == expected


def test_samples_of_the_backlog_give_way_to_much_live_work():
    backlog = [numbered(n, due="2026-01-10") for n in range(100)]
    live = [numbered(100 + n, due="2027-03-02") for n in range(35)]

    text, _ = part.snapshot(listed([*backlog, *live]), "", START)

    assert text.count("<task ") == 35 and ">100 long overdue<" in text


def test_a_diff_larger_than_a_snapshot_gives_way_to_one():
    before = [numbered(n) for n in range(100)]

    assert diff(before, [task | {"project": "moved"} for task in before]) is None


EDITS = st.tuples(
    st.integers(0, 7),
    st.sampled_from(
        [
            *({"priority": p} for p in ("H", "L", None)),
            *({"status": s} for s in ("pending", "completed", "deleted")),
            *({"due": d} for d in ("20270305T230000Z", "20270302T120000Z", None)),
            {"description": "a <b> & c"},
            {"start": "20270302T080000Z"},
            {"start": None},
            {"urgency": 12},
        ]
    ),
)


@given(st.lists(st.lists(EDITS, max_size=5), max_size=6))
def test_a_reader_who_applies_each_diff_always_knows_the_true_list(rounds):
    records = {n: numbered(n) for n in range(4)}
    text, baseline = part.snapshot(listed(records.values()), "", START)
    known = {}
    for edits in [[], *rounds]:
        for number, change in edits:
            merged = records.get(number, numbered(number)) | change
            records[number] = {k: v for k, v in merged.items() if v is not None}
        tasks = listed(records.values())
        if known:
            closed = {
                r["uuid"]: tasks.wrap(r) for r in records.values() if r["uuid"] not in tasks.tasks
            }
            changes = part.diff(baseline, tasks, closed, "", START)
            text, baseline = changes or part.snapshot(tasks, "", START)
        known = applied(known, text) | {"": {}}

        true = {tasks.short(t.uuid): fields_of(t, tasks, START) for t in tasks.open}
        assert known == true | {"": {}}


def applied(known, text):
    tree = ElementTree.fromstring(text or "<tasks/>")
    known = {} if tree.get("type") == "snapshot" else dict(known)
    for group in [tree, *tree]:
        for task in group.findall("task"):
            fields = known.pop(task.get("uuid"), {"status": "pending"}) | {
                f.tag: f.text for f in task
            }
            if group.tag != "removed" and fields["status"] in ("pending", "active"):
                known[task.get("uuid")] = {
                    k: v for k, v in fields.items() if v and k != "due_relative"
                }
    return known
