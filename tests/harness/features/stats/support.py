from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from harness.features.stats.figures import History
from harness.features.work_log import work_log
from harness.features.work_log.sightings import Sighting, Stretch
from harness.tasks.task import Task
from tests.tasks import record_of

BERLIN = ZoneInfo("Europe/Berlin")


def at(moment):
    return datetime.fromisoformat(moment).replace(tzinfo=BERLIN)


def done(name, end, **fields):
    return record_of(name, status="completed", end=end, **fields)


def worked(record, start, minutes):
    return Stretch(record["uuid"], record.get("project", ""), at(start), timedelta(minutes=minutes))


def history_of(records, stretches=()):
    return History({r["uuid"]: Task(r, BERLIN) for r in records}, stretches, BERLIN)


async def has_worked(user, records, stretches):
    await user.has(*records)
    person = await user.person()
    seen = [Sighting(s.task, s.project, s.start, s.length.total_seconds()) for s in stretches]
    await user.world.app.home.database.write(lambda db: work_log.store(db, person.id, seen))
