"""A surface can be added without a change to the harness."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from bot.platforms import CHATS
from harness.common.errors import CoachError
from harness.common.ids import Account
from harness.messages.platform import Platform, UserIds
from harness.people.admission import parse_account

ROOT = Path(__file__).parents[2]


def lines_with(pattern, folder):
    return [
        line.strip()
        for path in (ROOT / folder).rglob("*.py")
        for line in path.read_text().splitlines()
        if re.search(pattern, line, re.IGNORECASE)
    ]


def test_the_harness_names_no_platform():
    names = "|".join([*(chat.name for chat in CHATS), r"[\"'](web|terminal)[\"']"])
    # `/web` is a command, and the tokens' variables are listed to keep them from people's hooks.
    allowed = re.compile(r'Command\("web"|"link", "web"|_BOT_TOKEN')
    assert [line for line in lines_with(names, "harness") if not allowed.search(line)] == []


def test_no_adapter_runs_sql():
    sql = r"harness\.store\.(tables|flags)|store import|sqlalchemy(?! import Connection( as \w+)?$)"
    assert lines_with(rf"{sql}|\bdb\.(execute|scalar)", "adapters") == []


def test_the_platforms_are_known_without_their_libraries():
    code = "import sys, bot.platforms; assert not {'telegram', 'slack_sdk'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_a_new_platforms_accounts_are_read_from_its_declaration():
    platforms = [*CHATS, Platform("pager", "on the pager", UserIds(r"P\d+", "number", "P1"))]
    assert parse_account(" Pager : p12 ", platforms) == Account("pager", "P12")
    with pytest.raises(CoachError, match="pager:<number>"):
        parse_account("pager:12", platforms)
