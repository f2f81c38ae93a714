"""Telling an open page that the schedule has changed while no task did."""

from harness.common.ids import PersonId
from harness.common.recent import keep_recent
from harness.features.week.weeks import MAX_KEPT, Weeks
from harness.messages.events import EventHub, TaskwarriorUpdated
from harness.people.person import Actor


class Live:
    def __init__(self, weeks: Weeks, events: EventHub) -> None:
        self._weeks = weeks
        self._events = events
        self._told: dict[PersonId, tuple[object, ...]] = {}

    async def on_wake(self, actor: Actor) -> None:
        if not self._events.is_watched(actor.person_id):
            self._told.pop(actor.person_id, None)
            return
        inputs = await self._weeks.inputs(actor)
        settings = actor.person.preferences
        state = settings, inputs.accepted, inputs.choices, inputs.agendas, inputs.owed
        if state != self._told.get(actor.person_id, (settings, (), (), {}, ())):
            self._events.publish(actor.person_id, TaskwarriorUpdated())
        keep_recent(self._told, actor.person_id, state, MAX_KEPT)
