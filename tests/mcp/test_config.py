"""Settings from the file, variables and flags, and what init does to the file."""

import io
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from seal.mcp import config
from seal.mcp.config_file import ConfigFile
from seal.mcp.schemas import as_declared

FILE = Path("seal-mcp.yaml")


def settings():
    return config.load(config.read_file(None), [])


def test_a_flag_beats_a_variable_which_beats_the_file(mcp, serve, monkeypatch):
    def gate(flags=""):
        return mcp(f"run --pack http --format json {flags}").json["gate"]["failUnder"]

    FILE.write_text(f"url: {serve().url}\n")
    assert gate() == "B"
    FILE.write_text(FILE.read_text() + "fail_under: a\n")
    assert gate() == "A"
    monkeypatch.setenv("SEAL_MCP_FAIL_UNDER", "C")
    assert gate() == "C"
    assert gate("--fail-under D") == "D"


def test_variables_nest_take_json_and_keep_the_users_names(monkeypatch):
    FILE.write_text("scope: {tools: {list: schema}}\nheaders: {authorization: old}\n")
    variables = {
        "SCOPE__ALLOW": '["sales.public."]',
        "SCOPE__TOOLS__describeTable": "tableName",
        "HEADERS__AUTHORIZATION": "{bearer}",
        "IDENTITIES__A": "1e5",
        "PROBES__add": '{"a": 1}',
        "UPSTREAM": "true",
        "URL": "",
    }
    for name, value in variables.items():
        monkeypatch.setenv(f"SEAL_MCP_{name}", value)
    found = settings()
    assert found.scope.allow == ["sales.public."]
    assert found.scope.tools == {"list": "schema", "describeTable": "tableName"}
    assert (found.headers, found.identities.a) == ({"Authorization": "{bearer}"}, "1e5")
    assert (found.probes, found.upstream, found.url) == ({"add": {"a": 1}}, True, None)


def test_a_config_elsewhere_can_name_the_applications_address(mcp, serve, monkeypatch):
    monkeypatch.setenv("SEAL_BASE_URL", serve().url.removesuffix("mcp"))
    Path("promise.yaml").write_text("url: ${SEAL_BASE_URL}/mcp\nfail_under: A\n")
    ended = mcp("run --config promise.yaml --format json --out results/report.json")
    assert (ended.code, ended.out, "Grade A*" in ended.err) == (0, "", True)


def test_a_file_reads_as_it_was_typed():
    text = (
        "\ufeffprotocol: 2025-11-25\n\nscope:\nprobes:\n  find: "
        "{on: 2024-01-15, at: 12:30, in: NO, zip: 01234, é: 1}\n"
    )
    FILE.write_bytes(text.replace("\n", "\r\n").encode())
    assert settings().protocol == "2025-11-25"
    assert settings().probes == {
        "find": {"on": "2024-01-15", "at": "12:30", "in": "NO", "zip": "01234", "é": 1}
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "neither `url` nor `start`"),
        (
            "start: x\nfail_undr: A\n",
            "seal-mcp.yaml:2: `fail_undr` is not a setting.\nDid you mean fail_under?",
        ),
        ("start: x\nscope:\n  alow: [a]\n", "seal-mcp.yaml:3: `scope.alow` is not a setting"),
        ("start: x\nfail_under: B+\n", "seal-mcp.yaml:2: `fail_under`: input should be 'A', 'B'"),
        ("fail_under: A\nfail_under: D\n", "seal-mcp.yaml:2: `fail_under` appears twice"),
        ("scope:\n\tallow: []\n", "seal-mcp.yaml:2: found character '\\t'"),
        ("env:\n  PASSWORD: *hunter2\n", "seal-mcp.yaml:2: found undefined alias.\n"),
        ("env:\n  PASSWORD: !hunter2\n", "a constructor for the tag.\n"),
        ("env:\n  PASSWORD: &hunter2\n", "seal-mcp.yaml:2: `env.PASSWORD`"),
        ("- url\n", "seal-mcp.yaml:1: expected `key: value`"),
        ("start: x\nenv:\n  BACKEND: {upstream}\n", "in quotes"),
        ("start: x\nheaders: {A: b}\n", "a stdio server takes no headers"),
        ("start: x\nrequire: [orgin]\n", "Did you mean origin?"),
        ("url: localhost:8080\n", "not an HTTP address"),
        ("url: ${NOT_SET_ANYWHERE}/mcp\n", "Set the variable NOT_SET_ANYWHERE"),
        ("a: &a [*a]\n", "nested aliases"),
        pytest.param("#" * 1_000_001, "larger than 1 MB", id="huge"),
    ],
)
def test_a_bad_file_is_exit_2_with_its_cause(mcp, text, message):
    FILE.write_text(text)
    ended = mcp("run --format json")
    assert (ended.code, ended.json["error"]["kind"], ended.json["ok"]) == (2, "config", False)
    assert message in ended.err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "Missing command"),
        ("run --nonsense", "No such option"),
        ("run --start x --fail-under E", "--fail-under: `fail_under`"),
        ("run --start x --scope-tool describe_table", "TOOL=PARAMETER"),
        ("run --config absent.yaml", "Cannot read absent.yaml"),
        ("run --start x --out seal-mcp.yaml", "would overwrite"),
        ("run --replay absent.json", "Cannot read absent.json"),
        ("init --yes", "--from-url"),
        ("init --ci jenkins", "github"),
    ],
)
def test_a_bad_command_line_is_exit_2_with_its_cause(mcp, line, message):
    ended = mcp(line)
    assert (ended.code, ended.out, message in ended.err, FILE.exists()) == (2, "", True, False)


def test_a_mistyped_variable_or_flag_is_named_in_json(mcp, monkeypatch):
    assert mcp("doctor --json --nonsense").json["error"]["kind"] == "usage"
    monkeypatch.setenv("SEAL_MCP_SCOPE_ALLOW", "sales.")
    assert mcp("doctor --json").json["error"]["message"].startswith("SEAL_MCP_SCOPE_ALLOW: ")


def test_a_tool_or_parameter_that_the_server_lacks_is_a_config_error(mcp, serve):
    url = serve().url
    for pair, hint in (("describe_tabel=table", "describe_table"), ("describe_table=tabel", "table")):
        ended = mcp(f"run --url {url} --scope-tool {pair}")
        assert (ended.code, f"Did you mean {hint}?" in ended.err) == (2, True)


def test_without_the_extra_it_says_how_to_install_it():
    program = "import sys; sys.modules['mcp'] = None; from seal.headless.main import main; main()"
    ended = subprocess.run([sys.executable, "-c", program, "mcp", "run"], capture_output=True, text=True)
    assert (ended.returncode, "pip install 'seal-gate[mcp] @ " in ended.stderr) == (4, True)


SPELLINGS = ["1.10", "010", "yes", "True", "1e3", "1.0e+3", "0x1F", "+1", ".inf", "2024-01-15", "null", "~"]


@pytest.mark.parametrize("text", SPELLINGS)
def test_text_is_never_respelt(text, monkeypatch):
    FILE.write_text(f"env:\n  V: &v {text}\n  7: x\nheaders: {{X-V: *v}}\nstub: {{replies: {{/: [1.50]}}}}\n")
    found = settings()
    assert (found.env, found.headers) == ({"V": text, "7": "x"}, {"X-V": text})
    assert found.stub.replies == {"/": [1.5]}
    if text not in ("null", "~"):
        FILE.write_text(f"identities:\n  a: {text}\nscope:\n  allow:\n  - {text}\n")
        monkeypatch.setenv("SEAL_MCP_SCOPE__DENY", text)
        found = settings()
        assert (found.identities.a, found.scope.allow, found.scope.deny) == (text, [text], [text])


@pytest.mark.parametrize(
    ("text", "kind", "sent"),
    [
        *((text, "string", text) for text in (*SPELLINGS[:-2], "12", "1.5", "true")),
        ("1.10", "number", 1.1),
        ("010", "integer", 10),
        ("1e3", "integer", 1000),
        ("yes", "boolean", True),
        ("False", "boolean", False),
        ("null", "string", None),
    ],
)
def test_a_probes_value_is_read_as_its_tool_declares(text, kind, sent):
    FILE.write_text(f"probes:\n  get:\n    x:\n    - {text}\n")
    schema = {"properties": {"x": {"type": "array", "items": {"anyOf": [{"type": kind}, {"type": "null"}]}}}}
    assert json.dumps(as_declared(settings().probes["get"], schema, schema)) == json.dumps({"x": [sent]})


def test_a_guess_that_did_not_work_is_saved_as_a_comment(mcp, serve):
    assert mcp("init --probes --write --yes", url=serve("scope-refuses-all").url).code == 0
    assert "describe_table" not in settings().probes
    assert "#   describe_table:\n#     table: sales.public.orders" in FILE.read_text()
    assert "needs no change" in mcp("init --probes --write --yes").err


def test_init_writes_only_when_told_to(mcp, serve):
    url = serve().url
    ended = mcp(f"init --from-url {url}")
    assert (ended.code, "Add --yes" in ended.err, FILE.exists()) == (2, True, False)
    printed = mcp(f"init --url {url} --probes --yes")
    assert (yaml.safe_load(printed.out)["probes"]["add"], FILE.exists()) == ({"a": 1, "b": 1}, False)


@pytest.mark.parametrize(("answer", "written"), [("y", True), ("n", False)])
def test_init_asks_at_a_terminal(mcp, serve, monkeypatch, answer, written):
    terminal = io.StringIO(answer + "\n")
    terminal.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", terminal)
    assert (mcp(f"init --from-url {serve().url}").code == 0, FILE.exists()) == (written, written)


def test_init_saves_flags_but_no_token(mcp, serve):
    url = serve(auth="tokens").url
    assert mcp(f"init --from-url {url} --header 'Authorization: Bearer user-a-token-1234' --yes").code == 0
    headers = {"Authorization": "${MCP_AUTHORIZATION}"}
    assert yaml.safe_load(FILE.read_text()) == {"fail_under": "B", "url": url, "headers": headers}


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_init_keeps_every_line_that_a_person_wrote(mcp, serve, mark, newline):
    head = f"{mark}# Ours — keep.\nurl: {serve().url}  # dev\nprobes:\n    add: {{a: 40, b: 2}}  # known\n"
    head, tail = head.replace("\n", newline), f"# The gate.{newline}fail_under: A{newline}"
    FILE.write_bytes((head + tail).encode())
    assert mcp("init --probes --write --yes").code == 0
    text = FILE.read_bytes().decode()
    assert (text.startswith(head), text.endswith(tail)) == (True, True)
    assert text.count("\n") == text.count(newline)
    assert (settings().probes["add"], len(settings().probes)) == ({"a": 40, "b": 2}, 4)
    assert "needs no change" in mcp("init --probes --write --yes").err


@pytest.mark.parametrize(
    "old", ["probes:", "probes: {}", "probes: {a: {}}", "probes:\n  a:", "probes:\n  a:\n    q: |\n      x"]
)
def test_a_key_is_set_whatever_shape_it_had(old):
    file = ConfigFile.parse(FILE, f"{old}\n# Next.\nurl: u")
    probes = {**(file.data["probes"] or {}), "b": {"n": "1"}}
    edited = file.with_value("probes", probes)
    assert (yaml.safe_load(edited.text), "# Next." in edited.text) == ({"probes": probes, "url": "u"}, True)
