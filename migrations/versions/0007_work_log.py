"""Where each stretch of work came from, and what each postponement moved."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

MAX_BELIEVED_SECONDS = 12 * 3600


def upgrade() -> None:
    stretches, postponements = _take("work_stretches"), _take("postponements")
    table = op.create_table(
        "work_stretches",
        _person(),
        sa.Column("task", sa.Text(), primary_key=True),
        sa.Column("start", sa.DateTime(), primary_key=True),
        sa.Column("source", sa.Text(), primary_key=True),
        sa.Column("seconds", sa.Float(), nullable=False),
        sa.Column("project", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("task_start", sa.DateTime()),
    )
    for row in stretches:
        state = "believed" if row["seconds"] <= MAX_BELIEVED_SECONDS else "doubted"
        row.update(source="timer", state=state, task_start=row["start"])
    op.bulk_insert(table, stretches)

    table = op.create_table(
        "postponements",
        _person(),
        sa.Column("task", sa.Text(), primary_key=True),
        sa.Column("moved_to", sa.Text(), primary_key=True),
        sa.Column("field", sa.Text(), primary_key=True),
        sa.Column("moved_from", sa.Text()),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("is_forgiven", sa.Boolean(), nullable=False),
    )
    for row in postponements:
        row.update(field="plan" if row["moved_to"].startswith("after-") else "", is_forgiven=False)
    op.bulk_insert(table, postponements)

    op.create_table(
        "work_log_versions", _person(), sa.Column("version", sa.Integer(), nullable=False)
    )


def _take(name: str) -> list[dict[str, Any]]:
    """Drops the table, since SQLite cannot change a primary key, and returns its rows."""
    db = op.get_bind()
    table = sa.Table(name, sa.MetaData(), autoload_with=db)
    rows = [dict(row) for row in db.execute(sa.select(table)).mappings()]
    op.drop_table(name)
    return rows


def _person() -> sa.Column[int]:
    owner = sa.ForeignKey("people.id", ondelete="CASCADE")
    return sa.Column("person_id", sa.Integer(), owner, primary_key=True)
