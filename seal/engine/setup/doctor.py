"""`seal doctor`: whether a gate would run here, and what to change if not. It only reads."""

import contextlib
import os
import shlex
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec

from seal import install
from seal.engine.checks.rules import RULES, check_project, rule_states
from seal.engine.credentials.env_file import ENV_NAME, read_env_file
from seal.engine.errors import Finding, SealError
from seal.engine.git.codeowners import read_codeowners
from seal.engine.project import Project
from seal.engine.setup import machine
from seal.engine.setup.ci_jobs import JOB_PATHS, runs_the_gate
from seal.engine.setup.file_fixes import suggest_committing_env_files, suggest_for_files
from seal.engine.setup.init import plan_init
from seal.engine.setup.machine import Probe, Status
from seal.engine.setup.overlay_fixes import suggest_for_overlays
from seal.engine.setup.ownership import find_owner, suggest_owners, suggest_protection
from seal.engine.setup.suggestions import Draft, Suggestion
from seal.engine.setup.wiring_fixes import REGISTER, suggest_wiring
from seal.engine.tilt.flags import parse_flags, saved_flags
from seal.engine.tilt.tiltfiles import Tiltfiles, literals, read_tiltfiles
from seal.engine.tree.model import Group, Tree, read_tree

_STATUSES: dict[str, Status] = {"passed": "ok", "failed": "problem", "untried": "skipped"}
_FOR_THE_CLUSTER = ("tilt", "kubectl", "kustomize", "docker", "context", "cluster")


@dataclass(frozen=True, slots=True)
class GroupState:
    name: str
    runner_type: str | None
    promises: int
    translated: int
    why_not: str | None


@dataclass(frozen=True, slots=True)
class Examination:
    project: Project
    probes: list[Probe]
    checks: list[Probe]
    findings: list[Finding]
    groups: list[GroupState]
    suggestions: list[Suggestion]

    @property
    def problems(self) -> list[str]:
        """What would stop the gate, by name."""
        names = [probe.name for probe in (*self.probes, *self.checks) if probe.status == "problem"]
        return names + [
            f"the group {group.name}" for group in self.groups if group.why_not and group.translated
        ]


def examine(project: Project, credentials_env: str | None, owner: str | None) -> Examination:
    """`project` may be no more than the place for one."""
    tiltfiles = read_tiltfiles(project)
    exists = project.uses_tilt or (project.outcomes_dir.is_dir() and not tiltfiles.files)
    if owner is not None:
        find_owner(project, read_codeowners(project.root), owner)
    with ThreadPoolExecutor(8) as pool:
        asking = pool.submit(_probe_machine, pool, project, tiltfiles, project.uses_tilt or not exists)
        checks, findings = _check(project, credentials_env) if exists else ([], [])
        draft = Draft(project.root)
        if not tiltfiles.fault and (not exists or _init_would_help(project, findings)):
            why = "`seal init` adds the files that a project needs, and changes none that is there."
            draft.run("init", "project", why, "seal", "init", "--yes", *(["--owner", owner] if owner else []))
        if exists:
            suggest_changes(draft, project, tiltfiles, findings, owner)
        probes = [_probe_project(project, exists), *asking.result()]
    if project.uses_tilt or tiltfiles.fault:
        probes.insert(1, _probe_tiltfile(tiltfiles, draft))
    if exists:
        probes += machine.probe_providers(project)
    groups = _groups(project, tiltfiles, probes, findings) if exists else []
    suggestions = [*(probe.suggestion for probe in probes if probe.suggestion), *draft.suggestions]
    return Examination(project, probes, checks, findings, groups, suggestions)


def still_to_do(project: Project, owner: str | None) -> list[Suggestion]:
    """What `seal init` leaves to its user: the changes to files that were there."""
    draft = Draft(project.root)
    suggest_changes(draft, project, read_tiltfiles(project), _check(project, None)[1], owner)
    return [suggestion for suggestion in draft.suggestions if suggestion.kind != "platform"]


def suggest_changes(
    draft: Draft, project: Project, tiltfiles: Tiltfiles, findings: Sequence[Finding], owner: str | None
) -> None:
    advisers: tuple[Callable[[], None], ...] = (
        lambda: suggest_wiring(draft, project, tiltfiles),
        lambda: suggest_for_overlays(draft, project, findings),
        lambda: suggest_for_files(draft, project, findings),
        lambda: suggest_committing_env_files(draft, project),
        lambda: suggest_owners(draft, project, findings, tiltfiles.files, owner),
        lambda: _suggest_job(draft, project),
        lambda: suggest_protection(draft, project),
    )
    for suggest in advisers:
        # What cannot be read or started is a probe's or a finding's to report.
        with contextlib.suppress(SealError):
            suggest()


def _probe_machine(
    pool: ThreadPoolExecutor, project: Project, tiltfiles: Tiltfiles, deploys: bool
) -> list[Probe]:
    own = Probe("seal", "ok", install.version())
    if not deploys:
        unneeded = (Probe(name, "skipped", "not needed: no Tiltfile") for name in _FOR_THE_CLUSTER)
        return [own, machine.probe_tool("git"), *unneeded]
    asked = [pool.submit(machine.probe_tool, name) for name in machine.VERSION_COMMANDS]
    asked.append(pool.submit(machine.probe_docker))
    session = pool.submit(machine.probe_session, project)
    cluster = machine.probe_cluster(lambda context: _allows(project, tiltfiles, context))
    return [own, *(future.result() for future in asked), *cluster, session.result()]


def _allows(project: Project, tiltfiles: Tiltfiles, context: str) -> bool:
    with contextlib.suppress(SealError):
        if context in parse_flags([], saved_flags(project)).allowed_k8s_contexts:
            return True
    calls = tiltfiles.named("allow_k8s_contexts")
    return any(context in (literals(call.argument(0, "contexts")) or []) for call in calls)


def _probe_project(project: Project, exists: bool) -> Probe:
    if exists:
        return Probe("project", "ok", str(project.root))
    return Probe("project", "problem", f"none: {project.root} lacks a Tiltfile or services/")


def _probe_tiltfile(tiltfiles: Tiltfiles, draft: Draft) -> Probe:
    if tiltfiles.fault:
        return Probe("tiltfile", "problem", tiltfiles.fault)
    if lacking := [suggestion.id for suggestion in draft.suggestions if suggestion.kind == "tiltfile"]:
        return Probe("tiltfile", "problem", f"not wired up: see {', '.join(lacking)}")
    return Probe("tiltfile", "ok", "wired up, as far as reading it shows")


def _check(project: Project, credentials_env: str | None) -> tuple[list[Probe], list[Finding]]:
    try:
        findings = check_project(project, credentials_env)
    except SealError as error:
        return [Probe(rule, "problem", f"not checked: {error.message}") for rule in RULES], []
    return [Probe(r.rule, _STATUSES[r.state], r.words) for r in rule_states(project, findings)], findings


def _init_would_help(project: Project, findings: list[Finding]) -> bool:
    with contextlib.suppress(SealError):
        return any(finding.code == "no-overlay" for finding in findings) and bool(
            plan_init(project, None).files
        )
    return False


def _suggest_job(draft: Draft, project: Project) -> None:
    owners = read_codeowners(project.root)
    if not runs_the_gate(owners.top):
        platform = "github" if owners.platform == "GitHub" else "gitlab"
        path = os.path.relpath(owners.top / JOB_PATHS[platform], project.root)
        folder = f"mkdir -p {shlex.quote(os.path.dirname(path))} && " if platform == "github" else ""
        command = f"{folder}seal init --ci {platform} >> {shlex.quote(path)}"
        why = "No CI job runs the gate. This writes one; then fill in the places that it marks TODO."
        draft.add(Suggestion("ci-job", "platform", why, command=command, path=path))


def _groups(
    project: Project, tiltfiles: Tiltfiles, probes: list[Probe], findings: list[Finding]
) -> list[GroupState]:
    try:
        tree = read_tree(project)
    except SealError:
        return []
    failing = [probe.name for probe in probes if probe.status == "problem"]
    states = []
    for group in tree.groups.values():
        runner_type, why_not = None, "the tree's config has findings"
        with contextlib.suppress(SealError):
            runner_type = runner.runner_type if (runner := tree.runner(group.name)) else None
            why_not = _why_not(tree, group, tiltfiles, failing, findings) or ""
        translated = sum(outcome.translated for outcome in group.outcomes)
        if group.outcomes or runner_type:
            states.append(
                GroupState(group.name, runner_type, len(group.outcomes), translated, why_not or None)
            )
    return states


def _why_not(
    tree: Tree, group: Group, tiltfiles: Tiltfiles, failing: list[str], findings: list[Finding]
) -> str | None:
    project, runner = tree.project, tree.runner(group.name)
    home = f"{project.relative(group.directory)}/"
    schemes = {
        f"{entry.scheme}://" for entry in read_env_file(project, group.directory / ENV_NAME).entries.values()
    }
    if runner is None:
        return "it has no runner"
    if not any(outcome.translated for outcome in group.outcomes):
        return "no promise has a test yet"
    for finding in findings:
        if f"{finding.path}/".startswith(home) or f"runner `{group.name}`" in finding.message:
            return f"{finding.place}: {finding.message}"
    if runner.runner_type == "mcp" and not find_spec("mcp"):
        return f"it needs the `mcp` extra: pip install {shlex.quote(install.requirement('mcp'))}"
    if runner.in_cluster and not project.uses_tilt:
        return "it runs in a cluster, and there is no Tiltfile"
    if runner.in_cluster and not tiltfiles.fault and not tiltfiles.named(REGISTER):
        return f"the Tiltfile never calls {REGISTER}()"
    needs = {*schemes, *(("tiltfile", *_FOR_THE_CLUSTER) if runner.in_cluster else ())}
    lacking = [name for name in failing if name in needs]
    return f"it needs {', '.join(lacking)}" if lacking else None
