"""Image names, as Tilt and container runtimes spell them."""

import json
import re
from collections.abc import Sequence
from typing import Any


def image_target(name: str) -> str:
    """Tilt's id for the build of an image, such as `image:acme_api`."""
    return "image:" + re.sub("[/%]", "_", _familiar(name))


def same_repository(first: str, second: str) -> bool:
    """Whether two references differ at most in their tag. A runtime reports `api` as `docker.io/library/api`."""
    return _familiar(untagged(first)) == _familiar(untagged(second))


def same_image(running: str, built: str) -> bool:
    """A cluster may send its pulls through a mirror, and then only a tag that names the content is left to go by."""
    mirrored = is_named_by_content(built) and running.rpartition(":")[2] == built.rpartition(":")[2]
    return mirrored or _familiar(running.partition("@")[0]) == _familiar(built.partition("@")[0])


def is_mentioned(image: str, objects: Sequence[dict[str, Any]]) -> bool:
    """Whether `objects` hold the image's tag. An operator may be given the parts of its name one by one."""
    return image.rpartition(":")[2] in json.dumps(objects)


def is_named_by_content(reference: str) -> bool:
    return ":tilt-" in reference or "@" in reference


def untagged(reference: str) -> str:
    return re.sub(r":[^/]*$", "", reference.partition("@")[0])


def _familiar(name: str) -> str:
    return name.removeprefix("docker.io/").removeprefix("library/") if name.startswith("docker.io/") else name
