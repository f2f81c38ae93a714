"""The app manifest, which a person pastes into Slack to create the app."""

import json
from importlib.resources import files

OPTIONAL_SCOPES = {
    "channels:history": "threads in public channels",
    "groups:history": "threads in private channels",
    "mpim:history": "threads in group messages",
    "channels:read": "channels' names",
    "usergroups:read": "user groups' names",
}
"""What each adds. An app that was installed without them still works."""


def manifest_text() -> str:
    return files("adapters.slack").joinpath("manifest.json").read_text(encoding="utf-8")


def bot_scopes() -> list[str]:
    return list(json.loads(manifest_text())["oauth_config"]["scopes"]["bot"])
