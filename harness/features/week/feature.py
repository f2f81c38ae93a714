"""The week: the schedule, and what a person can ask of it."""

from datetime import timedelta

from sqlalchemy import delete

from harness.dispatch.feature import Feature
from harness.features.week.tables import blocks

BLOCKS_KEPT = timedelta(days=90)


def week_feature() -> Feature:
    return Feature(expired=[lambda now: delete(blocks).where(blocks.c.end < now - BLOCKS_KEPT)])
