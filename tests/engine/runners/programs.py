"""Drives a runner program the way the engine does in a pod: on a copy, and again after a crash."""

import os
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from junitparser import JUnitXml

from seal.common import process
from seal.engine.runners import type_named
from seal.engine.runners.events import Progress
from seal.engine.runners.host.streams import Output
from seal.engine.runners.interface import Concluded, Evidence
from seal.engine.verdicts import Verdict


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(textwrap.dedent(text).lstrip("\n"))


@dataclass
class Result:
    directory: Path
    reason: str | None

    def read(self, name):
        return (self.directory / name).read_text()

    @property
    def verdict(self):
        return self.read("passed") if (self.directory / "passed").exists() else "blamed"

    @property
    def log(self):
        return self.read("log.txt")

    @property
    def files(self):
        return set(os.listdir(self.directory))

    @property
    def cases(self):
        return [case for suite in JUnitXml.fromfile(str(self.directory / "junit.xml")) for case in suite]


class Group:
    """Its outcomes run in the order that `files` first names them."""

    def __init__(self, kind, directory, files, **environment):
        self.framework = type_named(kind)
        self.copy = directory / "group"
        self.results = directory / "results"
        self.reasons = {}
        self.results.mkdir(parents=True)
        self.program = shutil.copytree(self.framework.program_dir, directory / "program")
        write_files(self.copy, files)
        inside = (name.split("/") for name in files if not name.startswith("helpers/"))
        self.names = list(dict.fromkeys("/".join(parts[:2]) for parts in inside if len(parts) > 2))
        self.environment = {
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]]),
            "HOME": str(directory),
            "SEAL_BASE_URL": "http://app.test",
            "SEAL_RESULTS": str(self.results),
            **environment,
        }

    def __getitem__(self, name):
        return Result(self.results / name, self.reasons.get(name))

    @property
    def verdicts(self):
        return {name: self[name].verdict for name in self.names}

    def run(self, *runner_args, only=None):
        pending = list(only or self.names)
        while pending:
            progress = self._start(runner_args, pending)
            pending = [name for name in pending if name not in progress.concluded]
            if progress.done:
                assert not pending
            else:
                (blamed,) = progress.under_way
                pending.remove(blamed)
        return self

    def _start(self, runner_args, names):
        command = [*self.framework.command(str(self.program)), *runner_args, "--", *names]
        progress = Progress(names)
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with process.contained(command, cwd=self.copy, env=self.environment, **options) as child:
            threading.Thread(target=self._end_a_hang, args=(child,), daemon=True).start()
            output = Output(child, 120)
            for _, line in output:
                self._keep(progress.feed(line))
            assert not output.timed_out
        self._keep(map(progress.log_of, progress.under_way))
        return progress

    def _end_a_hang(self, child):
        """A test that is about to hang leaves a file named `hanging`, which stands in for the timeout."""
        while child.poll() is None:
            if (self.copy / "hanging").exists():
                (self.copy / "hanging").unlink()
                os.killpg(os.getpgid(child.pid), signal.SIGTERM)
            time.sleep(0.01)

    def _keep(self, messages):
        for message in messages:
            if isinstance(message, Concluded):
                self.reasons[message.name] = message.reason
                word = {Verdict.PASS: b"1", Verdict.FAIL: b"0", Verdict.NONE: b"none"}[message.verdict]
                message = Evidence(message.name, "passed", word)
            assert isinstance(message, Evidence), message
            directory = self.results / message.name
            directory.mkdir(parents=True, exist_ok=True)
            (directory / "draft").write_bytes(message.data)
            (directory / "draft").replace(directory / message.path)

    def debug(self, name, *arguments, checkout=None):
        command = self.framework.debug_command(checkout or self.copy, name, arguments)
        environment = {key: value for key, value in self.environment.items() if key != "SEAL_RESULTS"}
        return subprocess.run(
            command, cwd=self.copy, env=environment, capture_output=True, text=True, input=""
        )
