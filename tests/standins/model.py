"""A scripted stand-in for Anthropic's Messages API."""

import asyncio
import inspect
import json
import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from typing import Any

from aiohttp import web

from tests.standins.loopback import Json, Loopback, Signal, hang_up
from tests.standins.model_cache import PromptCache
from tests.standins.model_replies import (
    HTTP_ERRORS,
    Chunk,
    Reply,
    Speed,
    call,
    call_many,
    fail,
    in_small_deltas,
    say,
    stop,
    stream_events,
)
from tests.standins.model_rules import (
    BYTES_PER_TOKEN,
    MODELS,
    Invalid,
    Limits,
    Prefix,
    blocks_of,
    read_request,
    sign,
    text_of,
)

MCP_PREFIX = "mcp__coach__"


@dataclass(frozen=True)
class ToolResult:
    id: str
    text: str
    is_error: bool


@dataclass(eq=False)
class ModelRequest:
    body: Json = field(repr=False)
    raw: bytes = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)
    at: float
    usage: Json = field(default_factory=dict)
    finished_at: float | None = None
    abandoned: bool = False
    """Whether the client hung up before the reply was complete."""

    @property
    def size(self) -> int:
        return len(self.raw)

    @property
    def system(self) -> str:
        return text_of(self.body.get("system"))

    @property
    def last_user_text(self) -> str:
        return text_of(self._last_user_blocks)

    @property
    def tool_results(self) -> list[ToolResult]:
        return [
            ToolResult(
                block["tool_use_id"], text_of(block.get("content")), bool(block.get("is_error"))
            )
            for block in self._last_user_blocks
            if block["type"] == "tool_result"
        ]

    @property
    def images(self) -> list[Json]:
        return [block["source"] for block in self._last_user_blocks if block["type"] == "image"]

    @property
    def tool_names(self) -> list[str]:
        """The tools on offer, without the Agent SDK's prefix, so both runtimes read alike."""
        return [tool["name"].removeprefix(MCP_PREFIX) for tool in self.body.get("tools", [])]

    @cached_property
    def text(self) -> str:
        """Every string in the request, with no JSON escapes."""
        return "\n".join(_strings(self.body))

    @property
    def _last_user_blocks(self) -> list[Json]:
        theirs = [message for message in self.body["messages"] if message["role"] == "user"]
        return blocks_of(theirs[-1]["content"])


Answer = str | Reply | Callable[[ModelRequest], str | Reply | Awaitable[str | Reply]]


@dataclass(frozen=True)
class Hold:
    event: asyncio.Event
    after: str | None


class FakeModel(Loopback):
    """With no `speed` it answers at once. `now` is the cache's clock, in seconds."""

    def __init__(
        self, *, default: Answer = "OK.", delay: float = 0, speed: Speed | None = None
    ) -> None:
        super().__init__()
        self.key = "sk-ant-made-up-for-the-stand-in"
        self.default = default
        self.delay = delay
        self.speed = speed
        self.thinks = True
        self.now: Callable[[], float] = time.time
        self.requests: list[ModelRequest] = []
        self.rejections: list[str] = []
        self.script: deque[Answer | Hold] = deque()
        self.changed = Signal()
        self._caches: defaultdict[str, PromptCache] = defaultdict(PromptCache)
        self._ids = count(1)

    def routes(self) -> list[web.RouteDef]:
        return [web.post("/v1/messages", self._messages), web.get("/v1/models/{id}", self._model)]

    def will(self, answer: Answer) -> None:
        """Queue a text, a `Reply`, or a function, async or not, that makes one from the request."""
        self.script.append(answer)

    def will_say(
        self,
        text: str,
        *,
        chunks: int | Sequence[Chunk] | None = None,
        delay: float = 0,
        pace: float = 0,
        thinking: str | None = None,
    ) -> None:
        self.will(say(text, chunks=chunks, delay=delay, pace=pace, thinking=thinking))

    def will_call(self, tool_name: str, /, **arguments: object) -> None:
        self.will(call(tool_name, **arguments))

    def will_call_many(self, calls: Sequence[tuple[str, Json]], text: str | None = None) -> None:
        self.will(call_many(calls, text))

    def will_stop(
        self, stop_reason: str, text: str = "", calls: Sequence[tuple[str, Json]] = ()
    ) -> None:
        self.will(stop(stop_reason, text, calls))

    def will_fail(self, kind: str | int, times: int = 1, **details: Any) -> None:
        """Fail `times` requests. The client's own retries of a 429 or a 5xx each use one up."""
        self.script.extend([fail(kind, **details)] * times)

    def will_wait(self, event: asyncio.Event, *, after: str | None = None) -> None:
        """Hold the next reply until `event` is set: all of it, or what follows the text `after`."""
        self.script.append(Hold(event, after))

    async def request(self, n: int = 1, timeout: float = 10) -> ModelRequest:
        """Wait for the nth request, counting from 1."""
        await self.changed.until(
            lambda: len(self.requests) >= n,
            timeout,
            lambda: f"the model has had {len(self.requests)} requests, not {n}. {self.rejections}",
        )
        return self.requests[n - 1]

    def _has_key(self, http: web.Request) -> bool:
        bearer = http.headers.get("Authorization", "").removeprefix("Bearer ")
        return self.key in (bearer, http.headers.get("x-api-key"))

    async def _model(self, http: web.Request) -> web.Response:
        id = http.match_info["id"]
        if not self._has_key(http):
            return _error("401")
        if not _exists(id):
            return _error("404")
        model = MODELS.get(id, Limits())
        kinds = ("adaptive", "enabled", "disabled")
        types = {kind: {"supported": kind in model.thinking} for kind in kinds}
        capabilities = {
            "thinking": {"supported": True, "types": types},
            "effort": {"supported": bool(model.efforts)},
        }
        limits = {"max_tokens": model.max_tokens, "capabilities": capabilities}
        facts = {"display_name": id, "created_at": "2026-01-01T00:00:00Z", "lifecycle": "active"}
        return web.json_response({"type": "model", "id": id} | facts | limits)

    async def _messages(self, http: web.Request) -> web.StreamResponse:
        raw, at = await http.read(), time.perf_counter()
        if not self._has_key(http):
            return _error("401")
        request = ModelRequest(json.loads(raw), raw, http.headers, at)
        self.requests.append(request)
        self.changed.notify()
        try:
            return await self._answer(http, request)
        except (asyncio.CancelledError, ConnectionError):
            request.abandoned = True
            raise
        finally:
            request.finished_at = time.perf_counter()
            self.changed.notify()

    async def _answer(self, http: web.Request, request: ModelRequest) -> web.StreamResponse:
        try:
            prefixes = read_request(request.body)
        except (Invalid, AttributeError, KeyError, TypeError) as error:
            reason = str(error) if isinstance(error, Invalid) else f"Malformed request: {error!r}"
            self.rejections.append(reason)
            return _error("400", reason)
        if not _exists(request.body["model"]):
            return _error("404")
        reply = await self._next_reply(request)
        if wait := self.delay + reply.delay + (self.speed.first_token_seconds if self.speed else 0):
            await asyncio.sleep(wait)
        if reply.fault in HTTP_ERRORS:
            return _error(reply.fault, retry_after=reply.retry_after)
        if reply.fault == "hang":
            await asyncio.Future()
        if reply.fault == "empty 200":
            return web.Response(content_type="text/event-stream")
        message = self._compose(request, reply, prefixes)
        if request.body.get("stream"):
            return await _stream(http, message, reply, self.speed)
        if self.speed:
            await asyncio.sleep(request.usage["output_tokens"] / self.speed.tokens_per_second)
        for chunk in reply.chunks:
            if isinstance(chunk, asyncio.Event):
                await chunk.wait()
        return hang_up(http) if reply.fault else web.json_response(message)

    async def _next_reply(self, request: ModelRequest) -> Reply:
        holds = []
        while self.script and isinstance(self.script[0], Hold):
            holds.append(self.script.popleft())
        # Taken before the wait, so that a request which arrives meanwhile gets the following one.
        answer: Any = self.script.popleft() if self.script else self.default
        for hold in holds:
            if hold.after is None:
                await hold.event.wait()
        if callable(answer):
            answer = answer(request)
        if inspect.isawaitable(answer):
            answer = await answer
        reply = say(answer) if isinstance(answer, str) else answer
        for hold in holds:
            if hold.after is not None:
                before, mark, rest = reply.text.partition(hold.after)
                reply = replace(reply, chunks=[*filter(None, [before + mark, hold.event, rest])])
        return reply

    def _compose(self, request: ModelRequest, reply: Reply, prefixes: list[Prefix]) -> Json:
        body, content = request.body, []
        settings = body.get("thinking", {})
        by_default = body["model"] in MODELS and "enabled" not in MODELS[body["model"]].thinking
        kind = settings.get("type", "adaptive" if by_default else "disabled")
        if self.thinks and kind != "disabled":
            thought = (reply.thinking or "") if settings.get("display") == "summarized" else ""
            signature = sign(prefixes[-1].digest, thought)
            content.append({"type": "thinking", "thinking": thought, "signature": signature})
        if reply.text:
            content.append({"type": "text", "text": reply.text})
        offered = {tool["name"] for tool in body.get("tools", [])}
        for name, arguments in reply.calls:
            name = MCP_PREFIX + name if MCP_PREFIX + name in offered else name
            id = f"toolu_{next(self._ids):06}"
            content.append({"type": "tool_use", "id": id, "name": name, "input": arguments})
        written = reply.text + (reply.thinking or "") + json.dumps(reply.calls)
        request.usage = self._caches[body["model"]].use(prefixes, self.now())
        request.usage["output_tokens"] = len(written) // BYTES_PER_TOKEN + 1
        return {
            "id": f"msg_{next(self._ids):06}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": reply.stop_reason,
            "stop_sequence": None,
            "usage": request.usage,
        }


async def _stream(
    http: web.Request, message: Json, reply: Reply, speed: Speed | None
) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(http)

    async def send(event: Json) -> None:
        await response.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    # Kept as a deadline, so that late wake-ups do not add up.
    due = time.perf_counter()
    for event in stream_events(message, reply):
        if isinstance(event, asyncio.Event):
            await event.wait()
            due = time.perf_counter()
        elif speed:
            for small, written in in_small_deltas(event):
                await send(small)
                due += speed.seconds_for(written)
                await asyncio.sleep(due - time.perf_counter())
        else:
            await send(event)
            if reply.pace and "text" in event.get("delta", {}):
                await asyncio.sleep(reply.pace)
    if reply.fault == "error event":
        await send(
            {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
        )
    elif reply.fault == "stall":
        await asyncio.Future()
    elif reply.fault in ("cut stream", "cut tool_use"):
        hang_up(http)
    return response


def _error(kind: str, message: str | None = None, retry_after: float = 0) -> web.Response:
    status, name, usual = HTTP_ERRORS[kind]
    error: Json = {"type": name, "message": message or usual}
    if kind == "spend cap":
        error["details"] = {"error_code": "enforced_spend_limit_reached"}
    # The milliseconds keep the client's own retries from slowing a test.
    wait = {"retry-after": str(round(retry_after)), "retry-after-ms": f"{retry_after * 1000:.0f}"}
    headers = wait if status == 429 or status >= 500 else {}
    return web.json_response({"type": "error", "error": error}, status=status, headers=headers)


def _exists(model: str) -> bool:
    return model in MODELS or not model.startswith("claude-")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
    elif isinstance(value, str):
        yield value
