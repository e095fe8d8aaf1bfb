"""Pushing a service's image under a name that a deployment pipeline can know in advance."""

import os

from seal.common import process
from seal.common.errors import SealError
from seal.engine.tilt.images import image_target, same_repository
from seal.engine.tilt.session import Session

_PUSH_SECONDS = 1800


def publish_image(session: Session, name: str) -> str:
    """Push the image that the session built as `<registry>/<name>:<build id>-<image tag>`, and give that."""
    state = session.state()
    service = next(service for service in state.declared.services if service.name == name)
    built = state.images.get(image_target(name))
    if built is None:
        raise SealError(
            "config", f"The image `{name}` was not built.", "Deploy it in the overlay that you publish from."
        )
    # Tilt pushes to the cluster's registry, or to `default_registry()`, when there is one.
    repository = repository_of(name, service.registry, built.local)
    target = f"{repository}:{os.environ['SEAL_BUILD_ID']}-{os.environ['SEAL_IMAGE_TAG']}"
    for arguments in (("tag", built.local, target), ("push", target)):
        done = session.docker(*arguments, timeout=_PUSH_SECONDS)
        if done.returncode:
            message = f"`docker {arguments[0]}` failed for {target}: {process.complaint(done)}"
            raise SealError("environment", message, "Check SEAL_BUILD_ID, SEAL_IMAGE_TAG and `docker login`.")
    return target


def repository_of(name: str, registry: str | None, built: str) -> str:
    """Where the image `name` is published. `built` is its reference in Tilt."""
    host, slash, _ = name.partition("/")
    if slash and ("." in host or ":" in host or host == "localhost"):
        # A name such as ghcr.io/acme/api says where it belongs.
        return f"{registry.rstrip('/')}/{name.rpartition('/')[2]}" if registry else name
    # Tilt pushes to the cluster's registry, or to `default_registry()`, when there is one.
    if not registry and not same_repository(built, name):
        registry = built.rpartition("/")[0]
    if not (registry or slash):
        fix = "Pass `registry=` to `seal_service()`."
        raise SealError("config", f"`{name}` has no registry to be pushed to.", fix)
    return f"{registry.rstrip('/')}/{name}" if registry else name
