"""Makes up arguments from a tool's schema: ones that should work, and ones that must not."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from seal.common.text import map_strings
from seal.mcp.schemas import Unusable, mismatch, resolved
from seal.mcp.scope_names import MADE_UP
from seal.mcp.tools import Tool
from seal.mcp.wire.messages import Json, listed, mapping

ATTEMPTS = 3
MAX_DEPTH = 6
MAX_LENGTH = 1000
# Addresses use reserved names, so a tool that follows one reaches nobody.
_FORMATS = {
    "date": "2024-01-15",
    "date-time": "2024-01-15T12:00:00Z",
    "time": "12:00:00Z",
    "duration": "PT1M",
    "email": "probe@seal.invalid",
    "hostname": "seal.invalid",
    "uri": "https://seal.invalid/",
    "url": "https://seal.invalid/",
    "uuid": "00000000-0000-4000-8000-000000000000",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
}
_BY_NAME = {"timezone": "UTC", "time": "12:00", "path": ".", "directory": ".", "host": "seal.invalid"}
_BY_PATTERN = ("a", "A", "1", "a1", "AA", "AAA", "12345", "a.b", "a.b.c", "a-1", "A-1", "a/b", "2024-01-15")
_EXAMPLE = re.compile(
    r"""(?i)(?:e\.g\.|example|such as|like)[,: ]*(?:["'`]([^"'`]{1,80})["'`]|([\w./:-]*\w))"""
)


def valid_arguments(tool: Tool, fixed: Json) -> list[Json]:
    """A few calls worth trying, the likeliest first. `fixed` holds values that the caller has chosen."""
    attempts: list[Json] = []
    for attempt in range(ATTEMPTS):
        arguments = mapping(_sample({**tool.schema, "type": "object"}, tool.schema, "", attempt, 0)) | fixed
        if not tool.seems_to_read:
            arguments = _naming_nothing_real(tool, arguments) | fixed
        if arguments not in attempts:
            attempts.append(arguments)
    return sorted(attempts, key=lambda arguments: breaks_schema(tool, arguments))


def _naming_nothing_real(tool: Tool, arguments: Json) -> Json:
    """Examples and guesses such as `.` may really exist, so a tool that writes gets none."""
    for name in arguments:
        changed = {**arguments, name: map_strings(arguments[name], _made_up_name)}
        arguments = arguments if breaks_schema(tool, changed) else changed
    return arguments


def _made_up_name(text: str, key: str) -> str:
    return text if text in _FORMATS.values() else MADE_UP


def breaks_schema(tool: Tool, arguments: Json) -> bool:
    with suppress(Unusable):
        return mismatch(tool.schema, arguments) is not None
    return False


def invalid_arguments(tool: Tool, working: Json) -> Iterator[tuple[str, Json]]:
    """A working call with one thing changed that its schema forbids, and what that is."""
    if breaks_schema(tool, working):
        return
    changes = [(f"without `{name}`", {k: v for k, v in working.items() if k != name}) for name in working]
    retyped, unlisted = [], []
    for name, schema in sorted(tool.parameters.items(), key=lambda item: item[0] not in working):
        wrong = "not-an-object" if "object" in str(schema.get("type")) else {"wrong": "type"}
        retyped.append((f"with `{name}` of the wrong type", {**working, name: wrong}))
        if "enum" in schema:
            unlisted.append((f"with `{name}` outside its enum", {**working, name: "not-in-the-enum"}))
    for kind in (changes, retyped, unlisted):
        yield from [change for change in kind[:8] if breaks_schema(tool, change[1])][:2]


def flattened(raw: object, root: Json) -> Json:
    """One schema in place of several: all of an `allOf`, and the first choice that is not null."""
    schema = resolved(raw, root)
    for keyword in ("allOf", "anyOf", "oneOf"):
        branches = [b for b in listed(schema.get(keyword)) if mapping(b).get("type") != "null"]
        for branch in branches if keyword == "allOf" else branches[:1]:
            schema = _combined(schema, resolved(branch, root))
    return schema


def _sample(raw: object, root: Json, name: str, attempt: int, depth: int) -> Any:
    schema = flattened(raw, root)
    if depth > MAX_DEPTH:
        return None
    if "const" in schema:
        return schema["const"]
    offered = [*listed(schema.get("examples")), schema.get("default"), *listed(schema.get("enum"))]
    # An example address could be anybody's.
    options = [
        value for value in offered if value is not None and ("enum" in schema or "://" not in str(value))
    ]
    if "enum" not in schema or not options:
        options += _made_up(schema, root, name, attempt, depth)
    return options[min(attempt, len(options) - 1)]


def _made_up(schema: Json, root: Json, name: str, attempt: int, depth: int) -> list[Any]:
    declared = [kind for kind in listed(schema.get("type")) or [schema.get("type")] if kind != "null"]
    match declared[0] if declared else "null":
        case "null":
            return [None]
        case "boolean":
            return [False]
        case "integer" | "number":
            return [_number(schema)]
        case "array":
            items = listed(schema.get("prefixItems")) or [schema.get("items")] * min(
                _size(schema, "minItems", 1), 5
            )
            values = [_sample(item, root, name, attempt + n, depth + 1) for n, item in enumerate(items)]
            return [values if depth < MAX_DEPTH - 2 else []]
        case kind if kind == "object" or "properties" in schema:
            properties = mapping(schema.get("properties"))
            required = [key for key in listed(schema.get("required")) if isinstance(key, str)]
            return [{key: _sample(properties.get(key), root, key, attempt, depth + 1) for key in required}]
    return _strings(schema, name.lower())


def _strings(schema: Json, name: str) -> list[str]:
    if known := _FORMATS.get(str(schema.get("format"))):
        return [known]
    described = [quoted or bare for quoted, bare in _EXAMPLE.findall(str(schema.get("description", "")))]
    guesses = [text for text in described[:1] if "://" not in text]
    guesses += [value for word, value in {**_FORMATS, **_BY_NAME}.items() if name.endswith(word)][:1]
    guesses.append(
        "example".ljust(_size(schema, "minLength", 0), "x")[: _size(schema, "maxLength", MAX_LENGTH)]
    )
    with suppress(Unusable):
        rules: Json = {key: schema[key] for key in ("pattern", "minLength", "maxLength") if key in schema}
        candidates = [*guesses, *(_BY_PATTERN if "pattern" in rules else ())]
        return [text for text in candidates if not mismatch(rules, text)] or guesses
    return guesses


def _number(schema: Json) -> float:
    bounds = {key: v for key, v in schema.items() if type(v) in (int, float) and abs(v) < 1e15}
    low = bounds.get("minimum", bounds.get("exclusiveMinimum", -math.inf))
    high = bounds.get("maximum", bounds.get("exclusiveMaximum", math.inf))
    step = bounds.get("multipleOf") or 1
    near = math.ceil(min(max(1, low), high) / step) * step
    inside = (value for value in (near, near + step, near - step) if low <= value <= high)
    excluded = (bounds.get("exclusiveMinimum"), bounds.get("exclusiveMaximum"))
    return next((value for value in inside if value not in excluded), float((low + high) / 2))


def _combined(schema: Json, branch: Json) -> Json:
    both = {**branch, **schema}
    if "properties" in branch or "required" in branch:
        both["properties"] = {**mapping(branch.get("properties")), **mapping(schema.get("properties"))}
        both["required"] = [*listed(schema.get("required")), *listed(branch.get("required"))]
    return both


def _size(schema: Json, keyword: str, default: int) -> int:
    value = schema.get(keyword)
    return min(value, MAX_LENGTH) if isinstance(value, int) and value > 0 else default
