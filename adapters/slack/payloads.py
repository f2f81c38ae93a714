"""Slack's payloads as neutral arrivals."""

import re
from collections.abc import Mapping
from datetime import datetime

from adapters.slack.api import Json
from adapters.slack.forms import opening_values, read_form
from adapters.slack.ids import home_thread, is_on_home, message_id, time_of
from adapters.slack.markup import attachment_markup, typed_markup, unnamed_ids, unwrap
from adapters.slack.threads import source_of
from harness.common.codec import digest
from harness.common.ids import Account
from harness.messages.file_kinds import kind_of
from harness.messages.incoming import (
    Attachment,
    AttachmentKind,
    ButtonPress,
    CaptureRequest,
    Forward,
    IncomingMessage,
    OpenedPanel,
)

SPOKEN = (None, "file_share", "thread_broadcast", "me_message")


def ids_in(message: Json) -> list[str]:
    """Those whose names `said` and `command` need."""
    shared = map(attachment_markup, filter(_is_shared, message.get("attachments", ())))
    return [] if message.get("bot_id") else unnamed_ids(" ".join([typed_markup(message), *shared]))


def message_event(event: Json, names: Mapping[str, str] | None = None) -> IncomingMessage | None:
    if event.get("channel_type") != "im":
        return None
    if event.get("subtype") != "message_changed":
        return said(event["channel"], event, names)
    message, before = event["message"], event.get("previous_message", {})
    # A link's preview or a thread's new reply changes a message too.
    if "edited" not in message or message.get("text") == before.get("text"):
        return None
    return said(event["channel"], message, names, edited=True)


def said(
    channel: str, message: Json, names: Mapping[str, str] | None = None, *, edited: bool = False
) -> IncomingMessage | None:
    """The key is the same whether the message comes live or from history."""
    if message.get("bot_id") or message.get("subtype") not in SPOKEN or "user" not in message:
        return None
    markup = typed_markup(message)
    text = unwrap(markup, names)
    forwards = tuple(
        _shared(each, names) for each in message.get("attachments", ()) if _is_shared(each)
    )
    attachments = tuple(map(_attachment, message.get("files", ())))
    if not (text or forwards or attachments):
        return None
    own, thread = message_id(channel, message["ts"]), _thread(message)
    ts = message["edited"]["ts"] if edited else message["ts"]
    # An edit's time is in whole seconds, so it takes the text to tell two quick ones apart.
    return IncomingMessage(
        key=f"slack:{own}:{ts}:{digest(unwrap(markup))}" if edited else f"slack:{own}",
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


def mention(body: Json) -> CaptureRequest | None:
    """An edit is a request of its own, since it may be what adds the mention or mends the words."""
    event = body["event"]
    channel = event["channel"]
    if event.get("bot_id") or "user" not in event or channel.startswith("D"):
        return None
    own = "|".join(re.escape(each["user_id"]) for each in body.get("authorizations", ())) or r"\w+"
    words = re.sub(rf" ?<@(?:{own})(?:\|[^<>]*)?>[,:]?", "", typed_markup(event), count=1)
    message = message_id(channel, event["ts"])
    version = f":{event['edited']['ts']}" if "edited" in event else ""
    return CaptureRequest(
        key=f"slack:mention:{message}{version}",
        account=Account("slack", event["user"]),
        at=time_of(event.get("edited", event)["ts"]),
        thread=message,
        token=message_id(channel, _thread(event) or ""),
        source=source_of(event | {"text": words, "blocks": []}),
        is_own=True,
    )


def home_opened(body: Json, now: datetime) -> OpenedPanel | None:
    event = body["event"]
    if event.get("tab") != "home":
        return None
    account = Account("slack", event["user"])
    return OpenedPanel(key=f"slack:home:{body['event_id']}", account=account, at=now)


def command(body: Json, now: datetime, names: Mapping[str, str]) -> IncomingMessage:
    return IncomingMessage(
        key=f"slack:command:{body['trigger_id']}",
        account=Account("slack", body["user_id"]),
        at=now,
        text="/" + (unwrap(body.get("text", ""), names).strip().removeprefix("/") or "help"),
    )


def shortcut(body: Json, now: datetime) -> CaptureRequest:
    message, channel = body["message"], body["channel"]
    name = channel.get("name", "")
    is_named = name not in ("directmessage", "privategroup") and not name.startswith("mpdm-")
    domain = (body.get("team") or {}).get("domain", "")
    return CaptureRequest(
        key=f"slack:shortcut:{body['trigger_id']}",
        account=Account("slack", body["user"]["id"]),
        at=now,
        thread=message_id(channel["id"], message["ts"]),
        token=message_id(channel["id"], message.get("thread_ts") or ""),
        source=source_of(message, place=name if is_named else "", domain=domain),
        is_own=False,
    )


def tap(body: Json, now: datetime) -> ButtonPress | None:
    action = body["actions"][0]
    if "value" not in action:
        return None
    return ButtonPress(
        key=f"slack:tap:{body['trigger_id']}",
        account=Account("slack", body["user"]["id"]),
        at=now,
        thread=home_thread(body["trigger_id"])
        if "view" in body
        else _thread(body.get("message") or {}),
        token=body["trigger_id"],
        button=action["value"],
    )


def submission(body: Json, now: datetime) -> ButtonPress:
    button, thread, values = read_form(body["view"])
    return ButtonPress(
        key=f"slack:form:{body['view']['id']}",
        account=Account("slack", body["user"]["id"]),
        at=now,
        thread=home_thread(body["view"]["id"]) if is_on_home(thread) else thread,
        token=body.get("trigger_id", ""),
        button=button,
        values=values,
        opened_with=opening_values(body["view"]),
    )


def _thread(message: Json) -> str | None:
    """A thread's parent carries its own `ts` as `thread_ts`, yet stands outside the thread."""
    thread: str | None = message.get("thread_ts")
    return thread if thread != message.get("ts") else None


def _is_shared(attachment: Json) -> bool:
    """A message of Slack's, as opposed to the preview of a web page."""
    return bool(attachment.get("is_share") or attachment.get("is_msg_unfurl"))


def _shared(attachment: Json, names: Mapping[str, str] | None) -> Forward:
    text = unwrap(attachment_markup(attachment), names)
    return Forward(text, attachment.get("author_name", ""), attachment.get("from_url", ""))


def _attachment(file: Json) -> Attachment:
    media = file.get("mimetype", "")
    url = file.get("url_private_download") or file.get("url_private") or ""
    kind: AttachmentKind = "other"
    if url and (media.startswith("audio/") or file.get("subtype") == "slack_audio"):
        kind = "voice"
    elif url:
        kind = kind_of(file.get("name") or "", media)
    # A query may hold a token, and the handle is stored.
    return Attachment(kind, file.get("name") or "a file", url.split("?")[0], file.get("size", 0))
