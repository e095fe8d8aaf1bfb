"""JSON Schemas, generated from the config models and from each command's `Document`."""

from importlib import import_module
from typing import Any

from pydantic import TypeAdapter

from seal.common.errors import SealError
from seal.engine.credentials.config import CredentialsConfig
from seal.engine.tree.config import TreeConfig
from seal.headless.app import COMMANDS, OUTCOME_COMMANDS
from seal.headless.output import SCHEMA, Envelope

Schema = dict[str, Any]

ANY_OUTPUT = "output"
_DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
_CONFIGS: dict[str, type] = {"test-config": TreeConfig, "credentials-config": CredentialsConfig}


def documents() -> dict[str, type]:
    """The `Document` of each command that has one, by the command's words joined with hyphens."""
    modules = COMMANDS | {f"outcomes-{name}": module for name, module in OUTCOME_COMMANDS.items()}
    found = {name: import_module(f"seal.headless.commands.{module}") for name, module in modules.items()}
    return {name: module.Document for name, module in found.items() if hasattr(module, "Document")}


def schema_names() -> list[str]:
    return [*_CONFIGS, ANY_OUTPUT, *documents()]


def schema_of(asked: str) -> Schema:
    """A config file may be named by its file name too."""
    name = "-".join(asked.rpartition("/")[2].split()).removeprefix("seal-").removesuffix(".json")
    if name in _CONFIGS:
        schema = TypeAdapter(_CONFIGS[name]).json_schema()
        schema["properties"]["$schema"] = {"type": "string", "description": "For editors. Seal ignores it."}
        return _DIALECT | schema | {"title": f"seal-{name}.json"}
    known = documents()
    if name == ANY_OUTPUT:
        return _output_schema("seal --json", list(dict.fromkeys(known.values())))
    if name not in known:
        raise SealError(
            "usage", f"There is no schema `{asked}`.", f"Name one of: {', '.join(schema_names())}."
        )
    return _output_schema(f"seal {name.replace('-', ' ')} --json", [known[name]])


def _output_schema(title: str, shapes: list[type]) -> Schema:
    """The envelope, and in it either an error or one of `shapes`."""
    adapters: list[Any] = [
        (index, "serialization", TypeAdapter(shape)) for index, shape in enumerate([Envelope, *shapes])
    ]
    parts, definitions = TypeAdapter.json_schemas(adapters)
    envelope, *results = parts.values()
    failure = {"required": ["error"], "properties": {"ok": {"const": False}}}
    body = {"allOf": [envelope], "properties": {"schema": {"const": SCHEMA}}, "anyOf": [*results, failure]}
    return _DIALECT | {"title": title, "type": "object"} | body | definitions
