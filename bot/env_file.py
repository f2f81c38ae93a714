"""Reading and changing `.env` files."""

import os
import re
from collections.abc import Mapping
from io import StringIO
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream
from platformdirs import user_data_path

from harness.common.errors import CoachError
from harness.store.files import write_file

ENCODING = "utf-8-sig"
"""Some editors put a byte-order mark before the first name."""


def without_blanks(values: Mapping[str, str | None]) -> dict[str, str]:
    """A blank value counts as unset, so that a copied example hides no real setting."""
    stripped = {name.upper(): (value or "").strip() for name, value in values.items()}
    return {name: value for name, value in stripped.items() if value}


def read_env_file(path: Path) -> dict[str, str]:
    """A missing file is empty. A line that cannot be read is a fault, not a setting dropped."""
    text = _text(path)
    for binding in parse_stream(StringIO(text)):
        if binding.error or (binding.key and binding.value is None):
            written = binding.original.string
            blank_lines = written[: -len(written.lstrip())].count("\n")
            raise CoachError(
                f"Line {binding.original.line + blank_lines} of {path} cannot be read.",
                remedy="Write NAME=value, and close any quote.",
            )
    return without_blanks(dotenv_values(stream=StringIO(text)))


def read_variables(env_file: Path | None) -> tuple[Path, dict[str, str]]:
    """The home folder, and every variable. The working folder's `.env` may be another project's,
    and is never read.
    """
    given = read_env_file(env_file) if env_file else {}
    if named := os.environ.get("COACH_HOME", "").strip():
        home = Path(named).expanduser().absolute()
    elif env_file and "COACH_HOME" in given:
        # From the file's folder, or each working folder would have a coach of its own.
        home = env_file.absolute().parent / Path(given["COACH_HOME"]).expanduser()
    elif "DYNO" in without_blanks(os.environ):
        raise CoachError(
            "This platform wipes its disk at each restart, and your tasks would go with it.",
            remedy="Set COACH_HOME to a folder on a lasting volume.",
        )
    else:
        home = user_data_path("cas-coach")
    return home, read_env_file(home / ".env") | given | without_blanks(os.environ)


def store(path: Path, values: Mapping[str, str]) -> None:
    """Other lines stay as they are. The file is left readable by its owner alone."""
    bindings = parse_stream(StringIO(_text(path)))
    kept = "".join(b.original.string for b in bindings if (b.key or "").upper() not in values)
    lines = [kept.rstrip("\n")] if kept.strip() else []
    lines += [f"{name}={_quoted(value)}" for name, value in values.items()]
    write_file(path.resolve(), "".join(f"{line}\n" for line in lines))


def _quoted(value: str) -> str:
    if re.fullmatch(r"[^\s'\"#]*", value):
        return value
    return "'" + re.sub(r"['\\]", r"\\\g<0>", value) + "'"


def _text(path: Path) -> str:
    try:
        return path.read_text(ENCODING)
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except UnicodeDecodeError:
        raise CoachError(f"{path} is not UTF-8 text.", remedy="Save it as UTF-8.") from None
    except OSError as error:
        raise CoachError(
            f"I cannot read {path}: {error.strerror}.",
            remedy="Run the coach as the user who owns that file.",
        ) from None
