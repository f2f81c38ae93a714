"""Pauses after failures, for work that a later tick takes up again. Retried calls use tenacity."""

from collections.abc import Hashable
from datetime import datetime, timedelta


class Backoff:
    """For each key, a pause that doubles with every failure in a row."""

    def __init__(self, first: timedelta, longest: timedelta) -> None:
        self._first, self._longest = first, longest
        self._pauses: dict[Hashable, tuple[datetime, timedelta]] = {}

    def failed(self, key: Hashable, now: datetime) -> None:
        pause = 2 * self._pauses[key][1] if key in self._pauses else self._first
        self._pauses[key] = now, min(pause, self._longest)

    def reset(self, key: Hashable) -> None:
        self._pauses.pop(key, None)

    def is_paused(self, key: Hashable, now: datetime) -> bool:
        """A clock that was set back ends the pause."""
        since, pause = self._pauses.get(key, (now, timedelta()))
        return since <= now < since + pause
