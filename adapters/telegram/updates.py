"""Telegram's updates as neutral arrivals."""

import re
from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from adapters.telegram.ids import message_id
from adapters.telegram.rich import words_of
from harness.common.ids import Account
from harness.messages.file_kinds import kind_of
from harness.messages.incoming import (
    Attachment,
    AttachmentKind,
    BlockChanged,
    ButtonPress,
    Forward,
    Incoming,
    IncomingMessage,
    Mentioned,
)

Json = dict[str, Any]

UPDATE_KINDS = ("message", "edited_message", "callback_query", "my_chat_member")

# An animation is also sent as a document, and a venue as a location: the first match counts.
UNREADABLE = {
    "sticker": "a sticker",
    "animation": "an animation",
    "video": "a video",
    "video_note": "a video message",
    "venue": "a place",
    "location": "a location",
    "contact": "a contact",
    "poll": "a poll",
    "dice": "a dice roll",
    "story": "a story",
    "game": "a game",
    "checklist": "a checklist",
    "paid_media": "paid media",
}


def arrival_of(
    update: Json, bot_id: str, username: str, now: datetime, commands: Collection[str]
) -> Incoming | None:
    """None for an update that asks nothing of the coach."""
    content = content_of(update)
    sender = content.get("from")
    if not sender:
        return None
    key = f"telegram:{bot_id}:{update['update_id']}"
    account = Account("telegram", str(sender["id"]))
    if "callback_query" in update:
        return ButtonPress(
            key=key,
            account=account,
            at=now,
            thread=_thread(content.get("message", {})),
            token=content["id"],
            button=content.get("data", ""),
        )
    is_private = content["chat"]["type"] == "private"
    if "my_chat_member" in update:
        blocked = content["new_chat_member"]["status"] == "kicked"
        change = BlockChanged(key=key, account=account, at=now, blocked=blocked)
        return change if is_private else None
    edited = "edited_message" in update
    at = datetime.fromtimestamp(content.get("edit_date") or content["date"], UTC)
    if is_private:
        return _said(
            content, IncomingMessage(key=key, account=account, at=at, edited=edited), username
        )
    if edited or not _addresses_bot(content, bot_id, username, commands):
        return None
    token = message_id(content["chat"]["id"], content["message_id"])
    return Mentioned(key=key, account=account, at=at, token=token)


def content_of(update: Json) -> Json:
    return next((update[kind] for kind in UPDATE_KINDS if kind in update), {})


def name_of(who: Json) -> str:
    """Of a user or a chat."""
    return who.get("title") or f"{who.get('first_name', '')} {who.get('last_name', '')}".strip()


def _said(message: Json, bare: IncomingMessage, username: str) -> IncomingMessage | None:
    words, attachments = _words(message), _attachments(message)
    # A live location edits its message each time it moves.
    if not words and (bare.edited or not attachments):
        return None
    forwards: tuple[Forward, ...] = ()
    if origin := message.get("forward_origin"):
        words, forwards = "", (_forward(words, origin),)
    elif origin := message.get("external_reply", {}).get("origin"):
        forwards = (_forward(_words(message.get("quote", {})), origin),)
    chat, answered = message["chat"]["id"], message.get("reply_to_message")
    # Every message in a topic counts as a reply to the one that opened the topic.
    is_reply = answered and "forum_topic_created" not in answered
    return replace(
        bare,
        thread=_thread(message),
        text=re.sub(rf"^(\s*/\w+)@{re.escape(username)}\b", r"\1", words, flags=re.IGNORECASE),
        message=message_id(chat, message["message_id"]),
        reply_to=message_id(chat, answered["message_id"]) if answered and is_reply else None,
        quote=_words(message.get("quote", {})) if is_reply else "",
        forwards=forwards,
        attachments=attachments,
    )


def _thread(message: Json) -> str | None:
    is_private_topic = message.get("is_topic_message") and message["chat"]["type"] == "private"
    return str(message["message_thread_id"]) if is_private_topic else None


def _words(message: Json) -> str:
    """The text or caption, with each hidden URL written out after its label."""
    if "rich_message" in message:
        return words_of(message["rich_message"])
    text: str = message.get("text") or message.get("caption") or ""
    entities = message.get("entities") or message.get("caption_entities") or ()
    links = [(e["offset"] + e["length"], e["url"]) for e in entities if e["type"] == "text_link"]
    units = text.encode("utf-16-le", "surrogatepass")
    for end, url in sorted(links, reverse=True):
        if not units[: 2 * end].endswith(url.encode("utf-16-le")):
            units = units[: 2 * end] + f" ({url})".encode("utf-16-le") + units[2 * end :]
    return units.decode("utf-16-le", "replace")


def _forward(words: str, origin: Json) -> Forward:
    who = origin.get("sender_user") or origin.get("sender_chat") or origin.get("chat") or {}
    is_public_post = origin["type"] == "channel" and "username" in who
    link = f"https://t.me/{who['username']}/{origin['message_id']}" if is_public_post else ""
    return Forward(words, origin.get("sender_user_name") or name_of(who), link)


def _attachments(message: Json) -> tuple[Attachment, ...]:
    if name := next((name for field, name in UNREADABLE.items() if field in message), None):
        return (Attachment("other", name),)
    kind: AttachmentKind
    if sizes := message.get("photo"):
        kind, name, file = "image", "a photo", max(sizes, key=lambda size: size["width"])
    elif file := message.get("voice") or message.get("audio"):
        kind, name = "voice", "a voice note"
    elif file := message.get("document"):
        kind, name = kind_of(file.get("file_name", ""), file.get("mime_type", "")), "a file"
    else:
        return ()
    return (
        Attachment(kind, file.get("file_name", name), file["file_id"], file.get("file_size", 0)),
    )


def _addresses_bot(message: Json, bot_id: str, username: str, commands: Collection[str]) -> bool:
    if "forward_origin" in message or not (words := _words(message)):
        return False
    answered = message.get("reply_to_message", {}).get("from", {})
    named = re.search(rf"@{re.escape(username)}\b", words, re.IGNORECASE)
    # In a group, a command that names no bot may be meant for any of them.
    command = re.match(r"/(\w+)(\s|$)", words)
    is_ours = command and command[1].lower() in ("start", *commands)
    return bool(named or is_ours) or str(answered.get("id")) == bot_id
