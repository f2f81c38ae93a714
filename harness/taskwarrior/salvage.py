"""Exports the rest of a list when one task, say with an unprintable date, breaks the export."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from harness.taskwarrior.records import DAMAGED, UUID, Record

Ask = Callable[[str, Sequence[str]], bytes | None]
"""Runs a command with those words before it, or after `_get`. None if Taskwarrior gave up."""


class Salvage:
    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._unprintable: list[str] = []

    def export(self, words: Sequence[str]) -> tuple[bytes, list[Record]] | None:
        """The rest, and what is known of those left out. None if no one task is the cause."""
        if (output := self._ask("export", words)) is not None:
            return output, []
        if not (wanted := self._uuids(words)):
            return None
        self._unprintable = [uuid for uuid in self._unprintable if not self._prints(uuid)]
        if (output := self._export_others(words)) is None:
            self._unprintable = list(self._search(self._uuids([]), 1))
            output = self._export_others(words)
        if output is None:
            return None
        return output, [self._partial_record(uuid) for uuid in self._unprintable if uuid in wanted]

    def _export_others(self, words: Sequence[str]) -> bytes | None:
        others = [f'( uuid !~ "^{uuid}" )' for uuid in self._unprintable]
        return self._ask("export", [*words, *others]) if others else None

    def _uuids(self, words: Sequence[str]) -> list[str]:
        return sorted(UUID.findall((self._ask("_uuids", words) or b"").decode(errors="replace")))

    def _prints(self, prefix: str) -> bool:
        return self._ask("export", [f'( uuid ~ "^{prefix}" )']) is not None

    def _search(self, uuids: list[str], length: int) -> Iterator[str]:
        """By ever longer prefixes, since naming many UUIDs in one filter is slow."""
        for prefix, sharing in groupby(dict.fromkeys(uuids), lambda uuid: uuid[:length]):
            if not self._prints(prefix):
                group = list(sharing)
                yield from group if len(group) == 1 else self._search(group, length + 1)

    def _partial_record(self, uuid: str) -> Record:
        record: Record = {"id": 0, "uuid": uuid, "description": "", "status": "pending"}
        for name in ("description", "status", "project"):
            if value := (self._ask("_get", [f"{uuid}.{name}"]) or b"").strip():
                record[name] = value.decode(errors="replace")
        return record | {DAMAGED: ["date"]}
