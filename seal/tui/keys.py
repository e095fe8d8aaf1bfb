"""Every key, once. The bindings, the footer, the help and the palette are all made from this table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar, cast

from seal.tui import actions
from seal.tui.screens.checks import ChecksView
from seal.tui.screens.dashboard import DashboardView
from seal.tui.screens.dialogs import Help
from seal.tui.screens.loop import LoopView
from seal.tui.screens.quarantine import QuarantineView
from seal.tui.screens.review import ReviewView
from seal.tui.screens.view import View
from seal.tui.shell import SCREENS, ScreenName

V = TypeVar("V", bound=View)
VIEWS = {view.NAME: view for view in (DashboardView, LoopView, QuarantineView, ReviewView, ChecksView)}
_PROMISE: tuple[ScreenName, ...] = ("dashboard", "loop", "quarantine", "review")
_UP, _TOUCHED = "seal up --stream", "seal outcomes review --touched"


@dataclass(frozen=True, slots=True)
class Action:
    key: str
    label: str
    help: str
    do: Callable[[View], object]
    command: str = ""
    screens: tuple[ScreenName, ...] = SCREENS


def _on(
    view: type[V], key: str, label: str, help: str, do: Callable[[V], object], command: str = ""
) -> Action:
    return Action(key, label, help, cast(Callable[[View], object], do), command, (view.NAME,))


def _command(
    key: str, label: str, help: str, words: str, do: Callable[[View], object] | None = None
) -> Action:
    do = do or partial(actions.start, command=words)
    return Action(key, label, help, do, f"seal outcomes {words}", _PROMISE if "SLUG" in words else SCREENS)


def _tab(number: int, name: ScreenName) -> Action:
    return Action(str(number), name, f"The {name.capitalize()} screen", lambda view: view.seal.show(name))


def _help(view: View) -> None:
    rows = {title: [(a.key, a.help, a.command) for a in section] for title, section in SECTIONS.items()}
    view.seal.push_screen(Help(rows))


SECTIONS: dict[str, tuple[Action, ...]] = {
    "Run": (
        _command("r", "run", "Run the selected promise, epic or group", "run SLUG"),
        _command("a", "run all", "Run the whole suite: a round", "run --all"),
        _command("f", "run failed", "Run what is red, or else stale", "run --failed"),
        _command("R", "reset", "Reset, then run the selection", "run --reset SLUG"),
        _command("c", "confirm", "Run it, and confirm a failure", "run --confirm SLUG"),
        _command("A", "full round", "Reset, run all, confirm", "run --reset --all --confirm"),
        Action("x", "cancel", "Cancel the run that was started here", lambda v: v.seal.operations.cancel()),
        Action("o", "output", "The last command's output", actions.output),
        Action("u", "start session", "Start a Tilt session", lambda v: v.seal.operations.up(), _UP),
    ),
    "Promises": (
        Action(
            "l", "logs", "Logs and evidence, or a service's log", lambda view: view.show_logs(), "", _PROMISE
        ),
        Action("e", "edit", "Edit the file in $EDITOR, at the line", actions.edit),
        _command("d", "diagnose", "Diagnose: broken, flaky or polluted?", "diagnose SLUG"),
        _command("v", "vet", "Vet: can its test fail at all?", "vet SLUG"),
        _command("y", "copy brief", "Copy the translation brief", "translate SLUG", actions.brief),
        _command("Q", "quarantine", "Quarantine it, or lift that", "quarantine SLUG", actions.quarantine),
        _on(DashboardView, "s", "red first", "Red first, or the tree's order", DashboardView.toggle_order),
    ),
    "Review": (
        Action("n", "next", "The next promise, round or finding", lambda view: view.advance(1)),
        Action("p", "previous", "The previous one", lambda view: view.advance(-1)),
        _on(ReviewView, "m", "mark read", "Mark as read, until its files change", ReviewView.toggle_read),
        _on(ReviewView, "t", "touched", "Only what this change has touched", ReviewView.toggle_all, _TOUCHED),
    ),
    "Get around": (
        *(_tab(number, name) for number, name in enumerate(SCREENS, 1)),
        Action("]", "next tab", "The next screen", partial(actions.turn, step=1)),
        Action("[", "previous tab", "The screen before", partial(actions.turn, step=-1)),
        Action("/", "filter", "Filter the list", View.ask_for_filter),
        Action("+", "zoom", "Zoom the pane, or go back", View.zoom),
        Action("escape", "back", "Leave the zoom, or drop the filter", View.back),
        Action("T", "theme", "The light or the dark theme", actions.theme),
        Action("ctrl+p", "palette", "Find an action by name", lambda v: v.seal.action_command_palette()),
        Action("?", "help", "Help with the keys", _help),
        Action("q", "quit", "Quit", lambda view: view.seal.action_quit()),
    ),
}
ACTIONS = {action.key: action for section in SECTIONS.values() for action in section}
