"""nanobot, the fastest peer, with taskwarrior-mcp for the first person's list."""

import json
import os
import socket
from datetime import datetime
from pathlib import Path

from benchmarks.peer.asks import ADVICE, MEMORIES, Ask, Record
from benchmarks.peer.bot import Bot, shown_text
from benchmarks.peer.installs import install_packages
from tests.standins import ModelRequest
from tests.standins.loopback import Json
from tests.standins.model_replies import Reply, call, call_many

PACKAGES = (
    "nanobot-ai==0.5.0",
    "python-telegram-bot[socks,webhooks]==22.8",
    "python-socks[asyncio]",
    "taskwarrior-mcp==0.2.0",
)
TOOL_PREFIX = "mcp_tasks_taskwarrior_"
LAUNCHER = Path(__file__).with_name("nanobot_launcher.py")
MEMORY_FILE = "memory/MEMORY.md"
IDLE_SECONDS = 15 * 60
PLAN = Ask("today", "Write my plan for the day.", ADVICE)


class Nanobot(Bot):
    name = "nanobot"
    # It makes several calls for each answer, and would spend most of a turn waiting out 429s.
    is_rate_limited = False

    def readable(self, record: Record) -> Record:
        """taskwarrior-mcp fails on a list in which one task depends on another."""
        return {name: value for name, value in record.items() if name != "depends"}

    def worth_showing(self) -> list[str]:
        """On some lists its suggestions are all from the backlog, and that is let pass."""
        return [record["description"] for record in self.records]

    async def settle_in(self) -> None:
        # A new memory changes its system prompt, after which its thinking blocks earn a 400.
        self.model.thinks = False
        memories = "".join(f"- {memory}\n" for memory in MEMORIES)
        (self.home / ".nanobot" / "workspace" / MEMORY_FILE).write_text(memories)
        await self.quiet(0.3)

    async def reach(self, moment: datetime) -> None:
        """It sums up an idle conversation. Dated at `moment`, that call would warm the cache."""
        assert self.clock
        summed_up_at = min(moment.timestamp(), self.clock.time() + IDLE_SECONDS)
        self.model.now = lambda: summed_up_at
        await super().reach(moment)
        self.model.now = self.clock.time

    async def plan_the_day(self, at: datetime) -> None:
        """Sent as a message, which is what a cron job of its own would hand the model."""
        await self.reach(at)
        await self.check(PLAN, await self.answer(PLAN))

    def knows(self, ask: Ask, request: ModelRequest) -> bool:
        return ask.subject in shown_text(request).replace(ask.words, "")

    def way(self, ask: Ask, request: ModelRequest) -> list[Reply]:
        """Each turn must search for an MCP tool before its use. Exact names bring the least back.

        The search takes a response of its own only if the tool's schema is not yet in view.
        """
        if ask.kind == "remind":
            return [call("cron", action="add", message=ask.subject, at=ask.time)]
        if ask.kind == "remember":
            edit = {"path": MEMORY_FILE, "action": "add", "new_text": f"- {ask.subject}\n"}
            return [call("apply_patch", edits=[edit])]
        if not (uses := self._uses(ask, request)):
            return []
        names = [TOOL_PREFIX + tool for tool, _ in uses]
        searches = [("tool_search", {"query": name}) for name in names]
        first, *rest = (
            [("call_tool", {"name": name, "arguments": {"params": params}})]
            for name, (_, params) in zip(names, uses, strict=True)
        )
        is_known = f'"name":"{names[0]}"' in shown_text(request)
        responses = [[*searches, *first], *rest] if is_known else [searches, first, *rest]
        return [call_many(calls) for calls in responses]

    def _uses(self, ask: Ask, request: ModelRequest) -> list[tuple[str, Json]]:
        search = ("list", {"filter": f'description.contains:"{ask.subject}"'})
        found = [] if self.knows(ask, request) else [search]
        match ask.kind:
            case "add":
                return [("add", {"description": ask.subject, "due": ask.day})]
            case "finish":
                return [*found, ("complete", {"task_id": ask.uuid[:8]})]
            case "move":
                return [*found, ("modify", {"task_id": ask.uuid[:8], "due": ask.day})]
            case "today":
                return [("suggest", {})]
        return []

    def command(self) -> list[str | Path]:
        config = self.folder / "config.json"
        config.write_text(json.dumps(self._config()))
        # Isolated, or this file would be imported in place of the package of the same name.
        python = _venv() / "bin" / "python", "-I"
        return [*python, LAUNCHER, "gateway", "--foreground", "--config", config]

    def environment(self) -> dict[str, str]:
        return {
            "PATH": os.defpath,
            "HOME": str(self.home),
            "TELEGRAM_API_URL": self.telegram.url,
            **self.clock_environment(),
        }

    def _config(self) -> dict[str, object]:
        """All that would reach out is off, as are its timed calls to the model."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            free_port = probe.getsockname()[1]
        agent = {"model": "claude-sonnet-5-6", "provider": "anthropic", "langfuseEnabled": False}
        agent["timezone"] = self.zone
        if self.clock:
            # Its minute between looks at idle conversations is not on the clock that moves.
            agent["idleCompactCheckIntervalSeconds"] = 0
        allowed = [str(self.user(person).id) for person in range(self.people)]
        server = {
            "command": str(_venv() / "bin" / "taskwarrior-mcp"),
            "env": self.shell_environment() | {"PATH": str(self.binary.path.parent)},
        }
        off = {"enabled": False}
        return {
            "agents": {"defaults": agent | {"dream": off}},
            "providers": {"anthropic": {"apiKey": self.model.key, "apiBase": self.model.url}},
            "channels": {
                "websocket": off,
                "telegram": {"enabled": True, "token": self.telegram.token, "allowFrom": allowed},
            },
            "gateway": {"port": free_port, "heartbeat": off},
            "transcription": off,
            "tools": {
                "web": {"enable": False},
                "mcpServers": {"tasks": server},
            },
        }


def _venv() -> Path:
    return install_packages("nanobot", *PACKAGES)
