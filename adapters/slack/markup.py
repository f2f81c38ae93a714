"""The words of a Slack message, wherever in it they stand, and without Slack's markup."""

import re
from collections.abc import Iterator, Mapping
from html import escape

from adapters.slack.api import Json

TOKEN = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
REFERENCE = re.compile(r"(@|#|!subteam\^)(\w+)")
UNNAMED = {"@": "@someone", "#": "#channel", "!subteam^": "@group"}
BOLD = re.compile(r"(?<![\w*])\*(\S(?:[^*\n]*\S)?)\*(?![\w*])")
INLINE = {
    "user": "<@{user_id}>",
    "channel": "<#{channel_id}>",
    "usergroup": "<!subteam^{usergroup_id}>",
    "broadcast": "<!{range}>",
    "emoji": ":{name}:",
}
CONTROLS = ("actions", "input", "button", "overflow")


def unwrap(text: str, names: Mapping[str, str] | None = None) -> str:
    """What the person saw, with each hidden URL written out after its label. `names` is by id."""
    text = TOKEN.sub(lambda token: _unwrapped(token, names or {}), text)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def unnamed_ids(text: str) -> list[str]:
    """The people, channels and groups that it mentions by id alone."""
    bare = (target for target, label in TOKEN.findall(text) if not label)
    return [found[2] for found in map(REFERENCE.fullmatch, bare) if found]


def typed_markup(message: Json) -> str:
    """Slack turns 🎂 into `:birthday:` in the text, and gives its code points in the blocks."""
    known = dict(_emoji(message.get("blocks") or []))
    text: str = message.get("text") or ""
    if not known:
        return text
    # The longest first, since a name with a skin tone begins with the bare one.
    names = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
    return re.sub(names, lambda found: known[found[0]], text)


def whole_markup(message: Json) -> str:
    """All that a reader sees. Beside an app's blocks, `text` is only the notification."""
    blocks = message.get("blocks") or []
    is_typed = message.get("text") and all(block.get("type") == "rich_text" for block in blocks)
    drawn = "" if is_typed else _lines(*map(_node, blocks))
    return _lines(
        typed_markup(message | {"text": drawn or BOLD.sub(r"\1", message.get("text") or "")}),
        *map(attachment_markup, message.get("attachments") or ()),
        *(_literal(file.get("name") or "") for file in message.get("files") or ()),
    )


def attachment_markup(attachment: Json) -> str:
    shared = (each.get("message", {}) for each in attachment.get("message_blocks") or ())
    fields = (
        ": ".join(filter(None, (field.get("title"), str(field.get("value") or ""))))
        for field in attachment.get("fields") or ()
    )
    body = attachment.get("text") or _lines(*map(whole_markup, shared))
    blocks = map(_node, attachment.get("blocks") or ())
    words = _lines(attachment.get("pretext"), attachment.get("title"), body, *fields, *blocks)
    return words or attachment.get("fallback") or ""


def _unwrapped(token: re.Match[str], names: Mapping[str, str]) -> str:
    target, label = token[1], token[2]
    if reference := REFERENCE.fullmatch(target):
        unnamed, name = UNNAMED[reference[1]], label or _literal(names.get(reference[2], ""))
        return unnamed[0] + name.lstrip("@#") if name else unnamed
    if target[0] == "!":
        return label or f"@{target[1:]}"
    address = re.sub(r"^(mailto:|tel:|https?://)", "", target)
    if label in (target, address):
        return label
    if not re.match(r"[a-z][\w+.-]*:\S", target, re.IGNORECASE):
        return token[0]
    return f"{label} ({target})" if label else target.removeprefix("mailto:")


def _node(node: Json) -> str:
    """A block or an element. Slack adds kinds, so it goes by their shared fields."""
    kind, text = node.get("type", ""), node.get("text")
    if kind in CONTROLS:
        return ""
    if kind in INLINE:
        return INLINE[kind].format_map(node)
    if kind == "link":
        return f"<{_literal(node['url'])}|{_literal(text or '')}>"
    if kind in ("mrkdwn", "markdown"):
        return BOLD.sub(r"\1", (text or "").replace("**", "*"))
    if isinstance(text, str):
        return text if kind == "plain_text" else _literal(text)
    if kind == "table":
        return _lines(*(" | ".join(map(_node, filter(None, row))) for row in node["rows"]))
    own = (node.get(name) for name in ("title", "text", "body", "description"))
    inner = [*own, *node.get("fields", ()), *node.get("elements", ())]
    # A picture among a block's words is an icon.
    pieces = [_node(e) for e in inner if isinstance(e, dict) and e.get("type") != "image"]
    is_one_line = kind in ("rich_text_section", "rich_text_quote", "rich_text_preformatted")
    words = "".join(pieces) if is_one_line else _lines(*pieces)
    return words or _literal(node.get("fallback") or node.get("alt_text") or "")


def _emoji(elements: list[Json]) -> Iterator[tuple[str, str]]:
    for element in elements:
        yield from _emoji(element.get("elements", []))
        # A workspace's own emoji has no code points, and keeps its name.
        if element.get("type") == "emoji" and (points := element.get("unicode")):
            tone = f":skin-tone-{element['skin_tone']}:" if "skin_tone" in element else ""
            symbol = "".join(chr(int(point, 16)) for point in points.split("-"))
            yield f":{element['name']}:{tone}", symbol


def _lines(*pieces: str | None) -> str:
    return "\n".join(piece.strip() for piece in pieces if piece and piece.strip())


def _literal(text: str) -> str:
    return escape(text, quote=False)
