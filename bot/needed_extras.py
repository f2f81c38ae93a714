"""`python -m bot.needed_extras ARGS` prints the extras that `coach ARGS` needs, for scripts/run.

It runs before every command, so it avoids the slow imports of `bot.settings`.
"""

import sys
from argparse import REMAINDER, ArgumentParser
from pathlib import Path

from bot.env_file import read_variables
from harness.common.errors import CoachError


def needed_extras(arguments: list[str]) -> list[str]:
    parser = ArgumentParser(prog="coach", add_help=False, allow_abbrev=False)
    parser.add_argument("--env-file", type=Path)
    parser.add_argument("command", nargs=REMAINDER)
    try:
        _, variables = read_variables(parser.parse_known_args(arguments)[0].env_file)
    except CoachError:
        return []  # `coach` reads the same files next, and reports the fault.
    is_needed = {
        "agent-sdk": variables.get("COACH_RUNTIME", "").lower() == "agent-sdk",
        "postgres": variables.get("DATABASE_URL", "").startswith("postgres"),
    }
    return [extra for extra in is_needed if is_needed[extra]]


if __name__ == "__main__":
    print(*needed_extras(sys.argv[1:]))
