"""The few edits that Seal makes to an outcome tree: a new promise, and a quarantine."""

import os
from dataclasses import dataclass
from pathlib import Path

from seal.common.errors import FindingsError, SealError
from seal.common.text import one_line, printable
from seal.engine.project import Project, find_project
from seal.engine.tree.model import HELPERS, NAME, PROMPT, QUARANTINE, Outcome, Tree, headline_of, reason_in

NEEDS_APPROVAL = "A code owner must approve this change before it merges."


@dataclass(frozen=True, slots=True)
class NewPromise:
    """`path` is its prompt, from the project root. `needs` says what its group lacks before it can run."""

    slug: str
    headline: str
    path: str
    needs: tuple[str, ...]


def project_to_write_in(outcomes_dir: str | None = None) -> Project:
    """The project around the working directory, or the place for one. A tree that is named must exist.

    That place is the nearest directory of the repository with a Tiltfile, or else the working directory.
    """
    try:
        return find_project(outcomes_dir=outcomes_dir)
    except SealError as error:
        if error.kind != "usage":
            raise
    here = Path.cwd().resolve()
    upward = [here, *here.parents]
    top = next((index for index, each in enumerate(upward) if os.path.lexists(each / ".git")), 0)
    root = next((each for each in upward[: top + 1] if (each / "Tiltfile").is_file()), here)
    return Project(root, root / "outcomes", root / "k8s", root / "tests-results")


def new_promise(tree: Tree, slug: str, headline: str) -> NewPromise:
    """Write a promise's `prompt.md`. It never overwrites one."""
    slug = slug.rstrip("/")
    if slug.count("/") > 2:
        slug = slug.removeprefix("./").removeprefix(f"{tree.project.relative(tree.directory)}/")
    _refuse_bad_slug(slug)
    headline = headline_of("# " + one_line(headline).removeprefix("# "))
    if not headline:
        fix = f'Say it in one sentence: `seal outcomes new {slug} "a deleted item stays deleted"`.'
        raise SealError("usage", "A promise needs a headline.", fix)
    prompt = tree.directory / slug / PROMPT
    shown = tree.project.relative(prompt)
    prompt.parent.mkdir(parents=True, exist_ok=True)
    try:
        with prompt.open("x", encoding="utf-8") as file:
            file.write(f"# {headline}\n")
    except FileExistsError:
        raise SealError("usage", f"{shown} already exists.", "Edit it, or choose another slug.") from None
    return NewPromise(slug, headline, shown, _group_needs(tree, slug.partition("/")[0]))


def quarantine(tree: Tree, outcome: Outcome, reason: str) -> str:
    """Write the outcome's `quarantine.md`, and give its path from the project root."""
    path = outcome.directory / QUARANTINE
    shown = tree.project.relative(path)
    reason = printable(reason).strip()
    if not reason_in(reason):
        fix = f'Say why its failure should not block: `seal outcomes quarantine {outcome.slug} "reason"`.'
        raise SealError("usage", "A quarantine needs a reason.", fix)
    if not outcome.translated:
        message = f"{outcome.slug} has no test yet, so it cannot fail a run."
        raise SealError("usage", message, f"Translate it first: `seal outcomes translate {outcome.slug}`.")
    if outcome.quarantine == reason_in(reason):
        return shown
    if path.is_symlink() or (path.exists() and path.read_bytes().decode("utf-8-sig", "replace").strip()):
        fix = f"Edit {shown}, or lift it first: `seal outcomes quarantine {outcome.slug} --lift`."
        raise SealError("usage", f"{outcome.slug} already has a quarantine, whose reason would be lost.", fix)
    path.write_text(f"{reason}\n", encoding="utf-8")
    return shown


def lift_quarantine(tree: Tree, outcome: Outcome) -> str:
    """Delete the outcome's `quarantine.md`, and give its path from the project root."""
    path = outcome.directory / QUARANTINE
    if not os.path.lexists(path):
        raise SealError("usage", f"{outcome.slug} is not quarantined.", "`seal outcomes` shows which are.")
    path.unlink()
    return tree.project.relative(path)


def as_name(words: str) -> str:
    """The nearest valid name for a group, an epic or an outcome. It may be empty."""
    return "-".join(NAME.findall(words.lower()))


def runner_needed(tree: Tree, group: str) -> str:
    """What to do for a group that has no runner."""
    from seal.engine.runners import TYPES, type_named
    from seal.engine.runners.base import likely_runner_type
    from seal.engine.tree.config import CONFIG_NAME

    config = tree.directory / CONFIG_NAME
    likely = (likely_runner_type(tree.groups[group]) if group in tree.groups else None) or "playwright"
    entry = f'{{"name": "{group}", "runner_type": "{likely}"}}'
    shown = tree.project.relative(config)
    action = (
        f"Add {entry} to `runner` in {shown}"
        if config.exists()
        else f'Write {{"runner": [{entry}]}} to {shown}'
    )
    *others, last = sorted(TYPES, key=lambda name: not type_named(name).root_files)
    return f"{action}; the types are {', '.join(others)} and {last}."


def _refuse_bad_slug(slug: str) -> None:
    names = slug.split("/")
    if len(names) != 3 or not all(NAME.fullmatch(name) for name in names):
        better = list(map(as_name, names))
        example = "/".join(better) if len(better) == 3 and all(better) else "ui/cart/an-item-can-be-removed"
        fix = f"Use three names of lowercase letters, digits and single hyphens, such as `{example}`."
        raise SealError("usage", f"`{slug}` is not <group>/<epic>/<outcome>.", fix)
    if names[1] == HELPERS:
        message = f"{names[0]}/{HELPERS}/ holds shared code, and no promises."
        raise SealError("usage", message, "Give the epic another name.")


def _group_needs(tree: Tree, group: str) -> tuple[str, ...]:
    try:
        runner = tree.runner(group)
    except FindingsError as error:
        return (f"The config is broken: {error.message} {error.fix}",)
    if runner is None:
        return (f"The group `{group}` needs a runner. {runner_needed(tree, group)}",)
    file = runner.type.needed_file(runner)
    if file and not (tree.directory / file).exists():
        return (f"Its `{runner.runner_type}` runner needs {tree.project.relative(tree.directory / file)}.",)
    return ()
