"""Whether a running coach is well, or else whether one could start."""

import aiohttp

from bot import server
from bot.settings import Settings
from harness.common.errors import CoachError
from harness.people.person import Person
from hooks.install import address_file

ANSWER_SECONDS = 5


async def check_endpoint(settings: Settings, owner: Person | None) -> str:
    noted = address_file(settings.coach_home)
    if noted.exists() and (said := await _ask(noted.read_text("utf-8").strip(), owner)):
        return said
    with server.bind(settings.coach_host, settings.port):
        return f"the coach is not running; {settings.coach_host}:{settings.port} is free for it"


async def _ask(url: str, owner: Person | None) -> str | None:
    """None if the address is one that a crash left behind."""
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(ANSWER_SECONDS)) as session:
        try:
            async with session.get(f"{url}/healthz") as answer:
                parts = (await answer.json())["parts"]
        except TimeoutError:
            raise CoachError(f"The coach at {url} does not answer.", remedy="Restart it.") from None
        except (aiohttp.ClientError, KeyError, TypeError, ValueError):
            return None
        if faults := [f"{name}: {state}" for name, state in parts.items() if state != "ok"]:
            raise CoachError(f"The coach at {url} reports a fault. {' '.join(faults)}")
        if owner:
            proof = {"Authorization": f"Bearer {owner.secret}"}
            async with session.post(f"{url}/hooks/{owner.id}", headers=proof) as answer:
                if not answer.ok:
                    raise CoachError(
                        f"The coach at {url} refuses the owner's hook.",
                        remedy="Check that it has the same DATABASE_URL as this shell.",
                    )
    return f"the coach is running at {url}, and is well"
