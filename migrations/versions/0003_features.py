"""Gives the work log its own tables, and rewrites stored names and JSON for the features."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

ACTION_NAMES = {"turn": "turn_page", "answer": "rerun_command"}
BUTTON_SETS = {"settled": "none"}


def upgrade() -> None:
    op.rename_table("marks", "flags")
    op.execute("UPDATE inbox SET lane = CASE lane WHEN 'talk' THEN 'turn' ELSE 'command' END")
    op.execute("UPDATE journal SET kind = 'snooze' WHERE step = 'snooze'")
    # The Undo of a snooze was journalled as a reminder, with no step.
    op.execute("UPDATE journal SET kind = 'snooze' WHERE summary = 'Snooze cancelled'")
    op.add_column("cards", sa.Column("view", sa.Text()))
    op.add_column("cards", sa.Column("undo_keys", sa.Text(), nullable=False, server_default=""))
    _move_work_log()
    _rewrite_cards()
    _rewrite_proposals()


def _move_work_log() -> None:
    def person() -> sa.Column[int]:
        owner = sa.ForeignKey("people.id", ondelete="CASCADE")
        return sa.Column("person_id", sa.Integer(), owner, primary_key=True)

    stretches = op.create_table(
        "work_stretches",
        person(),
        sa.Column("task", sa.Text(), primary_key=True),
        sa.Column("start", sa.DateTime(), primary_key=True),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
    )
    postponements = op.create_table(
        "postponements",
        person(),
        sa.Column("task", sa.Text(), primary_key=True),
        sa.Column("moved_to", sa.Text(), primary_key=True),
        sa.Column("at", sa.DateTime(), nullable=False),
    )
    db, flags = op.get_bind(), _table("flags")
    is_moved = sa.or_(*(flags.c.key.startswith(p) for p in ("worked:", "put-off:", "form:")))
    for row in db.execute(sa.select(flags).where(is_moved)).all():
        kind, task, *rest = row.key.split(":", 2)
        key = {"person_id": row.person_id, "task": task}
        if kind == "put-off":
            db.execute(postponements.insert().values(**key, moved_to=rest[0], at=row.at))
        elif kind == "worked":
            project, start, seconds = json.loads(row.value)
            start = datetime.fromisoformat(start).astimezone(UTC).replace(tzinfo=None)
            db.execute(
                stretches.insert().values(**key, start=start, seconds=seconds, project=project)
            )
    db.execute(flags.delete().where(is_moved))


def _rewrite_cards() -> None:
    db, cards = op.get_bind(), _table("cards")
    for number in db.scalars(sa.select(cards.c.id)).all():
        row = db.execute(sa.select(cards).where(cards.c.id == number)).one()
        reply, actions = json.loads(row.reply), json.loads(row.actions)
        offered = [button["action"] for part in reply["parts"] for button in part["buttons"]]
        for action in (*offered, *actions.values()):
            action["name"] = ACTION_NAMES.get(action["name"], action["name"])
        for part in reply["parts"]:
            if part["type"] == "task":
                own, _, part["menu"] = part.pop("purpose").partition(">")
                part["button_set"] = BUTTON_SETS.get(own, own)
        undone = dict.fromkeys(action["args"][0] for action in offered if action["name"] == "undo")
        values = {
            "reply": _json(reply),
            # The old ids stay, since the chat's buttons still carry them.
            "actions": _json({_id(action): action for action in offered} | actions),
            "view": reply["view"] and reply["view"]["name"],
            "undo_keys": "".join(f" {key} " for key in undone),
        }
        db.execute(cards.update().where(cards.c.id == number), values)


def _rewrite_proposals() -> None:
    """Each held edit becomes the tool call that asks for it."""

    def as_call(held: dict[str, Any]) -> dict[str, Any]:
        edit = held["edit"]
        effect = {
            "name": "a task",
            "version": held["seen"],
            "preview": held["preview"],
            "subjects": [edit["uuid"]],
        }
        if edit["action"]:
            tool, arguments = "set_task_status", {"uuids": [edit["uuid"]], "action": edit["action"]}
        else:
            change = json.loads(edit["fields"]) | {"uuid": edit["uuid"]}
            tool, arguments = "update_tasks", {"changes": [change]}
        return {"tool": tool, "arguments": arguments, "effects": [effect]}

    db, proposals = op.get_bind(), _table("proposals")
    for row in db.execute(sa.select(proposals)).all():
        calls = _json([as_call(held) for held in json.loads(row.edits)])
        is_it = (proposals.c.person_id == row.person_id, proposals.c.key == row.key)
        db.execute(proposals.update().where(*is_it), {"edits": calls})


def _table(name: str) -> sa.Table:
    return sa.Table(name, sa.MetaData(), autoload_with=op.get_bind())


def _id(action: dict[str, Any]) -> str:
    return hashlib.sha256(repr((action["name"], tuple(action["args"]))).encode()).hexdigest()[:12]


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
