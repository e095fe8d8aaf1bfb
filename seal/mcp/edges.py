"""Values at and past the edge of what a parameter takes: empty, quoted and out of range."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from seal.mcp.samples import MAX_LENGTH, flattened
from seal.mcp.scope_names import MADE_UP
from seal.mcp.tools import Tool, words_in
from seal.mcp.wire.messages import Json, listed, mapping

QUOTED = "holding quotes"
MAX_CALLS = 60
MAX_DEPTH = 3
# An empty host or another port would send the server somewhere else.
_ADDRESSES = {"url", "urls", "uri", "host", "hosts", "hostname", "port", "ip", "ipv", "endpoint", "domain"}
# A huge count or duration would only tie up a sound server, so just these are given a huge number.
_POSITIONS = {"id", "index", "offset", "page", "position", "line", "row", "year"}

Edge = tuple[str, str, Any]


def edge_arguments(tool: Tool, working: Json) -> Iterator[tuple[str, Json]]:
    """A working call with one value changed, and what the change is. The schema may allow it or not."""
    for name, how, arguments in islice(_of_object(tool, tool.schema, working, 0), MAX_CALLS):
        yield f"with `{name}` {how}", arguments


def _of_object(tool: Tool, schema: Json, value: Json, depth: int) -> Iterator[Edge]:
    properties = mapping(schema.get("properties"))
    for name in sorted(properties, key=lambda name: name not in value):
        for inner, how, edge in _of(tool, properties[name], name, value.get(name), depth):
            if edge != value.get(name):
                yield f"{name}.{inner}" if inner else name, how, {**value, name: edge}


def _of(tool: Tool, raw: object, name: str, value: Any, depth: int) -> Iterator[Edge]:
    schema = flattened(raw, tool.schema)
    words = {*words_in(name), *words_in(str(schema.get("format", "")))}
    if depth > MAX_DEPTH or "enum" in schema or "const" in schema or words & _ADDRESSES:
        return
    kinds = listed(schema.get("type")) or [schema.get("type")]
    edges: dict[str, Any] = {}
    if "string" in kinds:
        text = value if isinstance(value, str) else MADE_UP
        edges = {} if tool.may_destroy else {"empty": ""}
        edges[QUOTED] = text + "'\""
        if (longest := _bound(schema, "maxLength")) is not None and longest <= MAX_LENGTH * 100:
            edges["too long"] = text.ljust(int(longest) + 1, "x")
    elif "integer" in kinds or "number" in kinds:
        edges = {} if tool.may_destroy else _numbers(schema, words)
    elif "array" in kinds:
        edges = {} if tool.may_destroy else {"empty": []}
        items = listed(value)
        if items and (most := _bound(schema, "maxItems")) is not None and most <= MAX_LENGTH:
            edges["too long"] = items[:1] * (int(most) + 1)
        for inner, how, edge in _of(tool, schema.get("items"), name, next(iter(items), None), depth + 1):
            yield inner or "0", how, [edge, *items[1:]]
    elif isinstance(value, dict):
        yield from _of_object(tool, schema, value, depth + 1)
    for how, edge in edges.items():
        yield "", how, edge


def _numbers(schema: Json, words: set[str]) -> dict[str, float]:
    edges: dict[str, float] = {"zero": 0, "negative": -1}
    for keyword, step, how in (
        ("minimum", -1, "below its minimum"),
        ("exclusiveMinimum", 0, "below its minimum"),
        ("maximum", 1, "above its maximum"),
        ("exclusiveMaximum", 0, "above its maximum"),
    ):
        if (bound := _bound(schema, keyword)) is not None:
            edges[how] = bound + step
    if words & _POSITIONS and "above its maximum" not in edges:
        edges["huge"] = 2**63
    return {how: number for number, how in {number: how for how, number in edges.items()}.items()}


def _bound(schema: Json, keyword: str) -> float | None:
    """A bound at the limit of an integer type is not a real bound."""
    bound: Any = schema.get(keyword)
    return bound if type(bound) in (int, float) and abs(bound) < 2**31 - 1 else None
