"""A person with the Slack app."""

import mimetypes
from typing import TYPE_CHECKING, Any

from tests.standins.loopback import Json
from tests.standins.slack_blocks import escape_typed, options_of
from tests.standins.users import Button, Message, Sent, State, User

if TYPE_CHECKING:
    from tests.standins.slack import FakeSlack

TEAM, APP, CHANNEL = "T1", "A1", "C1"


class SlackUser(User):
    platform = "slack"

    def __init__(self, server: "FakeSlack", id: str, profile: Json) -> None:
        super().__init__(id)
        self.server = server
        self.profile = profile
        """What `users.info` answers. Change `tz` in it to travel."""
        self.channel = f"D{id}"
        self.home: Message | None = None
        self.modals: list[Message] = []
        self.ephemerals: list[Message] = []
        self.notifications: list[str] = []
        """The `text` of each message as it was posted. Edits notify nobody."""

    @property
    def modal(self) -> Message | None:
        return self.modals[-1] if self.modals else None

    async def sends_markup(self, markup: str) -> Sent:
        """With mentions, which arrive as bare ids: `<@U2>`."""
        return self._post(markup, {"text": markup})

    async def sends(self, text: str, reply_to: Message | Sent | None = None) -> Sent:
        if text.startswith("/"):
            return self._command(text, self.channel)
        thread = {"thread_ts": reply_to.thread or reply_to.id} if reply_to else {}
        return self._post(text, thread)

    async def edits(self, sent: Sent, text: str) -> Sent:
        ts, log = self.server.next_ts(), self.server.logs[self.channel]
        before = log[sent.id]
        log[sent.id] = before | {"text": escape_typed(text), "edited": {"user": self.id, "ts": ts}}
        event = {"type": "message", "subtype": "message_changed", "hidden": True, "ts": ts}
        event |= {"message": log[sent.id], "previous_message": before}
        edit = Sent(sent.id, text, log[sent.id], sent.thread)
        return self.server.push_event(self, edit, event, self.channel)

    async def forwards(self, text: str, sender: str = "Dana", comment: str = "") -> Sent:
        ts = self.server.next_ts()
        shared = {
            "is_share": True,
            "is_msg_unfurl": True,
            "author_name": sender,
            "author_id": "UOTHER",
            "channel_id": CHANNEL,
            "ts": ts,
            "text": escape_typed(text),
            "fallback": f"{sender}: {escape_typed(text)}",
            "from_url": self.server.permalink(CHANNEL, ts),
        }
        return self._post(comment, {"attachments": [shared]})

    async def sends_sticker(self) -> Sent:
        """Slack has no stickers. The nearest thing is a clip with no words."""
        return await self.sends_file("sticker.mp4", b"\0\0\0\x18ftypmp42")

    async def sends_photo(self, data: bytes, caption: str = "") -> Sent:
        name = "photo.png" if data.startswith(b"\x89PNG") else "photo.jpg"
        return await self.sends_file(name, data, caption)

    async def sends_voice(self, data: bytes) -> Sent:
        clip = self.server.keep_file("audio_message.m4a", "audio/mp4", data)
        clip |= {"subtype": "slack_audio", "duration_ms": 3000}
        return self._post("", {"subtype": "file_share", "files": [clip]})

    async def sends_file(self, name: str, data: bytes, caption: str = "") -> Sent:
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        file = self.server.keep_file(name, kind, data)
        return self._post(caption, {"subtype": "file_share", "files": [file]})

    async def says_in_group(self, text: str, thread: Json | None = None) -> Sent:
        """A command, or a message that mentions the bot: it hears nothing else in a channel."""
        if text.startswith("/"):
            return self._command(text, CHANNEL)
        mention = {"type": "app_mention", "text": f"<@UBOT> {escape_typed(text)}"}
        return self._post(text, mention | ({"thread_ts": thread["ts"]} if thread else {}), CHANNEL)

    async def opens_home(self, tab: str = "home") -> Sent:
        event = {"type": "app_home_opened", "user": self.id, "tab": tab}
        event |= {"view": self.home.raw} if self.home and tab == "home" else {}
        return self.server.push_event(self, Sent(None, raw=event), event, self.channel)

    async def uses_shortcut(self, callback_id: str, on: str | Json, timeout: float = 10) -> Sent:
        """Run a message shortcut on what someone else wrote in a channel."""
        message = self.server.colleague_says(escape_typed(on)) if isinstance(on, str) else on
        ts, text = message["ts"], message["text"]
        if any(raw.get("thread_ts") == ts for raw in self.server.logs[CHANNEL].values()):
            message = message | {"thread_ts": ts}
        payload = {
            "type": "message_action",
            "callback_id": callback_id,
            "channel": {"id": CHANNEL, "name": "general"},
            "message": message,
            "message_ts": ts,
            "response_url": self.server.response_url(self, CHANNEL),
        }
        return await self.acked(self._interact(text, payload), timeout)

    async def submits_modal(self, values: Json | None = None, timeout: float = 10) -> Sent:
        """Fill in the open form and submit it. Any errors are in the result's `answer`.

        A key is a block id, an action id or part of a label; a choice is given by its value or
        label. Fields that are left out keep their initial values.
        """
        assert self.modal, f"No modal is open.\n{self.transcript()}"
        view, left, filled = self.modal.raw, dict(values or {}), {}
        for position, block in enumerate(view["blocks"]):
            if block["type"] != "input":
                continue
            element, label = block["element"], block["label"]["text"]
            ids = block.get("block_id", f"auto{position}"), element.get("action_id", "auto")
            keys = [key for key in left if key in ids] or [key for key in left if key in label]
            name, value = _fill(element, [left.pop(key) for key in keys[:1]])
            assert value or block.get("optional"), f"Slack would insist on {label!r}."
            filled[ids[0]] = {ids[1]: {"type": element["type"], name: value}}
        assert not left, f"The form has no field for {list(left)}: {self.modal!r}"
        payload = {"type": "view_submission", "view": view | {"state": {"values": filled}}}
        return await self.acked(self._interact("submit", payload), timeout)

    async def _press(self, button: Button, state: State) -> Sent:
        message = state.message
        assert message
        action = button.raw | {"action_ts": self.server.next_ts()}
        if option := action.get("selected_option"):
            action["selected_option"] = option | {"value": button.data}
        elif button.data is not None:
            action["value"] = button.data
        payload: Json = {"type": "block_actions", "actions": [action]}
        if message.chat is None:
            payload |= {"container": {"type": "view", "view_id": message.id}, "view": state.raw}
        else:
            ephemeral = state.raw.get("is_ephemeral", False)
            where = {"message_ts": message.id, "channel_id": message.chat}
            where |= {"thread_ts": message.thread} if message.thread else {}
            payload |= {
                "container": {"type": "message", "is_ephemeral": ephemeral} | where,
                "channel": {"id": message.chat, "name": _channel_name(message.chat)},
                "response_url": self.server.response_url(self, message.chat, message),
            } | ({} if ephemeral else {"message": state.raw})
        return self._interact(button.label, payload)

    def _post(self, text: str, extra: Json, channel: str | None = None) -> Sent:
        channel, ts = channel or self.channel, self.server.next_ts()
        raw = {"type": "message", "user": self.id, "ts": ts, "text": escape_typed(text)}
        raw |= {"team": self.profile["team_id"], "client_msg_id": f"client-{ts}"} | extra
        self.server.logs[channel][ts] = raw
        return self.server.push_event(self, Sent(ts, text, raw, raw.get("thread_ts")), raw, channel)

    def _command(self, text: str, channel: str) -> Sent:
        payload = {
            "command": "/coach",
            "text": escape_typed(text[1:]),
            "team_id": TEAM,
            "api_app_id": APP,
            "user_id": self.id,
            "user_name": self.profile["name"],
            "channel_id": channel,
            "channel_name": _channel_name(channel),
            "is_enterprise_install": "false",
            "trigger_id": self.server.views.trigger(self),
            "response_url": self.server.response_url(self, channel),
        }
        return self.server.push(self, Sent(None, text, payload), "slash_commands", payload)

    def _interact(self, text: str, payload: Json) -> Sent:
        payload |= {
            "team": {"id": TEAM, "domain": "example"},
            "user": {"id": self.id, "team_id": self.profile["team_id"]},
            "api_app_id": APP,
            "trigger_id": self.server.views.trigger(self),
        }
        return self.server.push(self, Sent(None, text, payload), "interactive", payload)


def _channel_name(channel: str) -> str:
    return "general" if channel == CHANNEL else "directmessage"


def _fill(element: Json, given: list[Any]) -> tuple[str, Any]:
    """The name and value under which Slack reports a field, given a new value or none."""

    def option(wanted: str) -> Json:
        options = options_of(element)
        found = [item for item in options if item["value"] == wanted]
        found += [item for item in options if wanted in item["text"]["text"]]
        assert found, f"No choice {wanted!r} among {options}"
        return found[0]

    match element["type"]:
        case "static_select" | "radio_buttons":
            name, convert = "option", option
        case "checkboxes" | "multi_static_select":
            name, convert = "options", lambda wanted: [option(each) for each in wanted]
        case "datepicker" | "timepicker":
            name, convert = element["type"].removesuffix("picker"), str
        case "datetimepicker":
            name, convert = "date_time", int
        case _:
            return "value", (given[0] if given else element.get("initial_value")) or None
    value = (given[0] and convert(given[0])) if given else element.get(f"initial_{name}")
    return f"selected_{name}", value or ([] if name == "options" else None)
