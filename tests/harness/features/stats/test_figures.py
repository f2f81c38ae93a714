from datetime import date, timedelta

import pytest

from harness.common.clock import MINUTE
from harness.common.errors import CoachError
from harness.features.stats.figures import GROUPINGS, Comparison, measure
from harness.features.stats.tool import report
from harness.features.stats.words import read_bounds, read_days, read_request
from tests.harness.features.stats.support import at, done, history_of, worked
from tests.tasks import record_of

NOW = at("2027-03-02T10:00")
MARCH = date(2027, 3, 1), date(2027, 3, 31)


def rows(figures):
    groups = [*figures.groups, *filter(None, [figures.rest])]
    return [(group.name, len(group.finished), group.worked / MINUTE) for group in groups]


def test_both_days_count_in_the_persons_zone():
    ends = "02-28T23:59", "03-01T00:00", "03-31T23:59", "04-01T00:00"
    history = history_of([done(end, f"2027-{end}") for end in ends])
    counted = measure(history, MARCH, "project").total.finished
    assert [each.task.description for each in counted] == list(ends[1:3])


def test_work_is_split_at_midnight_and_at_the_edges_and_a_clock_change_adds_none():
    task = record_of("Night shift")
    starts = "02-28T23:00", "03-07T23:30", "03-27T23:00", "03-31T23:45"
    history = history_of([task], [worked(task, f"2027-{start}", 240) for start in starts])
    assert rows(measure(history, MARCH, "week")) == [
        ("2027-03-01", 0, 180 + 30),
        ("2027-03-08", 0, 210),
        ("2027-03-22", 0, 240),
        ("2027-03-29", 0, 15),
    ]


def test_a_task_counts_under_each_tag_and_once_in_the_total_and_the_rest():
    one, two = (done("Job", "2027-03-01T12:00", tags=list(tags)) for tags in ("abc", "a"))
    history = history_of([one, two], [worked(one, "2027-03-01T09:00", 30)])
    assert rows(measure(history, MARCH, "tag")) == [("a", 2, 30), ("b", 1, 30), ("c", 1, 30)]
    figures = measure(history, MARCH, "tag", limit=1)
    assert rows(figures) == [("a", 2, 30), ("2 other tags", 1, 30)]
    assert (len(figures.total.finished), figures.total.worked) == (2, 30 * MINUTE)


def test_an_estimate_is_compared_with_all_of_a_finished_tasks_time_and_nothing_else():
    both, untimed = (done("Job", "2027-03-01T12:00", estimate="PT20M") for _ in range(2))
    bare, going = done("Job", "2027-03-01T12:00"), record_of("Open", estimate="PT5H")
    stretches = [worked(task, "2027-03-01T09:00", 30) for task in (both, bare, going)]
    history = history_of([both, untimed, bare, going], [*stretches, worked(both, "2027-02-10", 20)])
    total = measure(history, MARCH, "project").total
    assert total.comparison == Comparison(1, 20 * MINUTE, 50 * MINUTE)
    assert (total.worked, total.estimated, total.typical) == (90 * MINUTE, 40 * MINUTE, 40 * MINUTE)


@pytest.mark.parametrize("by", GROUPINGS)
@pytest.mark.parametrize("filler", ["x", "&", "😀"])
def test_the_models_result_is_under_4_kb_on_any_list(by, filler):
    records, stretches = [], []
    for n in range(400):
        name, day = f"{n} {filler * 200}", date(2027, 1, 1) + timedelta(n % 90)
        records.append(done(name, f"{day}T12:00", project=name, tags=[name], estimate="PT1H25M"))
        stretches.append(worked(records[-1], f"{day}T09:00", 95))
    quarter = date(2027, 1, 1), date(2027, 3, 31)
    result, named = report(history_of(records, stretches), quarter, by, at("2027-04-01T09:00"))
    assert len(result.encode()) < 4000 and "400 finished" in result and named


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("this week", "2027-03-01", "2027-03-07"),
        ("last month", "2027-02-01", "2027-02-28"),
        ("this quarter", "2027-01-01", "2027-03-31"),
        ("Q4", "2026-10-01", "2026-12-31"),
        ("2026", "2026-01-01", "2026-12-31"),
        ("in April", "2026-04-01", "2026-04-30"),
        ("last March", "2026-03-01", "2026-03-31"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("since March", "2027-03-01", "2027-03-02"),
        ("since May", "2026-05-01", "2027-03-02"),
        ("since 15 April", "2026-04-15", "2027-03-02"),
        ("since friday", "2027-02-26", "2027-03-02"),
        ("last tuesday", "2027-02-23", "2027-02-23"),
        ("yesterday", "2027-03-01", "2027-03-01"),
        ("the last 7 days", "2027-02-24", "2027-03-02"),
        ("monday to friday", "2027-02-22", "2027-02-26"),
        ("from november to january", "2026-11-01", "2027-01-31"),
        ("march to may 2025", "2025-03-01", "2025-05-31"),
        ("2027-01-05 to 2027-02-01", "2027-01-05", "2027-02-01"),
        ("all time", "0001-01-01", "2027-03-02"),
    ],
)
def test_days_are_read_looking_back(words, first, last):
    assert tuple(map(str, read_days(words, NOW))) == (first, last)


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("", ("this week", "", "project")),
        ("reviews", ("this week", "reviews", "project")),
        ("last quarter by tag", ("last quarter", "", "tag")),
        ("By Week code reviews since March", ("since March", "code reviews", "week")),
        ("project:work +deep 2026", ("2026", "project:work +deep", "project")),
        ("reviews in 2026", ("in 2026", "reviews", "project")),
        ('"May" PR 12', ("this week", '"May" PR 12', "project")),
    ],
)
def test_days_a_filter_and_a_grouping_are_typed_in_any_order(typed, read):
    assert read_request(typed, NOW) == read


@pytest.mark.parametrize(
    "bounds",
    [("soonish", ""), ("2027-02-30", ""), ("2027-02-10", "2027-02-01"), ("", "99")],
)
def test_days_that_cannot_be_counted_are_refused(bounds):
    with pytest.raises(CoachError):
        read_bounds(*bounds, NOW)


def test_days_follow_the_order_of_day_and_month_and_are_never_guessed():
    assert str(read_days("since 1/2", NOW, "day")[0]) == "2027-02-01"
    assert str(read_days("since 1/2", NOW, "month")[0]) == "2027-01-02"
    assert str(read_days("since 25/1", NOW)[0]) == "2027-01-25"
    with pytest.raises(CoachError, match="day or the month first"):
        read_request("work since 1/2", NOW)
