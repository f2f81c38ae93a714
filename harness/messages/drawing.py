"""What the coach's pictures share: a canvas, its text and a palette."""

import io
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from PIL.ImageFont import FreeTypeFont

PALETTE = ("#3b6fb6", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")
"""These stay distinct for colour-blind readers."""
GREY = "#9aa0a6"
TEXT = "#30343a"
MUTED_TEXT = "#6b7178"
GRID = "#e6e8eb"
BACKGROUND = "#ffffff"

SCALE = 2
"""Pixels for each unit of a canvas, so that text is sharp on a phone."""
SYSTEM_FONTS = (
    "DejaVuSans.ttf",
    "NotoSansCJK-Regular.ttc",
    "Arial Unicode.ttf",
    "DroidSansFallbackFull.ttf",
)
"""Tried for scripts other than Latin, Greek and Cyrillic, which Roboto covers."""
_NOT_A_CHARACTER = "\uffff"


class Canvas:
    """The origin is at the top left. Pillow is loaded on first use, to keep the start quick."""

    def __init__(self, width: int, height: int) -> None:
        from PIL import Image, ImageDraw

        self._image = Image.new("RGB", (width * SCALE, height * SCALE), BACKGROUND)
        self._draw = ImageDraw.Draw(self._image)

    def rectangle(
        self, left: float, top: float, right: float, bottom: float, colour: str, radius: float = 0
    ) -> None:
        box = [round(edge * SCALE) for edge in (left, top, right, bottom)]
        self._draw.rounded_rectangle(box, radius * SCALE, fill=colour)

    def line(self, start: tuple[float, float], end: tuple[float, float], colour: str) -> None:
        self._draw.line([(x * SCALE, y * SCALE) for x, y in (start, end)], colour, SCALE)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        *,
        size: int = 14,
        colour: str = TEXT,
        bold: bool = False,
        anchor: str = "lm",
        max_width: float | None = None,
    ) -> None:
        """One line, cut to `max_width`. `anchor` is Pillow's: "lm" is left, middle."""
        text = " ".join(text.split())
        font = _font_for(text, size * SCALE, bold)
        if max_width is not None:
            text = _shortened(text, font, max_width * SCALE)
        self._draw.text((x * SCALE, y * SCALE), text, colour, font, anchor)

    def png(self) -> bytes:
        file = io.BytesIO()
        self._image.save(file, "PNG")
        return file.getvalue()


def _shortened(text: str, font: "FreeTypeFont", width: float) -> str:
    if font.getlength(text) <= width:
        return text
    end = 0
    while end < len(text) and font.getlength(f"{text[: end + 1]}…") <= width:
        end += 1
    return f"{text[:end].rstrip()}…"


def _font_for(text: str, pixels: int, bold: bool) -> "FreeTypeFont":
    """The first font that lacks the fewest of the text's characters."""
    from PIL.ImageFont import FreeTypeFont, load_default, truetype

    fonts = [truetype(path, pixels) for path in _font_paths(bold)]
    if not fonts:
        return cast(FreeTypeFont, load_default(pixels))
    return fonts[0] if text.isascii() else min(fonts, key=lambda font: _count_missing(text, font))


@cache
def _font_paths(bold: bool) -> list[str]:
    """Of the fonts that this machine has, the best first."""
    from PIL.ImageFont import truetype

    paths = []
    with suppress(ModuleNotFoundError):
        paths.append(
            str(files("font_roboto") / f"files/Roboto-{'Bold' if bold else 'Regular'}.ttf")
        )
    for name in SYSTEM_FONTS:
        with suppress(OSError):
            paths.append(str(truetype(name).path))
    return paths


def _count_missing(text: str, font: "FreeTypeFont") -> int:
    """Pillow cannot list a font's characters, but draws the same box for each that is missing."""
    box = bytes(font.getmask(_NOT_A_CHARACTER))
    return sum(bytes(font.getmask(character)) == box for character in set(text) - {" "})
