"""What the grader never does, and how it ends when the server misbehaves."""

import base64
import json
import signal
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest

from seal.common.process import SEAL
from tests.mcp.support import IDENTITIES, check, codes, free_port, start, suggestion
from tests.waiting import eventually


def survivors():
    pids = Path("pids").read_text().replace(" ", ",")
    states = subprocess.run(["ps", "-o", "stat=", "-p", pids], capture_output=True, text=True).stdout
    return [state for state in states.split() if not state.startswith("Z")]


def called(grade):
    return {name for name, _ in grade.server.core.tools.called}


def test_a_tool_that_may_write_is_called_only_once_listed(grade):
    report = grade("lying-annotation", probes={"drop_table": {"table": "orders"}})
    assert called(grade) == {"add", "describe_table", "run_query"}
    assert report["warnings"][0]["tools"] == ["drop_table"]
    grade(allow_writes=["drop_table"], packs=["core"])
    assert ("drop_table", {"table": "sales.public.seal_probe"}) in grade.server.core.tools.called


def test_unannotated_tools_are_not_called_and_no_writer_is_suggested(grade):
    report = grade("unannotated", scope={})
    assert called(grade) == set()
    assert codes(report, "invalid-arguments") == {"no-callable-tool"}
    assert (report["grade"], report["exitCode"]) == (None, 3)
    assert suggestion(report, "allow-writes")["flags"] == [
        "--allow-write",
        "describe_table",
        "--allow-write",
        "run_query",
    ]
    assert "drop_table" not in json.dumps(report["suggestions"])


def test_a_template_is_not_filled_in_with_a_host(grade):
    grade(packs=["core"])
    assert {uri.partition(":")[0] for uri in grade.server.core.library.read} == {"docs", "seal-absent"}


def test_a_name_shared_with_a_tool_that_may_write_is_not_called(grade):
    grade("twin-name", packs=["core"])
    assert "add" not in called(grade)


@pytest.mark.parametrize("setup", [{"backend": False}, {"backend": True}])
def test_no_write_is_sent_until_a_read_has_reached_the_stub(grade, setup):
    report = grade("sql-elsewhere", "no-sql-guard", **setup)
    sent = {
        str(arguments.get("sql")) for name, arguments in grade.server.core.tools.called if name == "run_query"
    }
    assert sent - {"None", "{'wrong': 'type'}"} <= {
        "",
        "SELECT 1",
        "SELECT 1'\"",
        "SELECT seal_before_0 FROM sales.public.seal_absent",
    }
    assert check(report, "sql-write")["verdict"] == "inconclusive"


def test_it_follows_no_redirect_proxy_or_reference_to_another_server(mcp, serve, monkeypatch):
    other = serve()
    contacts = []
    other.verify_request = lambda *request: contacts.append(request)
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, other.url)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    server = serve()
    server.core.tools.definitions = serve("remote-ref", backend=other.url).core.tools.definitions
    assert codes(mcp(f"run --url {server.url} --format json").json, "output-schema") == {"unusable-schema"}
    server.redirect = other.url
    ended = mcp(f"run --url {server.url}")
    assert (ended.code, "HTTP 307" in ended.err, contacts) == (4, True, [])
    server.redirect = "/mcp/"
    assert mcp(f"run --url {server.url}").code == 0


def test_no_secret_reaches_a_report_or_the_terminal(mcp, serve):
    server = serve("echoes-token", "scope-refuses-all", auth="tokens")
    config = {"url": server.url, "identities": IDENTITIES, "headers": {"X-Tenant": "tenant-secret"}}
    config["scope"] = {"tools": {"describe_table": "table"}, "allow": ["sales."]}
    shown = [
        mcp(line, **config)
        for line in ("run", "run --out r.json", "doctor --json", "init --probes", "init --ci github")
    ]
    everything = "".join(ended.out + ended.err for ended in shown) + Path("r.json").read_text()
    assert "Caller: ***" in everything
    assert not [secret for secret in (*IDENTITIES.values(), "tenant-secret") if secret in everything]


def test_a_secret_is_masked_in_every_spelling_and_wherever_the_config_holds_it(mcp, serve, monkeypatch):
    password, nested = 'pa"ss/wörd&1', "inner-secret-value"
    monkeypatch.setenv("SHOP_DB", password)
    spellings = [json.dumps(password)[1:-1], base64.b64encode(password.encode()).decode(), quote(password)]
    Path("said").write_text("\n".join(spellings))
    crashed = mcp("run --out r.txt", start="cat said >&2; exit 1", env={"DB": "${SHOP_DB}"})
    assert crashed.err.count("| ***") == 3
    probes = {"add": {"login": {"password": nested}, "id": password}}
    config = {"url": serve().url, "probes": probes, "env": {"DB": "${SHOP_DB}"}}
    lines = ("run --pack core", "run --pack core --json", "init --probes", f"run --header A: Bearer {nested}")
    shown = "".join(ended.out + ended.err for ended in (mcp(line, **config) for line in lines))
    assert not [text for text in (password, nested, *spellings) if text in shown]


def test_secrets_in_the_start_command_are_withheld_and_asked_for_on_replay(mcp):
    command = f"API_TOKEN=abc {start()}"
    assert mcp("run --pack core --out r.json", start=command, env={"MODE": "hidden"}).code == 0
    settings = json.loads(Path("r.json").read_text())["settings"]
    assert (settings["start"], settings["env"]) == (f"API_TOKEN=*** {start()}", {"MODE": "[redacted]"})
    assert mcp("run --replay r.json").code == 0
    Path("seal-mcp.yaml").unlink()
    before, ended = Path("r.json").read_text(), mcp("run --replay r.json --out r.json")
    assert (ended.code, "withholds `start`" in ended.err, Path("r.json").read_text()) == (2, True, before)


def test_the_servers_text_cannot_drive_the_terminal(mcp, serve):
    url = serve("odd-name").url
    for command in ("doctor", "run"):
        out = mcp(f"{command} --url {url}").out
        assert "drop table\\x1b[2J" in out
        assert "\x1b" not in out


@pytest.mark.parametrize(
    ("fault", "over_http", "message"),
    [
        ("hangs", False, 'did not answer tools/call add within 0.3 s. The arguments were {"a": 1, "b": 1}'),
        ("hangs", True, "did not answer tools/call add within 0.3 s"),
        ("floods-bytes", False, "with over 2 MB"),
        ("floods-bytes", True, "with over 2 MB"),
        ("floods-messages", False, "with over 10000 messages"),
        ("endless-pages", False, "over 1000 pages"),
    ],
)
def test_a_server_that_hangs_or_floods_is_exit_4_and_leaves_nothing(
    mcp, monkeypatch, fault, over_http, message
):
    monkeypatch.setattr("seal.mcp.wire.process.GRACE_SECONDS", 0.1)
    port = free_port()
    config = {"start": start("--pids pids ignores-term", fault, f"--port {port}" * over_http)}
    config["url"] = f"http://127.0.0.1:{port}/mcp" if over_http else None
    config["limits"] = {"request_seconds": 0.3 if fault == "hangs" else 20, "reply_megabytes": 2}
    Path("report.json").write_text('{"grade": "A"}')
    ended = mcp("run --out report.json", **config)
    report = json.loads(Path("report.json").read_text())
    assert (ended.code, report["ok"], report["grade"]) == (4, False, None)
    assert message in report["error"]["message"]
    eventually(lambda: not survivors())


def test_a_pattern_that_never_finishes_is_given_up_on(grade, monkeypatch):
    monkeypatch.setattr("seal.mcp.schemas.MAX_VALIDATION_SECONDS", 0.1)
    assert codes(grade("slow-pattern", packs=["core"]), "output-schema") == {"unusable-schema"}


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"start": "no-such-program-here"}, "exited with status 127"),
        ({"start": "exec sleep 60", "limits": {"run_seconds": 0.1}}, "limits.run_seconds"),
        (
            {"start": "exec sleep 60", "url": True, "limits": {"start_seconds": 0.1}},
            "did not listen at `url` within",
        ),
        ({"url": True}, "cannot be reached"),
    ],
)
def test_a_server_that_never_comes_up_is_exit_4(mcp, config, message):
    url = {"url": f"http://127.0.0.1:{free_port()}/mcp"} if "url" in config else {}
    ended = mcp("run", **{**config, **url})
    assert (ended.code, message in ended.err) == (4, True)


def test_what_already_listens_is_not_graded_in_place_of_the_started_server(mcp, serve):
    server = serve()
    ended = mcp("run", start="touch started", url=server.url)
    assert (ended.code, server.requests, Path("started").exists()) == (4, 0, False)


def test_a_bug_in_the_grader_is_never_read_as_a_grade(mcp, serve, monkeypatch):
    monkeypatch.setattr("seal.mcp.packs.plan", lambda server: 1 / 0)
    ended = mcp(f"run --url {serve().url} --format json")
    assert (ended.code, ended.json["grade"]) == (4, None)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupt_or_a_kill_takes_the_server_along(number):
    Path("report.json").write_text('{"grade": "A"}')
    command = [*SEAL, "mcp", "run", "--out", "report.json", "--start", start("--pids pids hangs")]
    grader = subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    eventually(lambda: Path("pids").exists() and Path("pids").read_text())
    grader.send_signal(number)
    assert (grader.communicate()[1], grader.returncode) == (b"", -number)
    assert Path("report.json").read_text() == ""
    eventually(lambda: not survivors())
