"""Alembic's entry point. `migrations.runner` hands it a connection."""

from alembic import context

from harness.store.full_text import is_index
from harness.store.tables import metadata
from migrations.runner import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    version_table=VERSION_TABLE,
    render_as_batch=True,
    include_name=lambda name, _kind, _parents: not is_index(name),
)
context.run_migrations()
