"""The environment that `task`, and so a person's hooks, get from the coach."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

BASIC = re.compile(r"PATH|HOME|USER|LOGNAME|LANG|LC_\w+|XDG_\w+|TMPDIR|TIMEWARRIORDB|SSL_CERT_\w+")
"""All that a list of the coach's own gets."""
SECRET = re.compile(
    r"(ANTHROPIC|CLAUDE)_\w*(KEY|TOKEN|HEADERS)|SLACK_(BOT|APP)_TOKEN|TELEGRAM_BOT_TOKEN"
    r"|DATABASE_URL|PGPASSWORD",
    re.IGNORECASE,
)
MIN_SECRET_CHARS = 8
_TRANSIENT = re.compile(r"(OLD)?PWD|TMPDIR|XDG_RUNTIME_DIR|TASKDATA")


def basic_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if BASIC.fullmatch(name)}


def their_variables(at_linking: Mapping[str, str]) -> dict[str, str]:
    """Everything but the coach's settings and secrets, under whatever name a secret appears."""
    secrets = [
        v for n, v in os.environ.items() if SECRET.fullmatch(n) and len(v) >= MIN_SECRET_CHARS
    ]
    present = {
        name: value
        for name, value in os.environ.items()
        if not (SECRET.fullmatch(name) or name.upper().startswith("COACH_"))
        if not any(secret in value for secret in secrets)
    }
    paths = os.pathsep.join(each["PATH"] for each in (at_linking, present) if each.get("PATH"))
    path = os.pathsep.join(dict.fromkeys(paths.split(os.pathsep)))
    return {**at_linking, **present, "PATH": path or os.defpath}


def folder_variables() -> dict[str, str]:
    """Such as PERL5LIB, which a service lacks. They name folders, so they are safe to store."""
    return {
        name: value
        for name, value in their_variables({}).items()
        if not _TRANSIENT.fullmatch(name) and value.isprintable()
        if any(map(_is_folder, value.split(os.pathsep)))
    }


def _is_folder(text: str) -> bool:
    try:
        return text.startswith("/") and Path(text).is_dir()
    except OSError:
        return False
