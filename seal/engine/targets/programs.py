"""What is started in a runner's pod: Seal's program for a framework, or the image's own."""

import json
import os

from seal.common import process
from seal.common.errors import SealError
from seal.engine.project import Project, make_untracked
from seal.engine.runners.interface import Job
from seal.engine.runners.pod.manifest import WORK
from seal.engine.runners.pod.running import Program
from seal.engine.tilt.declarations import Runners
from seal.engine.tilt.session import Session
from seal.engine.tree.model import files_under


def framework_program(job: Job, runners: Runners) -> Program:
    """Seal's own program for the framework. The tests travel with each run, so an edit costs no build."""
    from seal.engine.runners.framework import Framework

    framework = job.config.type
    assert isinstance(framework, Framework)
    program = framework.program_dir
    files = {f"program/{path}": program / path for path in files_under(str(program))}
    files |= {f"group/{path}": source for path, source in job.files().items()}
    files.pop(f"group/{framework.settings_name}", None)
    variables = {
        **_inherited(job),
        "HOME": "/tmp",
        "SEAL_VIDEO_ON_FAILURE": json.dumps(runners.video_on_failure),
        "SEAL_VIDEO_ON_SUCCESS": json.dumps(runners.video_on_success),
    }
    command = framework.command(f"{WORK}/program")
    return Program(command, f"{WORK}/group", files, variables, reports_events=True)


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
