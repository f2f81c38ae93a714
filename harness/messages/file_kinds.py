"""Which uploaded files the coach can read, the same on every surface."""

from typing import Literal

_PICTURES = {"jpg", "jpeg", "png", "webp", "gif", "bmp", "heic", "heif"}
_DOCUMENTS = {
    *("pdf", "txt", "text", "plain", "md", "markdown", "org", "rst"),
    *("csv", "tsv", "log", "vtt", "srt"),
}


def kind_of(name: str, media_type: str) -> Literal["image", "document", "other"]:
    """By either, since a device sends what it does not know as application/octet-stream."""
    hints = {name.lower().rpartition(".")[2], media_type.partition("/")[2].removeprefix("x-")}
    if hints & _PICTURES:
        return "image"
    return "document" if hints & _DOCUMENTS else "other"
