"""The commit that a change is measured from."""

import os
from dataclasses import dataclass

from seal.common.errors import SealError
from seal.engine.git.repo import Repository

_DEFAULT_BRANCHES = {
    "refs/remotes/origin/HEAD": "origin/HEAD",
    "refs/remotes/origin/main": "origin/main",
    "refs/heads/main": "main",
    "refs/heads/master": "master",
    # CI systems fetch branches without setting origin/HEAD.
    "refs/remotes/origin/master": "origin/master",
}


@dataclass(frozen=True, slots=True)
class Base:
    """`commit` is where HEAD left `ref`. It is None before the first commit, when everything is new."""

    ref: str
    commit: str | None

    @property
    def description(self) -> str:
        if self.commit is None:
            return "the start (there is no commit yet)"
        return f"the merge base with {self.ref} ({self.commit[:10]})"


def find_base(repository: Repository, since: str | None = None) -> Base:
    """The merge base with `since`, or else with the default branch."""
    ref, name = (since, since) if since else _default_branch(repository)
    commit = repository.answer("merge-base", "--end-of-options", "HEAD", ref) if ref else None
    if commit:
        return Base(name, commit)
    exists = bool(ref) and _is_commit(repository, ref)
    if (exists or not since) and not _is_commit(repository, "HEAD"):
        return Base(name, None)
    shallow = repository.answer("rev-parse", "--is-shallow-repository") == "true"
    raise _no_base(name, exists=exists, shallow=shallow)


def _default_branch(repository: Repository) -> tuple[str, str]:
    listing = repository.output("for-each-ref", "--format=%(refname)", *_DEFAULT_BRANCHES)
    present = os.fsdecode(listing).split()
    return next(((ref, name) for ref, name in _DEFAULT_BRANCHES.items() if ref in present), ("", ""))


def _is_commit(repository: Repository, ref: str) -> bool:
    return repository.answer("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}") is not None


def _no_base(name: str, *, exists: bool, shallow: bool) -> SealError:
    if exists:
        message = f"HEAD and {name} have no commit in common."
    elif name:
        message = f"--since names `{name}`, which is no commit here."
    else:
        message = (
            f"There is no default branch to measure from: none of {', '.join(_DEFAULT_BRANCHES.values())}."
        )
    if shallow:
        fix = (
            "Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, or clone in full: "
            "`fetch-depth: 0` on GitHub Actions, `GIT_DEPTH: 0` on GitLab."
        )
        return SealError("environment", f"{message} This clone is shallow.", fix)
    fix = "Fetch the branch that this change will merge into, or name a commit with `--since REF`."
    return SealError("usage" if name and not exists else "environment", message, fix)
