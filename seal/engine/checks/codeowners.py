"""CODEOWNERS must own itself and the outcome tree: what is in it, and what could be added to it."""

import contextlib
import os
from collections import defaultdict
from collections.abc import Iterator

from seal.common.errors import Finding, FindingsError
from seal.common.text import some
from seal.engine.git.codeowners import LOCATIONS, CodeOwners, directory_pattern, read_codeowners
from seal.engine.git.codeowners_syntax import Rule
from seal.engine.git.placement import Placement, place
from seal.engine.tree.config import CONFIG_NAME
from seal.engine.tree.model import QUARANTINE, Tree, files_under

MOST_LINES = 20


def findings(tree: Tree) -> list[Finding]:
    files = list(files_under(str(tree.directory)))
    if not files:
        return []
    owners = read_codeowners(tree.project.root)
    placement = place(owners.top, tree.directory)
    shown_tree = tree.project.relative(tree.directory)
    if placement.prefix is None and not placement.in_submodule:
        message = f"The outcome tree is outside the repository {owners.top}, so no CODEOWNERS can own it."
        fix = "Move the tree into the repository."
        return [Finding("codeowners", "tree-outside-repository", message, shown_tree, None, fix)]

    pointers = _pointers(placement, files)
    patterns = [directory_pattern(pointer) for pointer in pointers]
    patterns += [] if placement.prefix is None else [directory_pattern(placement.prefix)]
    itself = [directory_pattern(path) for path in owners.own_places]
    shown = os.path.relpath(owners.top / owners.path_to_edit, tree.project.root)
    unread = f" {owners.platform} does not read {some(owners.shadowed)}." if owners.shadowed else ""

    def finding(code: str, message: str, line: int | None, fix: str) -> Finding:
        return Finding("codeowners", code, message + unread, shown, line, fix)

    if owners.path is None:
        places = ", ".join(LOCATIONS[owners.platform])
        message = f"Nobody owns {shown_tree}/: {owners.platform} finds none of {places} in the repository."
        return [
            finding("codeowners-missing", message, None, f"Create {shown} with {_lines(patterns + itself)}.")
        ]
    if owners.unusable:
        fix = f"Make {shown} a plain UTF-8 file under 3 MB that ends with {_lines(patterns + itself)}."
        return [finding("codeowners-unusable", owners.unusable, None, fix)]

    present: dict[Rule | None, list[str]] = defaultdict(list)
    for file in (*pointers, *_held_files(placement, files)):
        ownership = owners.ownership(file)
        if not ownership.owners:
            present[ownership.rule].append(file)
    later: dict[Rule | None, list[str]] = defaultdict(list)
    for file, rule in _unowned_additions(tree, owners, placement.prefix):
        if rule not in present:
            later[rule].append(file)

    section = ", under a `[Seal]` heading of its own" if owners.platform == "GitLab" else ""
    fix = f"Add {_lines(patterns)} at the end of {shown}{section}."
    found = [
        finding(code, f"{lead} {some(paths, most)}: {_why(rule, owners)}.", rule.line if rule else None, fix)
        for code, lead, most, by_rule in (
            ("unowned", "No approval is needed to change", 3, present),
            ("unowned-addition", "No approval would be needed to add a file such as", 1, later),
        )
        for rule, paths in by_rule.items()
    ]
    if len(found) > MOST_LINES:
        message = f"{len(found) - MOST_LINES} more lines leave parts of {shown_tree}/ unowned."
        found[MOST_LINES:] = [finding("unowned", message, None, fix)]
    for path, pattern in zip(owners.own_places, itself, strict=True):
        ownership = owners.ownership(path)
        if not ownership.owners:
            rule = ownership.rule
            way = f"change {path}" if path == owners.path else f"add {path}, which would be read instead"
            message = f"No approval is needed to {way}, and so to remove every owner: {_why(rule, owners)}."
            fix = f"Add {_lines([pattern])} at the end of {shown}{section}."
            found.append(finding("codeowners-unowned", message, rule.line if rule else None, fix))
    return found


def _lines(patterns: list[str]) -> str:
    return " and ".join(f"`{pattern} @your-team`" for pattern in patterns)


def _submodules(files: list[str]) -> tuple[str, ...]:
    splits = (f"{file}/".partition("/.git/") for file in files)
    return tuple(dict.fromkeys(f"{directory}/" for directory, found, _ in splits if found))


def _pointers(placement: Placement, files: list[str]) -> list[str]:
    """The links and submodules through which all of the tree, or part of it, can be swapped."""
    inner = [] if placement.prefix is None else [placement.prefix + path[:-1] for path in _submodules(files)]
    return [*placement.pointers, *inner, *([".gitmodules"] if inner or placement.in_submodule else [])]


def _held_files(placement: Placement, files: list[str]) -> list[str]:
    if placement.prefix is None:
        return []
    elsewhere = _submodules(files)
    return [placement.prefix + file for file in files if not file.startswith(elsewhere)]


def _unowned_additions(
    tree: Tree, owners: CodeOwners, prefix: str | None
) -> Iterator[tuple[str, Rule | None]]:
    if prefix is None:
        return
    files = [*(f"{slug}/{QUARANTINE}" for slug in tree.outcomes), CONFIG_NAME]
    # A runner reads more names than a list could keep up with, so every name in a group counts.
    directories = [*tree.outcomes, *tree.groups]
    with contextlib.suppress(FindingsError):
        for runner in tree.config.runner:
            directories += [runner.name, runner.context_path]
            if runner.dockerfile:
                files += [runner.dockerfile, f"{runner.dockerfile}.dockerignore"]
    for file in files:
        path = os.path.normpath(prefix + file)
        ownership = owners.ownership(path)
        if not ownership.owners:
            yield path, ownership.rule
    root = os.path.realpath(tree.directory)
    for directory in dict.fromkeys(directories):
        behind_links = f"{os.path.realpath(f'{root}/{directory}')}/"
        # One that leaves the tree is a finding of the tree's own check.
        if behind_links.startswith(f"{root}/"):
            for file, ownership in owners.unowned_additions(prefix + behind_links.removeprefix(f"{root}/")):
                yield file, ownership.rule


def _why(rule: Rule | None, owners: CodeOwners) -> str:
    if rule is None:
        return f"no line matches, by {owners.platform}'s rules"
    line = f"line {rule.line}, `{rule.text[:120]}`,"
    if rule.invalid:
        return f"{line} is skipped, because {rule.invalid}"
    if rule.exclusion:
        return f"{line} excludes it from its whole section"
    if rule.owners:
        return f"{line} wins, and its section is optional"
    return f"{line} wins and names no owner"
