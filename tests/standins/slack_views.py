"""Slack's App Home and modals."""

import time
from dataclasses import replace
from itertools import count

from tests.standins.chat_server import Refusal
from tests.standins.loopback import Json
from tests.standins.slack_blocks import read_view
from tests.standins.slack_user import SlackUser
from tests.standins.users import Message, State

TRIGGER_SECONDS = 3


class Views:
    def __init__(self, users: dict[str, SlackUser]) -> None:
        self.trigger_seconds: float = TRIGGER_SECONDS
        self._users = users
        self._ids = count(1)
        self._views: dict[str, Message] = {}
        self._triggers: dict[str, tuple[SlackUser, float]] = {}

    def trigger(self, user: SlackUser) -> str:
        id = f"trigger-{next(self._ids)}"
        self._triggers[id] = (user, time.perf_counter() + self.trigger_seconds)
        return id

    def publish(self, params: Json) -> Json:
        if not (user := self._users.get(params["user_id"])):
            raise Refusal("user_not_found")
        if user.home:
            return self._redraw(user.home, params["view"])
        user.home = self._create(user, params["view"], "home")
        return {"view": user.home.raw}

    def open(self, params: Json, *, stack: bool = False) -> Json:
        if params["trigger_id"] not in self._triggers:
            raise Refusal("exchanged_trigger_id")
        user, deadline = self._triggers.pop(params["trigger_id"])
        if time.perf_counter() > deadline:
            raise Refusal("expired_trigger_id")
        if stack and len(user.modals) == 3:
            raise Refusal("push_limit_reached")
        below = {"previous_view_id": user.modals[-1].id if stack else None}
        modal = self._create(user, params["view"] | below, "modal")
        user.modals = [*user.modals, modal] if stack else [modal]
        return {"view": modal.raw}

    def update(self, params: Json) -> Json:
        if not (view := self._views.get(params.get("view_id", ""))):
            raise Refusal("not_found")
        if params.get("hash", view.raw["hash"]) != view.raw["hash"]:
            raise Refusal("hash_conflict")
        return self._redraw(view, params["view"])

    def submitted(self, user: SlackUser, answer: Json) -> None:
        """Do what the ack of a submission asks. An empty one closes the form."""
        match answer.get("response_action"):
            case "update":
                self._redraw(user.modals[-1], answer["view"])
            case "push":
                user.modals.append(self._create(user, answer["view"], "modal"))
            case "clear":
                user.modals.clear()
            case None:
                del user.modals[-1:]

    def _create(self, user: SlackUser, view: Json, kind: str) -> Message:
        id = f"V{next(self._ids)}"
        state = self._read(id, view, kind)
        self._views[id] = Message(id, None, state, on_change=user.changed.notify)
        user.changed.notify()
        return self._views[id]

    def _redraw(self, shown: Message, view: Json) -> Json:
        shown.redraw(self._read(shown.id, view, shown.raw["type"]))
        return {"view": shown.raw}

    def _read(self, id: str, view: Json, kind: str) -> State:
        blank = {"private_metadata": "", "callback_id": "", "state": {"values": {}}}
        raw = blank | view | {"id": id, "hash": f"hash-{next(self._ids)}"}
        return replace(read_view(view, kind), raw=raw)
