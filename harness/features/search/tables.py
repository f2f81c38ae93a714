"""A copy of tasks' notes, for the full-text index. Taskwarrior holds the real ones."""

from sqlalchemy import Index

from harness.store.tables import numbered_table, person_column, required

notes = numbered_table(
    "notes",
    person_column(),
    required("task"),
    required("title"),
    required("project"),
    required("entry"),
    required("text"),
    required("words"),
    Index("ix_notes_person", "person_id"),
)
