from harness.tasks.describe import describe_change
from harness.tasks.task import Conventions
from tests.tasks import record_of


async def test_a_receipt_names_written_notes_but_not_those_of_the_timer(desk):
    actor = await desk.actor()
    tasks, record = await desk.service.list_of(actor), record_of("Draft")
    notes = [{"entry": "20270302T090000Z", "description": n} for n in ("Stopped task", "Half done")]
    before = tasks.wrap(record | {"start": "20270302T080000Z"})
    after = tasks.wrap(record | {"annotations": notes})
    assert (
        describe_change(before, after, actor.now) == "Stopped “Draft”, with the note “Half done”."
    )


def test_the_timer_may_have_words_of_its_own_in_the_taskrc():
    assert (
        "Pause" in Conventions.of({"journal.time.stop.annotation": "Pause"}, [], None).timer_notes
    )
