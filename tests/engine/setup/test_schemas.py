import json

import pytest
import typer
from jsonschema import Draft202012Validator

from seal.headless import app
from tests.projects import REPOSITORY

RED, GREEN = "cli/a/red", "cli/a/green"
# In order: the first run leaves the results that the others read.
USES = {
    "outcomes run": [["--shard", "1/1"], ["--all", "--confirm"], ["--all"], [], [GREEN]],
    "outcomes merge": [["tests-results"]],
    "outcomes explain": [[RED]],
    "outcomes diagnose": [[RED, "--runs", "2"]],
    "outcomes debug": [[GREEN]],
    "outcomes vet": [[GREEN]],
    "outcomes loop": [[], ["--diff", "2"]],
    "outcomes history": [[RED]],
    "outcomes report": [["--format", "markdown"]],
    "outcomes new": [["cli/a/new", "a new one"]],
    "outcomes translate": [["cli/a/new"]],
    "outcomes quarantine": [[RED, "it races"]],
    "outcomes review": [[GREEN], ["--touched"]],
    "outcomes touched": [[]],
    "outcomes": [[], ["--untranslated"]],
    "check": [[]],
    "doctor": [[]],
    "init": [["--yes"], ["--agent"]],
}


def json_commands():
    def walk(group, words):
        for name in group.list_commands(None):
            command = group.get_command(None, name)
            if any("--json" in parameter.opts for parameter in command.params):
                yield " ".join([*words, name])
            if isinstance(command, typer.core.TyperGroup) and name != "mcp":
                yield from walk(command, [*words, name])

    return set(walk(app._Lazy(), []))


def closed(schema):
    """A published schema leaves room for new fields. This one refuses a field that it does not name."""
    for name, definition in schema["$defs"].items():
        if "properties" in definition and f"#/$defs/{name}" not in json.dumps(
            [schema["allOf"], schema["anyOf"]]
        ):
            definition["additionalProperties"] = False
    return schema | {"unevaluatedProperties": False}


def test_every_json_command_prints_what_its_schema_says(checkout):
    assert json_commands() == set(USES)
    checkout.promises({RED: "false", GREEN: "true"}).commit()
    schemas = checkout.seal("schema").json
    any_output = Draft202012Validator(schemas["output"])
    for command, uses in USES.items():
        validator = Draft202012Validator(closed(schemas[command.replace(" ", "-")]))
        for arguments in uses:
            printed = checkout.seal(*command.split(), *arguments, "--json").json
            assert "error" not in printed, printed
            validator.validate(printed)
            any_output.validate(printed)
        validator.validate(checkout.seal(*command.split(), "--json", "--no-such-flag").json)
        assert not validator.is_valid({"schema": 1, "ok": True})


@pytest.mark.parametrize("file", ["outcomes/seal-test-config.json", "seal-credentials-config.json"])
def test_a_config_fits_its_schema_and_may_name_it(started, file):
    schema = started.seal("schema", file).json
    Draft202012Validator.check_schema(schema)
    validator = Draft202012Validator(schema)
    config = json.loads((REPOSITORY / "examples/todo" / file).read_text())
    validator.validate(config | {"$schema": "schema.json"})
    assert not validator.is_valid(config | {"runners": []})


def test_an_unknown_name_lists_the_others(checkout):
    ran = checkout.seal("schema", "nope")
    assert ran.code == 1
    assert "test-config, credentials-config, output" in ran.err
