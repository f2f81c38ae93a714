"""The parts of the coach that the page and the socket use."""

from dataclasses import dataclass

from harness.common.clock import Clock
from harness.dispatch.feature import Registry
from harness.features.stats.history import Histories
from harness.features.week.weeks import Weeks
from harness.messages.events import EventHub
from harness.outbox.outbox import Outbox
from harness.store.database import Database
from harness.tasks.service import TaskService


@dataclass(frozen=True)
class Backend:
    database: Database
    clock: Clock
    features: Registry
    events: EventHub
    outbox: Outbox
    tasks: TaskService
    histories: Histories
    weeks: Weeks
    has_model: bool
