"""Faults that a person can act on."""

import structlog

APOLOGY = "Something went wrong on my side. Try again; the coach's log has the details."


class CoachError(Exception):
    """A fault the person can mend, shown to them word for word."""

    def __init__(self, cause: str, *, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())


def explain(error: Exception) -> str:
    """What to tell the person. Anything unexpected goes to the log instead."""
    if isinstance(error, CoachError):
        return str(error)
    structlog.get_logger().error("unexpected fault", exc_info=error)
    return APOLOGY
