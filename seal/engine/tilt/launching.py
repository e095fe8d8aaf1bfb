"""All that comes before starting Tilt: which services there are, and their credentials."""

import json
import os
import shlex
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from seal.engine import process
from seal.engine.cluster.kubectl import Cluster
from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.credentials.resolve import Credentials
from seal.engine.errors import SealError
from seal.engine.project import Project, make_untracked
from seal.engine.tilt.extension import extension_url
from seal.engine.tilt.flags import parse_flags, refuse_misplaced_flags, saved_flags, tiltfile_arguments
from seal.engine.tilt.keeper import KEEPER_VARIABLE, Kept, start_keeper
from seal.engine.tilt.session import announce_start, find_session
from seal.engine.tilt.tiltfile_errors import tiltfile_error
from seal.engine.tilt.wiring import GATE_VARIABLE, Wiring, read_wiring

_EVALUATION_SECONDS = 900


@dataclass(frozen=True, slots=True)
class Discovery:
    wiring: Wiring
    env_files: list[Path]


def tilt_environment(project: Project, arguments: Sequence[str]) -> dict[str, str]:
    """The variables through which the extension finds its way back to this Seal."""
    refuse_misplaced_flags(arguments)
    flags = parse_flags(tiltfile_arguments(arguments), saved_flags(project))
    return {
        "SEAL_CLI": shlex.join(process.SEAL),
        "SEAL_EXTENSION_URL": extension_url(),
        "SEAL_ALLOWED_K8S_CONTEXTS": ",".join(flags.allowed_k8s_contexts),
        # The Tiltfile's first line runs `seal`, which `path/to/seal up` has not put on PATH.
        "PATH": os.pathsep.join([*_launcher_directory(project), os.environ.get("PATH", os.defpath)]),
        # These describe one session, so none is inherited from another.
        **{name: "" for name in (KEEPER_VARIABLE, GATE_VARIABLE, "SEAL_CI") if name in os.environ},
    }


def discover(project: Project, arguments: Sequence[str], environment: dict[str, str]) -> Discovery:
    """Have Tilt evaluate the Tiltfile, with nothing filled, and make sure that a session can start."""
    if session := find_session(project):
        message = f"This project already has a Tilt session (pid {session.pid}, port {session.port})."
        raise SealError("environment", message, "End it first, or use it: `seal outcomes run --all`.")
    file, context = _option(arguments, "-f", "--file"), _option(arguments, "--context")
    options = [f"--{name}={value}" for name, value in (("file", file), ("context", context)) if value]
    command = ["tilt", "alpha", "tiltfile-result", *options, "--", *tiltfile_arguments(arguments)]
    with ThreadPoolExecutor() as pool:
        reachable = pool.submit(Cluster(context).require_reachable)
        environment = {**environment, "IS_BUILD_OR_TEST": "1"}
        done = process.run(command, cwd=project.root, env=environment, timeout=_EVALUATION_SECONDS)
        if done.returncode:
            complaint = done.stderr.decode(errors="replace")
            if "kube context" in complaint or "KUBECONFIG" in complaint:
                reachable.result()
            raise tiltfile_error(complaint)
        result = json.loads(done.stdout or "{}")
        manifests = result.get("Manifests") or []
        if any("yaml" in (manifest.get("DeployTarget") or {}) for manifest in manifests):
            reachable.result()
    objects = (result.get("ObjectSet") or {}).get("tilt.dev/v1alpha1, Resource=configmaps", {})
    wiring = read_wiring(objects.values())
    contexts = (
        (image.get("BuildDetails") or {}).get("context")
        for manifest in manifests
        for image in manifest.get("ImageTargets") or []
    )
    directories = [
        *(Path(context).resolve() for context in contexts if context),
        *(Path(service.directory).resolve() for service in wiring.services),
        *(Path(reset.directory).resolve() for reset in wiring.resets),
        *(project.services_dir / name for name in wiring.filled),
    ]
    return Discovery(wiring, sorted({env_file_of(project, directory) for directory in directories}))


def keep_credentials(project: Project, environment: str | None, env_files: Sequence[Path]) -> str:
    """Resolve `env_files` now, while a provider can still prompt, and give the address of their keeper."""
    credentials = Credentials(project, environment)
    credentials.resolve(env_files)
    return start_keeper(Kept(credentials.environment, credentials.known))


def prepare_up(project: Project, arguments: Sequence[str], credentials_env: str | None) -> dict[str, str]:
    """The variables to start `tilt up` with, in this very process: the keeper lives as long as it does."""
    announce_start(project)
    environment = tilt_environment(project, arguments)
    env_files = discover(project, arguments, environment).env_files
    return environment | {KEEPER_VARIABLE: keep_credentials(project, credentials_env, env_files)}


def env_file_of(project: Project, directory: Path) -> Path:
    """The `.env` of the service, or third-party service, that `directory` is in."""
    for home in (project.services_dir, project.root / "third-party"):
        if directory.is_relative_to(home) and directory != home:
            return home / directory.relative_to(home).parts[0] / ENV_NAME
    # A `.env` at the root is some other tool's.
    return project.services_dir / ENV_NAME


def _launcher_directory(project: Project) -> list[str]:
    """A directory with only this `seal` in it. The one that it is in may hold a `python` that is not the user's."""
    launcher = Path(process.SEAL[0]).with_name("seal")
    if not launcher.exists() or shutil.which("seal") == str(launcher):
        return []
    link = make_untracked(project.workspace) / "bin" / "seal"
    link.parent.mkdir(exist_ok=True)
    if link.resolve() != launcher.resolve():
        link.unlink(missing_ok=True)
        link.symlink_to(launcher)
    return [str(link.parent)]


def _option(arguments: Sequence[str], *names: str) -> str | None:
    own = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
    for word, following in zip(own, [*own[1:], None], strict=False):
        name, equals, value = word.partition("=")
        if name in names:
            return value if equals else following
    return None
