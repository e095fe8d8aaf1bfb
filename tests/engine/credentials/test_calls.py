import os
import select
import signal
import subprocess
import termios
from pathlib import Path

import pytest

from seal.common.errors import SealError
from tests.projects import SEAL
from tests.stores import calls, resolve, with_store
from tests.waiting import eventually

HANGS = '#!/bin/sh\nsleep 60 &\necho "$$ $! $2" > started.tmp; mv started.tmp started\nwait\n'


def failure(checkout):
    with pytest.raises(SealError) as raised:
        resolve(checkout)
    return f"{raised.value.message}\n{raised.value.fix}"


def assert_nothing_is_left(checkout):
    shell, child, env_file = (checkout.root / "started").read_text().split()
    listing = ["ps", "-o", "stat=", "-p", f"{shell},{child}"]
    eventually(lambda: all(s[0] == "Z" for s in subprocess.getoutput(" ".join(listing)).split()))
    assert not Path(env_file).parent.exists()


def test_a_missing_cli_gives_the_install_hint(checkout):
    with_store(checkout, "A=vault://db\n", cli="vaultctl", name="Team vault", install_hint="brew install it")
    assert failure(checkout) == (
        "services/api/.env:1: A needs Team vault (vault://), and `vaultctl` is not installed.\n"
        "brew install it"
    )


def test_a_failure_shows_scrubbed_stderr_and_no_stdout(checkout):
    script = """#!/bin/sh
    [ "$2" = shop-dev/db ] && { echo first-secret; exit; }
    echo half-secret; echo "denied after first-secret, half-secret" >&2; exit 3"""
    message = failure(with_store(checkout, "A=vault://db\nB=vault://token\n", script=script))
    assert message.startswith("services/api/.env:2: B: asked for `shop-dev/token`")
    assert "status 3" in message
    assert "denied after ***, ***" in message
    assert "-secret" not in message


@pytest.mark.parametrize(
    ("form", "script", "reason"),
    [
        ("get", "echo", "an empty value"),
        ("get", r"printf '\377'", "not UTF-8"),
        ("get", r"printf 'a\0b'", "NUL"),
        ("get", "yes", "more than 4 MiB"),
        ("fetch", "echo other=hunter2", "no value"),
        ("fetch", "echo shop-dev/db=hunter2; echo hunter2 continued", "line 2 of its output"),
        ("resolve", 'cat "$2"', "unresolved"),
        ("run", "true", "did not run"),
        ("run", 'shift 2; "$@"', "no value"),
    ],
)
def test_there_is_no_fallback_value(checkout, monkeypatch, form, script, reason):
    monkeypatch.setenv("A", "from the shell")
    message = failure(with_store(checkout, "A=vault://db\n", form, f"#!/bin/sh\n{script}\n"))
    assert reason in message
    assert "hunter2" not in message


def test_the_first_call_is_alone_and_the_rest_overlap_up_to_the_limit(checkout):
    # Every later call waits until three have begun, so this ends only if they really run side by side.
    script = """#!/bin/sh
    echo + >> calls.log
    [ "$2" = shop-dev/0 ] || until [ "$(grep -c + calls.log)" -ge 4 ]; do sleep 0.01; done
    echo - >> calls.log; echo value"""
    env = "".join(f"K{n}=vault://{n}\n" for n in range(9))
    assert len(resolve(with_store(checkout, env, script=script, max_parallel=3, timeout_seconds=20))) == 9
    marks = "".join(calls(checkout))
    assert marks.startswith("+-+++")
    assert max(marks[:n].count("+") - marks[:n].count("-") for n in range(len(marks))) == 3


def test_an_agent_that_keeps_the_pipes_open_is_not_waited_for(checkout):
    script = "#!/bin/sh\nsleep 60 &\necho $!\n"
    agent = int(resolve(with_store(checkout, "A=vault://db\n", script=script, timeout_seconds=20))["A"])
    os.kill(agent, signal.SIGKILL)


def test_a_provider_that_hangs_is_ended(checkout):
    with_store(checkout, "A=vault://db\n", "resolve", HANGS, timeout_seconds=0.5)
    assert "no answer within 0.5 s (its `timeout_seconds`)" in failure(checkout)
    assert_nothing_is_left(checkout)


def test_an_interrupt_leaves_no_process_or_file(checkout):
    with_store(checkout, "A=vault://db\n", "run", HANGS)
    with checkout.start("run", "--", "true", cwd="services/api") as seal:
        eventually((checkout.root / "started").exists)
        seal.send_signal(signal.SIGINT)
        assert seal.communicate(timeout=20) == ("", "")
    assert seal.returncode == -signal.SIGINT
    assert_nothing_is_left(checkout)


@pytest.fixture
def at_terminal(checkout):
    """Starts `seal run -- printenv A` as the foreground job of a new terminal."""
    ours, theirs = os.openpty()
    started = []

    def start():
        # A session leader takes the first terminal that it opens as its own.
        words = ["sh", "-c", 'exec "$@" <>"$0"', os.ttyname(theirs), SEAL, "run", "printenv", "A"]
        options = {
            "cwd": checkout.root / "services/api",
            "start_new_session": True,
            "stdout": subprocess.PIPE,
        }
        started.append(subprocess.Popen(words, **options))
        return started[0], ours

    yield start
    started[0].kill()
    started[0].communicate()
    os.close(ours)
    os.close(theirs)


def test_the_first_call_may_ask_at_the_terminal(checkout, at_terminal):
    script = '#!/bin/sh\nprintf "Unlock: " >&2; read -r word; echo "opened with $word"\n'
    with_store(checkout, "A=vault://db\n", script=script)
    seal, terminal = at_terminal()
    assert select.select([terminal], [], [], 20)[0]
    assert os.read(terminal, 100) == b"Unlock: "
    os.write(terminal, b"sesame\n")
    assert seal.communicate(timeout=20)[0] == b"opened with sesame\n"


def test_a_prompt_that_is_cut_short_leaves_the_terminal_as_it_was(checkout, at_terminal):
    with_store(checkout, "A=vault://db\n", "resolve", HANGS.replace("sleep", "stty -echo; sleep"))
    seal, terminal = at_terminal()
    eventually((checkout.root / "started").exists)
    assert not termios.tcgetattr(terminal)[3] & termios.ECHO
    seal.terminate()
    assert seal.wait(20) == -signal.SIGTERM
    assert termios.tcgetattr(terminal)[3] & termios.ECHO
    assert_nothing_is_left(checkout)
