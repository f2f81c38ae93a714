"""The owner's settings: the environment, then `--env-file`, then the `.env` in COACH_HOME."""

import os
import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from bot.env_file import read_variables
from bot.platforms import CHATS
from harness.common.errors import CoachError
from harness.common.extras import require_extra
from harness.common.ids import Account
from harness.dates.zones import parse_iana_zone
from harness.people.admission import Policy, parse_allowed

CONNECT_SECONDS = 10
TOKEN = re.compile(r"[!-~]+")


def _token(value: SecretStr) -> SecretStr:
    if not TOKEN.fullmatch(value.get_secret_value()):
        raise ValueError("it holds a space, a curly quote or another character that no token has")
    return value


def _lower(value: Any) -> Any:
    return value.lower() if isinstance(value, str) else value


def _url(value: str) -> str:
    if not re.fullmatch(r"https?://[^\s/]\S*", value):
        raise ValueError("it must be a URL that starts with http:// or https://")
    return value


def _amount(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return None if value.strip().lower() in ("off", "none") else value.strip().removeprefix("$")


Token = Annotated[SecretStr, AfterValidator(_token)]
Url = Annotated[str, AfterValidator(_url)]
Dollars = Annotated[Annotated[float, Field(ge=0)] | None, BeforeValidator(_amount)]


class Settings(BaseSettings):
    """Each field is the variable of that name, in capitals."""

    model_config = SettingsConfigDict(
        extra="ignore",
        env_ignore_empty=True,
        str_strip_whitespace=True,
        frozen=True,
    )

    coach_home: Path
    anthropic_api_key: Token | None = None
    anthropic_base_url: Url | None = None
    coach_model: str = "claude-sonnet-5-6"
    coach_runtime: Annotated[Literal["api", "agent-sdk"], BeforeValidator(_lower)] = "api"
    telegram_bot_token: Token | None = None
    telegram_api_url: Url = "https://api.telegram.org"
    slack_bot_token: Token | None = None
    slack_app_token: Token | None = None
    slack_api_url: Url = "https://slack.com/api/"
    coach_allowed_users: str = ""
    coach_allow_workspace: bool = False
    coach_timezone: str | None = None
    coach_task_bin: Annotated[str, AfterValidator(os.path.expanduser)] = "task"
    coach_read_only: bool = False
    coach_mcp_memory: bool = False
    coach_daily_budget: Dollars = 2
    coach_private_feeds: bool = False
    coach_voice_model: str = "base"
    coach_rate_limits: bool = True
    database_url: SecretStr | None = None
    coach_host: str = "127.0.0.1"
    port: int = Field(8765, ge=0, le=65535)
    coach_public_url: Url | None = None

    def require_both_slack_tokens(self) -> None:
        if bool(self.slack_bot_token) != bool(self.slack_app_token):
            raise CoachError(
                "Slack needs both SLACK_BOT_TOKEN and SLACK_APP_TOKEN, and only one is set.",
                remedy="Run `coach setup`, or remove the one that is set.",
            )

    def require_runtime(self) -> None:
        if self.anthropic_api_key and self.coach_runtime == "agent-sdk":
            require_extra("agent-sdk", "COACH_RUNTIME=agent-sdk")

    @property
    def has_chat_token(self) -> bool:
        return bool(self.telegram_bot_token or self.slack_bot_token or self.slack_app_token)

    @property
    def secrets(self) -> list[str]:
        values = (value for value in vars(self).values() if isinstance(value, SecretStr))
        whole = [value.get_secret_value() for value in values]
        # In a URL the colon of a Telegram token may be escaped, and a password may stand alone.
        parts = (re.fullmatch(r"\d+:(.{8,})|\w+://[^:]*:(.{8,})@.*", secret) for secret in whole)
        return whole + [found[1] or found[2] for found in parts if found]

    @property
    def sqlalchemy_url(self) -> str:
        if self.database_url is None:
            return sqlite_url(self.coach_home / "coach.db")
        try:
            url = make_url(self.database_url.get_secret_value())
        except (ArgumentError, ValueError):
            url = URL.create("unreadable")
        kind = url.get_backend_name()
        # Past a stray @, part of the password would be taken for the host, and shown in errors.
        if kind in ("postgres", "postgresql") and "@" not in f"{url.host}{url.database}":
            query = {"connect_timeout": str(CONNECT_SECONDS), **url.query}
            return url.set("postgresql+psycopg", query=query).render_as_string(hide_password=False)
        if kind == "sqlite" and url.database and url.database != ":memory:":
            return sqlite_url(Path(url.database).expanduser().absolute())
        raise CoachError(
            "DATABASE_URL is not a database that the coach can use.",
            remedy="Give postgres://USER:PASSWORD@HOST/NAME (write an @ in the password as %40) "
            "or sqlite:///FILE, or unset it for the built-in one.",
        )

    def policy(self) -> Policy:
        return Policy(self.zone(), self.allowed(), self.coach_allow_workspace)

    def allowed(self) -> tuple[tuple[Account, ...], ...]:
        try:
            return parse_allowed(self.coach_allowed_users, CHATS)
        except CoachError as fault:
            raise CoachError(f"COACH_ALLOWED_USERS: {fault}") from None

    def zone(self) -> str:
        if name := self.coach_timezone or machine_zone():
            with suppress(CoachError):
                return parse_iana_zone(name).key
        named = f"“{self.coach_timezone}”" if self.coach_timezone else "of this machine"
        raise CoachError(
            f"The time zone {named} is unknown.",
            remedy="Set COACH_TIMEZONE to a name such as Europe/Berlin.",
        )


class InvalidSettings(CoachError):
    def __init__(self, reasons: dict[str, str]) -> None:
        causes = (f"{name.upper()} is not valid: {why}." for name, why in reasons.items())
        super().__init__(" ".join(causes), remedy="Correct it in the environment or the .env file.")
        self.names = list(reasons)


def machine_zone() -> str | None:
    from tzlocal import get_localzone_name

    try:
        return parse_iana_zone(get_localzone_name() or "UTC").key
    except (CoachError, LookupError, ValueError):
        return None


def make_folder(settings: Settings) -> None:
    try:
        settings.coach_home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise CoachError(
            f"I cannot use {settings.coach_home}: {error.strerror}.",
            remedy="Set COACH_HOME to a folder that you can write to.",
        ) from None


def sqlite_url(path: Path) -> str:
    return URL.create("sqlite", database=str(path)).render_as_string()


def load_settings(env_file: Path | None, *, without: Collection[str] = ()) -> Settings:
    """The fields named in `without` keep their defaults."""
    home, named_values = read_variables(env_file)
    for name in without:
        named_values.pop(name.upper(), None)
    values: dict[str, Any] = {
        name: named_values.get(name.upper(), field.default)
        for name, field in Settings.model_fields.items()
    }
    values["coach_home"] = home
    try:
        return Settings(**values)
    except ValidationError as error:
        reasons = {
            str(fault["loc"][0]): fault["msg"].removeprefix("Value error, ").replace("Input", "it")
            for fault in error.errors()
        }
        raise InvalidSettings(reasons) from None
