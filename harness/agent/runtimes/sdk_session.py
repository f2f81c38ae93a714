"""One turn in the Agent SDK's process, told as our events."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import claude_agent_sdk as sdk
import structlog

from harness.agent.cache import LONG
from harness.agent.context.markup import element
from harness.agent.models import Accepts
from harness.agent.runtimes import faults
from harness.agent.runtimes.runtime import (
    ATTEMPTS,
    MAX_PAUSE_SECONDS,
    STALL_SECONDS,
    Block,
    Message,
    ModelError,
    ModelSettings,
    Refused,
    RuntimeInput,
    StartAfresh,
    is_whole,
    usage_of,
)
from harness.agent.runtimes.sdk_options import TOOL_PREFIX, locked_down
from harness.agent.runtimes.sdk_transcript import Transcript, up_to_results
from harness.messages.events import Rewind, TextDelta, Thinking, ToolResult

log = structlog.get_logger()

INTERRUPT_SECONDS = 1
GO_ON = element("from-the-system", "You were interrupted. Finish answering the last message.")
NOT_RUN = "This call was not run, because your reply was cut off."
UNPARSED = "__unparsedToolInput"
"""The SDK's mark on arguments that are not JSON. It answers such a call itself."""


class Session:
    """Tools run here, in order, once a reply is whole. The process only collects their results."""

    def __init__(
        self, settings: ModelSettings, accepts: Accepts | None, turn: RuntimeInput, folder: Path
    ) -> None:
        self._turn = turn
        self._transcript = Transcript(turn.history, folder)
        self._results: defaultdict[str, asyncio.Future[ToolResult]] = defaultdict(asyncio.Future)
        options = locked_down(
            settings, accepts, turn, folder, lambda id: asyncio.shield(self._results[id])
        )
        if turn.history:
            self._options = replace(options, resume=str(self._transcript.file))
        else:
            self._options = replace(options, session_id=self._transcript.session)
        self._calls: list[sdk.ToolUseBlock] = []
        self._called: set[str] = set()
        self._counts: Block = {}
        self._shown = ""
        """The text streamed since the last tool ran."""
        self._kept = ""
        """The part of it that the SDK has kept: after a cut, it has the model go on from there."""
        self._unfinished = 0
        self._is_answered = False

    async def run(self) -> None:
        turn = self._turn
        content = turn.content
        if turn.resumes_at is not None:
            own = [message for message in turn.history[turn.resumes_at :] if message["role"]]
            turn.say_again()
            if own[-1]["role"] == "assistant":
                return
            content = [{"type": "text", "text": GO_ON}]
        await asyncio.to_thread(self._transcript.lay_out)
        try:
            await self._converse(content)
        except (ModelError, Refused, StartAfresh):
            turn.emit(Rewind())
            raise
        finally:
            await self._keep()
            await self._charge()

    async def _charge(self) -> None:
        """For the reply under way, if any. One that breaks off is billed too."""
        counts, self._counts = self._counts, {}
        if counts:
            is_long = self._turn.cache.messages == LONG
            await self._turn.charge(usage_of(counts, has_long_cache=is_long))

    async def _converse(self, content: list[Block]) -> None:
        async def prompt() -> AsyncIterator[Message]:
            yield {"type": "user", "message": {"role": "user", "content": content}}

        is_started = False
        try:
            async with sdk.ClaudeSDKClient(self._options) as client:
                is_started = True
                async with _killed_if_we_die(client):
                    await client.query(prompt())
                    await self._follow(client)
        except sdk.ClaudeSDKError as error:
            log.warning("agent process failed", error=type(error).__name__, started=is_started)
            if self._turn.history and not is_started:
                # It cannot read the transcript, as may happen after an upgrade.
                raise StartAfresh from None
            raise faults.process_failed() from None

    async def _follow(self, client: sdk.ClaudeSDKClient) -> None:
        messages = client.receive_messages()
        try:
            while not self._is_answered:
                try:
                    async with asyncio.timeout(STALL_SECONDS):
                        message = await anext(messages)
                except TimeoutError:
                    raise faults.unreachable() from None
                except StopAsyncIteration:
                    raise faults.process_failed() from None
                await self._take(message)
        finally:
            if not self._is_answered:
                # Closing alone gives a busy process five seconds to go on asking the model.
                with suppress(TimeoutError, sdk.ClaudeSDKError):
                    await asyncio.wait_for(client.interrupt(), INTERRUPT_SECONDS)

    async def _take(self, message: sdk.Message) -> None:
        match message:
            case sdk.StreamEvent(event=event):
                await self._take_event(event)
            # With an error set, the text is the SDK's own and not the model's.
            case sdk.AssistantMessage(content=blocks, error=None):
                self._calls += [block for block in blocks if isinstance(block, sdk.ToolUseBlock)]
                self._kept += "".join(b.text for b in blocks if isinstance(b, sdk.TextBlock))
            case sdk.SystemMessage(subtype="api_retry", data=retry):
                log.warning("model error", status=retry["error_status"], type=retry["error"])
                self._refuse_calls()
                if retry["retry_delay_ms"] > MAX_PAUSE_SECONDS * 1000:
                    raise faults.fault_of(retry["error_status"] or 500, "")
            case sdk.ResultMessage(is_error=True):
                raise _fault_of(message)
            case sdk.ResultMessage():
                self._is_answered = True

    async def _take_event(self, event: Block) -> None:
        emit = self._turn.emit
        match event:
            case {"type": "message_start", "message": {"usage": counts}}:
                await self._charge()
                self._counts = counts
                self._unfinished += 1
                if self._unfinished > ATTEMPTS:
                    raise faults.broke_off()
                if self._shown != self._kept:
                    emit(Rewind())
                    emit(TextDelta(self._kept))
                    self._shown = self._kept
            case {"delta": {"type": "text_delta", "text": words}}:
                self._shown += words
                emit(TextDelta(words))
            case {"delta": {"type": "thinking_delta", "thinking": words}}:
                emit(Thinking(words))
            case {"type": "message_delta", "delta": {"stop_reason": stop_reason}}:
                totals = {name: n for name, n in event.get("usage", {}).items() if n}
                self._counts = self._counts | totals
                await self._charge()
                if is_whole(stop_reason) and stop_reason == "tool_use":
                    await self._run_calls()
            case {"type": "message_stop"}:
                self._refuse_calls()

    async def _run_calls(self) -> None:
        if any(UNPARSED in call.input for call in self._calls):
            return
        calls, self._calls = self._calls, []
        self._unfinished, self._shown, self._kept = 0, "", ""
        named = [(call.name.removeprefix(TOOL_PREFIX), call.input) for call in calls]
        for call, result in zip(calls, await self._turn.tools.run(named), strict=True):
            self._results[call.id].set_result(result)
        self._called.update(call.id for call in calls)

    def _refuse_calls(self) -> None:
        for call in self._calls:
            self._results[call.id].set_result(ToolResult(call.name, NOT_RUN, failed=True))
        self._calls = []

    async def _keep(self) -> None:
        """A failed turn keeps its finished rounds of tools, so that Retry goes on from there."""
        added = await asyncio.to_thread(self._transcript.additions)
        if kept := added if self._is_answered else up_to_results(added, self._called):
            await self._turn.store(kept)


@asynccontextmanager
async def _killed_if_we_die(client: sdk.ClaudeSDKClient) -> AsyncIterator[None]:
    """Left alone, the process goes on asking the model, unbudgeted and perhaps without our tools.

    A shell waits on a pipe from us, which ends with no line only if we are killed.
    """
    pid = (await client.get_server_info() or {}).get("pid")
    if not pid:
        log.warning("agent process gave no pid, so it may outlive a crash")
        yield
        return
    watchdog = await asyncio.create_subprocess_shell(
        f"read -r line || kill -KILL {pid:d}", stdin=asyncio.subprocess.PIPE, env={}
    )
    assert watchdog.stdin
    try:
        yield
    finally:
        watchdog.stdin.write(b"\n")
        await watchdog.wait()


def _fault_of(result: sdk.ResultMessage) -> Exception:
    status, detail = result.api_error_status, result.result or ""
    log.warning("model error", status=status, type=result.terminal_reason)
    if result.subtype == "error_max_turns":
        return faults.too_many_rounds()
    if reason := faults.reason_to_start_afresh(detail):
        return reason
    if status:
        return faults.fault_of(status, detail)
    return faults.unreachable() if "connect" in detail.lower() else faults.broke_off()
