"""Tilt's output on its way out of `seal ci`, with a script in Tilt's place."""

import os
import select
import signal
import subprocess
import sys

import pytest

SECRET = "tide/pool+4417-xK9q"
GATE = f"""
import os, signal
from seal.engine.project import find_project
from seal.common.signals import Signalled
from seal.engine.tilt.child import running_tilt
from seal.engine.tilt.credential_agent import AGENT_VARIABLE, Kept, start_agent
def unwind(number, frame):
    raise Signalled(number)
signal.signal(signal.SIGINT, unwind)
agent = start_agent(Kept(None, {{"first": {SECRET!r}}}))
with running_tilt(find_project(), [], {{AGENT_VARIABLE: agent}}) as tilt:
    tilt.wait()
print("verdict")
"""


@pytest.fixture
def gate(checkout):
    def start(script, **options):
        checkout.write({"Tiltfile": "", "services/web/.env": "", "bin/tilt": f"#!/bin/sh\n{script}\n"})
        path = f"{checkout.root / 'bin'}{os.pathsep}{os.environ['PATH']}"
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        environment = {**os.environ, "PATH": path}
        return subprocess.Popen([sys.executable, "-c", GATE], cwd=checkout.root, env=environment, **options)

    return start


def read_until(descriptor, end):
    shown = b""
    while not shown.endswith(end):
        assert select.select([descriptor], [], [], 30)[0], shown
        shown += (chunk := os.read(descriptor, 1000))
        assert chunk, shown
    return shown


def test_each_stream_is_scrubbed_of_what_the_agent_knows_by_then(gate):
    learn = (
        "from seal.engine.tilt.credential_agent import *;"
        " ask_agent(os.environ[AGENT_VARIABLE], {'b': 'learnt-later'})"
    )
    script = f"""
        printf 'web │ a {SECRET[:8]}'; sleep 0.2; printf '{SECRET[8:11]}\\nweb │ {SECRET[11:]} b\\n'
        {sys.executable} -c "{learn}"
        echo 'tide%2fpool%2b4417-xK9q learnt-later' >&2; printf 'no line end '
    """
    out, err = gate(script).communicate(timeout=60)
    assert (out.decode(), err) == ("web │ a ***\nweb │ *** b\nno line end verdict\n", b"*** ***\n")


def test_a_terminal_stays_one_and_output_does_not_wait_for_more(gate):
    screen, terminal = os.openpty()
    script = (
        f"[ -t 1 ] && [ -t 2 ] && printf '\\033[31m{SECRET}\\033[0m\\n' && printf 'waiting' >&2; read -r _"
    )
    with gate(script, stdout=terminal, stderr=terminal):
        assert read_until(screen, b"waiting") == b"\x1b[31m***\x1b[0m\r\nwaiting"
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_tilt_ends_in_order_when_seal_is_stopped(gate, number):
    script = f"trap 'echo bye {SECRET}; echo done; exit' INT TERM; echo up; while :; do sleep 0.05; done"
    with gate(script) as seal:
        read_until(seal.stdout.fileno(), b"up\n")
        seal.send_signal(number)
        assert seal.communicate(timeout=60)[0] == b"bye ***\ndone\n"


def test_what_tilt_left_running_holds_nothing_up(gate, checkout):
    with gate("sleep 600 & echo $! >left; echo up") as seal:
        try:
            assert seal.communicate(timeout=15)[0] == b"up\nverdict\n"
        finally:
            os.kill(int((checkout.root / "left").read_text()), signal.SIGKILL)
