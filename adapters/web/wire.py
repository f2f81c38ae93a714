"""What travels over the WebSocket: JSON objects, each with a `type`."""

import re
from dataclasses import asdict
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from harness.agent.turn_input import MAX_FILES
from harness.common.codec import Codec
from harness.common.ids import Account, CardId, MessageId
from harness.messages.reply import Reply, button_id

Json = dict[str, Any]
CLIENT_ID = r"[A-Za-z0-9-]{1,64}"


class _Sent(BaseModel):
    model_config = ConfigDict(defer_build=True)

    id: str = Field(pattern=f"^{CLIENT_ID}$")
    """The client's own, and the same when it sends this again."""


class SentFile(BaseModel):
    model_config = ConfigDict(defer_build=True)

    name: str = Field(max_length=1000)
    media_type: str = Field("", max_length=200)


class Say(_Sent):
    type: Literal["say"]
    text: str
    reply_to: MessageId | None = Field(None, pattern=r"^[0-9a-f]{1,64}$")
    files: tuple[SentFile, ...] = Field((), max_length=MAX_FILES)
    """Each was uploaded under this message's id and its place here."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not (self.text.strip() or self.files):
            raise ValueError("empty")
        return self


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
    found = re.search(rf'"id"\s*:\s*"({CLIENT_ID})"', unreadable)
    return found[1] if found else None


def arrival_key(account: Account, client_id: str) -> str:
    return f"{account}:{client_id}"


def client_id(key: str) -> str:
    return key.rpartition(":")[2]


def drawn(reply: Reply, card: CardId | None = None) -> Json:
    """On a card, each button also has the `id` that presses it."""
    shown = asdict(reply)
    if card:
        for part, plain in zip(reply.parts, shown["parts"], strict=True):
            for button, fields in zip(part.buttons, plain["buttons"], strict=True):
                fields["id"] = button_id(card, button)
    return shown
