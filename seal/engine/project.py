"""Where a project is, and where its parts are."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import read_text

WORKSPACE = ".workspace/seal"
TREE_CONFIG = "seal-test-config.json"


@dataclass(frozen=True, slots=True)
class Project:
    root: Path
    outcomes_dir: Path
    k8s_dir: Path
    results_dir: Path

    @property
    def tiltfile(self) -> Path:
        """The main Tiltfile: the one that the tree's config names, or else the root's. It may not exist."""
        try:
            config = json.loads(read_text(self.outcomes_dir / TREE_CONFIG))
            return _under(self.root, config["tiltfile"])
        except (SealError, ValueError, RecursionError, LookupError, TypeError):
            # A config that is broken is reported by whoever reads all of it.
            return self.root / "Tiltfile"

    @property
    def uses_tilt(self) -> bool:
        tiltfile = self.tiltfile
        # One that is named and missing must not turn this into a project that deploys nothing.
        return tiltfile != self.root / "Tiltfile" or tiltfile.is_file()

    @property
    def services_dir(self) -> Path:
        return self.root / "services"

    @property
    def workspace(self) -> Path:
        """Where Seal keeps what it remembers. Call `make_untracked` on it before writing there."""
        return self.root / WORKSPACE

    def relative(self, path: str | os.PathLike[str]) -> str:
        """`path` as messages show it: from the project root if it is inside, else whole."""
        whole, root = os.fspath(path), str(self.root)
        return "." if whole == root else whole.removeprefix(root.rstrip("/") + "/")


def find_project(
    *,
    start: Path | None = None,
    outcomes_dir: str | None = None,
    k8s_dir: str | None = None,
    results_dir: str | None = None,
    needs_tilt: bool = False,
) -> Project:
    """The project around `start` (the working directory). A flag wins over its variable and default."""
    tree_name = outcomes_dir or os.environ.get("SEAL_OUTCOMES_DIR")
    k8s_name = k8s_dir or os.environ.get("SEAL_K8S_DIR")
    results_name = results_dir or os.environ.get("SEAL_RESULTS_DIR")
    root = _find_root((start or Path.cwd()).resolve(), tree_name)
    project = Project(
        root=root,
        outcomes_dir=_under(root, tree_name or "outcomes"),
        k8s_dir=_under(root, k8s_name or "k8s"),
        results_dir=_under(root, results_name or "tests-results"),
    )
    if tree_name and not project.outcomes_dir.is_dir():
        raise _absent("outcome tree", project.outcomes_dir, outcomes_dir and "--outcomes-dir", "OUTCOMES")
    if k8s_name and not project.k8s_dir.is_dir():
        raise _absent("manifests directory", project.k8s_dir, k8s_dir and "--k8s-dir", "K8S")
    if needs_tilt and not project.uses_tilt:
        message = f"The project at {root} has no Tiltfile."
        raise SealError("usage", message, "Add one with `seal init`, or use `seal outcomes run --all`.")
    return project


def make_untracked(directory: Path) -> Path:
    """Create a directory for generated files, which git will leave out of `git status`."""
    ignore = directory / ".gitignore"
    # A full disk, or a kill, leaves it empty.
    if not ignore.exists() or not ignore.stat().st_size:
        directory.mkdir(parents=True, exist_ok=True)
        ignore.write_text("*\n")
    return directory


def _find_root(start: Path, tree_name: str | None) -> Path:
    candidates = (start, *start.parents)
    for directory in candidates:
        laid_out = (directory / "Tiltfile").is_file() and (directory / "services").is_dir()
        # A project further up must not pass for this one, whose promises it knows nothing of.
        if laid_out or (not tree_name and (directory / "outcomes" / TREE_CONFIG).is_file()):
            return directory
    for directory in candidates:
        tree = directory / (tree_name or "outcomes")
        # A results directory has an `outcomes` of its own.
        if tree.is_dir() and not (tree / "run.json").exists():
            return directory
    if tree_name:
        return start
    message = f"No directory from {start} upward has an outcomes/ tree, or a Tiltfile and services/."
    raise SealError("usage", message, "Change to your project's directory, or start one with `seal init`.")


def _under(root: Path, name: str) -> Path:
    return Path(os.path.normpath(root / name))


def _absent(what: str, path: Path, flag: str | None, variable: str) -> SealError:
    setting = flag or f"SEAL_{variable}_DIR"
    message = f"{setting} names the {what} {path}, which does not exist."
    return SealError("config", message, f"Correct {setting}; a relative path starts at the project root.")
