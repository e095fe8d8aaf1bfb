"""Validation against the server's JSON Schemas and the specification's own. Nothing is ever fetched."""

import json
import re
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from mcp_types.methods import validate_server_result
from pydantic import ValidationError
from referencing import Registry

from seal.mcp.wire.messages import Json, listed, mapping

MAX_VALIDATION_SECONDS = 2
_BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)


class Unusable(Exception):
    """The schema cannot be applied: it is invalid, refers elsewhere, or never finishes."""


def resolved(schema: object, root: Json) -> Json:
    """`schema`, with a reference into its own document followed."""
    node = mapping(schema)
    reference = node.get("$ref")
    if not isinstance(reference, str) or not reference.startswith("#/"):
        return node
    found = root
    for key in reference[2:].split("/"):
        found = mapping(found.get(key))
    return {**found, **{key: value for key, value in node.items() if key != "$ref"}}


def as_declared(value: Any, schema: object, root: Json) -> Any:
    """A probe's value in the type that its schema declares. That decides what `1.10` or `no` means."""
    node = resolved(schema, root)
    branches = [node]
    for keyword in ("anyOf", "oneOf", "allOf"):
        branches += [resolved(item, root) for item in listed(node.get(keyword))]
    if isinstance(value, dict):
        known = {
            name: item for branch in branches for name, item in mapping(branch.get("properties")).items()
        }
        rest = node.get("additionalProperties")
        return {name: as_declared(item, known.get(name, rest), root) for name, item in value.items()}
    if isinstance(value, list):
        items = next((branch["items"] for branch in branches if "items" in branch), None)
        return [as_declared(item, items, root) for item in value]
    kinds = {str(kind) for branch in branches for kind in listed(branch.get("type")) or [branch.get("type")]}
    takes_number = bool(kinds & {"integer", "number"})
    if not isinstance(value, str):
        fits = value is None or ("boolean" in kinds if isinstance(value, bool) else takes_number)
        return json.dumps(value) if "string" in kinds and not fits else value
    if "string" in kinds:
        return value
    if takes_number and re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d\d?)?|0x[\da-fA-F]+", value):
        number = Decimal(int(value, 16) if "x" in value else value)
        return int(number) if number == int(number) else float(number)
    return _BOOLEANS.get(value.lower(), value) if "boolean" in kinds else value


def _dialect(schema: Json) -> Any:
    named = schema if isinstance(schema.get("$schema"), str) else {}
    return validator_for(named, default=Draft202012Validator)


def schema_problem(schema: object) -> str | None:
    if not isinstance(schema, dict):
        return "is not a JSON Schema object"
    # Formats are not asserted: patterns are ECMAScript's, and Python cannot compile them all.
    dialect = _dialect(schema)
    error = best_match(dialect(dialect.META_SCHEMA, registry=Registry()).iter_errors(schema))
    return f"is not valid JSON Schema at {error.json_path}" if error else None


def mismatch(schema: Json, value: Any) -> str | None:
    """Where `value` breaks `schema`. The value itself is never quoted."""
    try:
        with _time_limit():
            error = best_match(_dialect(schema)(schema, registry=Registry()).iter_errors(value))
    except Exception as problem:  # A bad schema can raise nearly anything from inside the library.
        raise Unusable from problem
    return f"{error.json_path} breaks `{error.validator}`" if error else None


@contextmanager
def _time_limit() -> Iterator[None]:
    """A backtracking `pattern` blocks the event loop, so only a signal can stop it."""

    def expire(*_: object) -> None:
        raise Unusable

    previous = signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, MAX_VALIDATION_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def result_problem(method: str, version: str, result: Json) -> str | None:
    """Where a result departs from the specification's schema for that revision."""
    try:
        validate_server_result(method, version, result)
    except ValidationError as error:
        first = error.errors()[0]
        # Capitalised parts name the members of a union, not fields.
        path = ".".join(str(part) for part in first["loc"] if not str(part)[:1].isupper())
        return f"`{path}`: {first['msg'].lower()}"
    return _encoding_problem(result)


def _encoding_problem(result: Json) -> str | None:
    """The specification's schema only annotates these fields as base64, so it takes any text."""
    blocks = [*listed(result.get("content")), *listed(result.get("contents"))]
    blocks += [mapping(message).get("content") for message in listed(result.get("messages"))]
    for block in map(mapping, blocks):
        field = "data" if block.get("type") in ("image", "audio") else "blob"
        encoded = mapping(block.get("resource", block)).get(field)
        if isinstance(encoded, str) and not re.fullmatch(r"[A-Za-z0-9+/\r\n]*={0,2}\s*", encoded):
            return f"`{field}`: it is not base64"
    return None
