"""The Agent SDK's transcript, between our database and the file that its process works on.

A stored message is one entry of the file. Its blocks are lifted out to `content`, so that a
conversation's size counts what the model reads and not the SDK's bookkeeping.
"""

import json
import uuid
from collections.abc import Sequence
from pathlib import Path

from harness.agent.runtimes.runtime import Block, Message, StartAfresh


class Transcript:
    def __init__(self, history: Sequence[Message], folder: Path) -> None:
        """Raises `StartAfresh` if a part of the history is lost."""
        self._history = history
        self._folder = folder
        self._known: set[str | None] = {None}
        try:
            for message in history:
                if message["entry"]["parentUuid"] not in self._known:
                    raise StartAfresh
                self._known.add(message["entry"]["uuid"])
            self.session = str(
                uuid.UUID(history[0]["entry"]["sessionId"]) if history else uuid.uuid4()
            )
        except (KeyError, TypeError, ValueError):
            raise StartAfresh from None
        self.file = folder / f"{self.session}.jsonl"

    def lay_out(self) -> None:
        self._folder.mkdir(mode=0o700, parents=True)
        if self._history:
            self.file.write_text("".join(json.dumps(_entry(m)) + "\n" for m in self._history))

    def additions(self) -> list[Message]:
        """What the process wrote. An entry without a uuid plays no part in resuming."""
        files = self._folder.rglob(self.file.name)
        # What follows the last line end is nothing, or an entry that was cut off.
        lines = (line for file in files for line in file.read_bytes().split(b"\n")[:-1])
        entries = {entry.get("uuid"): entry for entry in map(json.loads, lines)}
        return [_message(entry) for name, entry in entries.items() if name not in self._known]


def up_to_results(messages: list[Message], calls: set[str]) -> list[Message]:
    """The start of an unfinished turn, as far as the last result of these calls."""
    ends = (
        position + 1
        for position, message in enumerate(messages)
        if any(block.get("tool_use_id") in calls for block in message["content"])
    )
    return messages[: max(ends, default=0)]


def _message(entry: Block) -> Message:
    inner = dict(entry.get("message", {}))
    if not isinstance(inner.get("content"), list):
        return {"role": inner.get("role"), "content": [], "entry": entry}
    content = inner.pop("content")
    return {"role": inner["role"], "content": content, "entry": entry | {"message": inner}}


def _entry(message: Message) -> Block:
    entry: Block = message["entry"]
    if "message" not in entry:
        return entry
    return entry | {"message": {"content": message["content"]} | entry["message"]}
