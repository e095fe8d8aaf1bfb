"""Fixes for the findings in the config files and the outcome tree, where there is only one to choose."""

import contextlib
import difflib
import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path

from seal.common.errors import Finding, SealError
from seal.common.text import some
from seal.engine.credentials.config import CONFIG_NAME as CREDENTIALS_CONFIG
from seal.engine.credentials.config import CredentialsConfig, Provider
from seal.engine.credentials.declared import read_config
from seal.engine.git.repo import find_repository
from seal.engine.project import Project
from seal.engine.runners.base import likely_runner_type
from seal.engine.setup.application import for_development
from seal.engine.setup.scaffold import as_json
from seal.engine.setup.suggestions import Draft, Kind, Suggestion, lines_of, operand, with_lines
from seal.engine.tree.config import CONFIG_NAME, LoopConfig, RunnerConfig, TreeConfig
from seal.engine.tree.editing import as_name
from seal.engine.tree.model import NAME, headline_of, read_tree

_FIELDS = {
    "credentials": [*CredentialsConfig.model_fields, *Provider.model_fields],
    "outcome-tree": [each.name for model in (TreeConfig, RunnerConfig, LoopConfig) for each in fields(model)],
}
_STRING_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')


def suggest_for_files(draft: Draft, project: Project, findings: Sequence[Finding]) -> None:
    # A rename comes last, and an outcome's before its epic's, so that every path is still right in its turn.
    renames = sorted((f for f in findings if f.code == "bad-name"), key=lambda f: -f.path.count("/"))
    for finding in (*(finding for finding in findings if finding.code != "bad-name"), *renames):
        if fix := _FIXES.get(finding.code):
            with contextlib.suppress(SealError):
                fix(draft, project, finding)


def suggest_committing_env_files(draft: Draft, project: Project, read: Sequence[Path]) -> None:
    repository = find_repository(project.root)
    paths = [path for path in read if repository and path.is_relative_to(repository.top)]
    if not repository or not paths:
        return
    if ignored := [path.removeprefix(repository.prefix) for path in repository.ignored(*map(str, paths))]:
        why = (
            f"git ignores {some(ignored)}, so CI would run without those keys. "
            "Once each holds references and no secret, commit it."
        )
        lines, where = "".join(f"!/{path}\n" for path in ignored), "Add at the end of .gitignore"
        draft.add(Suggestion("env-ignored", "credentials", why, config=lines, path=".gitignore", place=where))


def _edit(draft: Draft, finding: Finding, new: str, subject: str = "") -> None:
    kind: Kind = "credentials" if finding.rule == "credentials" else "outcomes"
    id = ":".join(filter(None, (finding.code, finding.path, subject)))
    draft.edit(id, kind, finding.message, finding.path, new)


def _run(draft: Draft, finding: Finding, *words: str) -> None:
    draft.run(f"{finding.code}:{finding.path}", "outcomes", f"{finding.path}: {finding.message}", *words)


def _line(draft: Draft, finding: Finding) -> str:
    return "".join(lines_of(draft.text(finding.path))[(finding.line or 1) - 1 :][:1])


def _drop_trailing_commas(draft: Draft, project: Project, finding: Finding) -> None:
    text = _STRING_OR_LAST_COMMA.sub(lambda token: token[1] or "", draft.text(finding.path))
    with contextlib.suppress(ValueError, RecursionError):
        json.loads(text)
        _edit(draft, finding, text)


def _respell_field(draft: Draft, project: Project, finding: Finding) -> None:
    unknown = re.fullmatch(r"`((?:.*\.)?(.+))`: Seal knows no such field\.", finding.message)
    meant = difflib.get_close_matches(unknown[2], _FIELDS[finding.rule], 1, 0.8) if unknown else []
    if unknown and meant and finding.line:
        line = _line(draft, finding).replace(json.dumps(unknown[2]), json.dumps(meant[0]), 1)
        _edit(draft, finding, with_lines(draft.text(finding.path), finding.line, 1, line), unknown[1])


def _choose_environment(draft: Draft, project: Project, finding: Finding) -> None:
    offered = [
        set(provider.environments) for provider in read_config(project).provider if provider.environments
    ]
    if name := for_development(set.intersection(*offered) if offered else ["dev"]):
        config = json.loads(draft.text(CREDENTIALS_CONFIG))
        if config.get("default_env") != name:
            why = "References need a credentials environment, and none is selected."
            flags = ("--credentials_env", name)
            new = as_json({"default_env": name} | config | {"default_env": name})
            draft.edit(finding.code, "credentials", why, CREDENTIALS_CONFIG, new, flags)


def _declare_runner(draft: Draft, project: Project, finding: Finding) -> None:
    tree, name = read_tree(project), os.path.basename(finding.path)
    path = project.relative(tree.directory / CONFIG_NAME)
    config = json.loads(draft.text(path) or "{}")
    runners = config.setdefault("runner", [])
    orphans = {runner["name"]: runner for runner in runners if runner["name"] not in tree.groups}
    if not NAME.fullmatch(name):
        return
    if misspelt := difflib.get_close_matches(name, orphans, 1):
        orphans[misspelt[0]]["name"] = name
    elif runner_type := likely_runner_type(tree.groups[name]):
        runners.append({"name": name, "runner_type": runner_type})
    else:
        return
    draft.edit(f"runner:{name}", "outcomes", finding.message, path, as_json(config))


def _drop_runners(draft: Draft, project: Project, finding: Finding) -> None:
    tree = read_tree(project)
    # While a group has no runner, this one may be meant for it.
    if all(tree.runner(name) for name, group in tree.groups.items() if group.outcomes):
        config = json.loads(draft.text(finding.path))
        kept = [runner for runner in config["runner"] if runner["name"] in tree.groups]
        if kept != config["runner"]:
            _edit(draft, finding, as_json(config | {"runner": kept}))


def _make_headline(draft: Draft, project: Project, finding: Finding) -> None:
    text = "# " + draft.text(finding.path).lstrip().lstrip("#").lstrip(" \t")
    if headline_of(text)[:1].isalnum():
        _edit(draft, finding, text)


def _drop_only(draft: Draft, project: Project, finding: Finding) -> None:
    line = re.sub(r"\.only\b(?=\s*\()", "", _line(draft, finding), count=1)
    _edit(draft, finding, with_lines(draft.text(finding.path), finding.line or 1, 1, line), str(finding.line))


def _rename(draft: Draft, project: Project, finding: Finding) -> None:
    parent, name = os.path.split(finding.path)
    better = os.path.join(parent, as_name(name))
    taken = any(earlier.command.endswith(f" {operand(better)}") for earlier in draft.suggestions)
    if name.isascii() and not taken and not os.path.lexists(project.root / better):
        _run(draft, finding, "mv", operand(finding.path), operand(better))


_FIXES: dict[str, Callable[[Draft, Project, Finding], None]] = {
    "config-syntax": _drop_trailing_commas,
    "config-field": _respell_field,
    "no-environment": _choose_environment,
    "group-without-runner": _declare_runner,
    "runner-without-group": _drop_runners,
    "no-headline": _make_headline,
    "test-only": _drop_only,
    "bad-name": _rename,
    "run-not-executable": lambda draft, _, finding: _run(
        draft, finding, "chmod", "+x", operand(finding.path)
    ),
    "empty-quarantine": lambda draft, _, finding: _run(draft, finding, "rm", operand(finding.path)),
}
