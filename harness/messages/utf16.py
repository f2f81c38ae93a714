"""Text measured as chat platforms measure it, in UTF-16 units."""

from harness.common.words import clip


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_head(text: str, units: int) -> str:
    """As many whole characters as fit."""
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")


def utf16_clip(text: str, units: int) -> str:
    """With an ellipsis where it is cut."""
    text = clip(text, units)
    return text if utf16_length(text) <= units else clip(text, units // 2)
