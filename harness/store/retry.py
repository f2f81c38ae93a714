"""Waiting out a database that is down."""

from collections.abc import Callable
from typing import TypeVar

import structlog
from sqlalchemy import Connection
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from harness.store.database import Database, DatabaseDown

T = TypeVar("T")
log = structlog.get_logger()


async def write_with_retry(database: Database, work: Callable[[Connection], T]) -> T:
    """For bookkeeping whose loss would repeat or strand work that is already under way."""
    return await AsyncRetrying(
        retry=retry_if_exception_type(DatabaseDown),
        wait=wait_exponential(0.25, max=10),
        before_sleep=lambda state: log.warning("database down", attempt=state.attempt_number),
    )(database.write, work)
