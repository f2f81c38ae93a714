"""Text from outside, made fit to store."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any

UNSTORABLE = re.compile("[\0\ud800-\udfff]")
"""JSON can carry these. UTF-8 has no halves of a surrogate pair, and PostgreSQL no NUL."""


def storable(value: Any) -> Any:
    if isinstance(value, str):
        return UNSTORABLE.sub("\N{REPLACEMENT CHARACTER}", value)
    if type(value) in (tuple, list):
        return type(value)(map(storable, value))
    if isinstance(value, dict):
        return {storable(name): storable(inner) for name, inner in value.items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: storable(getattr(value, f.name)) for f in fields(value)})
    return value
