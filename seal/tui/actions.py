"""What the keys do. An action that changes something is a headless command, and says which."""

import os
import shlex
import subprocess

from seal.common.text import some
from seal.tui import look
from seal.tui.operations import Cannot
from seal.tui.screens.dialogs import Ask, Confirm
from seal.tui.screens.logs import LogScreen
from seal.tui.screens.view import View
from seal.tui.shell import SCREENS

_LINE_AFTER_COLON = {"code": ["--goto"], "codium": ["--goto"], "cursor": ["--goto"], "subl": [], "zed": []}


def start(view: View, command: str) -> None:
    """Start `seal outcomes` with `command`, in which SLUG stands for the selection."""
    feed, operations, words = view.seal.feed, view.seal.operations, command.split()
    if "--failed" in words and view.board.report and view.board.report.green:
        raise Cannot("Nothing is red or stale.")
    if words[-2:] == ["--reset", "SLUG"] and not feed.project.uses_tilt:
        raise Cannot("This project has no Tiltfile, so it has no service to reset.")
    if "diagnose" in words:
        view.outcome()
    resets = not {"--reset", "--confirm", "diagnose"}.isdisjoint(words)
    words = [_selection(view) if word == "SLUG" else word for word in words]
    operations.refuse_to_run()
    if resets and feed.project.uses_tilt and (feed.session is None or feed.session.resets):
        names = some(feed.session.resets) if feed.session else "the services"
        text = f"`seal outcomes {shlex.join(words)}` puts {names} back to the baseline."
        view.seal.push_screen(Confirm("Reset?", text, lambda: operations.start(*words)))
    else:
        operations.start(*words)


def output(view: View) -> None:
    command, child = view.seal.operations.last or ("", None)
    if child is None:
        raise Cannot("No command that was started here has printed anything.")
    view.seal.push_screen(LogScreen({f"$ {command}": lambda: child.output}))


def brief(view: View) -> None:
    from seal.engine.runs.brief import translation_brief

    outcome = view.outcome()
    view.seal.copy_to_clipboard(translation_brief(view.board.tree, outcome, outcome.translated))
    view.seal.operations.did("translate", *(["--rewrite"] if outcome.translated else []), outcome.slug)
    view.seal.say("The brief went to the terminal's clipboard.")


def quarantine(view: View) -> None:
    from seal.engine.tree import editing

    outcome, tree = view.outcome(), view.board.tree
    _selection(view)

    def change(reason: str | None) -> None:
        if reason is None:
            editing.lift_quarantine(tree, outcome)
        else:
            editing.quarantine(tree, outcome, reason)
        view.seal.operations.did("quarantine", outcome.slug, "--lift" if reason is None else reason)
        view.seal.feed.read_again()
        view.seal.say(editing.NEEDS_APPROVAL)

    if outcome.quarantined:
        text = f"A failure of `{outcome.slug}` will fail the run again, and the reason is deleted."
        view.seal.push_screen(Confirm("Lift the quarantine?", text, lambda: change(None)))
    else:
        text = f"`{outcome.slug}` will still run, but neither fail a run nor count as passed. Why?"
        view.seal.push_screen(Ask("Quarantine", text, change))


def edit(view: View) -> None:
    path, line = view.place()
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR")
    if not editor or not editor.strip():
        raise Cannot(f"Set $EDITOR to open {view.seal.feed.project.relative(path)} from here.")
    flags = _LINE_AFTER_COLON.get(os.path.basename(editor.split()[0]))
    where = [f"+{line}", str(path)] if flags is None else [*flags, f"{path}:{line}"]
    with view.seal.terminal_lent():
        # As in git, the variable is a shell command, and the file is only ever an argument to it.
        command = ["/bin/sh", "-c", f'{editor} "$@"', editor, *(where if line else [str(path)])]
        code = subprocess.call(command, cwd=view.seal.feed.project.root)
    view.seal.feed.read_again()
    if code:
        raise Cannot(f"$EDITOR ({editor}) exited {code}.")


async def turn(view: View, step: int) -> None:
    await view.seal.show(SCREENS[(SCREENS.index(view.seal.shown) + step) % len(SCREENS)])


def theme(view: View) -> None:
    if view.seal.native_ansi_color:
        raise Cannot("The terminal's own colours are in use: NO_COLOR or TEXTUAL_THEME says so.")
    view.seal.theme = look.LIGHT.name if view.seal.current_theme.dark else look.DARK.name


def _selection(view: View) -> str:
    name = view.selection()
    # From here on the cursor stays on what was acted on, even once that is no longer red.
    view.rows.steered = True
    outcomes = view.board.tree.outcomes
    under = [o for slug, o in outcomes.items() if f"{slug}/".startswith(f"{name}/")]
    if not (name and under):
        raise Cannot("Select a promise first.")
    if not any(outcome.translated for outcome in under):
        raise Cannot(f"{name} has no test yet. Press y to copy the brief for one.")
    return name
