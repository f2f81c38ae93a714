"""The two HTML pages, and the policy that confines them. Neither holds anyone's data."""

import base64
import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from harness.agent.media import MAX_BYTES
from harness.agent.turn_input import MAX_FILES
from harness.dispatch.feature import Registry
from harness.dispatch.intake import MAX_MESSAGE_CHARS
from harness.features.memory import memories

STATIC = Path(__file__).with_name("static")
TEMPLATES = Path(__file__).with_name("templates")
PERSON_SLOT = "PERSON-SLOT"
"""Filled in for each request, so that the page is rendered only once."""


def content_policy(script: str = "'self'", style: str = "'self'") -> str:
    return (
        f"default-src 'none'; script-src {script}; style-src {style}; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    )


@dataclass(frozen=True)
class Pages:
    main: str
    sign_in: str
    sign_in_policy: str
    """Static files need a session, so that page carries its script and style, allowed by hash."""


def render_pages(features: Registry, *, has_model: bool, is_read_only: bool) -> Pages:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    templates = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    main = templates.get_template("page.html").render(
        person=PERSON_SLOT,
        has_model=has_model,
        is_read_only=is_read_only,
        commands=features.command_help,
        secret_commands=[
            name
            for name in features.command_help
            if (each := features.command(name)) and (each.is_secret or each.without_secrets)
        ],
        most_files=MAX_FILES,
        largest_file=MAX_BYTES,
        memory_types=memories.TYPES,
        longest_memory=memories.MAX_MEMORY_CHARS,
        longest_message=MAX_MESSAGE_CHARS,
    )
    sign_in = templates.get_template("sign-in.html").render()
    return Pages(main, sign_in, content_policy(_hash(sign_in, "script"), _hash(sign_in, "style")))


def _hash(html: str, tag: str) -> str:
    (inline,) = re.findall(rf"<{tag}[^>]*>(.*?)</{tag}>", html, re.DOTALL)
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
