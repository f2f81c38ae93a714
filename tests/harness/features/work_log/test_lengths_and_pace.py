"""The statistics behind learned lengths and the pace."""

from datetime import date, timedelta
from statistics import median

import pytest

from benchmarks import learning as benchmark
from harness.common.errors import CoachError
from harness.features.work_log.lengths import Example, Length, Lengths, terms_of
from harness.features.work_log.pace import read_pace, usual_pace

TODAY = date(2027, 3, 2)
NAMES = ("auth", "billing", "search", "export", "login", "cache", "queue", "mail")
NEW_REVIEW = terms_of("Review the payments PR", "work")


def timed(title, minutes, estimate=None):
    return [
        Example(terms_of(title.format(NAMES[n % 8]), "work"), estimate, each)
        for n, each in enumerate(minutes)
    ]


REVIEWS = timed("Review {} PR", [50, 60, 55, 45, 70, 57, 52, 58], estimate=20)
CALLS = timed("Call about {}", [10, 12, 9, 10, 11, 10] * 5, estimate=10)


def test_a_task_takes_as_long_as_its_like_tasks_not_as_the_rest():
    lengths = Lengths([*REVIEWS, *CALLS])
    assert lengths.of(NEW_REVIEW, None) == Length(55, "learned", is_steady=True)
    assert lengths.of(terms_of("Call Bo", "work"), None).minutes == 10


def test_with_few_like_tasks_or_none_the_length_stays_a_default():
    assert Lengths(REVIEWS[:2]).of(NEW_REVIEW, None) == Length(30, "default")
    assert Lengths(REVIEWS).of(terms_of("Buy the milk", "home"), None) == Length(30, "default")
    assert Lengths(REVIEWS).of(terms_of("🙂 42"), None) == Length(30, "default")


@pytest.mark.parametrize("minutes", [[50, 55, 60], [5, 400, 20, 900, 60, 8, 200, 30]])
def test_a_length_from_few_or_scattered_tasks_is_no_ground_for_a_warning(minutes):
    length = Lengths(timed("Review {} PR", minutes)).of(NEW_REVIEW, None)
    assert length.basis == "learned" and not length.is_firm


def test_only_an_estimate_with_a_steady_bias_is_corrected():
    lengths = Lengths([*REVIEWS, *CALLS])
    assert lengths.of(NEW_REVIEW, 20).correction == (20, 55)
    for terms, estimate in [(NEW_REVIEW, 60), (NEW_REVIEW, 240), (terms_of("Call Bo", "work"), 10)]:
        assert lengths.of(terms, estimate) == Length(estimate, "estimate")
    erratic = Lengths(timed("Review {} PR", [10, 60, 20, 70, 15, 65, 80, 20], estimate=20))
    assert erratic.of(NEW_REVIEW, 20).basis == "estimate"


def test_work_that_takes_a_multiple_of_its_estimate_is_scaled():
    doubled = [e for m in (30, 45, 60) for e in timed("Review {} PR", [2 * m] * 3, estimate=m)]
    assert Lengths(doubled).of(NEW_REVIEW, 60).minutes == 120


def pace_after(minutes):
    worked = {TODAY - timedelta(back): each for back, each in enumerate(reversed(minutes), 1)}
    return usual_pace(worked | {TODAY: 20}, TODAY, lambda day: day.weekday() < 5)


def test_the_pace_needs_ten_past_days_with_work():
    assert pace_after([200] * 9 + [0] * 5) is None
    assert pace_after([200] * 10) == 200


def test_the_pace_follows_the_latest_days_and_ignores_slips_and_weekends():
    assert pace_after([400] * 60 + [120] * 28 + [5000]) == 120
    assert pace_after([240, 240, 240, 240, 10, 10, 240] * 4) == 240


def test_a_pace_is_a_length_that_a_day_can_hold():
    assert [read_pace(text) for text in ("4h", "90", "Auto", "off")] == [240, 90, "auto", "off"]
    for text in ("fast", "30h", "-2h", ""):
        with pytest.raises(CoachError, match="A pace is"):
            read_pace(text)


@pytest.mark.skipif(not benchmark.LOGS.exists(), reason="the public work logs are absent")
def test_real_work_logs_are_predicted_within_the_targets():
    days = benchmark.paced_days(benchmark.read(benchmark.LOGS / "renzo.csv"))
    reached, filled = benchmark.pace_figures(days)
    assert reached >= 0.75 and filled >= 0.65
    tasks = benchmark.read(benchmark.LOGS / "sip.csv")
    errors = benchmark.length_errors([row for row in tasks if row["person"] == "43"])
    assert median(errors["learned"]) <= 2 and median(errors["corrected"]) <= median(errors["own"])
