"""Running all five rules on a project."""

import os
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal, get_args

from seal.common.errors import Finding, Rule, SealError
from seal.engine.manifests.overlays import build_overlay, overlay_names
from seal.engine.project import Project
from seal.engine.tilt.tiltfiles import SELECT, Tiltfiles, read_tiltfiles

RULES: tuple[Rule, ...] = get_args(Rule)


def check_project(
    project: Project, credentials_env: str | None = None, *, overlays: bool | None = None
) -> list[Finding]:
    """Every finding, by rule. Raises only when a rule cannot be tried, as when kustomize is missing.

    `overlays` says whether the overlay rules apply, for a caller that knows more than the Tiltfiles' text shows.
    """
    tiltfiles = read_tiltfiles(project)
    overlays = uses_overlays(project, tiltfiles) if overlays is None else overlays
    names = overlay_names(project) if overlays else []
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
    try:
        # The builds are the slow part, so they start before the rules are even imported.
        builds = {name: pool.submit(build_overlay, project, name) for name in names}
        found = _file_findings(project, tiltfiles, overlays, credentials_env)
        found += _overlay_findings(project, builds)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    if overlays and not names:
        k8s = project.relative(project.k8s_dir)
        message = f"No directory directly under {k8s}/ holds a kustomization, so there is nothing to deploy."
        fix = f"Add {k8s}/dev/kustomization.yaml, or name the overlays' directory in SEAL_K8S_DIR."
        found.append(Finding("readiness", "no-overlay", message, k8s, None, fix))
    return sorted(dict.fromkeys(found), key=lambda finding: RULES.index(finding.rule))


@dataclass(frozen=True, slots=True)
class RuleState:
    rule: Rule
    state: Literal["passed", "failed", "untried"]
    words: str
    """How many findings it has, or why it was not tried."""


def rule_states(
    project: Project, findings: list[Finding], *, overlays: bool | None = None
) -> Iterator[RuleState]:
    overlays = uses_overlays(project, read_tiltfiles(project)) if overlays is None else overlays
    untried = _untried_rules(project, findings, overlays)
    for rule in RULES:
        if count := sum(finding.rule == rule for finding in findings):
            yield RuleState(rule, "failed", f"{count:,} finding{'s' * (count > 1)}")
        else:
            yield RuleState(rule, "untried" if rule in untried else "passed", untried.get(rule, ""))


def _untried_rules(project: Project, findings: list[Finding], overlays: bool) -> dict[Rule, str]:
    """The rules that must not be called passed just because they found nothing, and why."""
    untried: dict[Rule, str] = {}
    if not overlays:
        lacking = "no overlay is deployed" if project.uses_tilt else "no Tiltfile"
        untried["readiness"] = untried["pod-env"] = f"not needed: {lacking}"
    elif any(finding.code in ("overlay-build", "no-overlay") for finding in findings):
        untried["pod-env"] = "not checked in full: it needs the overlays built"
    if not project.outcomes_dir.is_dir():
        untried["outcome-tree"] = untried["codeowners"] = "not needed: no outcome tree"
    return untried


def uses_overlays(project: Project, tiltfiles: Tiltfiles) -> bool:
    """Many a repository has a `k8s/` or a `services/` of its own, so neither says so by itself."""
    named = project.k8s_dir != project.root / "k8s" or bool(os.environ.get("SEAL_K8S_DIR"))
    laid_out = project.uses_tilt and project.services_dir.is_dir() and not tiltfiles.deploys_by_itself
    return named or laid_out or bool(tiltfiles.named(SELECT))


def _file_findings(
    project: Project, tiltfiles: Tiltfiles, overlays: bool, credentials_env: str | None
) -> list[Finding]:
    from seal.engine.checks import credentials

    paths = credentials.env_paths_read(project, tiltfiles, overlays)
    found = credentials.findings(project, credentials_env, paths)
    if project.outcomes_dir.is_dir():
        from seal.engine.checks import codeowners, outcome_tree
        from seal.engine.tree.model import read_tree

        tree = read_tree(project)
        found += outcome_tree.findings(tree) + codeowners.findings(tree)
    return found


def _overlay_findings(project: Project, builds: dict[str, Future[str]]) -> list[Finding]:
    if not builds:
        return []
    from seal.engine.checks import pod_env, readiness
    from seal.engine.manifests.claims import read_services
    from seal.engine.manifests.objects import parse_objects

    found = []
    services = read_services(project)
    for name, build in builds.items():
        overlay = project.relative(project.k8s_dir / name)
        try:
            objects = parse_objects(build.result())
        except SealError as error:
            if error.kind != "config":
                raise
            found.append(Finding("readiness", "overlay-build", error.message, overlay, None, error.fix))
        else:
            found += readiness.findings(objects, overlay) + pod_env.findings(objects, services, overlay)
    return found
