"""A backup's metadata."""

from dataclasses import dataclass, field
from datetime import datetime

from harness.common.codec import Codec

MANIFEST_NAME = "cas-coach-backup.json"


@dataclass
class Manifest:
    revision: str
    taken_at: datetime
    people: int = 0
    lists: int = 0
    gaps: list[str] = field(default_factory=list)
    """Why a list is not in the backup, each as "Person N: reason"."""
    with_tasks: list[int] | None = None
    """The people whose own list, as the coach keeps it, holds any task. Older files do not say."""


MANIFEST: Codec[Manifest] = Codec(Manifest)
