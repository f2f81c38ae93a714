"""What travels over the WebSocket: JSON objects, each with a `type`."""

import re
from dataclasses import asdict
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from harness.common.codec import Codec
from harness.common.ids import Account, CardId, MessageId
from harness.messages.reply import Reply

Json = dict[str, Any]
_ID = r"[A-Za-z0-9-]{1,64}"


class _Sent(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: str = Field(pattern=f"^{_ID}$")
    """The client's own, and the same when it sends this again."""


class Say(_Sent):
    type: Literal["say"]
    text: str = Field(pattern=r"\S")
    reply_to: MessageId | None = Field(None, pattern=r"^[0-9a-f]{1,64}$")


class Press(_Sent):
    type: Literal["press"]
    button: str = Field(pattern=r"^[0-9a-f]{1,64}\.[0-9a-f]{1,64}$")
    values: dict[str, str] | None = None
    opened_with: dict[str, str] | None = None


class Act(_Sent):
    """A control of the page that belongs to no message."""

    type: Literal["act"]
    action: str
    args: tuple[str, ...] = ()
    values: dict[str, str] | None = None
    opened_with: dict[str, str] | None = None


Sent = Say | Press | Act
SENT: Codec[Sent] = Codec(Annotated[Sent, Field(discriminator="type")])


def id_in(unreadable: str) -> str | None:
    """So that its sender can stop waiting for an answer."""
    found = re.search(rf'"id"\s*:\s*"({_ID})"', unreadable)
    return found[1] if found else None


def arrival_key(account: Account, client_id: str) -> str:
    return f"{account}:{client_id}"


def client_id(key: str) -> str:
    return key.rpartition(":")[2]


def drawn(reply: Reply, card: CardId | None = None) -> Json:
    """On a card, each button also has the `id` that presses it."""
    shown = asdict(reply)
    for part, plain in zip(reply.parts, shown["parts"], strict=True) if card else ():
        for button, fields in zip(part.buttons, plain["buttons"], strict=True):
            fields["id"] = f"{card}.{button.action.id}"
    return shown
