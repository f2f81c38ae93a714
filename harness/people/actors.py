"""Acting for a person, as they now stand in the database."""

from functools import partial

from harness.common.clock import Clock
from harness.common.errors import CoachError
from harness.common.ids import PersonId, SurfaceName
from harness.people import directory
from harness.people.person import Actor
from harness.store.database import Database


async def load_actor(
    database: Database, clock: Clock, person: PersonId, surface: SurfaceName | None, key: str
) -> Actor:
    found = await database.read(partial(directory.load, person=person))
    if found is None:
        raise CoachError("This account is no longer known to the coach.")
    return Actor(found, surface, key, clock)
