"""The greeting, and the first conversation that rides in it: zone, hours, calendar, task, plan."""

from dataclasses import dataclass, replace
from functools import partial

from sqlalchemy import Connection

from harness.common.errors import ALREADY_ANSWERED
from harness.common.ids import CardId
from harness.dates.readings import DateQuestion
from harness.dispatch.feature import Feature, Registry, on
from harness.dispatch.questions import ask_which
from harness.dispatch.request import CardEdit, Request, Result, Toast, ask
from harness.features.calendar.agenda import CALENDARS
from harness.features.plan.view import PLAN_VIEW
from harness.features.settings.changes import change_setting, refreshed
from harness.features.tasks.typed import read_tasks
from harness.features.welcome import steps
from harness.features.welcome.steps import CHOOSE, GO, LEAVE, REGION, TYPE, TYPED, Step
from harness.messages.reply import Action, Field, Form, Part, Receipt, Reply, reply, text
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.person import Actor
from harness.people.preferences import Preference

IS_SET_UP = Preference("is_set_up", bool, False)
"""They have reached the end, or skipped it all."""
HELLO = text(
    "Hello, I'm your coach. I keep your tasks, plan your day and speak up when something is due. "
    "/help shows how."
)
WHAT = "your time zone, working hours and calendar"
LEFT = text(f"/settings has {WHAT}.", style="aside")
ANSWERED = Toast(ALREADY_ANSWERED)
FEW_BUTTONS = 3
"""An answer with more has no room for one of the greeting's."""


def welcome_feature(features: Registry, outbox: Outbox) -> Feature:
    welcome = Welcome(features, outbox)
    return Feature(
        greeting=[welcome.greet],
        actions=[
            on(GO, welcome.go),
            on(REGION, welcome.region),
            on(CHOOSE, welcome.choose),
            on(TYPE, welcome.type_in),
            on(LEAVE, welcome.leave),
        ],
    )


@dataclass(frozen=True)
class Welcome:
    features: Registry
    outbox: Outbox

    def greet(self, actor: Actor, answer: Reply | None) -> list[Part]:
        """The questions are put unasked only once, and never among an answer's own buttons."""
        person = actor.person
        is_first = not any(chat.is_greeted for chat in person.chats)
        is_asked_for = answer == reply() and not _is_new_chat(actor)
        if IS_SET_UP.of(person.preferences) or not (is_first or is_asked_for):
            zone = f"{person.preferences.zone}, where it is {actor.now:%H:%M}"
            known = f"Your time zone is {zone}. /set timezone changes it."
            return [HELLO, text(known, style="aside")]
        taken = len(list(answer.buttons())) if answer else None
        if taken is None or taken > FEW_BUTTONS:
            return [HELLO, text(f"/start sets up {WHAT}.", style="aside")]
        if taken or not is_first:
            offer = text(f"A tap each sets {WHAT}.", style="aside")
            return [HELLO, replace(offer, buttons=(GO.button("Set up", "timezone"),))]
        return [HELLO, self._zone(actor)]

    async def go(self, request: Request, step: Step) -> Result:
        return await self._move(request, step) if _offers(request, GO(step)) else ANSWERED

    async def region(self, request: Request, name: str) -> Result:
        if not _offers(request, REGION(name)):
            return ANSWERED
        return CardEdit(partial(_with_step, [steps.region(request.actor, name)]))

    async def choose(self, request: Request, step: Step, value: str) -> Result:
        if not _offers(request, CHOOSE(step, value)):
            return ANSWERED
        await change_setting(self.features, request.database, request.actor, step, value)
        return await self._move(request, steps.after(step))

    async def type_in(self, request: Request, step: Step, asked_on: str) -> Result:
        card = CardId(asked_on) if asked_on or not request.card else request.card.id
        if request.values is None:
            is_open = _offers(request, TYPE(step, ""))
            return await _ask(request, step, card) if is_open else ANSWERED
        typed, actor = request.values["text"], request.actor
        if step != "task":
            await change_setting(self.features, request.database, actor, step, typed)
        else:
            try:
                drafts = await read_tasks(request, typed)
            except DateQuestion as question:
                return ask_which(self.features, request, TYPE(step, card), question)
            await request.tasks.add(actor, drafts)
        if not asked_on:
            return await self._move(request, steps.after(step))
        # What they typed stands below the card, so the conversation goes on in its answer.
        await self._close(card)
        return await self._draw(request, steps.after(step))

    async def leave(self, request: Request) -> Result:
        if not _offers(request, LEAVE()):
            return ANSWERED
        await request.write(_finish)
        return CardEdit(partial(_with_step, [HELLO, LEFT]))

    async def _move(self, request: Request, step: Step) -> Result:
        assert request.card is not None
        drawn = await self._draw(request, step)
        if step != "plan":
            return CardEdit(partial(_with_step, list(drawn.parts)))
        if not _with_step([], request.card.reply).parts:
            return CardEdit(lambda _: drawn)
        # A plan is redrawn whole, which would wipe out the answer that the greeting came with.
        await self._close(request.card.id)
        return drawn

    async def _draw(self, request: Request, step: Step) -> Reply:
        actor = await request.read(refreshed)
        if step == "timezone":
            return reply(self._zone(actor))
        if step == "hours":
            return reply(steps.hours(actor))
        if step == "calendar" and not CALENDARS.of(actor.person.preferences):
            return reply(steps.calendar())
        if step == "plan":
            plan = await self.features.build(actor, PLAN_VIEW())
            await request.write(_finish)
            return plan
        held = sum(task.is_open for task in (await request.tasks.list_of(actor)).tasks.values())
        return reply(
            steps.ready(held) if held or request.tasks.is_read_only else steps.first_task()
        )

    def _zone(self, actor: Actor) -> Part:
        surface = self.outbox.surfaces.get(actor.surface or "")
        return steps.zone(actor, is_from_profile=bool(surface and surface.platform.has_profiles))

    async def _close(self, card: CardId) -> None:
        def closed(shown: Reply) -> Reply:
            return _with_step([HELLO], shown) if any(map(steps.is_step, shown.parts)) else shown

        await self.outbox.revise({card: closed}, urgent=True)


async def _ask(request: Request, step: Step, card: CardId) -> Result:
    typed, answer = TYPED[step], TYPE(step, card)
    form = Form(typed.title, (Field("text", typed.title, hint=typed.hint, required=True),))
    return await ask(request, answer, form, f"Reply to this with {typed.what}. {typed.hint}")


def _is_new_chat(actor: Actor) -> bool:
    return any(c.account.surface == actor.surface and not c.is_greeted for c in actor.person.chats)


def _offers(request: Request, action: Action) -> bool:
    """False for a second tap on a step that the first has left."""
    buttons = request.card.reply.buttons() if request.card else ()
    return any(button.action == action for button in buttons)


def _with_step(step: list[Part], shown: Reply) -> Reply:
    """Keeps the answer that the greeting came with. The last step's receipt goes with that step."""

    def is_kept(part: Part) -> bool:
        is_of_setup = isinstance(part, Receipt) and part.of_tap
        return not (part == HELLO or steps.is_step(part) or is_of_setup)

    return Reply((*filter(is_kept, shown.parts), *step))


def _finish(db: Connection, actor: Actor) -> None:
    chosen = directory.preferences_of(db, actor)
    finished = replace(chosen, extra=chosen.extra | {IS_SET_UP.key: True})
    directory.save_preferences(db, actor.person_id, finished, actor.now)
