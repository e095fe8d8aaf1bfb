"""Driving the dashboard from plain test functions: under Textual's Pilot, or in a real terminal."""

import asyncio
import contextlib
import functools
import os
import shlex
import subprocess
import time
from pathlib import Path

from seal.tui.app import SealApp
from seal.tui.feed import Feed
from seal.tui.shell import Opening
from tests.projects import SEAL

PATIENCE_SECONDS = 30


def piloted(test):
    """Lets a test be a coroutine."""

    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


class Driver:
    def __init__(self, app, pilot):
        self.app, self._pilot = app, pilot

    @property
    def text(self):
        """What is on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    def line(self, words):
        return next(line for line in self.text.splitlines() if words in line)

    async def press(self, *keys):
        await self._pilot.press(*keys)

    async def click(self, selector, x, y):
        await self._pilot.click(selector, offset=(x, y))

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline and self.app.is_running, f"It never came about:\n{self.text}"
            await asyncio.sleep(0.03)

    async def sees(self, *texts):
        await self.until(lambda: all(map(self.text.__contains__, texts)))

    async def loses(self, text):
        await self.until(lambda: text not in self.text)

    async def says(self, words):
        await self.until(lambda: any(words in notice.message for notice in self.app._notifications))

    async def finishes(self, command, code):
        """Wait for the command that a key started to end with `code`."""
        await self.until(
            lambda: any(f"$ {command} " in line and f"exit {code}" in line for line in self.text.split("\n"))
        )


@contextlib.asynccontextmanager
async def dashboard(project, size=(160, 50), director=None, **opening):
    with contextlib.closing(Feed(project)) as feed:
        app = SealApp(feed, Opening(**opening), director)
        with contextlib.closing(app.operations):
            async with app.run_test(size=size) as pilot:
                driver = Driver(app, pilot)
                await driver.until(lambda: app.view.board.edition)
                yield driver


class Tmux:
    """The installed `seal` in a terminal of its own tmux server."""

    def __init__(self, socket):
        self._socket = socket

    def __call__(self, *words):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self._socket, *words]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    @property
    def text(self):
        return self("capture-pane", "-p")

    @property
    def pid(self):
        """That of `seal`, which is the child of the pane's shell."""
        shell = self("display-message", "-p", "#{pane_pid}").strip()
        return int(subprocess.check_output(["pgrep", "-P", shell]))

    def press(self, *keys):
        self("send-keys", *keys)

    def sees(self, *texts, patience=PATIENCE_SECONDS):
        deadline = time.monotonic() + patience
        while not all(map((shown := self.text).__contains__, texts)):
            assert time.monotonic() < deadline, f"{texts} never showed:\n{shown}"
            time.sleep(0.05)
        return shown


@contextlib.contextmanager
def in_terminal(root, *arguments, size=(160, 50), env=None):
    """Run `seal` with `arguments`. When it ends, the terminal shows `ended with <status>`."""
    tmux = Tmux(f"/tmp/seal-tmux-{os.getpid()}-{time.monotonic_ns()}")
    variables = {"PATH": f"{Path(SEAL).parent}{os.pathsep}{os.environ['PATH']}", **(env or {})}
    # Loading readline exports COLUMNS and LINES, which would overrule the terminal's size.
    command = shlex.join(["env", "-uCOLUMNS", "-uLINES", *map("=".join, variables.items()), SEAL, *arguments])
    script = f'{command}; echo "ended with $?"; read -r _'
    tmux("new-session", "-d", "-x", str(size[0]), "-y", str(size[1]), "-c", str(root), "sh", "-c", script)
    try:
        yield tmux
    finally:
        tmux("kill-server")
        Path(tmux._socket).unlink(missing_ok=True)


def gated(directory, name="gate"):
    """A test's script that writes its pid to `<name>.pid` and waits for the file `<name>`, and those two."""
    gate, pid = directory / name, directory / f"{name}.pid"
    return f"echo $$ > {pid}; until [ -e {gate} ]; do sleep 0.05; done", gate, pid


def has_ended(pid_file):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid_file.read_text().strip()], capture_output=True)
    return state.stdout.strip()[:1] in (b"", b"Z")
