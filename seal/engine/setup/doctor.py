"""`seal doctor`: whether a gate would run here, and what to change if not. It only reads."""

import ast
import contextlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec

from seal import install
from seal.common.errors import Finding, SealError
from seal.common.text import some
from seal.engine.checks import readiness
from seal.engine.checks.rules import RULES, check_project, rule_states, uses_overlays
from seal.engine.credentials.env_file import ENV_NAME, read_env_file
from seal.engine.git.codeowners import read_codeowners
from seal.engine.manifests.objects import mapping
from seal.engine.project import Project
from seal.engine.setup import machine, tiltfile_fixes
from seal.engine.setup.advice import suggest_changes
from seal.engine.setup.application import main_containers
from seal.engine.setup.deployed import Deployed, read_deployed
from seal.engine.setup.job_needs import find_needs
from seal.engine.setup.machine import Probe, Status
from seal.engine.setup.ownership import find_owner
from seal.engine.setup.suggestions import Draft, Suggestion
from seal.engine.tilt.flags import parse_flags, saved_flags
from seal.engine.tilt.tiltfiles import REGISTER, Tiltfiles, literals, read_tiltfiles
from seal.engine.tree.model import Group, Tree, read_tree

_STATUSES: dict[str, Status] = {"passed": "ok", "failed": "problem", "untried": "skipped"}
_FOR_THE_CLUSTER = ("tilt", "kubectl", "kustomize", "docker", "context", "cluster", "permissions")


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
    exists = project.outcomes_dir.is_dir() or (project.uses_tilt and project.services_dir.is_dir())
    if owner is not None:
        find_owner(project, read_codeowners(project.root), owner)
    deployed = read_deployed(project, tiltfiles)
    with ThreadPoolExecutor(10) as pool:
        asking = pool.submit(_probe_machine, pool, project, tiltfiles, deployed, exists)
        checks, findings = _check(project, credentials_env) if exists else ([], [])
        draft = Draft(project.root)
        unwired = tiltfile_fixes.lacks_a_runner(project, tiltfiles)
        if not tiltfiles.fault and (not exists or (unwired and not project.outcomes_dir.is_dir())):
            why = "`seal init` adds the files that a project needs. With --apply it also edits those that are there."
            draft.run("init", "project", why, "seal", "init", "--yes", *(["--owner", owner] if owner else []))
        elif not tiltfiles.fault and tiltfiles.files:
            _suggest_for_the_tiltfile(draft, project, tiltfiles, deployed)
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


def _suggest_for_the_tiltfile(
    draft: Draft, project: Project, tiltfiles: Tiltfiles, deployed: Deployed
) -> None:
    if tiltfile_fixes.lacks_a_runner(project, tiltfiles):
        tiltfile_fixes.suggest_tiltfile_lines(
            draft, tiltfiles, next((a.url for a in deployed.candidates()), None)
        )
    tiltfile_fixes.suggest_load_order(draft, tiltfiles)
    with contextlib.suppress(SealError):
        tiltfile_fixes.suggest_keeping_out(draft, project, deployed.builds)
    # In an overlay, a missing probe is a finding.
    unprobed = [] if uses_overlays(project, tiltfiles) else readiness.findings(deployed.objects, "")
    if unprobed:
        said = some([finding.message for finding in unprobed], 5).replace("., ", ". ")
        why = f"{said} A run waits for the tests' own address, and for nothing behind it. {unprobed[0].fix}"
        draft.add(Suggestion("readiness", "manifests", why))


def _probe_machine(
    pool: ThreadPoolExecutor, project: Project, tiltfiles: Tiltfiles, deployed: Deployed, exists: bool
) -> list[Probe]:
    own = Probe("seal", "ok", install.version())
    if exists and not project.uses_tilt:
        unneeded = (Probe(name, "skipped", "not needed: no Tiltfile") for name in _FOR_THE_CLUSTER)
        return [own, machine.probe_tool("git"), *unneeded]
    needs = find_needs(project)
    tools = [
        "git",
        "tilt",
        *(["kubectl", "kustomize"] if needs.cluster else []),
        *(["helm"] if needs.helm else []),
    ]
    asked = [pool.submit(machine.probe_tool, name) for name in tools]
    asked += [pool.submit(machine.probe_docker)] if needs.docker else []
    session = pool.submit(machine.probe_session, project)
    if needs.cluster:
        named = {
            mapping(workload, "metadata").get("namespace")
            for workload, _ in main_containers(deployed.objects)
        }
        rest = machine.probe_cluster(lambda context: _allows(project, tiltfiles, context), named or {None})
    else:
        skipped = (*(() if needs.docker else ("docker",)), "kubectl", "context", "cluster")
        rest = [Probe(name, "skipped", "not needed: all runs on this machine") for name in skipped]
    return [own, *(future.result() for future in asked), *rest, session.result()]


def _allows(project: Project, tiltfiles: Tiltfiles, context: str) -> bool:
    with contextlib.suppress(SealError):
        if context in parse_flags([], saved_flags(project)).allowed_k8s_contexts:
            return True
    given = filter(None, (call.argument(0, "contexts") for call in tiltfiles.named("allow_k8s_contexts")))
    return any(context in (literals(each) or []) or ast.unparse(each) == "k8s_context()" for each in given)


def _probe_project(project: Project, exists: bool) -> Probe:
    if exists:
        return Probe("project", "ok", str(project.root))
    return Probe("project", "problem", f"none: {project.root} has no outcome tree")


def _probe_tiltfile(tiltfiles: Tiltfiles, draft: Draft) -> Probe:
    if tiltfiles.fault:
        return Probe("tiltfile", "problem", tiltfiles.fault)
    if lacking := [each.id for each in draft.suggestions if each.kind == "tiltfile" or each.id == "init"]:
        return Probe("tiltfile", "problem", f"not wired up: see {', '.join(lacking)}")
    return Probe("tiltfile", "ok", "wired up, as far as reading it shows")


def _check(project: Project, credentials_env: str | None) -> tuple[list[Probe], list[Finding]]:
    try:
        findings = check_project(project, credentials_env)
    except SealError as error:
        return [Probe(rule, "problem", f"not checked: {error.message}") for rule in RULES], []
    return [Probe(r.rule, _STATUSES[r.state], r.words) for r in rule_states(project, findings)], findings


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
    if (extra := runner.type.extra) and not find_spec(extra):
        return f"it needs the `{extra}` extra: {install.command(extra)}"
    if runner.in_cluster and not project.uses_tilt:
        return "it runs in a cluster, and there is no Tiltfile"
    if runner.in_cluster and not tiltfiles.fault and not tiltfiles.named(REGISTER):
        return f"the Tiltfile never calls {REGISTER}()"
    served = runner.in_cluster or tiltfiles.named(REGISTER)
    needs = {*schemes, *(("tiltfile", "helm", *_FOR_THE_CLUSTER) if served else ())}
    lacking = [name for name in failing if name in needs]
    return f"it needs {', '.join(lacking)}" if lacking else None
