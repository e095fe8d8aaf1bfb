"""What is true of every command."""

import json
import subprocess
import sys

import pytest

from seal.headless.app import COMMANDS, OUTCOME_COMMANDS
from seal.install import version

# Stands where Tilt would, to show what reaches it.
RECORDER = f"""#!{sys.executable}
import json, os, sys
seen = {{name: os.environ.get(name) for name in ("SEAL_CI", "SEAL_CLI", "IS_BUILD_OR_TEST")}}
with open(os.environ["CALLS"], "a") as calls:
    print(json.dumps({{"words": sys.argv[1:], "cwd": os.getcwd(), **seen}}), file=calls)
sys.exit(0 if "tiltfile-result" in sys.argv else int(os.environ.get("TILT_EXITS", 0)))
"""


@pytest.fixture
def recorded(checkout, tmp_path, monkeypatch):
    files = {"Tiltfile": "", "services/api/.env": "", "k8s/dev/kustomization.yaml": "resources: []\n"}
    checkout.write(files | {"../bin/tilt": RECORDER})
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setenv("CALLS", str(tmp_path / "calls"))
    return lambda: [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]


@pytest.mark.parametrize("command", ["up", "ci"])
def test_all_but_seals_one_flag_reaches_tilt_byte_for_byte(checkout, recorded, command):
    rest = ["--port=1", "a b", "", "--", "--credentials_env", "theirs", "--", "--help", "é"]
    ran = checkout.spawn(command, rest[0], "--credentials_env=dev", *rest[1:], cwd="services/api")
    assert ran.code == 0, ran.err
    discovery, session = recorded()
    assert (discovery["words"][:2], discovery["IS_BUILD_OR_TEST"]) == (["alpha", "tiltfile-result"], "1")
    assert (session["words"], session["cwd"]) == ([command, *rest], str(checkout.root))
    assert (session["SEAL_CI"], session["IS_BUILD_OR_TEST"]) == ("1" if command == "ci" else None, None)
    assert subprocess.run(f"{session['SEAL_CLI']} --version", shell=True, capture_output=True).returncode == 0


def test_tilt_finds_this_seal_and_the_users_own_python(checkout, recorded, tmp_path):
    tilt = "#!/bin/sh\n[ $1 = up ] && seal --version && command -v python3; true\n"
    checkout.write({"../bin/tilt": tilt, "../bin/python3": "#!/bin/sh\n"})
    ran = checkout.spawn("up", env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"})
    assert ran.out.splitlines() == [f"seal {version()}", f"{tmp_path}/bin/python3"]


def test_a_tilt_that_exits_0_opens_no_gate_and_one_that_fails_is_exit_1(checkout, recorded):
    assert checkout.spawn("ci", env={"TILT_EXITS": "7"}).code == 1
    checkout.promises({"g/e/it": "true"}).write({".github/CODEOWNERS": "* @example/owners\n"}).commit()
    assert checkout.seal("outcomes", "run", "--all").code == 0
    assert checkout.spawn("ci").code == 1
    ran = checkout.spawn("ci", "--", "--run_outcomes", "false")
    assert ran.code == 0
    assert "no verdict on the promises" in ran.out


def test_the_gate_starts_nothing_while_a_check_fails(checkout, recorded):
    ran = checkout.promises({"g/e/it": "true"}).commit().spawn("ci")
    assert ran.code == 1
    assert "CODEOWNERS" in ran.err
    assert "ci" not in [call["words"][0] for call in recorded()]


def test_up_only_warns_of_a_broken_tree(checkout, recorded):
    ran = checkout.write({"outcomes/g/e/it/test.sh": "", "outcomes/seal-test-config.json": "{"}).spawn("up")
    assert (ran.code, recorded()[-1]["words"]) == (0, ["up"])
    assert "warning: outcomes/seal-test-config.json" in ran.err


def test_seal_alone_is_usage_and_a_typo_gets_a_suggestion(checkout):
    ran = checkout.seal()
    assert (ran.code, ran.out) == (1, "")
    assert ran.err.startswith("Usage: seal")
    assert "Did you mean 'outcomes'" in checkout.seal("outcome").err
    assert checkout.seal("--version").out == f"seal {version()}\n"
    assert "seal init" in checkout.seal("outcomes").err


@pytest.mark.parametrize(
    "words",
    [
        *([name] for name in COMMANDS if name not in ("mcp", "credentials")),
        *(["outcomes", name] for name in OUTCOME_COMMANDS),
        ["credentials", "refresh"],
    ],
    ids=" ".join,
)
def test_every_command_has_help_with_an_example(checkout, words):
    ran = checkout.seal(*words, "--help")
    assert ran.code == 0
    assert "Example" in ran.out


def test_the_shell_completes_slugs(checkout):
    checkout.promises({"app/list/adds": "true", "app/sort/later": None})
    asking = {"_SEAL_COMPLETE": "complete_bash", "COMP_WORDS": "seal outcomes run app/l", "COMP_CWORD": "3"}
    assert checkout.spawn(env=asking).out.split() == ["app/list/adds"]


@pytest.mark.parametrize(
    "words", [["outcomes"], ["outcomes", "run", "--all"], ["outcomes", "loop"]], ids=" ".join
)
def test_everyday_commands_load_nothing_heavy(checkout, words):
    ran = checkout.promises({"g/e/it": "true"}).commit().spawn(*words, env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("| ")[2].strip() for line in ran.err.splitlines()}
    assert "typer" in loaded
    if "run" in words and sys.platform != "linux":
        # Without inotify, only watchfiles can name a file that came and went during a run.
        loaded.discard("watchfiles")
    assert not loaded & {"rich", "textual", "jinja2", "yaml", "junitparser", "mcp", "seal.mcp", "watchfiles"}


def test_a_green_round_loads_nothing_that_explains_or_lists(checkout):
    checkout.promises({"g/e/it": "true"}).commit()
    ran = checkout.spawn("outcomes", "run", "--all", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("| ")[2].strip() for line in ran.err.splitlines()}
    assert ran.code == 0
    folders = tuple(f"seal.engine.{name}." for name in ("explain", "review", "history", "dashboard"))
    assert {name for name in loaded if name.startswith(folders)} == {"seal.engine.history.words"}


def test_a_closed_pipe_is_no_traceback(checkout):
    checkout.promises({f"g/e/n{number}": None for number in range(3)})
    with checkout.start("outcomes") as listing:
        listing.stdout.close()
        assert listing.stderr.read() == ""


def test_a_promises_words_cannot_drive_a_terminal_or_a_workflow(checkout):
    checkout.promises({"g/e/it": "echo '  ::add-mask::x'; false"})
    checkout.write({"outcomes/g/e/it/prompt.md": "# a \x1b[2Jb ##[error]c\n\n::stop-commands::d\n"})
    for words in (["run", "--all"], ["run", "--json"], ["explain", "g/e/it"]):
        ran = checkout.seal("outcomes", *words, env={"GITHUB_ACTIONS": "true"})
        shown = ran.out + ran.err
        assert "b ##" in shown
        assert "\x1b" not in shown
        assert "##[" not in shown
        assert not any(line.lstrip().startswith("::") for line in shown.splitlines())
