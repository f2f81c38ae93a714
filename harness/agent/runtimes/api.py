"""The default runtime: our own loop over the Messages API, storing each step as it happens."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import structlog

from harness.agent.cache import LONG, NONE, SHORT
from harness.agent.models import Accepts, is_claude
from harness.agent.runtimes import faults
from harness.agent.runtimes.client import Capabilities, make_client
from harness.agent.runtimes.runtime import (
    ATTEMPTS,
    EFFORT,
    FIRST_PAUSE_SECONDS,
    MAX_PAUSE_SECONDS,
    MAX_ROUNDS,
    ROOM_TO_ANSWER,
    THINKING,
    Block,
    Message,
    ModelSettings,
    Refused,
    RuntimeInput,
    StartAfresh,
    is_whole,
    usage_of,
)
from harness.agent.runtimes.stream import StreamedReply
from harness.common.codec import to_json
from harness.messages.events import Rewind, TextDelta

if TYPE_CHECKING:
    from anthropic import AsyncAnthropic

log = structlog.get_logger()

CACHE_MARKS = {SHORT: {"type": "ephemeral"}, LONG: {"type": "ephemeral", "ttl": "1h"}}
INTERRUPTED = "This call was interrupted. The next context block shows whether it took effect."


class ApiRuntime:
    name = "api"

    def __init__(self, settings: ModelSettings) -> None:
        self._settings = settings
        self._capabilities = Capabilities(settings)
        self._client: asyncio.Future[AsyncAnthropic] | None = None

    async def load(self) -> None:
        await self._loaded()

    async def close(self) -> None:
        if self._client:
            await (await self._client).close()

    async def run(self, turn: RuntimeInput) -> None:
        messages = list(turn.history)
        unstored: list[Message] = []
        if turn.resumes_at is None:
            left_open = [_result(call, INTERRUPTED, True) for call in _calls(messages[-1:])]
            unstored = [{"role": "user", "content": left_open + turn.content}]
        elif await self._resume(turn, messages):
            return
        for _ in range(MAX_ROUNDS):
            try:
                kept = await self._ask(turn, messages + unstored)
            except (Refused, StartAfresh):
                turn.emit(Rewind())
                raise
            if any("thinking" not in str(block["type"]) for block in kept):
                unstored.append({"role": "assistant", "content": kept})
            await turn.store(unstored)
            messages += unstored
            unstored = []
            if not await self._answer_calls(turn, messages, may_end=True):
                return
        raise faults.too_many_rounds()

    async def _resume(self, turn: RuntimeInput, messages: list[Message]) -> bool:
        """Repeats the text from before the crash, and finishes its calls. True if that is all."""
        turn.say_again()
        if messages[-1]["role"] != "assistant":
            return False
        # A write that is found done no longer tells whether it went as asked.
        return not await self._answer_calls(turn, messages, may_end=False)

    async def _answer_calls(
        self, turn: RuntimeInput, messages: list[Message], *, may_end: bool
    ) -> bool:
        """True if the model must be asked again."""
        if not (calls := _calls(messages[-1:])):
            return False
        named = [(call["name"], call["input"]) for call in calls]
        outcomes = await turn.tools.run(named, may_end=may_end)
        results = [
            _result(call, outcome.text, outcome.failed)
            for call, outcome in zip(calls, outcomes, strict=True)
        ]
        new: list[Message] = [{"role": "user", "content": results}]
        if reply := turn.tools.reply:
            # As the model's own turn, so that the history ends as any other does.
            new.append({"role": "assistant", "content": [{"type": "text", "text": reply}]})
        messages += new
        await turn.store(new)
        if reply:
            turn.emit(TextDelta(reply))
        return not reply

    async def _ask(self, turn: RuntimeInput, messages: list[Message]) -> list[Block]:
        """One usable reply, after bounded retries."""
        client = await self._loaded()
        from anthropic import APIConnectionError, APIStatusError

        room = ROOM_TO_ANSWER
        fault = faults.broke_off()
        for attempt in range(ATTEMPTS):
            pause = FIRST_PAUSE_SECONDS * 2**attempt
            try:
                reply = await self._stream(client, turn, messages, room)
                if is_whole(reply.stop_reason):
                    return reply.blocks()
            except APIStatusError as error:
                detail = f"{error.type} {error.message}"
                log.warning("model error", status=error.status_code, type=error.type)
                if reason := faults.reason_to_start_afresh(detail):
                    raise reason from None
                fault = faults.fault_of(error.status_code, detail)
                asked = error.response.headers.get("retry-after", "")
                pause = float(asked) if asked.isdecimal() else pause
                if not faults.is_transient(error.status_code, detail) or pause > MAX_PAUSE_SECONDS:
                    raise fault from None
            except APIConnectionError as error:
                log.warning("model unreachable", error=type(error).__name__)
                fault = faults.unreachable()
            except ValueError as error:
                log.warning("model reply broken", error=type(error).__name__)
            else:
                if reply.stop_reason == "max_tokens":
                    room *= 2
                log.warning("model reply cut", stop_reason=reply.stop_reason)
                fault, pause = faults.broke_off(), 0
            turn.emit(Rewind())
            if attempt + 1 < ATTEMPTS:
                await asyncio.sleep(pause)
        raise fault

    async def _stream(
        self, client: "AsyncAnthropic", turn: RuntimeInput, messages: list[Message], room: int
    ) -> StreamedReply:
        from anthropic import AsyncStream

        model = self._settings.model
        system: Block = {"type": "text", "text": turn.system}
        body: dict[str, Any] = {"system": [system], "tools": turn.tools.specs, "messages": messages}
        accepts = await self._capabilities.accepts() or Accepts()
        if is_claude(model):
            if turn.cache.fixed:
                system["cache_control"] = CACHE_MARKS[turn.cache.fixed]
            # A second request in five minutes is often followed by a third.
            if life := turn.cache.messages or (SHORT if len(messages) > 1 else NONE):
                body["cache_control"] = CACHE_MARKS[life]
        if accepts.adaptive_thinking:
            body["thinking"] = THINKING
        if accepts.effort:
            body["output_config"] = {"effort": EFFORT}
        # As ready bytes: the client would otherwise walk the whole history against its types.
        content = to_json({"model": model, "max_tokens": room, "stream": True} | body).encode()
        stream = await client.post(
            "/v1/messages",
            cast_to=object,
            content=content,
            stream=True,
            stream_cls=AsyncStream[object],
        )
        reply = StreamedReply()
        async with stream:
            try:
                async for event in stream:
                    if shown := reply.take(event):
                        turn.emit(shown)
                return reply
            finally:
                # A reply that breaks off is billed too.
                if reply.usage:
                    is_long = turn.cache.fixed == LONG
                    await turn.charge(usage_of(reply.usage, has_long_cache=is_long))

    async def _loaded(self) -> "AsyncAnthropic":
        if self._client is None:
            self._client = asyncio.ensure_future(asyncio.to_thread(make_client, self._settings))
        return await asyncio.shield(self._client)


def _calls(messages: Sequence[Message]) -> list[Block]:
    return [
        block for message in messages for block in message["content"] if block["type"] == "tool_use"
    ]


def _result(call: Block, text: str, failed: bool) -> Block:
    flag = {"is_error": True} if failed else {}
    return {"type": "tool_result", "tool_use_id": call["id"], "content": text, **flag}
