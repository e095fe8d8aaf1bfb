"""The actions that change something. Each is a headless command, and says which."""

import os
import shlex
import socket
import subprocess
from collections.abc import Callable
from typing import TYPE_CHECKING

from rich.text import Text

from seal.common import process
from seal.common.text import some
from seal.engine.tree.model import Outcome
from seal.tui import look
from seal.tui.actions import Cannot
from seal.tui.children import Child

if TYPE_CHECKING:
    from seal.tui.app import SealApp

_LINE_AFTER_COLON = {"code": ["--goto"], "codium": ["--goto"], "cursor": ["--goto"], "subl": [], "zed": []}


class Operations:
    def __init__(self, app: "SealApp") -> None:
        self._app, self._feed, self._project = app, app.feed, app.feed.project
        self.job: Child | None = None
        self.session: Child | None = None
        self._last: tuple[str, Child | None] | None = None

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
        if self._last is None:
            return []
        command, child = self._last
        state = look.plain("done", look.MUTED)
        if child and child.running:
            state = look.prose("cancelling" if child.interrupted else "running · `o` output", look.MUTED)
        elif child:
            ending = "cancelled" if child.interrupted else f"exit {child.code}"
            state = look.prose(f"{ending} · `o` output", "red" if child.code else look.MUTED)
        return [
            look.apart(Text.assemble((" $ ", look.MUTED), look.plain(command, "cyan")), state + " ", width)
        ]

    def do_run(self) -> None:
        self.start("run", self._selection())

    def do_run_all(self) -> None:
        self.start("run", "--all")

    def do_run_failed(self) -> None:
        if (report := self._feed.board.report) and report.green:
            raise Cannot("Nothing is red or stale.")
        self.start("run", "--failed")

    def do_reset(self) -> None:
        if not self._project.uses_tilt:
            raise Cannot("This project has no Tiltfile, so it has no service to reset.")
        self._start_resetting("run", "--reset", self._selection())

    def do_confirm(self) -> None:
        self._start_resetting("run", "--confirm", self._selection())

    def do_round(self) -> None:
        self._start_resetting("run", "--reset", "--all", "--confirm")

    def do_diagnose(self) -> None:
        self._outcome()
        self._start_resetting("diagnose", self._selection())

    def do_vet(self) -> None:
        self.start("vet", self._selection())

    def do_cancel(self) -> None:
        if not (self.job and self.job.running):
            if self._feed.board.going:
                raise Cannot("Another process started this run, so only that one can cancel it.")
            raise Cannot("No run is going.")
        self.job.interrupt()

    def do_output(self) -> None:
        from seal.tui.screens.logs import LogScreen

        command, child = self._last or ("", None)
        if child is None:
            raise Cannot("No command that was started here has printed anything.")
        self._app.push_screen(LogScreen({f"$ {command}": lambda: child.output}))

    def do_up(self) -> None:
        self._refuse_artifact()
        if not self._project.uses_tilt:
            raise Cannot("This project has no Tiltfile, and its tests need no session.")
        if self.owns_session or (self._feed.session and self._feed.session.port):
            raise Cannot("This project already has a session.")
        # Tilt's stream holds the services' logs unscrubbed, so it is dropped. `l` shows them scrubbed.
        self.session = self._spawn(["up", "--stream", *_port_flag()], only_stderr=True)

    def do_brief(self) -> None:
        from seal.engine.runs.brief import translation_brief

        outcome = self._outcome()
        self._app.copy_to_clipboard(translation_brief(self._feed.board.tree, outcome, outcome.translated))
        self._did("translate", *(["--rewrite"] if outcome.translated else []), outcome.slug)
        self._app.say("The brief went to the terminal's clipboard.")

    def do_quarantine(self) -> None:
        from seal.engine.tree import editing
        from seal.tui.screens.dialogs import Ask, Confirm

        outcome, tree = self._outcome(), self._feed.board.tree
        self._selection()

        def change(reason: str | None) -> None:
            if reason is None:
                editing.lift_quarantine(tree, outcome)
            else:
                editing.quarantine(tree, outcome, reason)
            self._did("quarantine", outcome.slug, "--lift" if reason is None else reason)
            self._feed.read_again()
            self._app.say(editing.NEEDS_APPROVAL)

        if outcome.quarantined:
            text = f"A failure of `{outcome.slug}` will fail the run again, and the reason is deleted."
            self._app.push_screen(Confirm("Lift the quarantine?", text, lambda: change(None)))
        else:
            text = f"`{outcome.slug}` will still run, but neither fail a run nor count as passed. Why?"
            self._app.push_screen(Ask("Quarantine", text, change))

    def do_edit(self) -> None:
        path, line = self._app.view.place()
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
        if not editor or not editor.strip():
            raise Cannot(f"Set $EDITOR to open {self._project.relative(path)} from here.")
        flags = _LINE_AFTER_COLON.get(os.path.basename(editor.split()[0]))
        where = [f"+{line}", str(path)] if flags is None else [*flags, f"{path}:{line}"]
        with self._app.terminal_lent():
            # As in git, the variable is a shell command, and the file is only ever an argument to it.
            command = ["/bin/sh", "-c", f'{editor} "$@"', editor, *(where if line else [str(path)])]
            code = subprocess.call(command, cwd=self._project.root)
        self._feed.read_again()
        if code:
            raise Cannot(f"$EDITOR ({editor}) exited {code}.")

    def start(self, *words: str) -> Child:
        """Start `seal outcomes` with `words`."""
        self._refuse_to_run()
        self.job = self._spawn(["outcomes", *words])
        return self.job

    def _start_resetting(self, *words: str) -> None:
        from seal.tui.screens.dialogs import Confirm

        self._refuse_to_run()
        session = self._feed.session
        if self._project.uses_tilt and (session is None or session.resets):
            names = some(session.resets) if session else "the services"
            text = f"`seal outcomes {shlex.join(words)}` puts {names} back to the baseline."
            self._app.push_screen(Confirm("Reset?", text, lambda: self.start(*words)))
        else:
            self.start(*words)

    def _spawn(self, words: list[str], *, only_stderr: bool = False) -> Child:
        project, variables = self._project, {}
        if project.outcomes_dir != project.root / "outcomes":
            variables["SEAL_OUTCOMES_DIR"] = project.relative(project.outcomes_dir)
        ended: Callable[[], object] = lambda: self._app.call_later(self._ended, child)  # noqa: E731
        command = [*process.SEAL, *words]
        child = Child(command, project.root, variables=variables, only_stderr=only_stderr, on_end=ended)
        settings = "".join(f"{name}={shlex.quote(value)} " for name, value in variables.items())
        self._last = (f"{settings}seal {shlex.join(words)}", child)
        return child

    def _ended(self, child: Child) -> None:
        """A red run speaks for itself. A command that could not do its job says why."""
        self._app.redraw()
        lines = [line.decode(errors="replace") for line in child.output.read()[1][-30:]]
        if child.interrupted or not child.code:
            return
        if lines and lines[-1].startswith("fix: "):
            cause = next((line for line in reversed(lines) if line.startswith("seal: ")), "")
            self._app.say(f"{cause.removeprefix('seal: ')} {lines[-1].removeprefix('fix: ')}", "error")
        elif child is self.session:
            self._app.say(f"The session ended. {lines[-1] if lines else ''}", "error")

    def _did(self, *words: str) -> None:
        self._last = (f"seal outcomes {shlex.join(words)}", None)

    def _refuse_to_run(self) -> None:
        self._refuse_artifact()
        if self.busy:
            raise Cannot("A command that was started here is still going. Press x to cancel it.")

    def _refuse_artifact(self) -> None:
        if self._feed.artifact:
            raise Cannot("These results are only being looked at. Drop --results-dir to run tests.")

    def _selection(self) -> str:
        name = self._app.view.selection()
        # From here on the cursor stays on what was acted on, even once that is no longer red.
        self._app.view.rows.steered = True
        outcomes = self._feed.board.tree.outcomes
        under = [o for slug, o in outcomes.items() if f"{slug}/".startswith(f"{name}/")]
        if not (name and under):
            raise Cannot("Select a promise first.")
        if not any(outcome.translated for outcome in under):
            raise Cannot(f"{name} has no test yet. Press y to copy the brief for one.")
        return name

    def _outcome(self) -> Outcome:
        return self._app.view.outcome()


def _port_flag() -> list[str]:
    """Nothing if Tilt's usual port is free, or else one that is."""
    from seal.engine.tilt.api import DEFAULT_PORT

    try:
        socket.create_server(("127.0.0.1", int(os.environ.get("TILT_PORT") or DEFAULT_PORT))).close()
    except (OSError, ValueError):
        with socket.create_server(("127.0.0.1", 0)) as free:
            return ["--port", str(free.getsockname()[1])]
    return []
