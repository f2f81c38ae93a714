import random
from io import BytesIO

import pytest
from PIL import Image

from harness.agent.media import MAX_BYTES, shrink_image
from harness.common.errors import CoachError
from tests.harness.agent.test_documents import HEIC


def saved(image, kind="PNG", **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def shrunk(data):
    return Image.open(BytesIO(shrink_image(data)), formats=["JPEG"])


def test_a_sideways_photo_arrives_upright_small_and_without_metadata():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = shrunk(saved(Image.new("RGB", (4000, 2000)), "JPEG", exif=exif))
    assert image.size == (784, 1568)
    assert not image.getexif()


@pytest.mark.parametrize(
    ("mode", "colour", "grey"), [("RGBA", (0, 0, 0, 0), 255), ("I;16", 32768, 128), ("1", 0, 0)]
)
def test_a_screenshot_keeps_its_size_and_its_look(mode, colour, grey):
    image = shrunk(saved(Image.new(mode, (30, 20), colour)))
    assert (image.size, image.getpixel((5, 5))) == ((30, 20), (grey,) * 3)


def test_the_busiest_picture_fits_the_model_once_in_base64():
    noise = Image.frombytes("RGB", (1568, 1568), random.Random(0).randbytes(3 * 1568**2))
    assert len(shrink_image(saved(noise, "BMP"))) * 4 / 3 < 5_000_000


def test_a_broken_picture_gets_a_reason():
    for data in (b"", b"%PDF-1.7", saved(Image.linear_gradient("L"))[:100]):
        with pytest.raises(CoachError, match="can't read"):
            shrink_image(data)


def test_a_huge_picture_is_refused():
    for data in (bytes(MAX_BYTES + 1), saved(Image.new("1", (8000, 8000)))):
        with pytest.raises(CoachError, match="smaller copy"):
            shrink_image(data)


def test_an_iphone_photo_arrives_upright():
    image = shrunk(HEIC)
    assert image.size == (64, 128) and image.getpixel((5, 5))[0] > 240
    with pytest.raises(CoachError, match="can't read"):
        shrink_image(HEIC[:-20])
