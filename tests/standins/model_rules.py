"""What the Messages API refuses, and how it binds thinking to its past."""

import base64
import hashlib
import io
import json
import re
from dataclasses import dataclass
from typing import Any

from PIL import Image

from tests.standins.loopback import Json


@dataclass(frozen=True)
class Limits:
    thinking: tuple[str, ...] = ("adaptive", "disabled")
    efforts: tuple[str, ...] = ("low", "medium", "high", "xhigh", "max")
    max_tokens: int = 128_000


_FIRST_ADAPTIVE = Limits(("adaptive", "enabled", "disabled"), ("low", "medium", "high", "max"))
_HAIKU_4_5 = Limits(("enabled", "disabled"), (), 64_000)
MODELS = {
    "claude-sonnet-5-6": Limits(("adaptive",)),
    "claude-opus-5-6": Limits(),
    "claude-haiku-5-5": Limits(),
    "claude-fable-5": Limits(("adaptive",)),
    "claude-opus-5": Limits(),
    "claude-opus-4-8": Limits(),
    "claude-opus-4-7": Limits(),
    "claude-opus-4-6": _FIRST_ADAPTIVE,
    "claude-sonnet-4-6": _FIRST_ADAPTIVE,
    "claude-opus-4-5": Limits(("enabled", "disabled"), ("low", "medium", "high"), 64_000),
    "claude-haiku-4-5": _HAIKU_4_5,
    "claude-haiku-4-5-20251001": _HAIKU_4_5,
}
UNBOUND = "Invalid `signature` in `thinking` block: it is bound to a different conversation."
BYTES_PER_TOKEN = 3
FIELDS = {
    *("model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream", "metadata"),
    *("thinking", "output_config", "cache_control", "context_management", "stop_sequences"),
    *("service_tier", "inference_geo", "diagnostics"),
}
SCHEMA_KEYWORDS = {
    *("type", "properties", "required", "additionalProperties", "items", "prefixItems", "enum"),
    *("const", "anyOf", "oneOf", "allOf", "not", "$ref", "$defs", "definitions", "$schema", "$id"),
    *("title", "description", "default", "examples", "format", "pattern", "deprecated"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength"),
    *("maxLength", "minItems", "maxItems", "uniqueItems", "minProperties", "maxProperties"),
    *("propertyNames", "patternProperties"),
}


class Invalid(Exception):
    """The request earns a 400."""


def blocks_of(content: str | list[Json] | None) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def text_of(content: str | list[Json] | None) -> str:
    return "\n".join(block["text"] for block in blocks_of(content) if block["type"] == "text")


def sign(past: str, thinking: str) -> str:
    return hashlib.sha256(f"{past}{thinking}".encode()).hexdigest()


@dataclass
class Prefix:
    """A request up to and including one block."""

    digest: str
    tokens: int
    mark: Json | None

    @property
    def ttl(self) -> str:
        return (self.mark or {}).get("ttl", "5m")


def read_request(body: Json) -> list[Prefix]:
    """Check a request, and return each of its prefixes in the order that they are cached."""
    _check_settings(body)
    turns = _turns(body["messages"])
    _check_turns(turns)
    # The Agent SDK's billing block differs between requests and is not part of the prompt.
    system = [
        b for b in blocks_of(body.get("system") or []) if "x-anthropic-" not in b["text"][:12]
    ]
    parts = [("tool", tool) for tool in body.get("tools", [])]
    parts += [("system", block) for block in system]
    parts += [(role, block) for role, blocks in turns for block in blocks]
    prefixes = [Prefix("", 0, None)]
    for role, block in parts:
        past = prefixes[-1]
        if role != "tool":
            _check_block(block)
        if block.get("type") == "thinking" and block["signature"] != sign(
            past.digest, block["thinking"]
        ):
            raise Invalid(UNBOUND)
        text = json.dumps(_canonical(block), ensure_ascii=False)
        tokens = 1500 if block.get("type") == "image" else len(text.encode()) // BYTES_PER_TOKEN
        digest = sign(past.digest, role + text)
        prefixes.append(Prefix(digest, past.tokens + tokens, block.get("cache_control")))
    prefixes[-1].mark = prefixes[-1].mark or body.get("cache_control")
    lives = [prefix.ttl for prefix in prefixes if prefix.mark]
    if len(lives) > 4:
        raise Invalid(f"At most 4 blocks may have cache_control, not {len(lives)}.")
    if lives != sorted(lives) or set(lives) - {"1h", "5m"}:
        raise Invalid("cache_control: ttl is 1h or 5m, and 1h must come first.")
    return prefixes


def _canonical(block: Json) -> list[Any]:
    """A block less its cache mark. The order of keys counts only inside its values."""
    kept = {name: value for name, value in block.items() if name != "cache_control"}
    if block.get("type") == "tool_result":
        kept["content"] = [_canonical(inner) for inner in blocks_of(block.get("content"))]
        kept.setdefault("is_error", False)
    return sorted(kept.items())


def _turns(messages: list[Json]) -> list[tuple[str, list[Json]]]:
    """Messages with neighbours of one role joined, and the Agent SDK's system entries left out."""
    turns: list[tuple[str, list[Json]]] = []
    for message in messages:
        role, blocks = message["role"], blocks_of(message["content"])
        if role == "system":
            continue
        if role not in ("user", "assistant") or not blocks:
            raise Invalid("messages: each needs a user or assistant role and non-empty content.")
        if turns and turns[-1][0] == role:
            turns[-1][1].extend(blocks)
        else:
            turns.append((role, list(blocks)))
    return turns


def _check_settings(body: Json) -> None:
    limits = MODELS.get(body["model"], Limits())
    is_older = "enabled" in limits.thinking
    if extra := body.keys() - FIELDS - ({"temperature"} if is_older else set()):
        raise Invalid(f"{sorted(extra)}: not supported for this model.")
    if not 1 <= body["max_tokens"] <= limits.max_tokens:
        raise Invalid(f"max_tokens: must be from 1 to {limits.max_tokens}.")
    if thinking := body.get("thinking"):
        has_budget = "budget_tokens" in thinking
        if thinking["type"] not in limits.thinking or has_budget != (thinking["type"] == "enabled"):
            raise Invalid(f"thinking: {thinking} is not supported for this model.")
    effort = body.get("output_config", {}).get("effort")
    if effort and effort not in limits.efforts:
        raise Invalid(f"output_config.effort: {effort!r} is not supported for this model.")
    if body.get("tool_choice", {}).get("type") in ("any", "tool"):
        raise Invalid("tool_choice: a forced tool is not supported for this model.")
    names = [tool["name"] for tool in body.get("tools", [])]
    if len(set(names)) < len(names) or not all(re.fullmatch(r"[\w-]{1,128}", n) for n in names):
        raise Invalid("tools: names must be unique, and of letters, digits, _ and -.")
    for tool in body.get("tools", []):
        schema = tool["input_schema"]
        if schema.get("type") != "object" or schema.keys() & {"anyOf", "oneOf", "allOf"}:
            raise Invalid(f"tools.{tool['name']}: input_schema must be a plain object.")
        _check_schema(schema, tool["name"])


def _check_schema(schema: Any, tool: str) -> None:
    if not isinstance(schema, dict):
        return
    if unknown := schema.keys() - SCHEMA_KEYWORDS:
        raise Invalid(f"tools.{tool}: input_schema has unknown keywords {sorted(unknown)}.")
    inner = [schema.get("items"), schema.get("additionalProperties")]
    inner += [s for name in ("properties", "$defs") for s in schema.get(name, {}).values()]
    inner += [s for name in ("anyOf", "oneOf", "allOf") for s in schema.get(name, [])]
    for each in inner:
        _check_schema(each, tool)


def _check_turns(turns: list[tuple[str, list[Json]]]) -> None:
    if not turns or turns[-1][0] != "user":
        raise Invalid("messages: the last one must be the user's; prefill is not supported.")
    asked: list[str] = []
    for _, blocks in turns:
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        if missing := set(asked) - set(answered):
            raise Invalid(f"`tool_use` ids without a `tool_result` right after: {sorted(missing)}")
        if sorted(answered) != sorted(asked):
            raise Invalid(f"`tool_result` ids with no `tool_use` of their own before: {answered}")
        if any(block["type"] != "tool_result" for block in blocks[: len(answered)]):
            raise Invalid("`tool_result` blocks must come first in their message.")
        asked = [block["id"] for block in blocks if block["type"] == "tool_use"]


def _check_block(block: Json) -> None:
    kind = block["type"]
    if kind == "text" and not block["text"].strip():
        raise Invalid("messages: text content blocks must be non-empty.")
    if kind == "text" and block.keys() - {"type", "text", "cache_control", "citations"}:
        raise Invalid(f"messages: a text block has extra fields: {sorted(block)}")
    if kind == "thinking" and "cache_control" in block:
        raise Invalid("messages: a thinking block cannot have cache_control.")
    if kind == "tool_use" and not isinstance(block["input"], dict):
        raise Invalid("messages: tool_use.input must be an object.")
    if kind == "tool_result" and block.get("is_error") and not block.get("content"):
        raise Invalid("messages: a tool_result that is an error must have content.")
    if kind == "tool_result" and isinstance(block.get("content"), list):
        for inner in block["content"]:
            _check_block(inner)
    if kind == "image":
        _check_image(block["source"])


def _check_image(source: Json) -> None:
    if len(source["data"]) > 10 * 2**20:
        raise Invalid("image: over 10 MB as base64.")
    try:
        formats = ["JPEG", "PNG", "GIF", "WEBP"]
        image = Image.open(io.BytesIO(base64.b64decode(source["data"])), formats=formats)
    except (OSError, ValueError):
        raise Invalid("image: could not be processed.") from None
    if image.get_format_mimetype() != source["media_type"]:
        raise Invalid(f"image: the data is not {source['media_type']}.")
    if max(image.size) > 8000:
        raise Invalid("image: a side is over 8000 pixels.")
