"""Pictures made fit for the model."""

from io import BytesIO

from harness.common.errors import CoachError

MAX_SIDE = 1568
MAX_BYTES = 20_000_000
MAX_PIXELS = 50_000_000

# Pillow knows many rarer formats, one of which runs Ghostscript.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP")


def shrink_image(data: bytes) -> bytes:
    """An upright JPEG without metadata. Even pure noise stays under the model's 5 MB."""
    from PIL import Image, ImageOps

    too_big = CoachError(
        f"That picture is over {MAX_BYTES // 10**6} MB or {MAX_PIXELS // 10**6} megapixels.",
        remedy="Send a smaller copy or a screenshot.",
    )
    if len(data) > MAX_BYTES:
        raise too_big
    try:
        with Image.open(BytesIO(data), formats=_FORMATS) as opened:
            opened.draft("RGB", (MAX_SIDE, MAX_SIDE))
            if opened.width * opened.height > MAX_PIXELS:
                raise too_big
            image = ImageOps.exif_transpose(opened)
        if image.mode.startswith("I"):
            # Converting 16-bit grey would clip nearly all of it to white.
            image = image.point(lambda level: level / 256).convert("L")
        image = image.convert("RGBA")
        image.thumbnail((MAX_SIDE, MAX_SIDE))
    except Image.DecompressionBombError:
        raise too_big from None
    except (OSError, ValueError, SyntaxError) as error:
        raise CoachError(
            "I can't read that picture.", remedy="Send it as a JPEG, PNG, WebP or GIF."
        ) from error
    # Dark text on a transparent ground would otherwise become black on black.
    page = Image.new("RGB", image.size, "white")
    page.paste(image, mask=image)
    page.save(result := BytesIO(), "JPEG", quality=85)
    return result.getvalue()
