"""What the record knows of how a promise came to be red."""

from seal.common.errors import SealError
from seal.engine.history.loop import Loop, read_loop
from seal.engine.project import Project
from seal.engine.results.directory import ResultsDirectory

_MOST_FILES = 10


def loop_behind(project: Project) -> Loop | None:
    """The loop that the project's results belong to. Results from another machine or branch have none."""
    try:
        last, loop = ResultsDirectory(project.results_dir).run(), read_loop(project, or_last=True)
    except SealError:
        return None
    if not loop.rounds:
        return None
    if last is None:
        return loop if loop.rounds[-1].run.unstamped else None
    runs = [*loop.attempts, *(run for this in loop.rounds for run in (*this.attempts, this.run))]
    ours = any(run.started <= last.started <= (run.finished or run.started) for run in runs)
    return loop if ours else None


def describe_breaking(loop: Loop, slug: str) -> str:
    """The round in which `slug` last turned red, and what that round changed."""
    if slug not in loop.red:
        return ""
    broke = next((this for this in reversed(loop.rounds) if slug in this.broke), None)
    if broke is None:
        first = next(this for this in loop.rounds if slug in this.red)
        return f"It has been red since round {first.number} of {len(loop.rounds)}, with no PASS just before."
    lead, files = f"It broke in round {broke.number} of {len(loop.rounds)}", broke.changed_files
    if why := broke.run.changes.unknown:
        lines = [f"{lead}. What that round changed is unknown: {why.rstrip('.')}."]
    elif files:
        lines = [f"{lead}, which changed:", *(f"  {path}" for path in files[:_MOST_FILES])]
        lines += [f"  and {len(files) - _MOST_FILES} more"] if files[_MOST_FILES:] else []
        lines += [f"See the edits: seal outcomes loop --diff {broke.number}"]
    else:
        lines = [f"{lead}, which changed no file: look for a flaky test, or for state that was not reset."]
    if cycle := next((cycle for cycle in loop.cycles if cycle.slug == slug), None):
        lines += [f"Round {cycle.fixed_in.number} had fixed it, so this loop is a cycle and should stop."]
    return "\n".join(lines)
