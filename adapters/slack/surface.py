"""Slack: DMs, `/coach`, mentions, the message shortcut and the App Home, over Socket Mode."""

from collections.abc import Collection

from adapters.slack.api import SetupFault, SlackApi, SlackTokenRefused, missing_scopes
from adapters.slack.files import download
from adapters.slack.listen import Listener
from adapters.slack.manifest import OPTIONAL_SCOPES, bot_scopes
from adapters.slack.names import Names, name_of
from adapters.slack.platform import SLACK
from adapters.slack.render import PAGE_LIMIT
from adapters.slack.send import SlackSender
from adapters.slack.threads import read_thread
from harness.common.clock import Clock
from harness.common.errors import CoachError
from harness.common.ids import Account
from harness.messages.incoming import Attachment, CaptureRequest, Thread
from harness.messages.pages import Size
from harness.messages.surface import Call, Profile, Rate, Receiver, Undeliverable

UPDATES = Rate("slack:chat.update", 50, 60)
NOT_FULL_MEMBER = (
    "deleted",
    "is_bot",
    "is_app_user",
    "is_restricted",
    "is_ultra_restricted",
    "is_stranger",
)


class SlackSurface(SlackSender):
    platform = SLACK
    page_limit: Size | None = PAGE_LIMIT
    frame_seconds = 3.0

    def __init__(
        self, bot_token: str, app_token: str, api_url: str, clock: Clock, commands: Collection[str]
    ) -> None:
        super().__init__(SlackApi(bot_token, app_token, api_url, self._report), commands)
        self._clock = clock
        self._names = Names(self._api)
        self._team: str | None = None
        self._faults: dict[str, str | None] = {}
        self.fault: str | None = None

    def rates(self, call: Call, account: Account) -> tuple[Rate, ...]:
        posts = Rate(f"{account}:posts", 3, 3)
        rates: dict[Call, tuple[Rate, ...]] = {
            "send": (posts, Rate("slack:chat.postMessage", 300, 60)),
            "edit": (UPDATES,),
            "panel": (Rate("slack:views.publish", 100, 60),),
            # Frames get half of the workspace's edits, so that answers and cards keep the rest.
            "draft": (UPDATES, Rate("slack:frames", 25, 60), posts),
        }
        return rates[call]

    def is_open(self, account: Account) -> bool:
        return True

    async def check(self) -> str:
        lacking: list[str] = []
        try:
            identity = await self._api.call(self._api.client.auth_test())
            self._team = identity["team_id"]
            # A proxy may leave the header out.
            if (header := identity.headers.get("x-oauth-scopes")) is not None:
                granted = {scope.strip() for scope in header.split(",")}
                lacking = [scope for scope in bot_scopes() if scope not in granted]
                if missing := [scope for scope in lacking if scope not in OPTIONAL_SCOPES]:
                    raise missing_scopes(", ".join(missing))
            await self._api.socket_url()
        except (SlackTokenRefused, SetupFault, Undeliverable) as error:
            raise CoachError(str(error)) from None
        gains = "; ".join(
            f"{gain} ({scope})" for scope, gain in OPTIONAL_SCOPES.items() if scope in lacking
        )
        advice = f". Reinstalling the app with the manifest that `coach setup` prints adds: {gains}"
        return f"@{identity['user']}{advice if gains else ''}"

    async def listen(self, intake: Receiver) -> None:
        await Listener(self._api, self._names, self._home, self._clock, self._report, intake).run()

    async def close(self) -> None:
        await self._api.session.close()

    async def download(self, attachment: Attachment) -> bytes:
        return await download(self._api, attachment)

    async def read_thread(self, request: CaptureRequest, most: int) -> Thread:
        return await read_thread(self._api, self._names, request, most)

    async def profile(self, account: Account) -> Profile:
        if self._team is None:
            self._team = (await self._api.call(self._api.client.auth_test()))["team_id"]
        user = (await self._api.call(self._api.client.users_info(user=account.user)))["user"]
        teams = [user.get("team_id"), *user.get("enterprise_user", {}).get("teams", ())]
        return Profile(
            name=name_of(user),
            zone=user.get("tz"),
            is_full_member=self._team in teams and not any(map(user.get, NOT_FULL_MEMBER)),
        )

    def _report(self, part: str, fault: str | None) -> None:
        self._faults[part] = fault
        self.fault = next(filter(None, self._faults.values()), None)
