"""Pictures made fit for the model."""

from io import BytesIO
from typing import TYPE_CHECKING

from harness.common.errors import CoachError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDE = 1568
MAX_BYTES = 20_000_000
MAX_PIXELS = 50_000_000

# Pillow knows many rarer formats, one of which runs Ghostscript.
_FORMATS: tuple[str, ...] = ("JPEG", "PNG", "WEBP", "GIF", "BMP")


def shrink_image(data: bytes) -> bytes:
    """An upright JPEG without metadata. Even pure noise stays under the model's 5 MB."""
    from PIL import Image, ImageOps

    too_big = CoachError(
        f"That picture is over {MAX_BYTES // 10**6} MB or {MAX_PIXELS // 10**6} megapixels.",
        remedy="Send a smaller copy or a screenshot.",
    )
    if len(data) > MAX_BYTES:
        raise too_big
    formats = _FORMATS
    if data[4:8] == b"ftyp":
        from pi_heif import register_heif_opener

        register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
        formats = ("HEIF",)
    try:
        with Image.open(BytesIO(data), formats=formats) as opened:
            opened.draft("RGB", (MAX_SIDE, MAX_SIDE))
            if opened.width * opened.height > MAX_PIXELS:
                raise too_big
            return small_jpeg(ImageOps.exif_transpose(opened))
    except Image.DecompressionBombError:
        raise too_big from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        raise CoachError(
            "I can't read that picture.", remedy="Send it as a JPEG, PNG, HEIC, WebP or GIF."
        ) from error


def small_jpeg(image: "Image") -> bytes:
    from PIL import Image

    if image.mode.startswith("I"):
        # Converting 16-bit grey would clip nearly all of it to white.
        image = image.point(lambda level: level / 256).convert("L")
    image = image.convert("RGBA")
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    # Dark text on a transparent ground would otherwise become black on black.
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image)
    page.save(result := BytesIO(), "JPEG", quality=85)
    return result.getvalue()
