"""The optional dependencies, and the command that adds one to this installation."""

import json
import shlex
import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

from harness.common.errors import CoachError

PACKAGE = "cas-coach"
MADE_BY_SCRIPTS, MADE_BY_DOCKERFILE = "core.installed", "cas-coach.image"
"""Files in `sys.prefix`."""
MODULE_OF_EXTRA = {
    "agent-sdk": "claude_agent_sdk",
    "postgres": "psycopg",
    "voice": "faster_whisper",
}


def is_installed(extra: str) -> bool:
    return find_spec(MODULE_OF_EXTRA[extra]) is not None


def is_checkout() -> bool:
    """Run by scripts/run, which puts no `coach` on PATH."""
    return (Path(sys.prefix) / MADE_BY_SCRIPTS).exists()


def require_extra(extra: str, needed_by: str) -> None:
    if not is_installed(extra):
        raise CoachError(
            f"{needed_by} needs the {extra} extra, which is not installed.",
            remedy=f"Run: {install_command(extra)}",
        )


def install_command(extra: str) -> str:
    """It names the installed extras too, or `uv tool install` would remove them."""
    wanted = [name for name in MODULE_OF_EXTRA if name == extra or is_installed(name)]
    prefix = Path(sys.prefix)
    if is_checkout():
        return shlex.join([str(prefix.parent / "scripts" / "add-extra"), extra])
    if (prefix / MADE_BY_DOCKERFILE).exists():
        return f"docker build --build-arg EXTRAS={','.join(wanted)} -t cas-coach ."
    if (prefix / "uv-receipt.toml").exists():
        installer = ["uv", "tool", "install"]
    elif find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    else:
        installer = ["uv", "pip", "install", "--python", sys.executable]
    return shlex.join([*installer, *_requirement(",".join(wanted))])


def _requirement(extras: str) -> list[str]:
    """Names where this copy came from, since a package index may hold another of that name."""
    installed = next(iter(distributions(name=PACKAGE)), None)
    origin = json.loads(installed.read_text("direct_url.json") or "{}") if installed else {}
    if not installed or origin.get("dir_info", {}).get("editable"):
        return ["--editable", f"{Path(__file__).parents[2]}[{extras}]"]
    if not origin:
        return [f"{PACKAGE}[{extras}]=={installed.version}"]
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs.get('requested_revision', vcs['commit_id'])}"
    return [f"{PACKAGE}[{extras}] @ {url}"]
