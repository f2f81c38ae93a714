"""A stand-in for the Telegram Bot API, with long polling."""

import asyncio
import json
import re
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice

from aiohttp import web

from tests.standins.chat_server import ChatServer, Rate, Refusal, Violation, is_true, read_params
from tests.standins.loopback import Json, Signal
from tests.standins.telegram_text import read_keyboard, read_message, units
from tests.standins.telegram_user import GROUP, TelegramUser
from tests.standins.users import Message, Sent, Stamped, State, User

RATES = {"chat": Rate(1, 5), "group": Rate(20 / 60, 20), "all": Rate(30, 35)}
FAULTS = {
    "400": ("can't parse entities: unsupported start tag", 400),
    "can't parse entities": ("can't parse entities: unsupported start tag", 400),
    "message not found": ("message to edit not found", 400),
    "query is too old": (
        "query is too old and response timeout expired or query ID is invalid",
        400,
    ),
    "401": ("Unauthorized", 401),
    "invalid_auth": ("Unauthorized", 401),
    "403": ("Forbidden: bot was blocked by the user", 403),
    "404": ("Not Found", 404),
    "409": ("Conflict: terminated by other getUpdates request", 409),
}
JSON_FIELDS = (
    *("entities", "caption_entities", "reply_markup", "link_preview_options"),
    *("reply_parameters", "allowed_updates", "commands", "scope", "media"),
)
GIFTS = ("unlimited_gifts", "limited_gifts", "unique_gifts", "premium_subscription")
CHAT_DETAILS = {
    "accent_color_id": 0,
    "max_reaction_count": 11,
    "accepted_gift_types": dict.fromkeys((*GIFTS, "gifts_from_channels"), False),
}


@dataclass
class Update:
    id: int
    kind: str
    user: User
    sent: Sent


class FakeTelegram(ChatServer):
    faults = FAULTS

    def __init__(self, *, rate_limits: bool = False) -> None:
        super().__init__(rate_limits=rate_limits, rates=RATES)
        self.token = "4200000:made-up-token-for-the-loopback-stand-in"
        self.me = {"id": 4200000, "is_bot": True, "first_name": "Coach", "username": "CoachBot"}
        self.users: dict[int, TelegramUser] = {}
        self.commands: list[Json] = []
        self.webhook = ""
        self._ids = count(1)
        self._update_ids = count(700_000)
        self._updates: deque[Update] = deque()
        self._last: Update | None = None
        self._repeats: list[Update] = []
        self._allowed: list[str] = []
        self._poller = 0
        self._news = Signal()
        self._messages: dict[tuple[int, int], Message] = {}
        self._presses: dict[str, Update] = {}
        self._answered: set[str] = set()
        self._files: dict[str, bytes] = {}
        self._methods = {
            "getMe": lambda _: self.me,
            "deleteWebhook": self._delete_webhook,
            "getWebhookInfo": self._get_webhook_info,
            "sendMessage": lambda params: self._send(params, read_message(params)),
            "sendPhoto": lambda params: self._send_upload(params, "photo"),
            "sendDocument": lambda params: self._send_upload(params, "document"),
            "editMessageText": self._edit_text,
            "editMessageMedia": self._edit_media,
            "editMessageReplyMarkup": self._edit_keyboard,
            "deleteMessage": self._delete,
            "sendChatAction": lambda params: bool(self._chat(params) and params["action"]),
            "setMessageReaction": lambda params: bool(self._chat(params) and params["message_id"]),
            "answerCallbackQuery": self._answer_press,
            "setMyCommands": self._set_commands,
            "pinChatMessage": self._pin,
            "unpinChatMessage": self._unpin,
            "getChat": lambda params: self._chat(params) | CHAT_DETAILS,
            "getFile": self._get_file,
            "sendMessageDraft": self._draft,
        }

    def routes(self) -> list[web.RouteDef]:
        return [
            web.route("*", "/bot{token}/{method}", self._api),
            web.get("/file/bot{token}/files/{id}", self._download),
        ]

    def user(self, id: int = 7, *, name: str = "Sam", started: bool = True) -> TelegramUser:
        """The person with this id. With `started=False`, the bot cannot write to them first."""
        if id not in self.users:
            self.users[id] = TelegramUser(self, id, name, started)
        return self.users[id]

    async def connected(self, timeout: float = 10) -> None:
        """Wait until a bot has polled."""
        await self.call("getUpdates", timeout=timeout)

    def redeliver_last(self) -> None:
        """Hand over the newest update once more, under its own id, whatever the offset."""
        assert self._last, "Nothing has been sent yet."
        self._repeats.append(self._last)
        self._news.notify()

    def revoke_token(self) -> None:
        super().revoke_token()
        self._news.notify()

    def push(self, user: User, sent: Sent, kind: str) -> Sent:
        """Queue an update of this kind, with `sent.raw` as its content."""
        if not self._allowed or kind in self._allowed:
            update = Update(next(self._update_ids), kind, user, sent)
            self._updates.append(update)
            if "pinned_message" not in sent.raw:
                self._last = update
            if kind == "callback_query":
                self._presses[sent.id] = update
            self._news.notify()
        return sent

    def next_id(self) -> int:
        return next(self._ids)

    def new_message(self, chat: Json, sender: Json) -> Json:
        return {"message_id": self.next_id(), "date": int(self.now()), "chat": chat, "from": sender}

    def keep_file(self, data: bytes) -> Json:
        id = f"file{self.next_id()}"
        self._files[id] = data
        return {"file_id": id, "file_unique_id": f"u{id}", "file_size": len(data)}

    async def _api(self, request: web.Request) -> web.Response:
        method, params = request.match_info["method"], await read_params(request)
        for name in JSON_FIELDS:
            if isinstance(params.get(name), str):
                params[name] = json.loads(params[name])
        # A tap counts as acknowledged even when an injected fault meets the answer.
        if press := self._presses.get(params.get("callback_query_id", "")):
            press.user.note_ack(press.sent, params)

        async def carry_out() -> web.Response:
            if self._revoked or request.match_info["token"] != self.token:
                raise Refusal(*FAULTS["401"])
            if method == "getUpdates":
                return web.json_response({"ok": True, "result": await self._poll(params)})
            if method not in self._methods:
                raise Refusal(*FAULTS["404"])
            return web.json_response({"ok": True, "result": self._methods[method](params)})

        return await self._serve(request, method, params, carry_out)

    def _refuse(self, refusal: Refusal) -> web.Response:
        body: Json = {"ok": False, "error_code": refusal.status, "description": refusal.error}
        if refusal.status == 400:
            body["description"] = f"Bad Request: {refusal.error}"
        elif refusal.status == 429:
            body["description"] = f"Too Many Requests: retry after {refusal.retry_after}"
            body["parameters"] = {"retry_after": refusal.retry_after}
        return web.json_response(body, status=refusal.status)

    async def _poll(self, params: Json) -> list[Json]:
        if self.webhook:
            raise Refusal("Conflict: can't use getUpdates method while webhook is active", 409)
        self._allowed = params.get("allowed_updates", self._allowed)
        while self._updates and self._updates[0].id < int(params.get("offset", 0)):
            update = self._updates.popleft()
            if update.kind != "callback_query":
                update.user.note_ack(update.sent)
        poller = self._poller = self._poller + 1
        self._news.notify()
        with suppress(TimeoutError):
            async with asyncio.timeout(float(params.get("timeout", 0))):
                while not (self._updates or self._repeats or self._revoked):
                    await self._news.wait()
                    if poller != self._poller:
                        raise Refusal(*FAULTS["409"])
        if self._revoked:
            raise Refusal(*FAULTS["401"])
        batch = [*self._repeats, *islice(self._updates, min(int(params.get("limit", 100)), 100))]
        self._repeats.clear()
        for update in batch:
            update.sent.delivered_at = update.sent.delivered_at or time.perf_counter()
        return [{"update_id": update.id, update.kind: update.sent.raw} for update in batch]

    def _delete_webhook(self, params: Json) -> bool:
        self.webhook = ""
        if is_true(params.get("drop_pending_updates")):
            self._updates.clear()
        return True

    def _get_webhook_info(self, _: Json) -> Json:
        waiting = len(self._updates)
        return {
            "url": self.webhook,
            "has_custom_certificate": False,
            "pending_update_count": waiting,
        }

    def _chat(self, params: Json) -> Json:
        id = int(params["chat_id"])
        if id == GROUP["id"]:
            return GROUP
        if not (user := self.users.get(id)):
            raise Refusal("chat not found")
        if user.blocked:
            raise Refusal(*FAULTS["403"])
        if not user.started:
            raise Refusal("Forbidden: bot can't initiate conversation with a user", 403)
        return user.chat

    def _paced_chat(self, params: Json) -> Json:
        chat = self._chat(params)
        self._spend(("group" if chat is GROUP else "chat", chat["id"]), ("all", None))
        return chat

    def _find(self, params: Json, verb: str) -> Message:
        if message := self._messages.get((int(params["chat_id"]), int(params["message_id"]))):
            return message
        raise Refusal(f"message to {verb} not found")

    def _send(self, params: Json, state: State, image: bytes | None = None) -> Json:
        chat = self._paced_chat(params)
        raw = self.new_message(chat, self.me) | state.raw
        user = self.users.get(chat["id"])
        message = self._messages[chat["id"], raw["message_id"]] = Message(
            raw["message_id"],
            chat["id"],
            replace(state, raw=raw),
            silent=is_true(params.get("disable_notification")),
            thread=(params.get("reply_parameters") or {}).get("message_id"),
            image=image,
            on_change=(user or self).changed.notify,
        )
        if user:
            user.receive(message)
            user.settle(message, params.get("reply_markup") or {})
        else:
            self.public_messages.append(message)
        return raw

    def _send_upload(self, params: Json, kind: str) -> Json:
        data = params[kind]
        if isinstance(data, str):
            data = params.get(data.removeprefix("attach://")) or self._files[data]
        state = read_message(params, "caption")
        state.raw[kind] = self._uploaded(data, kind)
        return self._send(params, state, data)

    def _uploaded(self, data: bytes, kind: str) -> Json | list[Json]:
        if not 0 < len(data) <= (10 if kind == "photo" else 50) * 2**20:
            raise Violation("file is empty or too big", detail=f"({len(data)} bytes)")
        file = self.keep_file(data)
        return [file | {"width": 1280, "height": 960}] if kind == "photo" else file

    def _edit_text(self, params: Json) -> Json:
        self._paced_chat(params)
        message = self._find(params, "edit")
        if "text" not in message.raw:
            raise Violation("there is no text in the message to edit")
        return self._redraw(message, read_message(params), ("text", "entities", "reply_markup"))

    def _edit_media(self, params: Json) -> Json:
        self._paced_chat(params)
        message, media = self._find(params, "edit"), params["media"]
        state = read_message(params | media, "caption")
        message.image = params[media["media"].removeprefix("attach://")]
        state.raw[media["type"]] = self._uploaded(message.image, media["type"])
        fields = ("text", "photo", "document", "caption", "reply_markup")
        return self._redraw(message, state, fields)

    def _edit_keyboard(self, params: Json) -> Json:
        self._paced_chat(params)
        message, buttons = self._find(params, "edit"), read_keyboard(params.get("reply_markup"))
        raw = {"reply_markup": params["reply_markup"]} if buttons else {}
        state = replace(message.state, buttons=buttons, raw=raw, at=time.perf_counter())
        return self._redraw(message, state, ("reply_markup",))

    def _redraw(self, message: Message, state: State, fields: tuple[str, ...]) -> Json:
        if (user := self.users.get(message.chat)) and message in user.prompts:
            raise Refusal("message can't be edited")
        if all(message.raw.get(name) == state.raw.get(name) for name in fields):
            raise Refusal("message is not modified: the content and reply markup are the same")
        kept = {name: value for name, value in message.raw.items() if name not in fields}
        message.redraw(replace(state, raw=kept | state.raw | {"edit_date": int(self.now())}))
        return message.raw

    def _delete(self, params: Json) -> bool:
        chat, id = self._chat(params), int(params["message_id"])
        if (user := self.users.get(chat["id"])) and user.sent.pop(id, None):
            return True
        message = self._find(params, "delete")
        if self.now() - message.raw["date"] > 48 * 3600:
            raise Refusal("message can't be deleted")
        self.remove(message)
        return True

    def remove(self, message: Message) -> None:
        """Delete one of the bot's messages. When a person does that, the bot is not told."""
        message.deleted = True
        del self._messages[message.chat, message.id]
        if user := self.users.get(message.chat):
            user.messages.remove(message)
            user.pins = [pin for pin in user.pins if pin is not message]
            user.changed.notify()

    def _draft(self, params: Json) -> bool:
        chat = self._paced_chat(params)
        if chat is GROUP or not int(params["draft_id"]) or "reply_markup" in params:
            raise Violation("a draft needs a private chat, a non-zero id and no keyboard")
        user = self.users[chat["id"]]
        user.draft = Stamped(read_message(params).text if params.get("text") else "")
        user.drafts.append(user.draft)
        user.can_stop = is_true(params.get("can_stop"))
        user.changed.notify()
        return True

    def _answer_press(self, params: Json) -> bool:
        id, text = params["callback_query_id"], params.get("text", "")
        if units(text) > 200:
            raise Violation("MESSAGE_TOO_LONG", detail=f"({units(text)} units)")
        if id not in self._presses or id in self._answered:
            raise Refusal(*FAULTS["query is too old"])
        self._answered.add(id)
        if text:
            self._presses[id].user.toast(text)
        return True

    def _set_commands(self, params: Json) -> bool:
        if len(params["commands"]) > 100:
            raise Violation("BOT_COMMANDS_TOO_MUCH")
        for command in params["commands"]:
            if not re.fullmatch(r"[a-z0-9_]{1,32}", command["command"]):
                raise Violation("BOT_COMMAND_INVALID", detail=repr(command))
            if not 1 <= len(command["description"]) <= 256:
                raise Violation("BOT_COMMAND_DESCRIPTION_INVALID", detail=repr(command))
        self.commands = params["commands"]
        return True

    def _pin(self, params: Json) -> bool:
        chat, message = self._chat(params), self._find(params, "pin")
        if not (user := self.users.get(chat["id"])):
            raise Refusal("not enough rights to manage pinned messages in the chat")
        user.pins = [*(pin for pin in user.pins if pin is not message), message]
        user.changed.notify()
        notice = self.new_message(chat, self.me) | {"pinned_message": message.raw}
        self.push(user, Sent(notice["message_id"], raw=notice), "message")
        return True

    def _unpin(self, params: Json) -> bool:
        user = self.users[self._chat(params)["id"]]
        message = self._find(params, "unpin") if "message_id" in params else user.pinned
        user.pins = [pin for pin in user.pins if pin is not message]
        user.changed.notify()
        return True

    def _get_file(self, params: Json) -> Json:
        id = params["file_id"]
        if id not in self._files:
            raise Refusal("invalid file_id")
        if (size := len(self._files[id])) > 20 * 2**20:
            raise Refusal("file is too big")
        path = f"files/{id}"
        return {"file_id": id, "file_unique_id": f"u{id}", "file_size": size, "file_path": path}

    async def _download(self, request: web.Request) -> web.Response:
        async def carry_out() -> web.Response:
            data = self._files.get(request.match_info["id"])
            if data is None or self._revoked or request.match_info["token"] != self.token:
                raise Refusal(*FAULTS["404"])
            return web.Response(body=data)

        return await self._serve(request, "download", {"id": request.match_info["id"]}, carry_out)
