"""The time zones that take a tap.

Each is offered as a place with its present time. The time alone would not do: in winter it is the
same in Denver and Phoenix, and in summer it is not.
"""

from datetime import datetime
from zoneinfo import ZoneInfo

COMMON = (
    "America/Los_Angeles",
    "America/New_York",
    "Europe/London",
    "Europe/Berlin",
    "Asia/Kolkata",
    "Asia/Singapore",
)
_REGIONS = {
    "Americas": "America/Los_Angeles America/Denver America/Phoenix America/Chicago "
    "America/Mexico_City America/New_York America/Bogota America/Halifax America/Santiago "
    "America/Sao_Paulo",
    "Europe, Africa": "Europe/London Africa/Accra Europe/Berlin Africa/Lagos Europe/Athens "
    "Africa/Cairo Africa/Johannesburg Africa/Nairobi Europe/Istanbul Europe/Moscow",
    "Asia": "Asia/Jerusalem Asia/Riyadh Asia/Tehran Asia/Dubai Asia/Karachi Asia/Kolkata "
    "Asia/Dhaka Asia/Bangkok Asia/Singapore Asia/Tokyo",
    "Pacific": "Australia/Perth Australia/Darwin Australia/Adelaide Australia/Brisbane "
    "Australia/Sydney Pacific/Auckland Pacific/Fiji Pacific/Honolulu",
}
REGIONS = {name: zones.split() for name, zones in _REGIONS.items()}


def label(zone: str, now: datetime) -> str:
    city = zone.rpartition("/")[2].replace("_", " ")
    return f"{now.astimezone(ZoneInfo(zone)):%H:%M} {city}"
