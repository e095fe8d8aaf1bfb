"""Validation against the server's JSON Schemas and the specification's own. Nothing is ever fetched."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match
from jsonschema.validators import validator_for
from mcp_types.methods import validate_server_result
from pydantic import ValidationError
from referencing import Registry

from seal.mcp.wire.messages import Json, mapping

MAX_VALIDATION_SECONDS = 2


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
    """A backtracking `pattern` holds the event loop, so only a signal can stop it."""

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
    return None
