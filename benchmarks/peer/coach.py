"""The coach of this checkout, and its last release."""

import re
import time
from datetime import datetime
from pathlib import Path

from benchmarks.peer.asks import MEMORIES, Ask
from benchmarks.peer.bot import Bot, shown_text
from benchmarks.peer.installs import install_commit
from benchmarks.timing import Wanted, appears, lag
from tests.lived_in import BusyCalendar
from tests.standins import ModelRequest, TelegramUser, User
from tests.standins.loopback import Json
from tests.standins.model_replies import Reply, call_many

RELEASE = "cdaddb7"


class Coach(Bot):
    name = "coach"

    def environment(self) -> dict[str, str]:
        return super().environment() | {"COACH_PRIVATE_FEEDS": "1"} | self.clock_environment()

    async def settle_in(self) -> None:
        calendar = await self._servers.enter_async_context(BusyCalendar(self.began))
        await self._command("/start", "your coach")
        await self._command(f"/set calendar {calendar.feed}", "✓")
        for memory in MEMORIES:
            await self._command(f"/memory add {memory}", memory)
        await self.quiet()

    async def plan_the_day(self, at: datetime) -> None:
        user, asked, began = self.user(), len(self.model.requests), time.perf_counter()
        await self.reach(at)
        if at.weekday() < 5:
            await appears(user, "Plan for", began)
            assert self.model.requests[asked:], "The model had no part in the morning plan."

    async def review(self) -> None:
        await self._command("/review", lambda state: state.text)
        await self.quiet(0.5)

    async def stated_dollars(self) -> float:
        stated = re.search(r"\$([\d.]+)", await self._command("/usage", "Today: $"))
        assert stated
        return float(stated[1])

    def knows(self, ask: Ask, request: ModelRequest) -> bool:
        return ask.uuid[:8] in shown_text(request)

    def way(self, ask: Ask, request: ModelRequest) -> list[Reply]:
        if not (write := _write_for(ask)):
            return []
        tool, arguments = write
        schemas = {each["name"]: each["input_schema"] for each in request.body["tools"]}
        if "reply" in schemas[tool]["properties"]:
            arguments["reply"] = ask.answer
        search = ("find_tasks", {"filter": f'description.contains:"{ask.subject}"'})
        must_search = ask.uuid and not self.knows(ask, request)
        return [call_many([each]) for each in ([search, write] if must_search else [write])]

    async def _command(self, words: str, wanted: Wanted) -> str:
        _, message = await lag(self.user(), self.user().sends(words), wanted)
        assert message
        return message.text


class Released(Coach):
    name = RELEASE

    def user(self, person: int = 0, platform: str | None = None) -> User:
        """It can leave a draft on screen, which the person waits out before they write again."""
        user = super().user(person, platform)
        assert isinstance(user, TelegramUser)
        user.draft = None
        return user

    def command(self) -> list[str | Path]:
        return [install_commit(RELEASE) / "bin" / "coach", "run"]


def _write_for(ask: Ask) -> tuple[str, Json] | None:
    uuid = ask.uuid[:8]
    match ask.kind:
        case "add":
            return "add_tasks", {"tasks": [{"description": ask.subject, "due": ask.day}]}
        case "finish":
            return "set_task_status", {"uuids": [uuid], "action": "done"}
        case "move":
            return "update_tasks", {"changes": [{"uuid": uuid, "due": ask.day}]}
        case "remind":
            return "set_reminder", {"at": ask.time, "text": ask.subject}
        case "remember":
            return "save_memory", {"type": "profile", "content": ask.subject}
    return None
