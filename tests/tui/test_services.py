"""The Services pane, on states that are written out here. tests/cluster has it on a real session."""

import os
import subprocess
import sys
from types import SimpleNamespace

from seal.common.scrub import Scrubber
from seal.engine.cluster.kubectl import Container, Pod
from seal.engine.dashboard import services
from seal.engine.record.store import open_record
from seal.engine.tilt.declarations import Declarations, Reset, Service
from seal.engine.tilt.state import Build, Resource, State
from seal.tui.children import KEPT_LINES, Child
from tests.tui.driver import dashboard, has_ended, piloted

SECRET = "correct-horse-battery"


def resource(name, *, error=None, runtime="ok", restarts=None, trouble=None):
    container = Container(name, "id", "image", not trouble, restarts or 0, trouble)
    pod = Pod(f"{name}-5d8f", "default", 0, "Running", "Running", False, True, (container,), ())
    return Resource(
        name=name, targets=(), objects=(), disabled=False, starts_itself=True, updates_itself=True,
        building=False, pending=False, held_by=(), builds=(Build(1, 2, error, False),), runtime=runtime,
        ready_since=0, pods=() if restarts is None else (pod,), applied=0, deployed=({"data": SECRET},),
    )  # fmt: skip


def session(log_script):
    resources = [
        resource("(Tiltfile)"),
        resource("api", restarts=0),
        resource("db", restarts=4, runtime="error", trouble="CrashLoopBackOff"),
        resource("web", error=f"npm exited 1 with {SECRET}"),
        resource("seal_tests_run_api"),
        resource("seal_tests_verdict_api", error="2 tests failed"),
    ]
    api = Service("api", "", "api", False, None, None, None, ["seal_tests_run_api", "seal_tests_verdict_api"])
    declared = Declarations(True, "agent", [api], [Reset("api", "seal_reset_api", "", [])])
    return SimpleNamespace(
        port=10350,
        state=lambda: State({r.name: r for r in resources}, [], {}, {}, declared),
        ask_about_cluster=lambda: None,
        logs_command=lambda name, follow: ["sh", "-c", log_script],
    )


def show(live, monkeypatch):
    monkeypatch.setattr(services, "resolve_in_session", lambda *_: ({}, Scrubber([SECRET])))
    monkeypatch.setattr(
        services,
        "follow_session",
        lambda project, publish, stop: publish(services.read_session(project, live)),
    )


@piloted
async def test_services_are_shown_with_their_logs_and_without_their_secrets(checkout, tmp_path, monkeypatch):
    project = checkout.write({"Tiltfile": "", "services/api/Dockerfile": ""}).project
    with open_record(project, create=True) as record:
        record.save_reset("api", 0.5)
    live = session(f"echo $$ > {tmp_path}/pid; echo 'signed in with {SECRET}'; exec sleep 60")
    show(live, monkeypatch)
    async with dashboard(project, size=(200, 40)) as tui:
        await tui.sees("3 failing · Tilt on localhost:10350", "▌api", " web ")
        assert all(word in tui.line("▌api") for word in ("✓ ready", "1/1", "✗ failed", "just now"))
        assert all(word in tui.line(" db ") for word in ("✗ CrashLoopBackOff", "0/1", " 4 "))
        assert "seal_tests" not in tui.text and "Tiltfile" not in tui.text
        await tui.press("shift+tab", "G")
        await tui.sees("npm exited 1 with ***")
        await tui.press("l")
        await tui.sees("signed in with ***")
        await tui.press("escape")
        await tui.until(lambda: has_ended(tmp_path / "pid"))


@piloted
async def test_a_small_terminal_hides_no_failing_service(checkout, monkeypatch):
    project = checkout.write({"Tiltfile": "", "services/api/Dockerfile": ""}).project
    show(session("true"), monkeypatch)
    async with dashboard(project, size=(80, 24)) as tui:
        await tui.sees("✗ api tests failed  ✗ db CrashLoopBackOff  ✗ web build failed")
        await tui.press("shift+tab")
        await tui.sees("restarts", "0/1")


def test_a_flood_is_bounded_and_scrubbed_across_reads(tmp_path):
    script = (
        f"import sys; sys.stdout.write('token {SECRET}\\n' * 50_000 + 'x' * 3_000_000 + '\\nlast {SECRET}')"
    )
    ended, ending = os.pipe()
    child = Child(
        [sys.executable, "-c", script],
        tmp_path,
        scrubber=lambda: Scrubber([SECRET]),
        on_end=lambda: os.close(ending),
    )
    with open(ended) as waiting:
        waiting.read()
    count, lines = child.output.read()
    assert (count, len(lines), lines[-1]) == (50_002, KEPT_LINES, b"last ***")
    assert set(lines[:-2]) == {b"token ***"}
    assert lines[-2].endswith(b"x (cut)") and len(lines[-2]) < 3000


def test_a_crash_shows_no_local_variable(checkout):
    script = """
import os, sys
from seal.engine.project import find_project
from seal.tui.launch import open_dashboard
def crash():
    held = os.environ["HELD"]
    raise RuntimeError(f"broke at {len(held)}")
async def direct(app):
    app.call_later(crash)
sys.exit(open_dashboard(find_project(), director=direct))
"""
    checkout.promises({"api/list/there": "true"})
    command, environment = [sys.executable, "-c", script], {**os.environ, "HELD": SECRET}
    done = subprocess.run(
        command, cwd=checkout.root, env=environment, input="", capture_output=True, text=True, timeout=60
    )
    assert done.returncode == 1
    assert f"broke at {len(SECRET)}" in done.stderr
    assert SECRET not in done.stdout + done.stderr
