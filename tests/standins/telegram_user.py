"""A person with the Telegram app."""

import mimetypes
import re
from typing import TYPE_CHECKING

from tests.standins.loopback import Json
from tests.standins.telegram_text import URL, units
from tests.standins.users import Button, Message, Sent, State, User

if TYPE_CHECKING:
    from tests.standins.telegram import FakeTelegram

GROUP = {"id": -1001000, "type": "supergroup", "title": "Team"}


class TelegramUser(User):
    platform = "telegram"

    def __init__(self, server: "FakeTelegram", id: int, name: str, started: bool) -> None:
        super().__init__(id)
        self.server = server
        self.profile = {"id": id, "is_bot": False, "first_name": name, "language_code": "en"}
        self.chat = {"id": id, "type": "private", "first_name": name}
        self.started = started
        self.blocked = False
        self.pins: list[Message] = []
        self.draft: str | None = None
        """The draft on screen."""
        self.can_stop = False
        self.prompts: list[Message] = []
        """The messages that came with `ForceReply`."""
        self.reply_box: Message | None = None
        self.sent: dict[int, Sent] = {}
        """Their own messages, less those that the bot has deleted."""

    @property
    def pinned(self) -> Message | None:
        """The message in the bar at the top of the chat."""
        return self.pins[-1] if self.pins else None

    async def sends(self, text: str, reply_to: Message | Sent | None = None) -> Sent:
        quoted = {"reply_to_message": reply_to.raw} if reply_to else {}
        return self._send(text, _typed(text) | quoted)

    async def types(self, text: str) -> Sent:
        """Into the reply box, if one is open."""
        return await self.sends(text, self.reply_box)

    async def highlights(self, words: str, message: Message, text: str) -> Sent:
        position = units(message.text[: message.text.index(words)])
        quote = {"text": words, "position": position, "is_manual": True}
        return self._send(text, _typed(text) | {"reply_to_message": message.raw, "quote": quote})

    def settle(self, message: Message, markup: Json) -> None:
        """What a new message does to the screen, in the least forgiving of the apps."""
        if self.draft is not None and message.text.startswith(self.draft):
            self.draft = None
        if markup.get("force_reply"):
            self.reply_box = message
            self.prompts += [] if "inline_keyboard" in markup else [message]

    async def edits(self, sent: Sent, text: str) -> Sent:
        content = _typed(text) if "text" in sent.raw else {"caption": text}
        raw = sent.raw | content | {"edit_date": int(self.server.now())}
        return self.server.push(self, Sent(sent.id, text, raw), "edited_message")

    async def forwards(self, text: str, sender: str = "Dana") -> Sent:
        origin = {"type": "hidden_user", "sender_user_name": sender, "date": int(self.server.now())}
        return self._send(text, _typed(text) | {"forward_origin": origin})

    async def sends_sticker(self) -> Sent:
        shape = {"type": "regular", "width": 512, "height": 512, "emoji": "👍"}
        still = {"is_animated": False, "is_video": False}
        return self._send("", {"sticker": self.server.keep_file(b"RIFF") | shape | still})

    async def sends_photo(self, data: bytes, caption: str = "", album: str | None = None) -> Sent:
        sizes = [
            self.server.keep_file(b"thumbnail") | {"width": 90, "height": 68},
            self.server.keep_file(data) | {"width": 1280, "height": 960},
        ]
        return self._send(caption, {"photo": sizes, "caption": caption, "media_group_id": album})

    async def sends_voice(self, data: bytes) -> Sent:
        voice = self.server.keep_file(data) | {"duration": 3, "mime_type": "audio/ogg"}
        return self._send("", {"voice": voice})

    async def sends_file(self, name: str, data: bytes, caption: str = "") -> Sent:
        kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
        document = self.server.keep_file(data) | {"file_name": name, "mime_type": kind}
        return self._send(caption, {"document": document, "caption": caption})

    async def says_in_group(self, text: str) -> Sent:
        return self._send(text, _typed(text), GROUP)

    async def blocks_bot(self) -> Sent:
        return self._set_blocked(True)

    async def unblocks_bot(self) -> Sent:
        return self._set_blocked(False)

    async def _press(self, button: Button, state: State) -> Sent:
        assert state.message
        press = Sent(str(self.server.next_id()), button.label)
        if button.data is None:
            self.note_ack(press)  # A link opens in the app; the bot never hears of it.
            return press
        message = state.raw
        if state.message.deleted:
            message = {"message_id": state.message.id, "chat": message["chat"], "date": 0}
        press.raw = {
            "id": press.id,
            "from": self.profile,
            "message": message,
            "chat_instance": str(state.message.chat),
            "data": button.data,
        }
        return self.server.push(self, press, "callback_query")

    def _send(self, text: str, content: Json, chat: Json | None = None) -> Sent:
        assert self.draft is None or self.can_stop, "Android sends nothing while a draft shows."
        self.started, self.reply_box = self.started or chat is None, None
        raw = self.server.new_message(chat or self.chat, self.profile)
        raw |= {name: value for name, value in content.items() if value}
        sent = self.sent[raw["message_id"]] = Sent(raw["message_id"], text, raw)
        return self.server.push(self, sent, "message")

    def _set_blocked(self, blocked: bool) -> Sent:
        self.blocked = blocked
        member = {"user": self.server.me, "status": "member"}
        kicked = {"user": self.server.me, "status": "kicked", "until_date": 0}
        raw = {
            "chat": self.chat,
            "from": self.profile,
            "date": int(self.server.now()),
            "old_chat_member": member if blocked else kicked,
            "new_chat_member": kicked if blocked else member,
        }
        return self.server.push(self, Sent(None, raw=raw), "my_chat_member")


def _typed(text: str) -> Json:
    """Text with the entities that the app finds in it."""
    entities = [
        {"type": kind, "offset": units(text[: match.start()]), "length": units(match[0])}
        for kind, pattern in (("bot_command", r"^/\w+(@\w+)?"), ("url", URL))
        for match in re.finditer(pattern, text)
    ]
    return {"text": text, "entities": entities}
