"""Asking which date was meant, and going on with the request once that is answered."""

import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, datetime, tzinfo
from typing import Any

from sqlalchemy import Connection

from harness.common.clock import When
from harness.common.errors import ALREADY_ANSWERED, CoachError
from harness.common.words import clip
from harness.dates.days import DateOrder
from harness.dates.order import DATE_ORDER, order_of
from harness.dates.readings import DateQuestion, Reading, Speaker
from harness.dates.rules import Rule
from harness.dispatch.feature import Handler, Registry, Setting
from harness.dispatch.pickers import choice
from harness.dispatch.request import CardEdit, Request, Result, Toast
from harness.messages.incoming import ButtonPress
from harness.messages.reply import Action, ActionType, Choices, Reply, reply
from harness.people import directory
from harness.people.person import Actor

ANSWER = ActionType[str, str]("answer_date")
"""Takes the paused request, with the answer in it, and the order of day and month that it shows."""
HAND_OVER = ActionType[str, str]("hand_over")
"""Takes the paused request, and what to ask the model. Only handled where there is one."""
NOT_SAVED = "Nothing is saved yet."

_ORDERS: dict[str, DateOrder | None] = {
    **dict.fromkeys(("day", "day first", "dmy", "d/m", "dd/mm", "day/month"), "day"),
    **dict.fromkeys(("month", "month first", "mdy", "m/d", "mm/dd", "month/day"), "month"),
    **dict.fromkeys(("ask", "off"), None),
}


def _read_order(text: str, _: Actor) -> DateOrder | None:
    if (words := text.lower().removesuffix("/yyyy").replace("-", " ")) not in _ORDERS:
        raise CoachError("Dates can be day first, month first or ask.")
    return _ORDERS[words]


DATE_ORDER_SETTING = Setting(
    "dates",
    DATE_ORDER,
    "Date order",
    "day first",
    _read_order,
    lambda order, _: f"{order} first",
    unset="ask",
    picker=choice("ask", "day first", "month first"),
    for_model=False,
)


@dataclass(frozen=True)
class Resumed(Request):
    answers: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    handed_over: tuple[str, ...] = ()


def speaker_of(request: Request) -> Speaker:
    speaker = Speaker(request.said_at, order_of(request.actor))
    if not isinstance(request, Resumed):
        return speaker
    zone = request.actor.person.zone
    answers = {
        line: {phrase: _load(each, zone) for phrase, each in given.items()}
        for line, given in request.answers.items()
    }
    return replace(speaker, answers=answers, handed_over=request.handed_over)


def asking(features: Registry, handler: Handler, wish: str = "") -> Handler:
    """The handler, with any `DateQuestion` of its own put to the person."""

    async def run(request: Request, *args: str) -> Result:
        try:
            return await handler.run(request, *args)
        except DateQuestion as question:
            return ask_which(features, request, Action(handler.name, args), question, wish)

    return Handler(handler.name, run)


def ask_which(
    features: Registry, request: Request, again: Action, question: DateQuestion, wish: str = ""
) -> Reply:
    """`wish` goes before the line if that is handed to the model. Without it, it cannot be."""
    earlier = request if isinstance(request, Resumed) else Resumed(**vars(request))
    paused = {
        "action": [again.name, *again.args],
        "values": request.values,
        "opened_with": request.opened_with({}),
        "said_at": request.said_at.isoformat(),
        "answers": earlier.answers,
        "handed_over": earlier.handed_over,
    }
    line, buttons = question.line, []
    for reading in question.readings:
        given = {**earlier.answers.get(line, {}), question.phrase: _dump(reading)}
        answered = json.dumps(paused | {"answers": {**earlier.answers, line: given}})
        label = clip(reading.in_words(request.actor.now), 60)
        buttons.append(ANSWER.button(label[0].upper() + label[1:], answered, reading.order or ""))
    if wish and any(handler.name == HAND_OVER.name for handler in features.actions):
        rest = json.dumps(paused | {"handed_over": [*earlier.handed_over, line]})
        buttons.append(HAND_OVER.button("Let the coach read it", rest, f"{wish} {line}"))
    asked = f"{question} {NOT_SAVED}"
    if any(reading.order for reading in question.readings):
        asked += " I'll remember which comes first; /set dates changes it."
    return reply(asked, Choices(tuple(buttons))) if buttons else reply(asked)


async def answer(features: Registry, request: Request, paused: str, order: str) -> Result:
    if not _is_open(request, paused):
        return Toast(ALREADY_ANSWERED)
    if order:

        def remember(db: Connection, actor: Actor) -> Actor:
            present = directory.preferences_of(db, actor)
            chosen = replace(present, extra=present.extra | {DATE_ORDER.key: order})
            return features.save_preferences(db, actor, chosen)

        request = replace(request, actor=await request.write(remember))
    return await _resume(features, request, paused)


async def hand_over(
    features: Registry,
    ask_model: Callable[[Request, str, str], Awaitable[bool]],
    request: Request,
    paused: str,
    words: str,
) -> Result:
    """The other lines go on without it. `ask_model` takes a key and the words."""
    if not _is_open(request, paused):
        return Toast(ALREADY_ANSWERED)
    assert request.card is not None
    position = len(json.loads(paused)["handed_over"])
    await ask_model(request, f"hand-over:{request.card.id}:{position}", words)
    return await _resume(features, request, paused, "I am reading that line myself.")


def _is_open(request: Request, paused: str) -> bool:
    """By now the card may be asking about another line."""
    buttons = request.card.reply.buttons() if request.card else ()
    return any(paused in button.action.args for button in buttons)


async def _resume(features: Registry, request: Request, paused: str, *notes: str) -> Result:
    kept = json.loads(paused)
    assert isinstance(request.arrival, ButtonPress)
    # "Tomorrow" on another line still counts from when it was typed.
    said_at = datetime.fromisoformat(kept["said_at"])
    arrival = replace(request.arrival, at=said_at, opened_with=kept["opened_with"])
    resumed = Resumed(
        **vars(replace(request, arrival=arrival, values=kept["values"])),
        answers=kept["answers"],
        handed_over=tuple(kept["handed_over"]),
    )
    name, *args = kept["action"]
    result = await features.run_action(resumed, Action(name, tuple(args)))
    if isinstance(result, CardEdit):
        result = result.revision(reply())
    shown = reply(result.text) if isinstance(result, Toast) else result or reply()
    return CardEdit(lambda _: reply(*notes, *shown.parts))


def _dump(reading: Reading) -> dict[str, str]:
    when, end = (each.isoformat() if each else "" for each in (reading.when, reading.end))
    rule = str(reading.rule or "")
    return {
        "when": when,
        "end": end,
        "rule": rule,
        "title": reading.title,
        "phrase": reading.phrase,
    }


def _load(kept: Mapping[str, str], zone: tzinfo) -> Reading:
    def when(text: str) -> When | None:
        if "T" in text:
            return datetime.fromisoformat(text).astimezone(zone)
        return date.fromisoformat(text) if text else None

    rule = Rule.parse(kept["rule"]) if kept["rule"] else None
    return Reading(when(kept["when"]), when(kept["end"]), rule, None, kept["title"], kept["phrase"])
