"""Image names, as Tilt and container runtimes spell them."""

import re


def image_target(name: str) -> str:
    """Tilt's id for the build of an image, such as `image:acme_api`."""
    return "image:" + re.sub("[/%]", "_", _familiar(name))


def same_repository(first: str, second: str) -> bool:
    """Whether two references differ at most in their tag. A runtime reports `api` as `docker.io/library/api`."""
    return _familiar(untagged(first)) == _familiar(untagged(second))


def untagged(reference: str) -> str:
    return re.sub(r":[^/]*$", "", reference.partition("@")[0])


def _familiar(name: str) -> str:
    return name.removeprefix("docker.io/").removeprefix("library/") if name.startswith("docker.io/") else name
