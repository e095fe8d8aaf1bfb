from seal.engine.errors import SealError
from seal.headless import output
from seal.headless.options import OutcomesDir, ResultsDir


def command(outcomes_dir: OutcomesDir = None, results_dir: ResultsDir = None) -> int:
    """Open the dashboard: services, promises, the fix loop, quarantines, reviews and checks.

    It follows every run of the project, whoever starts it. Press ? for the keys.

    \b
    Examples:
      seal tui
      seal tui --results-dir ~/Downloads/results  look at a CI artifact; nothing is run or recorded
    """
    from seal.engine.project import find_project
    from seal.tui.launch import open_dashboard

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
