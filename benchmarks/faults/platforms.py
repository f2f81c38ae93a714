"""Slack or Telegram fails, while the other must go on."""

import asyncio
from contextlib import suppress

import aiohttp

from benchmarks.faults.stage import SEND, WAIT, Stage
from hooks.install import address_file
from tests.standins import User, eventually

PAUSE = 2


async def dropped(stage: Stage, platform: str) -> str:
    server = getattr(stage, platform)
    await stage.open()
    server.start_outage()
    await _only_it_is_down(stage, platform, "cannot be reached")
    await _recovers(stage, platform, server.end_outage)
    return "/healthz named it; it reconnected, and answered what was sent meanwhile"


async def revoked(stage: Stage, platform: str) -> str:
    server = getattr(stage, platform)
    await stage.open()
    server.revoke_token()
    await _only_it_is_down(stage, platform, "token")
    await _recovers(stage, platform, server.restore_token)
    return "/healthz named the token; with a working one, nothing sent meanwhile was lost"


async def rate_limited(stage: Stage, platform: str) -> str:
    server, (user, other) = getattr(stage, platform), stage.on(platform)
    await stage.open()
    await stage.goes_on(user)
    await stage.join()
    server.fail_next(SEND[platform], 429, retry_after=PAUSE)
    await asyncio.gather(stage.ask(user, "/usage"), stage.goes_on(other))
    refused, accepted = server.calls_to(SEND[platform])[-2:]
    waited = accepted.at - refused.at
    assert waited >= PAUSE, f"It tried again after {waited:.2f} s."
    assert len(stage.holding(user, "Today: $")) == 1 and not await stage.health()
    return f"asked to wait {PAUSE} s, it waited {waited:.1f} s and sent once"


async def server_errors(stage: Stage, platform: str) -> str:
    """It still hands over what people send, and takes no answer."""
    server, (user, _) = getattr(stage, platform), stage.on(platform)
    await stage.open()
    server.fail_next(SEND[platform], 502, times=10_000)
    await user.sends("/usage")
    await _only_it_is_down(stage, platform, "cannot be reached")
    await _recovers(stage, platform, server.clear_failures)
    assert len(stage.holding(user, "Today: $")) == 1, user.transcript()
    return "/healthz named it; the held answers came once each"


async def second_poller(stage: Stage) -> str:
    await stage.open()

    async def poll_too() -> None:
        url = f"{stage.telegram.url}/bot{stage.telegram.token}/getUpdates?timeout=25"
        while True:
            async with aiohttp.request("GET", url):
                await asyncio.sleep(0.1)

    rival = asyncio.create_task(poll_too())
    try:
        await _only_it_is_down(stage, "telegram", "Another program is polling")
    finally:
        rival.cancel()
        with suppress(asyncio.CancelledError):
            await rival
    await _recovers(stage, "telegram", lambda: None)
    return "/healthz named the other program; polling went on once it had stopped"


async def telegram_never_starts(stage: Stage) -> str:
    """Unreachable at the start; then a poll hangs; then polls get 502."""
    server, (_, other) = stage.telegram, stage.on("telegram")
    server.start_outage()
    server.fail_next("getUpdates", "hang")
    server.fail_next("getUpdates", 502, times=10_000)
    stage.furnish()
    starting = asyncio.create_task(stage.start())
    try:
        await stage.slack.connected(WAIT)
        await eventually(address_file(stage.home).exists, WAIT)
        await stage.unwell("telegram", "cannot be reached")
    finally:
        server.end_outage()
        await starting
    await stage.goes_on(other)
    await stage.unwell("telegram", "Bad Gateway")
    await _recovers(stage, "telegram", server.clear_failures)
    return "Slack worked throughout, /healthz showed each fault, and polling recovered unaided"


async def unstorable(stage: Stage) -> str:
    await stage.open()
    for user in stage.pair:
        assert "OK." in await stage.ask(user, "half an emoji \ud83d and a NUL \0")
        await stage.goes_on(user)
    return "it was answered, and so was what followed"


async def answer_refused(stage: Stage) -> str:
    stage.model.default = "The words of the answer."
    await stage.open()
    for user in stage.pair:
        await stage.goes_on(user)
        for refusals in (1, 2):
            await stage.join()
            getattr(stage, user.platform).fail_next(SEND[user.platform], "not_wanted", refusals)
            shown = await stage.ask(user, "Hello")
            assert "refused a message" in shown, shown
            assert ("The words" in shown) == (refusals == 1), shown
    return "its bare words came instead; when those were refused too, a notice did"


async def _only_it_is_down(stage: Stage, platform: str, words: str) -> None:
    faults = await stage.unwell(platform, words)
    assert list(faults) == [platform], faults
    await stage.goes_on(stage.on(platform)[1])


async def _recovers(stage: Stage, platform: str, mend) -> None:
    user: User = stage.on(platform)[0]
    await user.sends("Sent meanwhile")
    mend()
    await stage.sees(user, "OK.")
    await stage.well()
    await stage.goes_on(user)
    assert len(stage.holding(user, "OK.")) == 1, user.transcript()
