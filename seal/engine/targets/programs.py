"""What is started in a runner's pod, for each type of runner."""

import json
import os
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.project import Project, make_untracked
from seal.engine.runners.interface import Job
from seal.engine.runners.pod.manifest import RESULTS, WORK
from seal.engine.runners.pod.running import Program
from seal.engine.tilt.session import Session
from seal.engine.tilt.wiring import Runners
from seal.engine.tree.model import Group, files_under


def framework_program(job: Job, runners: Runners) -> Program:
    """Seal's own program for the framework. The tests travel with each run, so an edit costs no build."""
    from seal.engine.runners.frameworks import FRAMEWORKS

    framework = FRAMEWORKS[job.config.runner_type]
    files = {
        f"program/{path}": framework.program_dir / path for path in files_under(str(framework.program_dir))
    }
    files |= {f"group/{path}": source for path, source in group_files(job.group).items()}
    files.pop(f"group/{framework.settings_name}", None)
    variables = {
        **_inherited(job),
        "HOME": "/tmp",
        "SEAL_RESULTS": RESULTS,
        "SEAL_VIDEO_ON_FAILURE": json.dumps(runners.video_on_failure),
        "SEAL_VIDEO_ON_SUCCESS": json.dumps(runners.video_on_success),
    }
    return Program(framework.command(f"{WORK}/program"), f"{WORK}/group", files, variables, resumes=True)


def group_files(group: Group) -> dict[str, Path]:
    """A group's helpers and translations by their paths in it. Its `.env` arrives as variables instead."""
    translations = (f"{outcome.name}/{path}" for outcome in group.outcomes for path in outcome.files)
    return {path: group.directory / path for path in (*group.shared_files, *translations) if path != ENV_NAME}


def custom_program(project: Project, session: Session, job: Job, image: str) -> Program:
    """The image's own `ENTRYPOINT`. Asking Docker takes as long as a round, so a session asks once an image."""
    cache = make_untracked(project.workspace) / f"entrypoint-{job.group.name}"
    key = f"{session.started} {image}"
    known, _, entrypoint = cache.read_text().partition("\n") if cache.exists() else ("", "", "")
    if known != key or not entrypoint.endswith("\n"):
        done = session.docker("image", "inspect", "--format={{json .Config.Entrypoint}}", image)
        if done.returncode:
            message = f"Docker does not know the runner's image {image}: {process.complaint(done)}"
            raise SealError("environment", message, "Rebuild the group's resource in Tilt, then run again.")
        entrypoint = done.stdout.decode().strip().rpartition("\n")[2]
        cache.write_text(f"{key}\n{entrypoint}\n")
    words = json.loads(entrypoint)
    if not words:
        message = f"The image of the group `{job.group.name}` has no ENTRYPOINT."
        fix = f'Give {job.config.dockerfile_path} one in exec form: ENTRYPOINT ["program", "argument"].'
        raise SealError("config", message, fix)
    return Program(words, variables=_inherited(job))


def _inherited(job: Job) -> dict[str, str]:
    """`CI`, by which suites choose to be strict. The group's `.env` outranks it, as it does on this machine."""
    return {"CI": os.environ["CI"]} if "CI" in os.environ and "CI" not in job.variables else {}
