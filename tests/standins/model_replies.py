"""What the stand-in model can be told to answer, and that answer as stream events."""

import asyncio
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tests.standins.loopback import Json
from tests.standins.model_rules import BYTES_PER_TOKEN, UNBOUND

Chunk = str | asyncio.Event

HTTP_ERRORS = {
    "400": (400, "invalid_request_error", "The request is invalid."),
    "401": (401, "authentication_error", "The API key is invalid."),
    "404": (404, "not_found_error", "No such model."),
    "429": (429, "rate_limit_error", "The rate limit was exceeded."),
    "500": (500, "api_error", "Internal server error"),
    "529": (529, "overloaded_error", "Overloaded"),
    "no credit": (402, "billing_error", "Your credit balance is too low."),
    "no credit 400": (400, "invalid_request_error", "Your credit balance is too low."),
    "own limit": (
        400,
        "invalid_request_error",
        "You have reached your specified API usage limits. "
        "You will regain access on 2027-04-01 at 00:00 UTC.",
    ),
    "spend cap": (429, "rate_limit_error", "The monthly spend limit has been reached."),
    "prompt is too long": (
        400,
        "invalid_request_error",
        "prompt is too long: 1000412 tokens > 1000000 maximum",
    ),
    "bound to a different conversation": (400, "invalid_request_error", UNBOUND),
    "invalid signature": (
        400,
        "invalid_request_error",
        "messages.1.content.0: Invalid `signature` in `thinking` block",
    ),
}
STREAM_FAULTS = (
    *("error event", "cut stream", "cut tool_use", "early end", "stall"),
    *("hang", "empty 200", "broken tool json"),
)


@dataclass(frozen=True)
class Speed:
    """How fast the model writes: thinking, text and tool arguments alike."""

    first_token_seconds: float
    tokens_per_second: float

    def seconds_for(self, written: str) -> float:
        return len(written) / BYTES_PER_TOKEN / self.tokens_per_second


REALISTIC = Speed(1, 60)
DELTA_CHARACTERS = 3 * BYTES_PER_TOKEN
WRITTEN_FIELDS = ("thinking", "text", "partial_json")


@dataclass(frozen=True)
class Reply:
    chunks: Sequence[Chunk] = ()
    """The text in the pieces that are streamed. An event among them holds the stream."""
    calls: Sequence[tuple[str, Json]] = ()
    stop_reason: str = "end_turn"
    thinking: str | None = None
    delay: float = 0
    """Seconds before the reply starts."""
    pace: float = 0
    """Seconds after each piece of text."""
    fault: str | None = None
    retry_after: float = field(default=0.01, repr=False)

    @property
    def text(self) -> str:
        return "".join(chunk for chunk in self.chunks if isinstance(chunk, str))


def say(
    text: str,
    *,
    chunks: int | Sequence[Chunk] | None = None,
    delay: float = 0,
    pace: float = 0,
    thinking: str | None = None,
) -> Reply:
    """`chunks` is the pieces themselves, or how many to cut `text` into: by default, three."""
    if chunks is None or isinstance(chunks, int):
        chunks = _cut(text, chunks or 3)
    return Reply(chunks, thinking=thinking, delay=delay, pace=pace)


def call(tool_name: str, /, **arguments: object) -> Reply:
    return call_many([(tool_name, arguments)])


def call_many(calls: Sequence[tuple[str, Json]], text: str | None = None) -> Reply:
    return Reply(_cut(text or "", 3), calls, "tool_use")


def stop(stop_reason: str, text: str = "", calls: Sequence[tuple[str, Json]] = ()) -> Reply:
    return Reply(_cut(text, 3), calls, stop_reason)


def fail(
    kind: str | int,
    *,
    text: str = "Let me see",
    tool: tuple[str, Json] = ("add_tasks", {"tasks": [{"description": "Never to be added"}]}),
    retry_after: float = 0.01,
) -> Reply:
    """`text`, and for the two faults in a tool call `tool`, are streamed before the fault."""
    fault = str(kind).lower()
    if fault not in HTTP_ERRORS and fault not in STREAM_FAULTS:
        raise ValueError(f"No failure {kind!r}. Choose from {[*HTTP_ERRORS, *STREAM_FAULTS]}.")
    if "tool" in fault:
        return Reply(_cut(text, 2), [tool], "tool_use", fault=fault)
    return Reply(_cut(text, 2), fault=fault, retry_after=retry_after)


def stream_events(message: Json, reply: Reply) -> Iterator[Json | asyncio.Event]:
    """The events of a finished message, ending early where the reply's fault strikes."""
    opening = {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield {"type": "message_start", "message": message | opening}
    yield {"type": "ping"}
    for index, block in enumerate(message["content"]):
        blank, deltas = _block_deltas(block, reply)
        yield {"type": "content_block_start", "index": index, "content_block": block | blank}
        for delta in deltas:
            held = isinstance(delta, asyncio.Event)
            yield delta if held else {"type": "content_block_delta", "index": index, "delta": delta}
        if index == len(message["content"]) - 1 and reply.fault not in (None, "broken tool json"):
            return
        yield {"type": "content_block_stop", "index": index}
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    # Only the opening event says how long the written cache lives.
    totals = {name: count for name, count in message["usage"].items() if name != "cache_creation"}
    yield {"type": "message_delta", "delta": ending, "usage": totals}
    yield {"type": "message_stop"}


def in_small_deltas(event: Json) -> Iterator[tuple[Json, str]]:
    """The event as events of a few tokens each, and what each of them writes."""
    delta = event.get("delta", {})
    name = next((name for name in WRITTEN_FIELDS if delta.get(name)), None)
    if name is None:
        yield event, ""
        return
    for start in range(0, len(delta[name]), DELTA_CHARACTERS):
        piece = delta[name][start : start + DELTA_CHARACTERS]
        yield event | {"delta": delta | {name: piece}}, piece


def _block_deltas(block: Json, reply: Reply) -> tuple[Json, list[Json | asyncio.Event]]:
    if block["type"] == "thinking":
        thoughts = [{"type": "thinking_delta", "thinking": t} for t in _cut(block["thinking"], 2)]
        signature = {"type": "signature_delta", "signature": block["signature"]}
        return {"thinking": "", "signature": ""}, [*thoughts, signature]
    if block["type"] == "text":
        return {"text": ""}, [
            {"type": "text_delta", "text": chunk} if isinstance(chunk, str) else chunk
            for chunk in reply.chunks
        ]
    pieces = _cut(json.dumps(block["input"]), 4)
    if reply.fault == "broken tool json":
        pieces = ['{"tasks": ', "[}, oops"]
    elif reply.fault == "cut tool_use" or reply.stop_reason == "max_tokens":
        pieces = pieces[:-1]
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in ["", *pieces]]


def _cut(text: str, count: int) -> list[str]:
    edges = pairwise(len(text) * i // count for i in range(count + 1))
    return [text[start:end] for start, end in edges if start < end]
