"""The other bots' environments, each made once and kept in the user's cache folder."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

CACHE = user_cache_path("cas-coach-benchmarks")
CHECKOUT = Path(__file__).parents[2]


def install_packages(name: str, *packages: str) -> Path:
    venv, wanted = CACHE / name, "\n".join(packages)
    if not _holds(venv, wanted):
        _make(venv, wanted, *packages)
    return venv


def install_commit(commit: str) -> Path:
    """The coach as it was then, with the versions of its dependencies that it pinned."""
    venv = CACHE / commit
    if not _holds(venv, commit):
        archive = subprocess.check_output(["git", "archive", commit], cwd=CHECKOUT)
        with TemporaryDirectory() as source:
            subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
            _make(venv, commit, "--constraint", f"{source}/requirements.txt", source)
    return venv


def _holds(venv: Path, wanted: str) -> bool:
    return (receipt := venv / "installed").exists() and receipt.read_text() == wanted


def _make(venv: Path, wanted: str, *arguments: str) -> None:
    subprocess.run(["uv", "venv", "-q", "--clear", "-p", sys.executable, venv], check=True)
    add = ["uv", "pip", "install", "-q", "--compile-bytecode", "-p", str(venv), *arguments]
    subprocess.run(add, check=True)
    (venv / "installed").write_text(wanted)
