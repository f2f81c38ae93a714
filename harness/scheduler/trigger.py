"""When the tick comes. It is apart from the scheduler because APScheduler is slow to import."""

from datetime import datetime, timedelta

from apscheduler.triggers.base import BaseTrigger


class AfterPause(BaseTrigger):  # type: ignore[misc]
    """Counts from now. The interval trigger would list each second that a jump of years missed."""

    def __init__(self, pause: timedelta) -> None:
        self._pause = pause

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return now + self._pause
