"""Faults that a person can act on."""

import structlog

APOLOGY = "Something went wrong on my side. Try again; the coach's log has the details."
ALREADY_ANSWERED = "That has already been answered."


class UserFacingError(Exception):
    """Its message gives a cause and a remedy, and is shown word for word."""

    def __init__(self, cause: str, *, remedy: str = "") -> None:
        super().__init__(f"{cause} {remedy}".strip())
        self.cause = cause


class CoachError(UserFacingError):
    """The request cannot be met as it stands. The person is told, and it is not run again."""


class AmbiguousValue(CoachError):
    """`readings` gives, by its label, what to write in place of `phrase` to mean each."""

    def __init__(self, cause: str, phrase: str, readings: dict[str, str], *, remedy: str) -> None:
        super().__init__(cause, remedy=remedy)
        self.phrase = phrase
        self.readings = readings


def refuse_longer(text: str, most: int, remedy: str = "Shorten it.") -> None:
    if len(text) > most:
        raise CoachError(f"That is over {most:,} characters.", remedy=remedy)


def explain(error: Exception) -> str:
    """What to tell the person. Anything unexpected goes to the log instead."""
    if isinstance(error, UserFacingError):
        return str(error)
    structlog.get_logger().error("unexpected fault", exc_info=error)
    return APOLOGY
