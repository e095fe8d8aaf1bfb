"""Where results may go."""

import os

from seal.common.errors import SealError
from seal.engine.git.repo import find_repository, split_paths
from seal.engine.project import TREE_CONFIG, Project


def refuse_overlap(project: Project) -> None:
    """A run clears its results, so they must lie clear of promises and of tracked files."""
    results, tree = project.results_dir.resolve(), project.outcomes_dir.resolve()
    written = (results / "outcomes").resolve()
    clash = None
    if any(tree.is_relative_to(path) or path.is_relative_to(tree) for path in (results, written)):
        clash = "the outcome tree"
    elif (written / TREE_CONFIG).exists():
        clash = "another project's outcome tree"
    elif project.root.is_relative_to(results):
        clash = "the project"
    elif results.is_dir() and (repository := find_repository(results)):
        tracked = split_paths(repository.ask("ls-files", "-z", "--", repository.prefix or ".").stdout)
        # A placeholder that keeps the directory in git is never cleared.
        tracked = [path for path in tracked if os.path.basename(path) not in (".gitkeep", ".gitignore")]
        clash = f"the tracked file {tracked[0]}" if tracked else None
    if clash:
        message = (
            f"The results directory {project.results_dir} overlaps {clash}, and a run clears its results."
        )
        fix = "Give --results-dir or SEAL_RESULTS_DIR a directory of its own, with no tracked file in it."
        raise SealError("config", message, fix)
