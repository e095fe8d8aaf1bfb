import os
import re
import subprocess

from tests.cluster.subjects import free_port, running, without_browser
from tests.projects import REPOSITORY, SEAL

# `make test-cluster` installs the built wheel here.
INSTALLED = REPOSITORY / ".tools/installed"


def test_the_walk_through_does_what_its_comments_say(todo):
    script = re.search(r"<!-- walk-through.*?```sh\n(.*?)```", (REPOSITORY / "README.md").read_text(), re.S)[
        1
    ]
    environment = os.environ | {"PATH": f"{os.path.dirname(SEAL)}{os.pathsep}{os.environ['PATH']}"}
    with running(without_browser(todo)):
        steps = [
            subprocess.run(line, shell=True, cwd=todo.root, env=environment, capture_output=True, text=True)
            for line in script.splitlines()
        ]
    assert [step.returncode for step in steps] == [0, 0, 0, 1, 0, 0, 0], [step.stderr for step in steps]
    assert "FAIL (confirmed)  api/items/done-is-remembered" in steps[3].stdout
    assert re.search(r"services/api/src/store.py:\d+ .*SET finished", steps[4].stdout)


def test_the_built_wheel_runs_the_gate_with_its_own_extension_and_runners(todo):
    path = os.pathsep.join(part for part in os.environ["PATH"].split(os.pathsep) if ".venv" not in part)

    def installed(*arguments):
        command = [INSTALLED / "bin/seal", *arguments]
        return subprocess.run(
            command, cwd=todo.root, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )

    assert installed("extension-url").stdout.startswith(f"file://{INSTALLED}/")
    ran = installed("ci", f"--port={free_port()}")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert "8 passed" in ran.stdout
    assert "<html" in installed("outcomes", "report", "--format", "html").stdout
    assert installed("demo", todo.root.parent / "demo").returncode == 0
    assert "seal-gate[mcp] @ " in installed("mcp", "run").stderr
