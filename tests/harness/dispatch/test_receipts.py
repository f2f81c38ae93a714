from datetime import UTC, datetime
from itertools import count

from harness.dispatch.receipts import receipt_for
from harness.store.journal import Entry

IDS = count(1)


def entry(kind, subject, summary, before=None, after=None):
    at = datetime(2027, 3, 2, tzinfo=UTC)
    return Entry(next(IDS), "k", None, kind, subject, "", "done", before, after, summary, True, at)


def finished(uuid, title):
    task = {"uuid": uuid, "description": title, "status": "pending"}
    return entry("task", uuid, f"Finished “{title}”.", task, task | {"status": "completed"})


def lines(*entries):
    return [line.text for line in receipt_for(entries, "k").lines]


def test_the_same_change_twice_is_one_sentence_but_two_tasks_of_one_title_are_counted():
    plans = (entry("plan", "2027-03-02", "Today's plan: Milk") for _ in range(2))
    assert lines(*plans) == ["Today's plan: Milk."]
    assert lines(finished("a", "Milk"), finished("b", "Milk")) == ["Finished “Milk”. ×2"]


def test_totals_count_what_happened_to_tasks_whatever_other_lines_look_like():
    tasks = [finished(name, name) for name in "abc"]
    assert lines(*tasks, finished("d", "d"))[0] == "4 tasks finished:"
    goal = entry("goal", "run", "Finished “Run”.", after={"goal": "run"})
    assert lines(*tasks, goal)[0] == "4 changes (3 finished, 1 other):"


def test_a_line_can_name_its_task_in_other_words():
    (line,) = receipt_for([finished("a", "Say “hi”")], "k").lines
    assert line.naming("it").text == "Finished it."
