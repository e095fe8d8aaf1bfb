"""A service's own tests: run in its running container, and judged by the JUnit reports they leave."""

import io
import json
import shutil
import subprocess
import tarfile
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from seal.common import process
from seal.common.errors import SealError
from seal.common.scrub import Scrubber, Unscrubbable
from seal.common.streaming import ScrubbedStream
from seal.engine.cluster.kubectl import Pod
from seal.engine.project import Project, make_untracked
from seal.engine.results.junit import read_reports
from seal.engine.results.overlap import refuse_overlap
from seal.engine.runners.host.streams import following
from seal.engine.runners.interface import MAX_FILE_BYTES, MAX_GROUP_BYTES, Log
from seal.engine.tilt.catching_up import CatchUp
from seal.engine.tilt.declarations import Service
from seal.engine.tilt.images import image_target, same_repository
from seal.engine.tilt.secrets import resolve_in_session, scrubbed_errors
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import State

RUN_FILE = "seal-run.json"
TEST_SECONDS = 3600
# Reports already there are dated far back, so that none can pass for one that this run wrote.
_AGE_OLD_REPORTS = 'find "$1" -name "*.xml" -exec touch -t 200001010000 {} + 2>/dev/null; date +%s'


def run_service_tests(project: Project, session: Session, name: str, say: Callable[[str], None]) -> None:
    """Run the tests and copy their results back, whatever the command's exit code."""
    refuse_overlap(project)
    state = session.state()
    service = next(service for service in state.declared.services if service.name == name)
    assert service.test_command and service.junit_directory
    directory = _results_of(project, name)
    shutil.rmtree(directory, ignore_errors=True)
    make_untracked(directory)
    _, scrubber = resolve_in_session(project, state.declared.agent, [])
    with scrubbed_errors(lambda: state.declared.agent):
        pod, container = _find_container(_once_deployed(session, service), service)
    cluster, inside = session.cluster, ("exec", pod.name, pod.flag, f"--container={container}", "--")
    began = int(cluster.output(*inside, "sh", "-c", _AGE_OLD_REPORTS, "sh", service.junit_directory))
    command = (
        ["sh", "-c", service.test_command] if isinstance(service.test_command, str) else service.test_command
    )
    log = Log()
    with following(cluster.command(*inside, *command), TEST_SECONDS) as output:
        for line in ScrubbedStream(lambda: scrubber).lines(line for _, line in output):
            log.add(line + b"\n")
            say(line.decode(errors="replace").rstrip())
        code = output.exit_code()
    pack = cluster.command(*inside, "tar", "-c", "-f", "-", "-C", service.junit_directory, ".")
    with process.contained(pack, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as tar:
        assert isinstance(tar.stdout, io.BufferedReader)
        reports, stale = _copy_back(tar.stdout, directory, began, scrubber, say)
    (directory / "seal-log.txt").write_bytes(log.content())
    facts = {"session": session.started, "exit_code": code, "reports": reports, "stale": stale}
    (directory / RUN_FILE).write_text(json.dumps(facts))


def judge_service_tests(project: Project, session: Session, name: str) -> str:
    """A line about tests that passed. Raises `SealError` for anything else."""
    directory = _results_of(project, name)
    facts = json.loads((directory / RUN_FILE).read_bytes()) if (directory / RUN_FILE).exists() else {}

    def failure(why: str) -> SealError:
        fix = f"Read {project.relative(directory)}/, then fix {name} or its `test_command`."
        return SealError("environment", f"The tests of {name} did not pass: {why}", fix)

    if facts.get("session") != session.started:
        raise failure("they have not run in this session.")
    if not facts["reports"]:
        found = "only reports from before the run" if facts["stale"] else "no JUnit report"
        raise failure(f"the command exited {facts['exit_code']} and left {found} in `junit_tests_directory`.")
    reports = read_reports([directory / report for report in facts["reports"]])
    if reports.verdict != "pass":
        failed = (f"\n  {test.name}: {test.message}" for test in reports.failures[:10])
        raise failure(reports.reason + "".join(failed))
    if facts["exit_code"] != 0:
        raise failure(f"the reports are green, but the command exited {facts['exit_code']}.")
    return f"The tests of {name} passed: {reports.reason}"


def _results_of(project: Project, name: str) -> Path:
    if name == "outcomes" or ".." in PurePosixPath(name).parts:
        message = f"The test results of a service named `{name}` would clear other results."
        raise SealError("config", message, "Give the service another name.")
    return project.results_dir / name.lstrip("/")


def _once_deployed(session: Session, service: Service) -> State:
    """`resource_deps` are met by any earlier pod, so after `tilt args` the tests start beside their own build."""
    catch_up = CatchUp(session, lambda state: state.serving([service]), lambda event: None, only_named=True)
    return catch_up.stand_by().state


def _find_container(state: State, service: Service) -> tuple[Pod, str]:
    """The container that runs the service's image; in the workload it named, if several do."""
    image = state.images.get(image_target(service.name))
    found = [
        (pod, container.name)
        for resource in state.resources.values()
        for pod in resource.split_pods()[0]
        for container in pod.containers
        if image and container.ready and same_repository(container.image, image.in_cluster)
    ]
    if not found:
        message = f"No ready container runs the image `{service.name}`, so its tests cannot run."
        raise SealError("environment", message, "Check that the overlay deploys it, and that it is ready.")
    prefix = f"{service.workload or service.name}-"
    return min(found, key=lambda place: (not place[0].name.startswith(prefix), len(place[0].name)))


def _copy_back(
    archive: io.BufferedReader, directory: Path, began: int, scrubber: Scrubber, say: Callable[[str], None]
) -> tuple[list[str], bool]:
    """Save what this run wrote. Gives its reports, and whether there were older ones."""
    reports, stale, room = [], False, MAX_GROUP_BYTES
    if not archive.peek(1):
        return [], False
    try:
        with tarfile.open(fileobj=archive, mode="r|") as files:
            for member in files:
                path, is_report = PurePosixPath(scrubber.text(member.name)), member.name.endswith(".xml")
                if not member.isfile() or path.is_absolute() or ".." in path.parts:
                    continue
                if member.mtime < began:
                    stale |= is_report
                elif member.size > min(room, MAX_FILE_BYTES) and is_report:
                    raise tarfile.TarError(f"{path} is over 64 MiB, or the results are over 1 GiB")
                elif member.size <= min(room, MAX_FILE_BYTES) and (content := files.extractfile(member)):
                    room -= member.size
                    (directory / path).parent.mkdir(parents=True, exist_ok=True)
                    try:
                        (directory / path).write_bytes(scrubber.file(content.read()))
                    except Unscrubbable as why:
                        say(f"{path} was left out: {why}.")
                    reports += [str(path)] if is_report else []
    except tarfile.TarError as error:
        message = f"The test results could not be copied out of the container: {error}."
        raise SealError(
            "environment", message, "Keep `junit_tests_directory` small, then run again."
        ) from None
    return reports, stale
