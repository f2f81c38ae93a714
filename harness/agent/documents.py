"""Text files and PDFs made fit for the model."""

import asyncio
import json
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import structlog

from harness.common.errors import CoachError
from harness.common.words import clip

log = structlog.get_logger()

MAX_CHARS = 40_000
"""Of all the files in a turn. It leaves a conversation room for a question about them."""
MAX_TEXT_BYTES = 2_000_000
PDF_SECONDS = 30
"""The parser limits its own CPU time. This is for a machine that gives it none."""

# Among all encodings, a short file is often taken for the wrong one.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_UNPRINTABLE = re.compile("\x1b\\[[\\d;]*m|[\0-\x08\x0e-\x1f\ufeff\ud800-\udfff]")
"""With the colour codes of a terminal's log."""


@dataclass
class Document:
    text: str
    pictures: list[str] = field(default_factory=list)
    """Its scanned pages, as JPEGs in base64."""
    gaps: list[str] = field(default_factory=list)
    """A sentence on each part that was left out."""


async def read_document(data: bytes, name: str, chars: int, pictures: int) -> Document:
    """At most that many characters and pictures. Raises `CoachError` if it yields neither."""
    if data.startswith(b"%PDF-") or name.lower().endswith(".pdf"):
        document = _joined(await _parse_pdf(data, chars, pictures))
    else:
        document = Document(await asyncio.to_thread(_decode, data))
    if len(document.text) > chars:
        document.text = document.text[:chars]
        document.gaps.append(
            f"I read only its first {chars:,} characters. Send the part that matters by itself."
        )
    document.text = _UNPRINTABLE.sub("", "\n".join(document.text.splitlines())).strip()
    if not (document.text or document.pictures):
        raise CoachError(" ".join(document.gaps) or "It is empty.")
    return document


def _decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    if len(data) > MAX_TEXT_BYTES:
        raise CoachError(
            f"It is over {MAX_TEXT_BYTES // 10**6} MB of text.",
            remedy="Send the part that matters.",
        )
    decoded = from_bytes(data, cp_isolation=_ENCODINGS).best()
    # Nearly any bytes decode as something, but no text holds a NUL.
    if decoded is None or "\0" in str(decoded).rstrip("\0"):
        raise CoachError("I can't read it as text.", remedy="Save it as UTF-8.")
    return str(decoded)


async def _parse_pdf(data: bytes, chars: int, pictures: int) -> list[dict[str, Any]]:
    """The lines that the parser had finished when it ended."""
    parser = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "harness.agent.pdf_pages", str(chars), str(pictures)),
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.DEVNULL,  # Its complaints quote the file.
        env={"PYTHONPATH": os.pathsep.join(sys.path)}
        | {name: value for name, value in os.environ.items() if name.endswith("LIBRARY_PATH")},
    )
    try:
        output, _ = await asyncio.wait_for(parser.communicate(data), PDF_SECONDS)
    except TimeoutError:
        raise CoachError("It took too long to read.", remedy="Paste its text.") from None
    finally:
        with suppress(ProcessLookupError):
            parser.kill()
        await parser.wait()
    if parser.returncode:
        log.warning("pdf parser ended early", status=parser.returncode)
    return await asyncio.to_thread(lambda: [json.loads(line) for line in output.split(b"\n")[:-1]])


def _joined(lines: list[dict[str, Any]]) -> Document:
    if not lines:
        raise CoachError("It is damaged, or is no PDF.", remedy="Export it again.")
    head, *pages = lines
    if head.get("is_encrypted"):
        raise CoachError("It is encrypted.", remedy="Print it to a new PDF, or paste its text.")
    document = Document(
        "\n\n".join(page["text"] for page in pages if page["text"]),
        [picture for page in pages for picture in page["pictures"]],
    )
    if missed := [str(n) for n, page in enumerate(pages, 1) if not page["is_whole"]]:
        which = f"page{'s' * (len(missed) > 1)} {clip(', '.join(missed), 60)}"
        document.gaps.append(
            f"I can't read {which}: a scan that I can't take, or damaged. Paste that text."
        )
    if len(pages) < head["count"]:
        document.gaps.append(
            f"I read {len(pages)} of its {head['count']} pages, as it is too long or complex."
        )
    return document
