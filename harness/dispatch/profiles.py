"""What a platform knows of a person: their zone, and whether they are a full member."""

import asyncio
from dataclasses import replace
from datetime import datetime, timedelta

import structlog
from sqlalchemy import Connection

from harness.common.errors import CoachError
from harness.common.ids import Account
from harness.dates.zones import parse_iana_zone
from harness.dispatch.feature import Registry
from harness.messages.surface import SurfaceError
from harness.outbox.outbox import Outbox
from harness.people import directory
from harness.people.admission import Policy
from harness.people.person import Actor, Person

log = structlog.get_logger()

ASK_EVERY = timedelta(minutes=30)
WAIT_SECONDS = 2


class Profiles:
    def __init__(self, features: Registry, outbox: Outbox, policy: Policy) -> None:
        self._features = features
        self._outbox = outbox
        self._policy = policy
        self._asked_at: dict[Account, datetime] = {}

    async def is_admitted_member(self, account: Account) -> bool:
        """If the platform cannot say, this raises, so that the message is delivered again."""
        surface = self._outbox.surfaces[account.surface]
        if not (self._policy.admits_workspace and surface.platform.has_profiles):
            return False
        return (await surface.profile(account)).is_full_member

    async def follow(self, actor: Actor, account: Account) -> Actor:
        """Takes up a changed zone, and shuts out a member who has become a guest."""
        now = actor.clock()
        last = self._asked_at.get(account)
        surface = self._outbox.surfaces[account.surface]
        if not surface.platform.has_profiles or (last and last <= now < last + ASK_EVERY):
            return actor
        try:
            profile = await asyncio.wait_for(surface.profile(account), WAIT_SECONDS)
            self._asked_at[account] = now
            zone = profile.zone and (await asyncio.to_thread(parse_iana_zone, profile.zone)).key
        except (SurfaceError, TimeoutError, CoachError) as fault:
            log.info("profile not followed", person=actor.person_id, reason=str(fault))
            return actor
        membership = actor.person.membership_on(account.surface)
        has_lapsed = (
            membership and membership.admitted_by == "workspace" and not profile.is_full_member
        )

        def follow(db: Connection) -> Person | None:
            directory.change_account(db, account, name=profile.name, is_admitted=not has_lapsed)
            current = directory.preferences_of(db, actor)
            if zone and not current.is_zone_chosen and current.zone != zone:
                self._features.save_preferences(db, actor, replace(current, zone=zone))
            return directory.load(db, actor.person_id)

        person = await self._outbox.database.write(follow)
        if has_lapsed:
            raise CoachError("The account is no longer a full member of the workspace.")
        return replace(actor, person=person or actor.person)
