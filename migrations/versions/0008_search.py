"""Full-text indexes of past exchanges and of tasks' notes."""

import json
import re
from html import unescape

import sqlalchemy as sa
from alembic import op

from harness.store.full_text import indexed

revision = "0008"
down_revision = "0007"

TAG = re.compile(r"</?(?:task-ref|task-filter|forwarded|sent-earlier|correction|was|now)\b[^<>]*>")


def upgrade() -> None:
    op.add_column("exchanges", sa.Column("words", sa.Text(), nullable=False, server_default=""))
    for name in ("is_scoped", "is_closed"):
        flag: sa.Column[bool] = sa.Column(
            name, sa.Boolean(), nullable=False, server_default=sa.false()
        )
        op.add_column("exchanges", flag)
    db = op.get_bind()
    mark = "UPDATE exchanges SET is_scoped = true WHERE person_id = :person AND surface = :surface"
    for person, preferences in db.execute(sa.text("SELECT id, preferences FROM people")).all():
        for surface in json.loads(preferences).get("scopes", ()):
            db.execute(sa.text(mark), {"person": person, "surface": surface})
    stored = db.execute(sa.text("SELECT id, said, answered FROM exchanges"))
    if rows := [{"id": r.id, "words": _words(r.said, r.answered)} for r in stored]:
        db.execute(sa.text("UPDATE exchanges SET words = :words WHERE id = :id"), rows)
    op.create_index("ix_exchanges_chat", "exchanges", ["person_id", "surface", "id"])

    owner = sa.ForeignKey("people.id", ondelete="CASCADE")
    texts = ("task", "title", "project", "entry", "text", "words")
    op.create_table(
        "notes",
        sa.Column("id", sa.Integer(), primary_key=True),
        sa.Column("person_id", sa.Integer(), owner, nullable=False),
        *(sa.Column(name, sa.Text(), nullable=False) for name in texts),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_notes_person", "notes", ["person_id"])

    for table in ("exchanges", "notes"):
        for statement in _fts5(table) if db.dialect.name == "sqlite" else _gin(table):
            op.execute(statement)


def _words(said: str, answered: str) -> str:
    return indexed(unescape(TAG.sub(" ", f"{said} {answered}")))


def _fts5(table: str) -> list[str]:
    index = f"{table}_fts"
    add = f"INSERT INTO {index}(rowid, words) VALUES (new.id, new.words);"
    drop = f"INSERT INTO {index}({index}, rowid, words) VALUES ('delete', old.id, old.words);"
    return [
        f"CREATE VIRTUAL TABLE {index} USING fts5(words, content={table}, content_rowid=id, "
        "tokenize='porter ascii', detail=none, columnsize=0)",
        f"CREATE TRIGGER {index}_insert AFTER INSERT ON {table} BEGIN {add} END",
        f"CREATE TRIGGER {index}_delete AFTER DELETE ON {table} BEGIN {drop} END",
        f"CREATE TRIGGER {index}_update AFTER UPDATE OF words ON {table} BEGIN {drop} {add} END",
        f"INSERT INTO {index}({index}) VALUES ('rebuild')",
    ]


def _gin(table: str) -> list[str]:
    return [
        f"CREATE INDEX {table}_fts ON {table} USING gin (to_tsvector('english', words)) "
        "WITH (fastupdate = off)"
    ]
