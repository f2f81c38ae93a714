"""The triage message."""

from harness.messages.reply import ActionType

TRIAGE = ActionType[()]("triage")
"""The view that starts triage, or resumes it."""
