"""A program: a PDF on its input, and a line of JSON for each page on its output.

A small PDF can take hours or gigabytes to parse, and only a process can be stopped.
"""

import base64
import json
import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from typing import Any

from pypdf import PageObject, PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError

from harness.agent.media import small_jpeg

CPU_SECONDS = 5
MEMORY_BYTES = 2**30
STAMP_CHARS = 80
"""A scanner's app may write this much on a page that is otherwise a picture."""
SMALLEST_SCAN = 200_000
"""Pixels. A logo has fewer."""


def pages(data: bytes, chars: int, pictures: int) -> Iterator[dict[str, Any]]:
    """First the number of pages. Stops once `chars` are passed."""
    try:
        found = PdfReader(BytesIO(data)).pages
        yield {"count": len(found)}
    except (FileNotDecryptedError, DependencyError):
        yield {"is_encrypted": True}
        return
    for page in found:
        read = _read(page, pictures)
        yield read
        chars -= len(read["text"])
        pictures -= len(read["pictures"])
        if chars < 0:
            return


def _read(page: PageObject, room: int) -> dict[str, Any]:
    text, is_whole = "", True
    pictures: list[str] = []
    try:
        text = page.extract_text().strip()
        if len(text) < STAMP_CHARS:
            scans = (image for each in page.images if (image := each.image))
            for scan in (each for each in scans if each.width * each.height >= SMALLEST_SCAN):
                if not (is_whole := len(pictures) < room):
                    break
                upright = scan.rotate(-page.rotation, expand=True)
                pictures.append(base64.b64encode(small_jpeg(upright)).decode())
        # Letters that were turned into outlines leave a long drawing and no text.
        drawing = None if text or pictures else page.get_contents()
        is_whole &= drawing is None or len(drawing.get_data()) < 1000
    except Exception:
        # A damaged page fails in any of a dozen ways. It is reported, and costs only itself.
        is_whole = False
    return {"text": text, "pictures": pictures, "is_whole": is_whole}


if __name__ == "__main__":
    # At the hard limit the process is killed, and leaves no core file.
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    with suppress(ValueError):  # macOS has no limit on memory.
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    for line in pages(sys.stdin.buffer.read(), *map(int, sys.argv[1:])):
        sys.stdout.write(json.dumps(line) + "\n")
        sys.stdout.flush()
