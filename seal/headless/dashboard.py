"""`seal tui`, free of Typer."""

from seal.common.errors import SealError
from seal.engine.project import find_project
from seal.headless import output
from seal.tui.launch import open_dashboard


def show_dashboard(outcomes_dir: str | None = None, results_dir: str | None = None) -> int:
    if not output.on_terminal():
        fix = "`seal outcomes run` prints the verdicts and `seal outcomes loop` the loop; both take --json."
        raise SealError("usage", "The dashboard needs a terminal.", fix)
    project = find_project(outcomes_dir=outcomes_dir, results_dir=results_dir)
    if results_dir and not project.results_dir.is_dir():
        message = f"--results-dir names {project.results_dir}, which is no directory."
        raise SealError(
            "usage", message, "Name the unpacked artifact; a relative path starts at the project root."
        )
    return open_dashboard(project)
