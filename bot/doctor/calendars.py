"""Checking the calendars that blocks are written to."""

import asyncio
from pathlib import Path

from harness.common.errors import CoachError
from harness.common.ids import PersonId
from harness.features.calendar_sync.caldav import NeedsLinking, connect
from harness.features.calendar_sync.links import read_login


async def check_calendar(home: Path, person: PersonId) -> str:
    try:
        login = await asyncio.to_thread(read_login, home, person)
        async with connect(login) as calendar:
            await calendar.check()
    except NeedsLinking as fault:
        raise CoachError(str(fault), remedy="Run `coach link-calendar` again.") from None
    return f"{login.url} takes events from {login.username}"
