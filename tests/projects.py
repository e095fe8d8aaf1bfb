"""Building a project on disk and running Seal in it."""

import contextlib
import io
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from seal.engine.project import find_project
from seal.engine.tree.model import read_tree
from seal.headless.main import run_command

REPOSITORY = Path(__file__).parent.parent
SEAL = str(Path(sys.executable).with_name("seal"))

# Runs each outcome's test.sh and reports its exit status.
TAP_RUN = """#!/bin/sh
while [ "$1" != -- ]; do shift; done; shift
for name; do
  if sh "$(dirname "$0")/$name/test.sh" >&2; then echo "ok - $name"; else echo "not ok - $name"; fi
done
"""


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def verdicts(self):
        return {outcome["slug"]: outcome["verdict"] for outcome in self.json["outcomes"]}


class Checkout:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, files):
        """Write `{path: content}`. A dict is saved as JSON, a script is made executable, None deletes."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            text = json.dumps(content, indent=2) if isinstance(content, dict) else content
            data = text if isinstance(text, bytes) else text.encode()
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)
        return self

    def promises(self, tests, **runner):
        """Write `{slug: shell script}` as promises under the `tap` runner; None leaves one untranslated."""
        for slug, script in tests.items():
            self.write({f"outcomes/{slug}/prompt.md": f"# {slug.rpartition('/')[2].replace('-', ' ')}\n"})
            if script is not None:
                self.write({f"outcomes/{slug}/test.sh": f"{script}\n"})
        groups = sorted(path.name for path in (self.root / "outcomes").iterdir() if path.is_dir())
        runners = [{"name": group, "runner_type": "tap", **runner} for group in groups]
        self.write({f"outcomes/{group}/run": TAP_RUN for group in groups})
        return self.write({"outcomes/seal-test-config.json": {"runner": runners}})

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        command = ["git", *identity, *arguments]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True, text=True).stdout

    def commit(self, message="Change"):
        """Commit everything, in a new repository on `main` if there is none."""
        if not (self.root / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self

    def seal(self, *arguments, cwd=".", env=None):
        """Run the real command line in this process, which saves starting Python."""
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root / cwd),
            mock.patch.dict(os.environ, env or {}),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            code = run_command(list(arguments))
        return Ran(code, out.getvalue(), err.getvalue())

    def start(self, *arguments, cwd=".", env=None, **options):
        """Start the installed `seal` as a process of its own."""
        options = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
        } | options
        path = f"{Path(SEAL).parent}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "PATH": path, **(env or {})}
        return subprocess.Popen(
            [SEAL, *arguments], cwd=self.root / cwd, env=environment, text=True, **options
        )

    def spawn(self, *arguments, timeout=300, **options):
        """Run the installed `seal` to its end, for commands that exec, fork or take signals."""
        with self.start(*arguments, **options) as child:
            try:
                out, err = child.communicate(timeout=timeout)
            finally:
                child.kill()
        return Ran(child.returncode, out, err)

    @property
    def project(self):
        return find_project(start=self.root)

    @property
    def tree(self):
        return read_tree(self.project)
