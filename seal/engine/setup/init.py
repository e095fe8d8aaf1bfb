"""`seal init`: the files that a repository lacks to be behind the gate, and the edits that its own need."""

import contextlib
import json
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seal.common.errors import SealError
from seal.common.text import some
from seal.engine.git.codeowners import read_codeowners
from seal.engine.project import Project
from seal.engine.setup import addresses, changes, new_tiltfile, tiltfile_fixes
from seal.engine.setup.addresses import Address
from seal.engine.setup.advice import checked, suggest_changes
from seal.engine.setup.changes import Change
from seal.engine.setup.deployed import Deployed, read_deployed
from seal.engine.setup.evaluation import evaluate_deployed, require_wired
from seal.engine.setup.first_promise import first_tree
from seal.engine.setup.ownership import find_owner, first_codeowners
from seal.engine.setup.scaffold import as_json
from seal.engine.setup.suggestions import Draft, Suggestion
from seal.engine.setup.survey import compose_file, survey, tiltfiles_below
from seal.engine.tilt.tiltfiles import REGISTER, TILTFILE, Tiltfiles, read_tiltfiles
from seal.engine.tree.config import CONFIG_NAME
from seal.engine.tree.model import files_under

Ask = Callable[[str, Sequence[str]], str]
"""Puts a question to a person, who answers with one of the options, or freely if there are none."""


@dataclass(frozen=True, slots=True)
class Wishes:
    """With nobody to `ask`, the likeliest answer is taken. `arguments` are the Tiltfile's own."""

    owner: str | None = None
    base_url: str | None = None
    tiltfile: str | None = None
    apply: bool = False
    ask: Ask | None = None
    arguments: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class _Adopted(Project):
    """A project whose config does not name its Tiltfile yet."""

    chosen: Path

    @property
    def tiltfile(self) -> Path:
        return self.chosen


@dataclass
class Plan:
    """`files` are new, by path from the project root. `notes` say what was chosen."""

    project: Project
    wishes: Wishes
    draft: Draft
    files: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)

    def add(self, path: str | Path, text: str) -> None:
        whole = Path(os.path.normpath(self.project.root / path))
        if not os.path.lexists(whole):
            self.files[os.path.relpath(whole, self.project.root)] = text

    def carry_out(self) -> list[Suggestion]:
        """Make the changes, and give what is left for a person."""
        project = self.project
        wires = any(change.path == project.relative(project.tiltfile) for change in self.changes)
        with changes.made(project.root, self.changes), contextlib.ExitStack() as undoing:
            if self.wishes.apply and wires:
                # The extension may start Seal's workspace.
                if not project.workspace.parent.exists():
                    undoing.callback(shutil.rmtree, project.workspace.parent, ignore_errors=True)
                require_wired(project, self.wishes.arguments)
            undoing.pop_all()
        written = {change.path for change in self.changes}
        left = Draft(project.root)
        suggest_changes(left, project, read_tiltfiles(project), checked(project), self.wishes.owner)
        declared = [s for s in self.draft.suggestions if s.kind in ("tiltfile", "project")]
        pending = [s for s in declared if s.apply != "edit" or s.path not in written]
        return pending + [suggestion for suggestion in left.suggestions if suggestion.kind != "platform"]


def plan_init(project: Project, wishes: Wishes) -> Plan:
    """It writes nothing. Only with `apply` does it have Tilt run the Tiltfile."""
    url = None if wishes.base_url is None else addresses.checked_url(wishes.base_url)
    # A mistyped --owner is refused before any question is asked.
    find_owner(project, read_codeowners(project.root), wishes.owner)
    plan = Plan(project, wishes, Draft(project.root))
    has_tree = _has_tree(project)
    _plan_main_tiltfile(plan, has_tree)
    project, tiltfiles = plan.project, read_tiltfiles(plan.project)
    if tiltfiles.fault:
        raise SealError("config", tiltfiles.fault, "Correct it, then run `seal init` again.")
    if tiltfiles.files:
        _plan_declarations(plan, tiltfiles, url, has_tree)
    else:
        _plan_tiltfile(plan, url, has_tree)
    if codeowners := first_codeowners(project, wishes.owner):
        plan.add(*codeowners)
    if wishes.apply:
        findings = checked(project) if has_tree or tiltfiles.files else []
        suggest_changes(plan.draft, project, tiltfiles, findings, wishes.owner)
    edits = [s for s in plan.draft.suggestions if s.apply == "edit" and s.path not in plan.files]
    paths = dict.fromkeys(edit.path for edit in edits if edit.path)
    edited = (changes.edited(project.root, path, [e for e in edits if e.path == path]) for path in paths)
    plan.changes = [Change(path, None, text.encode()) for path, text in plan.files.items()]
    plan.changes += [change for change in edited if wishes.apply or change.before is None]
    changes.refuse_blocked(project.root, plan.changes)
    return plan


def _has_tree(project: Project) -> bool:
    files = list(files_under(str(project.outcomes_dir)))
    if CONFIG_NAME in files or any(file.endswith("/prompt.md") for file in files):
        return True
    if others := [file for file in files if not os.path.basename(file).startswith((".", "README"))]:
        shown = project.relative(project.outcomes_dir)
        message = f"{shown}/ is where promises go, and it holds other files: {some(others)}."
        raise SealError(
            "config", message, "Make an empty directory for them, and name it in SEAL_OUTCOMES_DIR."
        )
    return False


def _plan_main_tiltfile(plan: Plan, has_tree: bool) -> None:
    project, named = plan.project, plan.wishes.tiltfile
    if named is not None:
        chosen = Path(named).parent.resolve() / Path(named).name
        chosen = chosen.resolve() / TILTFILE if chosen.is_dir() else chosen
        if not chosen.is_file() or not chosen.is_relative_to(project.root):
            message = f"--tiltfile is `{named}`, which is no file under {project.root}."
            raise SealError("usage", message, "Give its path from the working directory.")
    elif project.uses_tilt or has_tree or not (found := _outermost_tiltfiles(project)):
        return
    else:
        options = [project.relative(path) for path in found]
        if len(found) > 1 and plan.wishes.ask:
            chosen = project.root / plan.wishes.ask("Which Tiltfile starts the application?", options)
        elif len(found) > 1 and len(found[0].parts) == len(found[1].parts):
            message = f"There are several Tiltfiles: {some(options, 8)}."
            raise SealError(
                "usage", message, "Name the one that starts the application with --tiltfile PATH."
            )
        else:
            chosen = found[0]
            plan.notes.append(f"The Tiltfile is {options[0]}. --tiltfile names another.")
    plan.project = _with_tiltfile(project, chosen)
    config = project.relative(project.outcomes_dir / CONFIG_NAME)
    if has_tree and chosen != project.tiltfile:
        try:
            text = as_json(
                {**json.loads(plan.draft.text(config) or "{}"), "tiltfile": project.relative(chosen)}
            )
        except (ValueError, TypeError, RecursionError):
            raise SealError("config", f"{config} is not a JSON object.", "`seal check` says more.") from None
        plan.draft.edit("tiltfile:path", "tiltfile", "Seal must know which Tiltfile to start.", config, text)


def _with_tiltfile(project: Project, path: Path) -> Project:
    return _Adopted(project.root, project.outcomes_dir, project.k8s_dir, project.results_dir, path)


def _outermost_tiltfiles(project: Project) -> list[Path]:
    found = tiltfiles_below(project)
    included = {file for path in found for file in read_tiltfiles(_with_tiltfile(project, path)).files[1:]}
    return [path for path in found if project.relative(path) not in included] or found


def _plan_declarations(plan: Plan, tiltfiles: Tiltfiles, url: str | None, has_tree: bool) -> None:
    project, registered = plan.project, tiltfiles.named(REGISTER)
    deployed = (
        evaluate_deployed(project, plan.wishes.arguments)
        if plan.wishes.apply
        else Deployed(uses_cluster=False)
    )
    if not (deployed.objects or deployed.ports or deployed.uses_cluster):
        # Also for a Tiltfile that deploys only when `config.tilt_subcommand` is `up` or `ci`.
        deployed = read_deployed(project, tiltfiles)
    tiltfile_fixes.suggest_keeping_out(plan.draft, project, deployed.builds)
    if registered and url:
        tiltfile_fixes.suggest_address(plan.draft, tiltfiles, url)
    if registered:
        url = url or registered[0].word(0, "base_url")
        address = deployed.at(url) if url else next(iter(deployed.candidates()), None)
    elif url or not has_tree or tiltfile_fixes.lacks_a_runner(project, tiltfiles):
        address = _address(plan, deployed, url, needed=plan.wishes.apply)
        tiltfile_fixes.suggest_tiltfile_lines(plan.draft, tiltfiles, address.url if address else None)
    if not has_tree:
        _plan_tree(plan, address or Address("", in_cluster=deployed.uses_cluster))


def _plan_tiltfile(plan: Plan, url: str | None, has_tree: bool) -> None:
    project, found, starter = plan.project, survey(plan.project), False
    if found.describes_a_deployment:
        new = new_tiltfile.for_manifests(project, found)
    elif compose := compose_file(project):
        new = new_tiltfile.for_compose(project, compose)
    elif found.dockerfiles:
        new = new_tiltfile.for_dockerfiles(project, found.dockerfiles)
    elif has_tree:
        # A tree with no application beside it is a project that needs no Tilt.
        return
    else:
        new, starter = new_tiltfile.for_the_starter(project), True
    address = _address(plan, new.deployed, url, needed=True)
    assert address
    for path, text in {**new.files, TILTFILE: new.text(address.url)}.items():
        plan.add(path, text)
    tiltfile_fixes.suggest_keeping_out(plan.draft, project, new.deployed.builds)
    if not has_tree:
        _plan_tree(plan, address, starter=starter and address.in_cluster)


def _plan_tree(plan: Plan, address: Address, *, starter: bool = False) -> None:
    project = plan.project
    for path, text in first_tree(address, project.relative(project.tiltfile), starter=starter).items():
        plan.add(project.outcomes_dir / path, text)


def _address(plan: Plan, deployed: Deployed, url: str | None, *, needed: bool) -> Address | None:
    candidates, ask = deployed.candidates(), plan.wishes.ask
    options = [f"{address.url} ({address.resource})".removesuffix(" ()") for address in candidates]
    if not url and not candidates and needed:
        message = "No port-forward, published port or Service shows where the application answers."
        if not ask:
            fix = (
                "Pass --base-url http://localhost:PORT. A workload in the cluster needs that port forwarded: "
            )
            raise SealError("usage", message, fix + "k8s_resource('NAME', port_forwards=PORT).")
        url = addresses.checked_url(ask(f"{message} What is its address?", []))
    if url:
        address = deployed.at(url)
        if deployed.complete and addresses.is_this_machine(url) and not address.resource and options:
            plan.notes.append(f"The Tiltfile does not seem to serve {url}. It has {some(options, 8)}.")
        return address
    if len(candidates) > 1 and ask:
        return candidates[options.index(ask("Where do tests reach the application?", options))]
    if candidates:
        others = f", the likeliest of {len(options)}. --base-url takes another: {some(options[1:], 8)}"
        plan.notes.append(f"Tests will reach the application at {options[0]}{others if options[1:] else ''}.")
    return next(iter(candidates), None)
