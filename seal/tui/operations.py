"""The headless commands that the dashboard starts: one job at a time, and one session."""

import os
import shlex
import socket
import tempfile
from collections.abc import Callable

from rich.text import Text

from seal.common import process
from seal.tui import look
from seal.tui.children import Child
from seal.tui.feed import Feed
from seal.wording.failure import FAILURE_FILE_VARIABLE


class Cannot(Exception):
    """Why a key cannot act now."""


class Operations:
    """`on_end` is called from another thread when a command ends, with why it could not do its job, if so."""

    def __init__(self, feed: Feed, on_end: Callable[[str], object]) -> None:
        self._feed, self._project, self._on_end = feed, feed.project, on_end
        self.job: Child | None = None
        self.session: Child | None = None
        self.last: tuple[str, Child | None] | None = None

    @property
    def busy(self) -> bool:
        return bool(self.job and self.job.running)

    @property
    def owns_session(self) -> bool:
        return bool(self.session and self.session.running)

    def close(self) -> None:
        for child in (self.job, self.session):
            if child:
                child.close()

    def last_command(self, width: int) -> list[Text]:
        """The headless command that the last action equals, and how it is doing."""
        if self.last is None:
            return []
        command, child = self.last
        state = look.plain("done", look.MUTED)
        if child and child.running:
            state = look.prose("cancelling" if child.interrupted else "running · `o` output", look.MUTED)
        elif child:
            ending = "cancelled" if child.interrupted else f"exit {child.code}"
            state = look.prose(f"{ending} · `o` output", "red" if child.code else look.MUTED)
        return [
            look.apart(Text.assemble((" $ ", look.MUTED), look.plain(command, "cyan")), state + " ", width)
        ]

    def cancel(self) -> None:
        if not (self.job and self.job.running):
            if self._feed.board.going:
                raise Cannot("Another process started this run, so only that one can cancel it.")
            raise Cannot("No run is going.")
        self.job.interrupt()

    def up(self) -> None:
        self._refuse_artifact()
        if not self._project.uses_tilt:
            raise Cannot("This project has no Tiltfile, and its tests need no session.")
        if self.owns_session or (self._feed.session and self._feed.session.port):
            raise Cannot("This project already has a session.")
        # Tilt's stream holds the services' logs unscrubbed, so it is dropped. `l` shows them scrubbed.
        self.session = self._spawn(["up", "--stream", *_port_flag()], only_stderr=True)

    def start(self, *words: str) -> Child:
        """Start `seal outcomes` with `words`."""
        self.refuse_to_run()
        self.job = self._spawn(["outcomes", *words])
        return self.job

    def _spawn(self, words: list[str], *, only_stderr: bool = False) -> Child:
        project, variables = self._project, {}
        if project.outcomes_dir != project.root / "outcomes":
            variables["SEAL_OUTCOMES_DIR"] = project.relative(project.outcomes_dir)
        failure = tempfile.NamedTemporaryFile(prefix="seal-")  # noqa: SIM115

        def ended() -> None:
            with failure:
                why = failure.read()
            if only_stderr and not why:
                why = b"The session ended. " + b"".join(child.output.read()[1][-1:])
            self._on_end(why.decode(errors="replace") if child.code and not child.interrupted else "")

        given = {**variables, FAILURE_FILE_VARIABLE: failure.name}
        child = Child(
            [*process.SEAL, *words], project.root, variables=given, only_stderr=only_stderr, on_end=ended
        )
        settings = "".join(f"{name}={shlex.quote(value)} " for name, value in variables.items())
        self.last = (f"{settings}seal {shlex.join(words)}", child)
        return child

    def did(self, *words: str) -> None:
        self.last = (f"seal outcomes {shlex.join(words)}", None)

    def refuse_to_run(self) -> None:
        self._refuse_artifact()
        if self.busy:
            raise Cannot("A command that was started here is still going. Press x to cancel it.")

    def _refuse_artifact(self) -> None:
        if self._feed.artifact:
            raise Cannot("These results are only being looked at. Drop --results-dir to run tests.")


def _port_flag() -> list[str]:
    """Nothing if Tilt's usual port is free, or else one that is."""
    from seal.engine.tilt.api import DEFAULT_PORT

    try:
        socket.create_server(("127.0.0.1", int(os.environ.get("TILT_PORT") or DEFAULT_PORT))).close()
    except (OSError, ValueError):
        with socket.create_server(("127.0.0.1", 0)) as free:
            return ["--port", str(free.getsockname()[1])]
    return []
