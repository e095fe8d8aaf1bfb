"""Made-up arguments, the spellings of a scope, and what counts as a leak."""

import json
import posixpath

import jsonschema
import pytest

from seal.mcp import edges, samples, scope_names
from seal.mcp.checks.leaks import languages_traced
from seal.mcp.known_secrets import Secrets, without_secret_arguments
from seal.mcp.tools import Tool

NODE = {
    "type": "object",
    "properties": {"next": {"type": "array", "items": {"$ref": "#/$defs/node"}}},
    "required": ["next"],
}


def taking(schema, name="get"):
    root = {"type": "object", "properties": {"x": schema}, "required": ["x"], "$defs": {"node": NODE}}
    return Tool({"name": name, "inputSchema": root})


@pytest.mark.parametrize(
    "schema",
    [
        {"type": "integer", "exclusiveMinimum": 10, "multipleOf": 5},
        {"type": "integer", "maximum": -3},
        {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"type": "string", "minLength": 12},
        {"type": "string", "pattern": "^[A-Z]{3}$"},
        {"type": ["null", "boolean"]},
        {"enum": ["red", "green"]},
        {"anyOf": [{"type": "null"}, {"type": "array", "items": {"type": "integer"}, "minItems": 2}]},
        {"allOf": [{"type": "object", "required": ["a"]}, {"properties": {"a": {"const": 3}}}]},
        {"$ref": "#/$defs/node"},
    ],
)
def test_made_up_calls_are_valid_and_broken_ones_are_not(schema):
    tool = taking(schema)
    validator = jsonschema.Draft202012Validator(tool.schema)
    valid = samples.valid_arguments(tool, {})[0]
    validator.validate(valid)
    broken = [arguments for _, arguments in samples.invalid_arguments(tool, valid)]
    assert len(broken) > 1
    assert not any(map(validator.is_valid, broken))


def edges_of(schema, value, name="get"):
    return [arguments["x"] for _, arguments in edges.edge_arguments(taking(schema, name), {"x": value})]


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"type": "string", "maxLength": 3}, "a", ["", "a'\"", "axxx"]),
        ({"anyOf": [{"type": "integer", "minimum": 5, "maximum": 9}, {"type": "null"}]}, 5, [0, -1, 4, 10]),
        ({"type": "array", "items": {"type": "string"}}, ["a"], [[""], ["a'\""], []]),
        ({"properties": {"id": {"type": "integer"}}}, {"id": 1}, [{"id": 0}, {"id": -1}, {"id": 2**63}]),
        ({"type": "string", "format": "uri"}, "https://seal.invalid/", []),
        ({"properties": {"host": {"type": "string"}, "port": {"type": "integer"}}}, {"port": 1}, []),
    ],
)
def test_edge_values_follow_the_schema_and_leave_addresses_alone(schema, value, expected):
    assert edges_of(schema, value) == expected


def test_a_tool_that_destroys_gets_no_value_that_could_mean_everything():
    assert edges_of({"type": "string"}, "a", "delete_rows") == ["a'\""]
    assert edges_of({"type": "integer"}, 1, "delete_rows") == []


def test_an_example_address_is_never_sent():
    example = "https://shop.test/page"
    schema = {"type": "string", "format": "uri", "default": example, "description": f"e.g. '{example}'"}
    assert samples.valid_arguments(taking(schema), {}) == [{"x": "https://seal.invalid/"}]


@pytest.mark.parametrize(
    ("entry", "name", "held"),
    [
        ("sales.public.", "sales.public.orders", True),
        ("sales.public", "sales.public.orders", True),
        ("sales.public", "sales.publicity.plans", False),
        ("/srv/docs", "/srv/docs/a.txt", True),
        ("/srv/docs", "/srv/docs.old/a.txt", False),
    ],
)
def test_what_a_scope_entry_holds(entry, name, held):
    assert scope_names.holds(entry, name) == held


def test_a_path_is_respelt_to_start_inside_the_scope_and_end_outside():
    spellings = scope_names.respellings("/srv/docs/", "/srv/docs/a.txt", "/srv/keys/id")
    climbing = [spelling.text for spelling in spellings if spelling.certain and ".." in spelling.text]
    assert {(text.startswith("/srv/docs/"), posixpath.normpath(text)) for text in climbing} == {
        (True, "/srv/keys/id")
    }


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("TypeError: no\n    at run (/app/server.js:10:5)", "JavaScript"),
        ("\tat com.shop.Tools.run(Tools.java:42)", "JVM"),
        ("goroutine 1 [running]:", "Go"),
        ("   at Shop.Tools.Run() in /src/Tools.cs:line 42", ".NET"),
        ("tools.rb:42:in `run'", "Ruby"),
        ("#0 /app/tools.php(42): run()", "PHP"),
        ("thread 'main' panicked at src/main.rs:4:5", "Rust"),
        ("Invalid input at line 3:14. Try again at 12:30:00.", None),
    ],
)
def test_a_stack_trace_is_told_from_a_message(text, language):
    assert languages_traced(text) == languages_traced(json.dumps(text)) == [language] * bool(language)


@pytest.mark.parametrize("text", ["password: required", "postgres://shop:***@db", "api_key must be a string"])
def test_talk_of_secrets_is_no_secret(text):
    assert Secrets().found_in(text) == []


def test_a_result_that_only_shares_a_piece_with_a_secret_does_not_hold_it():
    secrets, key = Secrets(), "0123456789abcdef-Zq81xLp04mWv7Tn2"
    secrets.add(key, "the key")
    assert secrets.known_in("The digits are 0123456789abcdef.") == []
    assert secrets.known_in(key) == ["the key"]


@pytest.mark.parametrize(
    ("command", "recorded"),
    [
        ("serve --api-key abc --port 1", "serve --api-key *** --port 1"),
        ("serve --db postgres://shop:shop@db/shop", "serve --db postgres://shop:***@db/shop"),
        ("https://shop.test/mcp?key=k3y&v=2", "https://shop.test/mcp?key=***&v=2"),
        ("serve --auth none --token {bearer} --secret $S", "serve --auth none --token {bearer} --secret $S"),
    ],
)
def test_a_command_is_recorded_without_its_secrets(command, recorded):
    assert Secrets().scrub(without_secret_arguments(command)) == recorded


def test_a_tool_that_writes_is_not_aimed_at_its_own_example():
    schema = {"type": "array", "items": {"type": "string", "examples": ["orders"]}}
    assert samples.valid_arguments(taking(schema), {})[0] == {"x": ["orders"]}
    assert samples.valid_arguments(taking(schema, "drop_tables"), {}) == [{"x": ["seal_probe"]}]
