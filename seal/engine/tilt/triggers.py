"""Asking Tilt to build, and waiting for that very build."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from seal.common.errors import SealError
from seal.engine.manifests.objects import mapping
from seal.engine.tilt.api import Object, poll
from seal.engine.tilt.session import Session
from seal.engine.tilt.state import Build, Resource, State, builds_of, is_disabled, unmet_dependencies

# The build reason to give Tilt. After a trigger by hand it first deletes the resource's objects, and a Service
# that is made again has a new address, which a proxy in front of it may never look up.
CONFIG_CHANGED = 2
_SHORTEST_LOOK_SECONDS = 0.01
_WATCH_SECONDS = 5

Found = TypeVar("Found")


def run_resource(session: Session, name: str) -> Build:
    """Trigger a resource and give the build that began after that. An earlier one is never mistaken for it."""
    if is_disabled(mapping(session.api.get("uiresources", name), "status")):
        # A Tiltfile that lists the resources to enable knows nothing of Seal's.
        enable_resource(session, name)
    asked = time.time()
    session.api.trigger(name, CONFIG_CHANGED)

    def finished(status: Object) -> Build | None:
        if names := ", ".join(unmet_dependencies(status)):
            message = f"{name} cannot start before {names}, which has not been ready."
            raise SealError(
                "environment", message, f"Start {names} in Tilt, or drop it from `resource_deps`."
            )
        return next(
            (build for build in builds_of(status) if build.started >= asked and not build.synced), None
        )

    build = _await(session, "uiresources", name, finished, None)
    assert build
    return build


def disable_resource(session: Session, name: str) -> None:
    _set_disabled(session, name, True)


def enable_resource(session: Session, name: str) -> None:
    def takes_triggers(status: Object) -> bool:
        return not any("disabled" in each["state"] for each in status["targets"] if name in each["resources"])

    _set_disabled(session, name, False)
    _await(session, "sessions", "Tiltfile", takes_triggers, _WATCH_SECONDS)


def _set_disabled(session: Session, name: str, disabled: bool) -> None:
    session.api.patch("configmaps", f"{name}-disable", {"data": {"isDisabled": str(disabled).lower()}})
    _await(session, "uiresources", name, lambda status: is_disabled(status) is disabled, _WATCH_SECONDS)


def mark_images_changed(session: Session, state: State, resource: Resource) -> None:
    """Have Tilt's next build of `resource` rebuild its images. After a live update it would reuse them.

    Tilt takes any FileWatch that names a target as news of that target's files.
    """
    targets = [target for target in resource.targets if target in state.images]
    with tempfile.TemporaryDirectory(prefix="seal-") as directory, contextlib.ExitStack() as cleanup:
        signal = Path(directory).resolve() / "seal-asked-for-a-rebuild"
        names = [f"seal-rebuild-{os.getpid()}-{index}" for index in range(len(targets))]
        for name, target in zip(names, targets, strict=True):
            metadata = {"name": name, "annotations": {"tilt.dev/target-id": target}}
            session.api.create("filewatches", {"metadata": metadata, "spec": {"watchedPaths": [str(signal)]}})
            cleanup.callback(session.api.delete, "filewatches", name)
        _await_watches(session, names, "monitorStartTime")
        signal.touch()
        _await_watches(session, names, "lastEventTime")


def _await_watches(session: Session, names: Iterable[str], field: str) -> None:
    for name in names:
        _await(session, "filewatches", name, lambda status: status.get(field), _WATCH_SECONDS)


def _await(
    session: Session, kind: str, name: str, look: Callable[[Object], Found | None], seconds: float | None
) -> Found | None:
    for waited in poll(_SHORTEST_LOOK_SECONDS):
        item = session.api.get(kind, name)
        if item is None:
            raise SealError("environment", f"{name} is gone from the Tilt session.", "Run this again.")
        if (found := look(item["status"])) or (seconds and waited > seconds):
            break
    return found
