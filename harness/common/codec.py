"""Our types as JSON text, for the database and the WebSocket."""

import hashlib
import json
from functools import cached_property
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


class Codec(Generic[T]):
    def __init__(self, shape: Any) -> None:
        self._shape = shape

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._shape)

    def dump(self, value: T) -> str:
        return self._adapter.dump_json(value).decode()

    def load(self, text: str | bytes) -> T:
        return self._adapter.validate_json(text)


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def digest(*values: object, length: int = 16) -> str:
    """A short name that is the same for equal values, in every process."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:length]
