"""Every test sits beside its promise, behind a runner that would run it."""

import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from seal.common.errors import Finding, FindingsError, SealError
from seal.common.text import read_text, some
from seal.engine.checks import translations, tree_runners
from seal.engine.git.placement import place
from seal.engine.git.repo import find_repository
from seal.engine.runners.base import Fault, Located, RunnerType
from seal.engine.tree.config import CONFIG_NAME
from seal.engine.tree.editing import as_name
from seal.engine.tree.model import (
    HELPERS,
    NAME,
    PROMPT,
    QUARANTINE,
    Group,
    Outcome,
    Tree,
    files_under,
    text_or_nothing,
)

_NEAR_MISS = re.compile(r" *(prompt|quarantine)[ds]?(?:\.(?:md|markdown|txt))* *", re.IGNORECASE)


def findings(tree: Tree) -> list[Finding]:
    """Every fault in the tree. With a broken config, those that do not depend on a group's runner."""
    every_file = list(files_under(str(tree.directory)))
    files = [file for file in every_file if not _hidden_above_outcome(file)]
    found: list[Finding] = []
    faults: list[Located] = []
    try:
        types = {runner.name: runner.type for runner in tree.config.runner}
        dockerfiles = {os.path.normpath(runner.dockerfile_path) for runner in tree.config.runner}
        faults += tree_runners.faults(tree)
    except FindingsError as error:
        types, dockerfiles = {}, set()
        found += error.findings
    faults += _misplaced([file for file in files if file not in dockerfiles], types)
    faults += _bad_names(tree)
    faults += _links(tree, every_file)
    faults += _ignored(tree, files)
    for group in tree.groups.values():
        kind = types.get(group.name, RunnerType())
        sleepers = _sleepers(group.directory, group.shared_files, kind)
        faults += _of_group(group, kind, sleepers)
        for outcome in group.outcomes:
            located = _of_outcome(outcome, kind, sleepers)
            faults += ((f"{outcome.slug}/{name}".rstrip("/"), fault) for name, fault in located)
    for path, fault in sorted(faults, key=lambda located: located[0]):
        shown = tree.project.relative(tree.directory / path)
        found.append(Finding("outcome-tree", fault.code, fault.message, shown, fault.line, fault.fix))
    return found


def _hidden_above_outcome(file: str) -> bool:
    return any(part.startswith(".") for part in file.split("/")[:3])


def _misplaced(files: list[str], types: dict[str, RunnerType]) -> Iterator[Located]:
    for file in files:
        parts = file.split("/")
        name, kind = parts[-1], types.get(parts[0])
        if len(parts) > 2 and parts[1] == HELPERS:
            if name == PROMPT:
                message = f"{HELPERS}/ holds shared code, so this promise would never run."
                yield file, Fault("prompt-in-helpers", message, None, "Move its directory into an epic.")
            elif kind and kind.tests_are_code and kind.collected.fullmatch(name):
                message = "This is named like a test, but belongs to no promise."
                fix = "Move it beside its prompt.md, or rename it if it is shared code."
                yield file, Fault("test-in-helpers", message, None, fix)
        elif name == PROMPT and len(parts) != 4:
            effect = "is no promise" if len(parts) < 4 else f"counts as part of {'/'.join(parts[:3])}'s test"
            fix = f"Move it to <group>/<epic>/<outcome>/{PROMPT}."
            yield file, Fault("misplaced-prompt", f"At this depth a prompt {effect}.", None, fix)
        elif len(parts) == 3:
            fix = f"Move it into an outcome's directory, or into {parts[0]}/{HELPERS}/."
            yield file, Fault("stray-file", "An epic holds only outcomes' directories.", None, fix)


def _bad_names(tree: Tree) -> Iterator[Located]:
    directories = {"/".join(slug.split("/")[:depth]) for slug in tree.outcomes for depth in (1, 2, 3)}
    for directory in directories:
        name = directory.rpartition("/")[2]
        if not NAME.fullmatch(name):
            message = f"`{name}` is not made of lowercase letters, digits and single hyphens."
            better = as_name(name)
            yield directory, Fault("bad-name", message, None, f"Rename it{better and f' to `{better}`'}.")


def _links(tree: Tree, files: list[str]) -> Iterator[Located]:
    root = str(tree.directory)
    for file in files:
        is_env = file.count("/") == 1 and file.endswith("/.env")
        if (_hidden_above_outcome(file) and not is_env) or not os.path.islink(f"{root}/{file}"):
            continue
        fix = "Replace the link with the files themselves."
        if not tree.holds(file):
            message = "This link leaves the outcome tree, so its target can change with no owner's approval."
            yield file, Fault("symlink-leaves-tree", message, None, fix)
        elif not os.path.exists(f"{root}/{file}"):
            yield file, Fault("unreadable-file", "This link leads nowhere.", None, fix)


def _ignored(tree: Tree, files: list[str]) -> Iterator[Located]:
    repository = find_repository(tree.project.root) if files else None
    prefix = place(repository.top, tree.directory).prefix if repository else None
    if repository is None or prefix is None:
        return
    ignored = set(repository.ignored(prefix or "."))
    lost = [
        file
        for file in files
        if prefix + file in ignored and ("/" in file or file == CONFIG_NAME) and not file.endswith("/.env")
    ]
    if lost:
        message = f"git ignores {some(lost)}, so no reviewer and no CI run would see it."
        fix = "Delete it, or stop ignoring it: `git check-ignore -v` with its path names the rule."
        yield lost[0], Fault("ignored-by-git", message, None, fix)


def _sleepers(directory: Path, files: Iterable[str], kind: RunnerType) -> set[str]:
    scripts = (file for file in files if kind.sources.search(file) and not file.endswith(".py"))
    return translations.sleepers(text_or_nothing(directory / file) for file in scripts)


def _of_group(group: Group, kind: RunnerType, sleepers: set[str]) -> Iterator[Located]:
    at_root = [f for f in group.shared_files if kind.root_files and "/" not in f and not f.startswith(".")]
    for name in at_root:
        is_usual = any(fnmatchcase(name, glob) for glob in (PROMPT, *kind.root_files))
        if not (is_usual or kind.used_at_root(group, name)):
            message = f"The root of a `{kind.name}` group holds only its runner's own files."
            fix = f"Move it into an outcome's directory, or into {group.name}/{HELPERS}/."
            yield f"{group.name}/{name}", Fault("stray-file", message, None, fix)
    helpers = [file for file in group.shared_files if file.startswith(f"{HELPERS}/")]
    for file in helpers + at_root:
        if translations.is_source(file):
            source, faults = _read(group.directory / file)
            faults += translations.source_faults(kind, file, source, sleepers)
            yield from ((f"{group.name}/{file}", fault) for fault in faults)


def _of_outcome(outcome: Outcome, kind: RunnerType, sleepers: set[str]) -> Iterator[Located]:
    """Paths here start at the outcome's directory."""
    near_misses = dict(_near_misses(outcome))
    for file, meant in near_misses.items():
        message = f"Seal reads only `{meant}`, spelt just so, and takes this for part of the test."
        yield file, Fault("misnamed-file", message, None, f"Rename it to `{meant}`.")
    if not outcome.headline and PROMPT not in near_misses.values():
        yield from _of_prompt(outcome)
    unexplained = not outcome.quarantined and os.path.lexists(f"{outcome.location}/{QUARANTINE}")
    if unexplained and QUARANTINE not in near_misses.values():
        fix = f'Give one with `seal outcomes quarantine {outcome.slug} "reason"`, or delete the file.'
        empty = Fault("empty-quarantine", "A quarantine needs a reason.", None, fix)
        yield QUARANTINE, next(iter(_read(outcome.directory / QUARANTINE)[1]), empty)
    sources = {}
    sleepers = sleepers | _sleepers(outcome.directory, outcome.files, kind)
    for file in outcome.files:
        is_test = kind.collected.fullmatch(file)
        if is_test or translations.is_source(file):
            sources[file], faults = _read(outcome.directory / file)
            if is_test and not faults:
                faults += kind.test_faults(sources[file])
            if translations.is_source(file):
                faults += translations.source_faults(kind, file, sources[file], sleepers)
            yield from ((file, fault) for fault in faults)
    if outcome.translated and kind.collected_in_words:
        yield from _uncollected(outcome, kind, sources)


def _near_misses(outcome: Outcome) -> Iterator[tuple[str, str]]:
    for file in outcome.files:
        if match := _NEAR_MISS.fullmatch(file):
            meant = f"{match[1].lower()}.md"
            # Beside a promise, a `prompt.txt` is a test's data.
            if meant == QUARANTINE or file.lower() == PROMPT or not outcome.headline:
                yield file, meant


def _of_prompt(outcome: Outcome) -> Iterator[Located]:
    if not os.path.lexists(f"{outcome.location}/{PROMPT}"):
        if not any(file.endswith(f"/{PROMPT}") for file in outcome.files):
            message = f"There is no {PROMPT}, so nobody can review what this is meant to show."
            yield "", Fault("no-prompt", message, None, f"Write the promise in {outcome.slug}/{PROMPT}.")
        return
    fix = "Make its first line `# ` and the promise in one sentence."
    missing = Fault("no-headline", "The prompt does not open with a headline.", 1, fix)
    yield PROMPT, next(iter(_read(outcome.directory / PROMPT)[1]), missing)


def _uncollected(outcome: Outcome, kind: RunnerType, sources: dict[str, str]) -> Iterator[Located]:
    collected = list(filter(kind.collected.fullmatch, outcome.files))
    fix = f"Name the test {kind.collected_in_words}."
    if not collected:
        message = f"The `{kind.name}` runner would collect none of {some(outcome.files)}."
        yield "", Fault("not-collected", message, None, fix)
        return
    for file, source in sources.items():
        if file in collected or any(Path(file).stem in sources.get(test, "") for test in collected):
            continue
        if kind.sources.search(file) and kind.declares_tests(file, source):
            message = f"This holds tests that the `{kind.name}` runner would not collect."
            yield file, Fault("not-collected", message, None, fix)


def _read(path: Path) -> tuple[str, list[Fault]]:
    if not path.is_file():
        # A link that leads nowhere is reported with the other links.
        odd = Fault("unreadable-file", f"{path.name} is not a file.", None, "Replace it with one.")
        return "", [odd] if path.exists() else []
    try:
        return read_text(path, path.name), []
    except SealError as error:
        return "", [Fault("unreadable-file", error.message, None, error.fix)]
