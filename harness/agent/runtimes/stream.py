"""Putting a reply together from its streamed events.

The client's own helper builds a typed model for each event, which takes a fifth of a turn's CPU.
"""

import json
from typing import Any

from harness.agent.runtimes.runtime import Block
from harness.messages.events import AgentEvent, TextDelta, Thinking


class StreamedReply:
    def __init__(self) -> None:
        self.stop_reason: str | None = None
        self.usage: dict[str, Any] = {}
        self._blocks: dict[int, Block] = {}

    def take(self, event: Any) -> AgentEvent | None:
        """Returns what there is to show of it. Events of other kinds are passed over."""
        match event:
            case {"type": "content_block_delta", "index": index, "delta": dict(delta)}:
                block = self._blocks.get(index, {})
                for field in delta.keys() & {"text", "thinking", "signature", "partial_json"}:
                    block[field] = (block.get(field) or "") + delta[field]
                if "text" in delta:
                    return TextDelta(delta["text"])
                if "thinking" in delta:
                    return Thinking(delta["thinking"])
            case {"type": "content_block_start", "index": index, "content_block": dict(block)}:
                self._blocks[index] = block
            case {"type": "message_start", "message": dict(message)}:
                self._count(message)
            case {"type": "message_delta", "delta": dict(delta)}:
                self.stop_reason = delta.get("stop_reason")
                self._count(event)
        return None

    def blocks(self) -> list[Block]:
        """Those that can be sent back. Raises `ValueError` for arguments that are not JSON."""
        kept = [
            block
            for block in self._blocks.values()
            if block["type"] != "text" or block["text"].strip()
            if block["type"] != "tool_use" or self.stop_reason == "tool_use"
        ]
        for block in kept:
            if arguments := block.pop("partial_json", ""):
                block["input"] = json.loads(arguments)
        return kept

    def _count(self, holder: dict[str, Any]) -> None:
        """Counts are totals so far, and one that has not changed may be null."""
        self.usage |= {name: count for name, count in (holder.get("usage") or {}).items() if count}
