"""A reminder can be a check-in."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column("reminders", sa.Column("check_in", sa.Text()))
