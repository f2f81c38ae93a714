"""Rewrites reminders' repeats as RFC 5545 rules, and lets a reminder skip rings."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

OLD_RULE = re.compile(r"(\d+)(mo|d|min)(?::([\w,]+))?@(.+)")
"""Such as "7d:mon,thu@2027-01-04T18:00"."""


def upgrade() -> None:
    op.add_column("reminders", sa.Column("skipped", sa.Text(), nullable=False, server_default=""))
    _rewrite("reminders", "rule", ("id",), "rule IS NOT NULL", convert)
    for column in ("before", "after"):
        _rewrite("journal", column, ("id",), "kind = 'reminder'", _in_image)
    _rewrite("flags", "value", ("person_id", "key"), "key LIKE 'set-back%'", _in_set_back)


def convert(old: str) -> str:
    if not (found := OLD_RULE.fullmatch(old)):
        return old
    size, unit, on, first = int(found[1]), found[2], found[3], datetime.fromisoformat(found[4])
    if unit == "mo":
        frequency, size = ("MONTHLY", size) if size % 12 else ("YEARLY", size // 12)
        days = f";BYMONTHDAY={on}"
    elif unit == "d":
        frequency, size = ("DAILY", size) if size % 7 else ("WEEKLY", size // 7)
        days = ";BYDAY=" + ",".join(day[:2].upper() for day in on.split(",")) if on else ""
    else:
        frequency, days = "MINUTELY", ""
    return f"FREQ={frequency};INTERVAL={size}{days};DTSTART={first:%Y%m%d};X-TIMES={first:%H%M}"


def _in_reminder(reminder: dict[str, Any]) -> dict[str, Any]:
    return reminder | {"rule": reminder.get("rule") and convert(reminder["rule"])}


def _in_image(text: str) -> str:
    image = json.loads(text)
    if not image or "reminder" not in image:
        return text
    return _dump(image | {"reminder": _dump(_in_reminder(json.loads(image["reminder"])))})


def _in_set_back(text: str) -> str:
    kept = json.loads(text)
    return _dump(kept | {"moved": [_in_reminder(each) for each in kept.get("moved", ())]})


def _dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _rewrite(
    name: str, column: str, keys: tuple[str, ...], where: str, change: Callable[[str], str]
) -> None:
    db, table = op.get_bind(), sa.table(name, *map(sa.column, (column, *keys)))
    for old, *values in db.execute(sa.select(table).where(sa.text(where))).all():
        if old and (new := change(old)) != old:
            is_it = (table.c[key] == value for key, value in zip(keys, values, strict=True))
            db.execute(sa.update(table).where(*is_it).values({column: new}))
