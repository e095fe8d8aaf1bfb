"""The files that a kustomization reads. Tilt watches only some kinds of them."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from seal.common.errors import SealError
from seal.common.text import read_text
from seal.engine.manifests.objects import parse_objects
from seal.engine.manifests.overlays import kustomization_in

# What these hold is no path, although it may look like one.
_NO_PATHS = (
    "namespace",
    "name",
    "images",
    "literals",
    "labels",
    "commonLabels",
    "commonAnnotations",
    "target",
)


def kustomize_inputs(directory: Path) -> list[Path]:
    """Each file or directory that the kustomization in `directory` names, and those that they name in turn."""
    found: dict[Path, None] = {}
    pending = [directory]
    for folder in pending:
        with contextlib.suppress(SealError):
            if file := kustomization_in(folder):
                found[file] = None
                config = next(iter(parse_objects(read_text(file))), {})
                for text in (*_texts(config), *(["charts"] if config.get("helmCharts") else [])):
                    # A generator's file may be given as `key=path`.
                    path = Path(os.path.normpath(folder / text.rpartition("=")[2]))
                    if os.path.isdir(path) and kustomization_in(path):
                        pending += [path] if path not in pending else []
                    elif os.path.exists(path) and not folder.is_relative_to(path):
                        found[path] = None
    return list(found)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str) and "\n" not in value:
        yield value
    elif isinstance(value, dict):
        yield from (text for key, item in value.items() if key not in _NO_PATHS for text in _texts(item))
    elif isinstance(value, list):
        yield from (text for item in value for text in _texts(item))
