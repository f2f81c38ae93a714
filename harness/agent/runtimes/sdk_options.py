"""The Agent SDK, locked down: by default it reads files, runs commands and sees our secrets."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from claude_agent_sdk import ClaudeAgentOptions
from mcp.server import Server
from mcp.types import CallToolRequestParams, CallToolResult, ListToolsResult, TextContent, Tool

from harness.agent.cache import LONG
from harness.agent.models import Accepts
from harness.agent.runtimes.runtime import (
    ATTEMPTS,
    EFFORT,
    MAX_ROUNDS,
    ROOM_TO_ANSWER,
    THINKING,
    ModelSettings,
    RuntimeInput,
)
from harness.messages.events import ToolResult

SERVER = "coach"
TOOL_PREFIX = f"mcp__{SERVER}__"
MAX_LINE_CHARS = 64 * 2**20
INHERITED = {
    "PATH",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "NODE_EXTRA_CA_CERTS",
}
"""What it may need to reach the model."""
MODEL_ALIASES = ("HAIKU", "SONNET", "OPUS", "FABLE")
SWITCHES = (
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
    "DISABLE_TELEMETRY",
    "DISABLE_ERROR_REPORTING",
    "DISABLE_AUTOUPDATER",
    # The harness tells the time and rotates conversations.
    "CLAUDE_CODE_DISABLE_CURRENT_DATE",
    "DISABLE_COMPACT",
    # Each of these makes a request that we would not see, or would price wrongly.
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY",
    "CLAUDE_CODE_NO_MODEL_FALLBACK",
)

ResultOf = Callable[[str], Awaitable[ToolResult]]
"""Takes the id of a call."""


def locked_down(
    settings: ModelSettings,
    accepts: Accepts | None,
    turn: RuntimeInput,
    folder: Path,
    result_of: ResultOf,
) -> ClaudeAgentOptions:
    """Where we do not know what the model accepts, the SDK chooses."""
    specs = turn.tools.specs
    thinking: Any = THINKING if accepts and accepts.adaptive_thinking else {"type": "disabled"}
    return ClaudeAgentOptions(
        model=settings.model,
        thinking=thinking if accepts else None,
        effort=EFFORT if accepts and accepts.effort else None,
        # Without the snapshot, a resumed request could differ and void its thinking blocks.
        system_prompt={"type": "custom", "prompt": turn.system, "snapshot": True},
        tools=[],
        skills=[],
        setting_sources=[],
        strict_mcp_config=True,
        mcp_servers={
            SERVER: {"type": "sdk", "name": SERVER, "instance": _server(specs, result_of)}
        },
        allowed_tools=[TOOL_PREFIX + spec["name"] for spec in specs],
        permission_mode="dontAsk",
        verbatim_prompts=True,
        extra_args={"bare": None, "disable-slash-commands": None},
        include_partial_messages=True,
        max_turns=MAX_ROUNDS,
        max_buffer_size=MAX_LINE_CHARS,
        cwd=folder,
        env=_environment(settings, folder)
        # The SDK places its own marks, all with one life.
        | {"ENABLE_PROMPT_CACHING_1H": "1" * (turn.cache.messages == LONG)},
        # It may quote the conversation, which must stay out of our log.
        stderr=lambda _: None,
    )


def _environment(settings: ModelSettings, folder: Path) -> dict[str, str]:
    """The SDK lays this over our own environment, so a variable can only be blanked."""
    return {
        **{name: "" for name in os.environ if name.upper() not in INHERITED},
        **dict.fromkeys(SWITCHES, "1"),
        **dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME", "CLAUDE_CONFIG_DIR"), str(folder)),
        # Or it would turn a name such as "opus" into a model that we do not price.
        **{f"ANTHROPIC_DEFAULT_{name}_MODEL": settings.model for name in MODEL_ALIASES},
        "ANTHROPIC_API_KEY": settings.key,
        "ANTHROPIC_BASE_URL": settings.url,
        "CLAUDE_CODE_MAX_RETRIES": str(ATTEMPTS - 1),
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(ROOM_TO_ANSWER),
    }


def _server(specs: list[dict[str, Any]], result_of: ResultOf) -> Server[Any]:
    """The SDK's own helper would hide a call's id, and refuse arguments that the toolbox reads."""

    async def list_tools(*_: object) -> ListToolsResult:
        return ListToolsResult(tools=[Tool(**spec) for spec in specs])

    async def call_tool(_: object, call: CallToolRequestParams) -> CallToolResult:
        result = await result_of(str(dict(call.meta or {})["claudecode/toolUseId"]))
        return CallToolResult(content=[TextContent(text=result.text)], is_error=result.failed)

    return Server(SERVER, on_list_tools=list_tools, on_call_tool=call_tool)
