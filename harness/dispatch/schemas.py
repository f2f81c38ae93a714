"""Tools' arguments as JSON Schema, with only what the model needs: every request carries them."""

from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]

MIN_REPEATED_CHARS = 20


def schema_of(arguments: type[BaseModel]) -> Schema:
    schema = arguments.model_json_schema()
    return _plain(schema, schema.get("$defs", {}))


def without_repeats(schema: Schema, explained: set[tuple[str, str]], name: str = "") -> Schema:
    """A copy that explains no field which is in `explained`. It adds its own fields to that."""
    lean, words = dict(schema), schema.get("description", "")
    if (name, words) in explained and len(words) > MIN_REPEATED_CHARS:
        del lean["description"]
    explained.add((name, words))
    if "items" in schema:
        lean["items"] = without_repeats(schema["items"], explained)
    if "properties" in schema:
        fields = schema["properties"].items()
        lean["properties"] = {k: without_repeats(v, explained, k) for k, v in fields}
    return lean


def _plain(schema: Schema, definitions: Schema) -> Schema:
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    elif "anyOf" in schema:
        schema = schema["anyOf"][0] | schema
    plain: Schema = {key: schema[key] for key in ("type", "enum", "required") if key in schema}
    if "description" in schema and "properties" not in schema:
        plain["description"] = schema["description"]
    if "items" in schema:
        plain["items"] = _plain(schema["items"], definitions)
    if "properties" in schema:
        plain["properties"] = {k: _plain(v, definitions) for k, v in schema["properties"].items()}
    return plain
