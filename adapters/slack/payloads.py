"""Slack's payloads as neutral arrivals."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from adapters.slack.api import Json
from adapters.slack.forms import opening_values, read_form
from adapters.slack.ids import message_id, time_of
from harness.common.codec import digest
from harness.common.ids import Account
from harness.messages.incoming import (
    Attachment,
    ButtonPress,
    Forward,
    IncomingMessage,
    Mentioned,
    OpenedPanel,
)

SPOKEN = (None, "file_share", "thread_broadcast", "me_message")
PICTURE_TYPES = ("image/jpeg", "image/png", "image/webp", "image/gif")


def unwrap(text: str) -> str:
    """What the person typed, with each hidden URL written out after its label."""
    text = re.sub(r"<([^<>|]+)(?:\|([^<>]*))?>", _unwrapped, text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _unwrapped(token: re.Match[str]) -> str:
    target, label = token[1], token[2]
    if target[0] in "@#":
        return target[0] + (label or target[1:]).lstrip("@#")
    if target[0] == "!":
        return label or f"@{target[1:]}"
    address = re.sub(r"^(mailto:|tel:|https?://)", "", target)
    if label in (target, address):
        return label
    if not re.match(r"[a-z][\w+.-]*:\S", target, re.IGNORECASE):
        return token[0]
    return f"{label} ({target})" if label else target.removeprefix("mailto:")


def message_event(event: Json) -> IncomingMessage | None:
    if event.get("channel_type") != "im":
        return None
    if event.get("subtype") != "message_changed":
        return said(event["channel"], event)
    message, before = event["message"], event.get("previous_message", {})
    # A link's preview or a thread's new reply changes a message too.
    if "edited" not in message or message.get("text") == before.get("text"):
        return None
    return said(event["channel"], message, edited=True)


def said(channel: str, message: Json, *, edited: bool = False) -> IncomingMessage | None:
    """The key is the same whether the message comes live or from history."""
    if message.get("bot_id") or message.get("subtype") not in SPOKEN or "user" not in message:
        return None
    text = unwrap(_with_emoji(message))
    forwards = tuple(_shared(each) for each in message.get("attachments", ()) if _is_shared(each))
    attachments = tuple(map(_attachment, message.get("files", ())))
    if not (text or forwards or attachments):
        return None
    own, thread = message_id(channel, message["ts"]), _thread(message)
    ts = message["edited"]["ts"] if edited else message["ts"]
    # An edit's time is in whole seconds, so it takes the text to tell two quick ones apart.
    return IncomingMessage(
        key=f"slack:{own}:{ts}:{digest(text)}" if edited else f"slack:{own}",
        account=Account("slack", message["user"]),
        at=time_of(ts),
        thread=thread,
        text=text,
        message=own,
        reply_to=message_id(channel, thread) if thread else None,
        edited=edited,
        forwards=forwards,
        attachments=attachments,
    )


def mention(event: Json) -> Mentioned | None:
    channel = event["channel"]
    if event.get("bot_id") or "edited" in event or channel.startswith("D"):
        return None
    # The thread is the channel's, so it goes in the token: `thread` names one in the DM.
    return Mentioned(
        key=f"slack:mention:{message_id(channel, event['ts'])}",
        account=Account("slack", event["user"]),
        at=time_of(event["ts"]),
        token=message_id(channel, _thread(event) or ""),
    )


def home_opened(body: Json, now: datetime) -> OpenedPanel | None:
    event = body["event"]
    if event.get("tab") != "home":
        return None
    account = Account("slack", event["user"])
    return OpenedPanel(key=f"slack:home:{body['event_id']}", account=account, at=now)


def command(body: Json, now: datetime) -> IncomingMessage:
    return IncomingMessage(
        key=f"slack:command:{body['trigger_id']}",
        account=Account("slack", body["user_id"]),
        at=now,
        text="/" + (unwrap(body.get("text", "")).strip().removeprefix("/") or "help"),
    )


def shortcut(body: Json, link: str, now: datetime) -> IncomingMessage:
    message = body["message"]
    # Other apps often leave `text` empty and write in attachments.
    pieces = [_with_emoji(message)]
    pieces += [each.get("text") or each.get("fallback") for each in message.get("attachments", ())]
    pieces += [file.get("name") for file in message.get("files", ())]
    sender = message.get("user_profile", {}).get("real_name") or message.get("username") or ""
    return IncomingMessage(
        key=f"slack:shortcut:{body['trigger_id']}",
        account=Account("slack", body["user"]["id"]),
        at=now,
        forwards=(Forward(unwrap("\n".join(filter(None, pieces))), sender, link),),
    )


def tap(body: Json, now: datetime) -> ButtonPress | None:
    action = body["actions"][0]
    if "value" not in action:
        return None
    return ButtonPress(
        key=f"slack:tap:{body['trigger_id']}",
        account=Account("slack", body["user"]["id"]),
        at=now,
        thread=_thread(body.get("message") or {}),
        token=body["trigger_id"],
        button=action["value"],
    )


def submission(body: Json, now: datetime) -> ButtonPress:
    button, thread, values = read_form(body["view"])
    return ButtonPress(
        key=f"slack:form:{body['view']['id']}",
        account=Account("slack", body["user"]["id"]),
        at=now,
        thread=thread,
        token=body.get("trigger_id", ""),
        button=button,
        values=values,
        opened_with=opening_values(body["view"]),
    )


def _with_emoji(message: Json) -> str:
    """Slack turns 🎂 into `:birthday:` in the text, and gives its code points in the blocks."""
    known = dict(_emoji(message.get("blocks", [])))
    text: str = message.get("text") or ""
    if not known:
        return text
    # The longest first, since a name with a skin tone begins with the bare one.
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    return re.sub(names, lambda found: known[found[0]], text)


def _emoji(elements: list[Json]) -> Iterator[tuple[str, str]]:
    for element in elements:
        yield from _emoji(element.get("elements", []))
        # A workspace's own emoji has no code points, and keeps its name.
        if element.get("type") == "emoji" and (points := element.get("unicode")):
            tone = f":skin-tone-{element['skin_tone']}:" if "skin_tone" in element else ""
            symbol = "".join(chr(int(point, 16)) for point in points.split("-"))
            yield f":{element['name']}:{tone}", symbol


def _thread(message: Json) -> str | None:
    """A thread's parent carries its own `ts` as `thread_ts`, yet stands outside the thread."""
    thread: str | None = message.get("thread_ts")
    return thread if thread != message.get("ts") else None


def _is_shared(attachment: Json) -> bool:
    """A message of Slack's, as opposed to the preview of a web page."""
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _shared(attachment: Json) -> Forward:
    text = unwrap(attachment.get("text") or attachment.get("fallback") or "")
    return Forward(text, attachment.get("author_name", ""), attachment.get("from_url", ""))


def _attachment(file: Json) -> Attachment:
    media = file.get("mimetype", "")
    url = file.get("url_private_download") or file.get("url_private") or ""
    kind: Literal["image", "voice", "other"] = "other"
    if url and (media.startswith("audio/") or file.get("subtype") == "slack_audio"):
        kind = "voice"
    elif url and media in PICTURE_TYPES:
        kind = "image"
    # A query may hold a token, and the handle is stored.
    return Attachment(kind, file.get("name") or "a file", url.split("?")[0], file.get("size", 0))
