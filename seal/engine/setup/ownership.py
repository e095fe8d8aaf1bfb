"""The CODEOWNERS lines that a gate needs, and the platform's settings that give them force."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from seal.common.errors import Finding, SealError
from seal.common.text import some
from seal.engine.checks.gate_files import OWNERS, GateFile, gate_files
from seal.engine.git.codeowners import CodeOwners, directory_pattern, read_codeowners
from seal.engine.git.codeowners_syntax import Rule, github_rules, gitlab_rules
from seal.engine.git.pipelines import GITLAB_FILE, SHARED_WORKFLOW, gitlab_settings, splits_pipelines
from seal.engine.git.placement import place
from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.setup.suggestions import Draft, Suggestion
from seal.engine.tree.model import files_under

PLACEHOLDER = "@your-org/your-team"
REQUIRED_CHECK = "seal"

_PROTECTION = {
    "GitHub": (
        "Require a pull request before merging",
        "Require review from Code Owners",
        "Dismiss stale pull request approvals when new commits are pushed",
        f"Require status checks to pass: `{REQUIRED_CHECK}`, the job that gives the verdict",
    ),
    "GitLab": (
        "Protected branch: allowed to push, no one",
        "Protected branch: require approval from code owners",
        "Approval settings: remove approvals when commits are added",
        f"Merge checks: pipelines must succeed (the job `{REQUIRED_CHECK}`), and skipped ones do not count",
    ),
}


def first_codeowners(project: Project, asked: str | None) -> tuple[str, str] | None:
    """The path and text of a CODEOWNERS for a repository that has none."""
    owners = read_codeowners(project.root)
    owner = find_owner(project, owners, asked) or PLACEHOLDER
    # A new file could hide one that is there, or be hidden by it.
    if owners.path or owners.shadowed:
        return None
    tree = _tree_patterns(project, owners)
    rest = _unowned(_with(owners, tree), gate_files(project))
    text = "# The promises, and all that steers the gate.\n" + _lines(owners, [*tree, *rest], owner)
    return _shown(project, owners), text


def find_owner(project: Project, owners: CodeOwners, asked: str | None) -> str | None:
    """Who is asked for; else who owns the most in CODEOWNERS; else the user, by the email that git knows."""
    if asked is not None:
        if not _is_owner(owners, asked):
            message = f"--owner is `{asked}`, which {owners.platform} would not take for an owner."
            raise SealError("usage", message, "Write --owner @user, --owner @org/team or an email address.")
        return " ".join(asked.split())
    named = Counter(" ".join(rule.owners) for rule in reversed(owners.rules) if rule.requires_approval)
    del named[PLACEHOLDER]
    if named:
        return named.most_common(1)[0][0]
    repository = find_repository(project.root)
    email = repository.answer("config", "user.email") if repository else None
    return email if email and _is_owner(owners, email) else None


def suggest_owners(
    draft: Draft, project: Project, findings: Sequence[Finding], tiltfiles: Sequence[str], asked: str | None
) -> None:
    """`tiltfiles` may name some that are not written yet."""
    owners = read_codeowners(project.root)
    owner, path = find_owner(project, owners, asked), _shown(project, owners)
    if owners.unusable:
        return

    def own(id: str, why: str, patterns: Sequence[str]) -> None:
        text = _lines(owners, patterns, owner or PLACEHOLDER, id.partition(":")[2])
        # With no CODEOWNERS at all, `init` is what writes the stand-in.
        if owner or owners.path or owners.shadowed:
            draft.append(id, "codeowners", why, path, text)
        else:
            why += " Name the owner, here or with --owner."
            flags, where = ("--owner", PLACEHOLDER), f"Add at the end of {path}"
            draft.add(Suggestion(id, "codeowners", why, config=text, flags=flags, path=path, place=where))

    tree, prefix = _tree_patterns(project, owners), place(owners.top, project.outcomes_dir).prefix
    # A tree that is about to be written has no findings yet.
    unwritten = not any(files_under(str(project.outcomes_dir)))
    open_tree = unwritten and prefix is not None and any(owners.unowned_additions(prefix))
    if tree and (
        open_tree or any(f.rule == "codeowners" and f.code != "codeowners-unowned" for f in findings)
    ):
        own("codeowners:tree", "Without an owner, a failing test can be rewritten until it passes.", tree)
    files, with_tree = gate_files(project, tiltfiles), _with(owners, tree)
    if patterns := _unowned(owners, [file for file in files if file.role == OWNERS]):
        own(
            "codeowners:itself",
            f"Nobody owns {path}, so a change could take every other owner away.",
            patterns,
        )
    if patterns := _unowned(with_tree, [file for file in files if file.role != OWNERS]):
        why = f"Whoever edits {some(patterns, 4)} steers the gate, and no owner has to approve."
        own("codeowners:gate", why, patterns)
    if re.search(rf"(?m)^[^#\n]*{PLACEHOLDER}", draft.text(path)):
        id = "codeowners:placeholder"
        why = f"{PLACEHOLDER} in {path} stands for an owner and is none, so no review is required yet."
        if owner:
            draft.edit(id, "codeowners", why, path, draft.text(path).replace(PLACEHOLDER, owner))
        else:
            why += " Put a user or team with write access in its place."
            draft.add(Suggestion(id, "codeowners", why, flags=("--owner", PLACEHOLDER), path=path))


def suggest_protection(draft: Draft, project: Project) -> None:
    owners = read_codeowners(project.root)
    platform = owners.platform
    if platform == "GitLab" and splits_pipelines(gitlab_settings(owners.top)):
        why = "Only a merge request's own pipeline gates it, and the jobs that have no rules are not in that one."
        path = os.path.relpath(owners.top / GITLAB_FILE, project.root)
        where = f"Add to {path}"
        draft.add(
            Suggestion("gitlab-workflow", "platform", why, config=SHARED_WORKFLOW, path=path, place=where)
        )
    why = f"The gate rests on a required check and on code owner review, and Seal cannot see {platform}'s settings."
    settings = "".join(f"{setting}\n" for setting in _PROTECTION[platform])
    where = "Set these on the default branch"
    draft.add(Suggestion("branch-protection", "platform", why, config=settings, place=where))


def _rules(owners: CodeOwners, text: str) -> list[Rule]:
    return (github_rules if owners.platform == "GitHub" else gitlab_rules)(text)


def _is_owner(owners: CodeOwners, words: str) -> bool:
    rules = _rules(owners, f"* {words}")
    return len(rules) == 1 and rules[0].requires_approval and list(rules[0].owners) == words.split()


def _shown(project: Project, owners: CodeOwners) -> str:
    return os.path.relpath(owners.top / owners.path_to_edit, project.root)


def _lines(owners: CodeOwners, patterns: Sequence[str], owner: str, section: str = "") -> str:
    # On GitLab an exclusion holds for its whole section, so these lines get their own.
    heading = f"[{f'Seal {section}'.strip()}]\n" if owners.platform == "GitLab" else ""
    return heading + "".join(f"{pattern} {owner}\n" for pattern in patterns)


def _tree_patterns(project: Project, owners: CodeOwners) -> list[str]:
    placement = place(owners.top, project.outcomes_dir)
    paths = [*placement.pointers, *([".gitmodules"] if placement.in_submodule else [])]
    return [directory_pattern(path) for path in (*paths, placement.prefix) if path is not None]


def _with(owners: CodeOwners, patterns: Sequence[str]) -> CodeOwners:
    """As it would be with lines for `patterns` at its end."""
    return replace(owners, rules=(*owners.rules, *_rules(owners, _lines(owners, patterns, PLACEHOLDER))))


def _unowned(owners: CodeOwners, files: Sequence[GateFile]) -> list[str]:
    """The patterns to add, without those that an earlier one of them makes needless."""
    patterns: list[str] = []
    for file in files:
        below = file.pattern.endswith("/") and any(owners.unowned_additions(os.path.dirname(file.path)))
        if below or not owners.ownership(file.path).owners:
            patterns.append(file.pattern)
            owners = _with(owners, [file.pattern])
    return list(dict.fromkeys(patterns))
