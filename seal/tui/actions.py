"""Every key, once. The bindings, the footer, the help and the palette are all made from this table."""

from dataclasses import dataclass

SCREENS = ("dashboard", "loop", "quarantine", "review", "checks")
_PROMISE = ("dashboard", "loop", "quarantine", "review")


class Cannot(Exception):
    """Why a key cannot act now."""


@dataclass(frozen=True, slots=True)
class Action:
    """It is done by `do_<name>` of the screen in view, or else of `Operations`, or else of the app."""

    name: str
    key: str
    label: str
    help: str
    command: str = ""
    screens: tuple[str, ...] = SCREENS
    argument: str | None = None


_RUN = "seal outcomes run"

SECTIONS = {
    "Run": (
        Action("run", "r", "run", "Run the selected promise, epic or group", f"{_RUN} SLUG", _PROMISE),
        Action("run_all", "a", "run all", "Run the whole suite: a round", f"{_RUN} --all"),
        Action("run_failed", "f", "run failed", "Run what is red, or else stale", f"{_RUN} --failed"),
        Action("reset", "R", "reset", "Reset, then run the selection", f"{_RUN} --reset SLUG", _PROMISE),
        Action(
            "confirm", "c", "confirm", "Run it, and confirm a failure", f"{_RUN} --confirm SLUG", _PROMISE
        ),
        Action("round", "A", "full round", "Reset, run all, confirm", f"{_RUN} --reset --all --confirm"),
        Action("cancel", "x", "cancel", "Cancel the run that was started here"),
        Action("output", "o", "output", "The last command's output"),
        Action("up", "u", "start session", "Start a Tilt session", "seal up --stream"),
    ),
    "Promises": (
        Action("logs", "l", "logs", "Logs and evidence, or a service's log", "", _PROMISE),
        Action("edit", "e", "edit", "Edit the file in $EDITOR, at the line"),
        Action(
            "diagnose",
            "d",
            "diagnose",
            "Diagnose: broken, flaky or polluted?",
            "seal outcomes diagnose SLUG",
            _PROMISE,
        ),
        Action("vet", "v", "vet", "Vet: can its test fail at all?", "seal outcomes vet SLUG", _PROMISE),
        Action(
            "brief", "y", "copy brief", "Copy the translation brief", "seal outcomes translate SLUG", _PROMISE
        ),
        Action(
            "quarantine",
            "Q",
            "quarantine",
            "Quarantine it, or lift that",
            "seal outcomes quarantine SLUG",
            _PROMISE,
        ),
        Action("red_first", "s", "red first", "Red first, or the tree's order", "", ("dashboard",)),
    ),
    "Review": (
        Action("next", "n", "next", "The next promise, round or finding"),
        Action("previous", "p", "previous", "The previous one"),
        Action("mark", "m", "mark read", "Mark as read, until its files change", "", ("review",)),
        Action(
            "touched",
            "t",
            "touched",
            "Only what this change has touched",
            "seal outcomes review --touched",
            ("review",),
        ),
    ),
    "Get around": (
        *(
            Action("show", str(number), name, f"The {name.capitalize()} screen", argument=name)
            for number, name in enumerate(SCREENS, 1)
        ),
        Action("next_tab", "]", "next tab", "The next screen"),
        Action("previous_tab", "[", "previous tab", "The screen before"),
        Action("filter", "/", "filter", "Filter the list"),
        Action("zoom", "+", "zoom", "Zoom the pane, or go back"),
        Action("back", "escape", "back", "Leave the zoom, or drop the filter"),
        Action("theme", "T", "theme", "The light or the dark theme"),
        Action("palette", "ctrl+p", "palette", "Find an action by name"),
        Action("help", "?", "help", "Help with the keys"),
        Action("quit", "q", "quit", "Quit"),
    ),
}
ACTIONS = {action.key: action for section in SECTIONS.values() for action in section}

IN_A_PANE = (
    ("↑ ↓ j k", "Move, or scroll"),
    ("g G", "The top, the end"),
    ("← →", "Fold or unfold; on Loop, step through rounds"),
    ("enter", "Fold or unfold, or read the details"),
    ("tab", "The next pane"),
)


def key_name(key: str) -> str:
    return "esc" if key == "escape" else key
