"""The suggestions that `seal init` and `seal doctor` share, beyond those for the Tiltfile."""

import contextlib
import os
import shlex
from collections.abc import Callable, Sequence

from seal.common.errors import Finding, SealError
from seal.engine.checks.credentials import env_paths_read
from seal.engine.checks.rules import check_project, uses_overlays
from seal.engine.git.codeowners import read_codeowners
from seal.engine.project import Project
from seal.engine.setup.ci_jobs import JOB_PATHS, runs_the_gate
from seal.engine.setup.file_fixes import suggest_committing_env_files, suggest_for_files
from seal.engine.setup.overlay_fixes import suggest_for_overlays
from seal.engine.setup.ownership import suggest_owners, suggest_protection
from seal.engine.setup.suggestions import Draft, Suggestion
from seal.engine.tilt.tiltfiles import Tiltfiles


def checked(project: Project) -> list[Finding]:
    """The findings, or none if the checks cannot be tried."""
    with contextlib.suppress(SealError):
        return check_project(project)
    return []


def suggest_changes(
    draft: Draft, project: Project, tiltfiles: Tiltfiles, findings: Sequence[Finding], owner: str | None
) -> None:
    overlays = uses_overlays(project, tiltfiles)
    advisers: tuple[Callable[[], None], ...] = (
        lambda: suggest_for_overlays(draft, project, findings),
        lambda: suggest_for_files(draft, project, findings),
        lambda: suggest_committing_env_files(draft, project, env_paths_read(project, tiltfiles, overlays)),
        lambda: suggest_owners(draft, project, findings, tiltfiles.files, owner),
        lambda: _suggest_job(draft, project),
        lambda: suggest_protection(draft, project),
    )
    for suggest in advisers:
        # What cannot be read or started is a probe's or a finding's to report.
        with contextlib.suppress(SealError):
            suggest()


def _suggest_job(draft: Draft, project: Project) -> None:
    owners = read_codeowners(project.root)
    if not runs_the_gate(owners.top):
        platform = "github" if owners.platform == "GitHub" else "gitlab"
        path = os.path.relpath(owners.top / JOB_PATHS[platform], project.root)
        folder = f"mkdir -p {shlex.quote(os.path.dirname(path))} && " if platform == "github" else ""
        command = f"{folder}seal init --ci {platform} >> {shlex.quote(path)}"
        why = "No CI job runs the gate. This writes one; then fill in the places that it marks TODO."
        draft.add(Suggestion("ci-job", "platform", why, command=command, path=path))
