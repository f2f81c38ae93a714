"""Saving a file that the coach has sent."""

from itertools import count
from pathlib import Path

from platformdirs import user_downloads_path

from harness.messages.reply import File


def save(file: File) -> Path:
    """In Downloads, or else the home folder, and never over another file."""
    folder = user_downloads_path() if user_downloads_path().is_dir() else Path.home()
    first = folder / Path(file.name).name
    paths = (first.with_stem(f"{first.stem}-{n}") if n > 1 else first for n in count(1))
    path = next(path for path in paths if not path.exists())
    path.touch(0o600, exist_ok=False)
    path.write_bytes(file.content.encode())
    return path
