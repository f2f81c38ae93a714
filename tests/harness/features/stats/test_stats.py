import json

from tests.bot.owner import coach
from tests.harness.features.stats.support import done, has_worked, worked
from tests.harness.support import sets
from tests.tasks import record_of


async def has_a_past(user):
    api = {"project": "work.api", "estimate": "PT20M", "tags": ["code-review"]}
    reviews = [done(f"Review PR {n}", f"2027-02-2{n}T12:00", **api) for n in range(3)]
    hedge = done("Cut the hedge", "2027-03-01T12:00", project="home")
    rfc = record_of("Review the RFC", project="work")
    dropped = record_of("Old idea", project="work", status="deleted", end="2027-03-01T18:00")
    stretches = [worked(task, f"2027-02-2{n}T09:00", 50 + 5 * n) for n, task in enumerate(reviews)]
    stretches += [worked(hedge, "2027-03-01T09:00", 90), worked(rfc, "2027-03-01T14:00", 30)]
    stretches += [worked(dropped, "2027-03-01T16:00", 10)]
    await has_worked(user, [*reviews, hedge, rfc, dropped], stretches)
    return hedge


async def asks(user, model, **arguments):
    model.will_call("get_stats", **arguments)
    model.will_say("There.")
    await user.says("how did it go?")
    return model.requests[-1].tool_results[0].text


async def test_stats_shows_this_week_and_its_buttons_change_the_days_and_the_groups(user, model):
    await has_a_past(user)
    stats = await user.says("/stats")
    assert "Finished: 1 task\nTime: 2 h 10 min" in stats
    assert "home: 1 finished, 1 h 30 min\nwork: 40 min" in stats
    await user.presses("This quarter", on=stats)
    assert "Estimated: 1 h, took 2 h 45 min (3 tasks)" in stats and "work.api: 3 finished" in stats
    await user.presses("By tag", on=stats)
    assert "code-review: 3 finished, 2 h 45 min" in stats and model.requests == []


async def test_a_filter_reaches_open_finished_and_deleted_tasks(me):
    await has_a_past(me)
    for words, time in {
        "reviews": "3 h 15 min",
        "project:work": "3 h 25 min",
        "project:work reviews": "3 h 15 min",
        "+code-review or project:home": "4 h 15 min",
        "status:pending": "30 min",
    }.items():
        assert f"Time: {time}\n" in await me.says(f"/stats {words} this year"), words
    assert "No task matches" in await me.says("/stats unicorns")
    assert "cannot hold" in await me.says("/stats rc.data.location:/tmp")


async def test_one_call_tells_what_was_done_or_how_long_a_kind_of_task_takes(me, model):
    await has_a_past(me)
    quarter = await asks(me, model, start="2027-01-01", end="2027-03-31")
    assert "4 finished, 4 h 55 min" in quarter and "Cut the hedge (1 h 30 min)" in quarter
    assert "Review the RFC (30 min, still open)" in quarter
    reviews = await asks(me, model, filter="review")
    assert "3 timed, typically 55 min; 3 estimated at 20 min took 55 min" in reviews
    assert "hedge" not in reviews


async def test_a_scoped_chat_counts_nothing_beyond_its_scope(me, model):
    hedge = await has_a_past(me)
    # Its time was logged at work, and goes with it.
    moved = done("Secret", "2027-03-01T20:00", project="home")
    await has_worked(me, [moved], [worked(moved | {"project": "work"}, "2027-03-01T19:00", 7)])
    await sets(me, "scope telegram project:work")
    result = await asks(me, model)
    assert "3 finished, 3 h 25 min" in result and "home" not in result and "Secret" not in result
    assert "No task matches" in await asks(me, model, filter=f"uuid:{hedge['uuid']}")


async def test_the_shell_prints_the_same_figures(me, world):
    await has_a_past(me)
    days = "--from", "2027-02-21", "--to", "2027-03-01"
    printed = await coach(world.environment(), "stats", "--user", me.account, *days, "--json")
    assert printed.returncode == 0, printed.stderr
    assert {
        group["name"]: (group["finished"], group["worked_minutes"], group["estimated_minutes"])
        for group in json.loads(printed.stdout)["groups"]
    } == {"work.api": (2, 115, 40), "home": (1, 90, 0), "work": (0, 40, 0)}


async def test_a_short_word_counts_only_the_tasks_that_have_it_whole(me):
    titles = "Review PR#12", "Review PRs", "Review with Priya", "Running", "Brunch"
    await me.has(*(done(title, "2027-03-01T12:00") for title in titles))
    for words, tasks in {"review PR": 2, "run": 1, "review not PR": 1, "PR or run": 3}.items():
        assert f"Finished: {tasks} task" in await me.says(f"/stats {words}"), words


async def test_figures_are_given_by_month_and_by_day(me):
    await has_a_past(me)
    months = "February 2027: 3 finished, 2 h 45 min\nMarch 2027: 1 finished, 2 h 10 min"
    assert months in await me.says("/stats this year by month")
    assert "Sun 21 Feb: 1 finished, 55 min" in await me.says("/stats february per day")
    assert "No task that matches was" in await me.says("/stats hedge last month")
