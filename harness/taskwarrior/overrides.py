"""The settings that every call overrides, and those of the person's that the coach heeds."""

import re
from collections.abc import Mapping

PINNED = (
    *("rc.hooks=on", "rc.gc=off", "rc.context=", "rc.confirmation=off", "rc.bulk=0"),
    *("rc.recurrence.confirmation=no", "rc.dependency.confirmation=on", "rc.json.array=on"),
    *("rc.verbose=nothing", "rc.color=off", "rc.search.case.sensitive=no", "rc.regex=on"),
    *("rc.limit=0", "rc.json.depends.array=on", "rc.obfuscate=off", "rc.allow.empty.filter=on"),
    *("rc.date.iso=on", "rc.dateformat=Y-M-D", "rc.due=7", "rc.abbreviation.minimum=2"),
    *("rc.expressions=infix", "rc.sugar=on", "rc.exit.on.missing.db=off", "rc.xterm.title=off"),
    *("rc._forcecolor=off", "rc.debug=off", "rc.debug.hooks=0", "rc.debug.parser=0"),
)
KNOWN_SETTINGS = re.compile(
    r"((?:urgency\.)?uda\.[^=]+|default\.\w+|recurrence|journal\.time\.[\w.]+"
    r"|(?:report|context)\.[^=]+\.(?:filter|read))=(.*)"
)
"""All that is kept of the configuration, which also holds sync secrets."""


def known_settings(shown: str) -> dict[str, str]:
    """From the output of `task _show`."""
    found = map(KNOWN_SETTINGS.fullmatch, shown.splitlines())
    return {match[1]: match[2] for match in found if match}


def uda_types(settings: Mapping[str, str]) -> dict[str, str]:
    """By the UDA's name."""
    named = ((re.fullmatch(r"uda\.(.+)\.type", key), kind) for key, kind in settings.items())
    return {name[1]: kind for name, kind in named if name}
