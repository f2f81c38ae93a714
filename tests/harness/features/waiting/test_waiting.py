from datetime import date, datetime

import pytest

from harness.people.preferences import Preferences
from harness.tasks.waiting_for import WaitingFor, chase_day
from harness.taskwarrior.overrides import known_settings
from tests.harness.support import pushes_at, sets


async def test_a_task_handed_over_leaves_the_plan_and_comes_back_to_be_chased(me, model):
    uuid = await me.has("Sign the contract", priority="H")
    change = {"uuid": uuid, "waiting_for": "Jonas", "wait": "2027-03-04"}
    model.will_call("update_tasks", changes=[change])
    receipt = await me.says("Handed to Jonas; chase him on Thursday")
    assert "waiting for Jonas" in receipt
    assert "chase Thu 4 Mar" in receipt
    assert (await me.task(uuid))["waitingsince"].startswith("20270302")
    assert "contract" not in await me.says("/today")
    await me.says("what is open?")
    assert "<waiting_for>Jonas<" in model.requests[-1].text
    assert any("Chase Jonas" in each for each in await pushes_at(me, "2027-03-04T08:00"))
    listed = await me.says("/waiting")
    assert "For 2 days now" in listed
    await me.presses("Chased", listed)
    assert "chase Tue 9 Mar" in listed
    await me.presses("Back with me", listed)
    assert not {"wait", "waitingfor", "waitingsince"} & set(await me.task(uuid))
    await me.says("/undo")
    assert (await me.task(uuid))["waitingfor"] == "Jonas"


async def test_it_works_without_a_model_and_keeps_the_tag_that_the_list_uses(me):
    await sets(me, "morning off", "evening off")
    await me.has("Get a quote", tags=["delegated"])
    contract, slides, _ = await me.has("Sign the contract", "Team slides", "Board slides")
    await me.shell(slides, "modify", "wait:someday", hooks=False)
    await me.says("/waiting Jonas contract thu")
    assert (await me.task(contract))["tags"] == ["delegated"]
    assert "Added “refund”" in await me.says("/waiting Acme Ltd: refund")
    await me.presses("This one", await me.says("/waiting May team sli"))
    assert (await me.task(slides))["waitingfor"] == "May"
    assert "waiting for May, chase Fri 5 Mar" in await me.says("/waiting may")
    listed = await me.says("/waiting")
    assert all(
        each in listed for each in ("Acme Ltd", "Jonas", "Get a quote · waiting for someone")
    )
    assert "Get a quote" not in await me.says("/today")
    await me.presses("Waiting for", await me.presses("Details", await me.says("/tasks board")))
    assert "waiting for April Lee" in await me.says("April Lee fri", reply_to=me.chat[-1])
    pushes = await pushes_at(me, "2027-03-04T08:00")
    assert any("chase Jonas\nTime to chase" in each for each in pushes)


@pytest.mark.parametrize(
    ("values", "stored"),
    [
        ("", {"delegated": "Jonas"}),
        ("ann,jonas", {"delegated": "jonas"}),
        ("yes,no", {"delegated": "yes", "waitingfor": "Jonas"}),
    ],
)
def test_a_uda_of_the_list_is_read_and_written(values, stored):
    waiting = WaitingFor.of({"uda.delegated.type": "string", "uda.delegated.values": values}, [])
    assert {k: v for k, v in waiting.fields({}, "Jonas").items() if v} == stored
    assert waiting.read(stored).title() == "Jonas"
    assert not waiting.read({"delegated": "no"})


@pytest.mark.parametrize(
    ("shown", "tag"),
    [
        ("report.chase.filter=status:pending +delegated", "delegated"),
        ("context.work.read=project:work -waiting", "waiting"),
        ("report.next.filter=status:pending -WAITING", ""),
    ],
)
def test_a_tag_that_only_a_report_or_a_context_names_is_the_lists_own(shown, tag):
    assert WaitingFor.of(known_settings(shown), []).tag == tag


@pytest.mark.parametrize(("due", "day"), [(None, 9), (9, 8), (8, 5), (5, 5), (1, 9)])
def test_the_day_to_chase_is_three_working_days_on_but_before_the_due_date(due, day):
    thursday = datetime.fromisoformat("2027-03-04T10:00Z")
    assert chase_day(due and date(2027, 3, due), Preferences("UTC"), thursday).day == day


@pytest.mark.parametrize(
    ("due", "chase", "nudged"),
    [
        ("2027-03-04", "fri", "2027-03-04T10:00"),
        ("2027-03-04T12:00", "thu 4pm", "2027-03-04T11:55"),
        ("2027-03-02T15:00", "", "2027-03-02T14:55"),
    ],
)
async def test_a_deadline_before_the_chase_is_in_the_receipt_and_is_nudged(me, due, chase, nudged):
    await sets(me, "morning off", "evening off")
    await me.has("Sign the contract", due=due)
    assert "It is still due" in await me.says(f"/waiting Jonas contract {chase}")
    (nudge,) = await pushes_at(me, nudged)
    assert "waiting for Jonas" in nudge and "Chased" in nudge.labels


async def test_the_morning_does_not_pass_over_a_deadline_that_is_with_someone(me):
    await me.has("Sign the contract", due="2027-03-03")
    await me.says("/waiting Jonas contract fri")
    pushed = [*await pushes_at(me, "2027-03-03T08:00"), *await pushes_at(me, "2027-03-03T10:00")]
    assert sum("Sign the contract" in each for each in pushed) == 1
