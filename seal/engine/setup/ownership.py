"""The CODEOWNERS lines that a gate needs, and the platform's settings that give them force."""

import os
from collections import Counter
from collections.abc import Sequence

from seal.engine.credentials.config import CONFIG_NAME as CREDENTIALS_CONFIG
from seal.engine.errors import Finding, SealError
from seal.engine.git.codeowners import CodeOwners, directory_pattern, read_codeowners
from seal.engine.git.codeowners_syntax import github_rules, gitlab_rules
from seal.engine.git.placement import place
from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.setup.suggestions import Draft, Suggestion
from seal.engine.text import some
from seal.engine.tilt.tiltfiles import TILTFILE

PLACEHOLDER = "@your-org/your-team"
REQUIRED_CHECK = "seal"

_PIPELINE = {
    "GitHub": {".github/workflows/": ".github/workflows/seal.yml"},
    "GitLab": {".gitlab-ci.yml": ".gitlab-ci.yml", ".gitlab/": ".gitlab/seal.yml"},
}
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
    gate = [*_own_file(owners), *_gate_files(project, owners, [])]
    text = "# The promises, and all that runs code inside the gate.\n"
    text += _lines(owners, [*_tree_patterns(project, owners), *(pattern for pattern, _ in gate)], owner)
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
    owners = read_codeowners(project.root)
    owner, path = find_owner(project, owners, asked), _shown(project, owners)
    if owners.unusable:
        return

    def own(id: str, why: str, patterns: Sequence[str]) -> None:
        text = _lines(owners, patterns, owner or PLACEHOLDER, id.partition(":")[2])
        if owner:
            draft.append(id, "codeowners", why, path, text)
        else:
            why += " Name the owner, here or with --owner."
            flags, where = ("--owner", PLACEHOLDER), f"Add at the end of {path}"
            draft.add(Suggestion(id, "codeowners", why, config=text, flags=flags, path=path, place=where))

    if any(PLACEHOLDER in rule.owners for rule in owners.rules):
        why = f"{PLACEHOLDER} in {path} stands for an owner and is none, so no review is required yet."
        if owner:
            draft.edit(
                "codeowners:placeholder",
                "codeowners",
                why,
                path,
                draft.text(path).replace(PLACEHOLDER, owner),
            )
        else:
            why += " Put a user or team with write access in its place."
            draft.add(
                Suggestion(
                    "codeowners:placeholder", "codeowners", why, flags=("--owner", PLACEHOLDER), path=path
                )
            )
    open_tree = any(f.rule == "codeowners" and f.code != "codeowners-unowned" for f in findings)
    if open_tree and (patterns := _tree_patterns(project, owners)):
        own("codeowners:tree", "Without an owner, a failing test can be rewritten until it passes.", patterns)
    if patterns := _unowned(owners, _own_file(owners)):
        own(
            "codeowners:itself",
            f"Nobody owns {path}, so a change could take every other owner away.",
            patterns,
        )
    if patterns := _unowned(owners, _gate_files(project, owners, tiltfiles)):
        why = f"Whoever edits {some(patterns, 4)} runs code inside the gate, and no owner has to approve."
        own("codeowners:gate", why, patterns)


def suggest_protection(draft: Draft, project: Project) -> None:
    platform = read_codeowners(project.root).platform
    why = f"The gate rests on a required check and on code owner review, and Seal cannot see {platform}'s settings."
    settings = "".join(f"{setting}\n" for setting in _PROTECTION[platform])
    where = "Set these on the default branch"
    draft.add(Suggestion("branch-protection", "platform", why, config=settings, place=where))


def _is_owner(owners: CodeOwners, words: str) -> bool:
    rules = (github_rules if owners.platform == "GitHub" else gitlab_rules)(f"* {words}")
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


def _own_file(owners: CodeOwners) -> list[tuple[str, str]]:
    return [(f"/{path}", path) for path in owners.own_places]


def _gate_files(project: Project, owners: CodeOwners, tiltfiles: Sequence[str]) -> list[tuple[str, str]]:
    """Each pattern, with a path that it is there to own."""
    prefix = place(owners.top, project.root).prefix or ""
    found = [(f"/{pattern}", example) for pattern, example in _PIPELINE[owners.platform].items()]
    every_tiltfile = f"{directory_pattern(prefix) if prefix else '/'}**/{TILTFILE}"
    for name in dict.fromkeys((TILTFILE, *tiltfiles, "tilt_config.json", CREDENTIALS_CONFIG)):
        path = os.path.normpath(prefix + name)
        if not path.startswith(("../", "/")):
            inside = os.path.basename(name) == TILTFILE and not name.startswith("../")
            found.append((every_tiltfile if inside else directory_pattern(path), path))
    return found


def _unowned(owners: CodeOwners, files: list[tuple[str, str]]) -> list[str]:
    return list(dict.fromkeys(pattern for pattern, path in files if not owners.ownership(path).owners))
