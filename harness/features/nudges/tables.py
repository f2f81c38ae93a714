"""The table of stored triggers that have not been sent yet."""

from sqlalchemy import Text, UniqueConstraint

from harness.store.tables import Instant, numbered_table, person_column, required

notices = numbered_table(
    "notices",
    person_column(),
    required("key"),
    required("kind"),
    required("task"),
    required("detail", Text, ""),
    required("tell_at", Instant),
    UniqueConstraint("person_id", "key"),
)
