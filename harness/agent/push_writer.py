"""The model's words for a push, written in a turn that can change no task."""

from datetime import timedelta

import structlog

from harness.agent.agent import Agent, Brief
from harness.agent.answer import draw_answer
from harness.common.errors import explain
from harness.messages.reply import Text
from harness.people.person import Actor
from harness.tasks.reader import TaskReader

log = structlog.get_logger()

WRITES_FOR = timedelta(days=3)
"""After a person's last message or tap. Past that, code writes their pushes."""
MAX_CHARS = 1500
MAX_PARAGRAPHS = 4


class PushWriter:
    def __init__(self, agent: Agent | None, tasks: TaskReader) -> None:
        self._agent = agent
        self._tasks = tasks

    async def write(
        self, actor: Actor, brief: Brief | str, *, even_if_away: bool = False
    ) -> tuple[Text, ...] | None:
        """None leaves the push to code."""
        is_wanted = even_if_away or actor.person.was_active_within(WRITES_FOR, actor.now)
        if self._agent is None or not is_wanted:
            return None
        brief = Brief(brief) if isinstance(brief, str) else brief
        try:
            composed = await self._agent.compose(actor, brief)
            paragraphs, _ = await draw_answer(self._tasks, actor, composed[:MAX_CHARS])
        except Exception as error:
            log.warning("push written by code", person=actor.person_id, reason=explain(error))
            return None
        return tuple(paragraphs[:MAX_PARAGRAPHS])
