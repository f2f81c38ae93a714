"""Tools' arguments as JSON Schema, with only what the model needs: every request carries them."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

Schema = dict[str, Any]


def schema_of(arguments: type[BaseModel]) -> Schema:
    schema = arguments.model_json_schema()
    return _plain(schema, schema.get("$defs", {}))


def without_repeats(schema: Schema, earlier: Mapping[str, Schema]) -> Schema:
    """A copy that only names the fields which its list takes over from an earlier tool's list."""
    fields = dict(schema["properties"])
    for name, entry in _entries(schema):
        own = entry["properties"]
        for tool, other in ((t, e) for t, each in earlier.items() for _, e in _entries(each)):
            if other["properties"].items() <= own.items():
                named = own | {field: {} for field in other["properties"]}
                items = entry | {"properties": named}
                fields[name] = fields[name] | {
                    "description": f"fields as in {tool}",
                    "items": items,
                }
    return schema | {"properties": fields}


def _entries(schema: Schema) -> Iterator[tuple[str, Schema]]:
    """Of each argument that is a list of objects."""
    for name, field in schema["properties"].items():
        if "properties" in field.get("items", {}):
            yield name, field["items"]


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
