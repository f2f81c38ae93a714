"""What Slack can do."""

from harness.messages.platform import Platform, UserIds

SLACK = Platform(
    "slack",
    "in Slack",
    UserIds(r"[UW]\w+", "member id", "U7"),
    panel="tab",
    has_profiles=True,
    is_for_work=True,
)
