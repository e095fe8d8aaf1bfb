"""Tilt's account of a Tiltfile that failed, as one of Seal's errors."""

import re
import shutil
from collections.abc import Iterable

from seal.common import process
from seal.common.errors import SealError
from seal.engine.tilt.extension import extension_url

_UNUSED = ("Image not used in any", "We could not find any deployment", "No Kubernetes configs with images")
_REMOTE_CONTEXT_FIX = (
    "If you mean to deploy there, pass `-- --allowed_k8s_contexts NAME`, and register the extension with "
    "url=os.getenv('SEAL_EXTENSION_URL') or str(local('seal extension-url', quiet=True, echo_off=True)).strip()"
    " (Tilt runs no `local` before a context is allowed)."
)


def tiltfile_error(complaint: str) -> SealError:
    """The cause and the project's own line, less the Starlark stack. An error of Seal's keeps its fix."""
    lines = [line for line in complaint.splitlines() if line.strip()]
    last = max((index for index, line in enumerate(lines) if line.startswith("Error in ")), default=0)
    place = next((line.strip() for line in reversed(lines[:last]) if _is_project_frame(line)), "")
    said = "\n".join(lines[last:][-40:]).removeprefix("Error in fail: ")
    message, _, fix = said.partition("\nfix: ")
    if "might be a production kube context" in message:
        message, fix = message.partition("\n")[0], _REMOTE_CONTEXT_FIX
    if "helm" in message and not fix and not shutil.which("helm"):
        fix = process.missing("helm").fix
    at = f" at {place.partition(': in ')[0]}" if place else ""
    return SealError("config", f"The Tiltfile failed{at}: {message}", fix or "Correct it, then try again.")


def unused_image(warnings: Iterable[str]) -> SealError | None:
    """Tilt only warns of an image that no manifest names, and builds nothing: the pods run some other image."""
    for warning in warnings:
        if warning.startswith(_UNUSED):
            name = match[1] if (match := re.search(r"✕ (\S+)", warning)) else "IMAGE"
            named = f"the image {name}" if match else "an image"
            message = f"The Tiltfile builds {named}, and nothing that it deploys runs it or is built on it."
            fix = (
                "Give the manifests the same image name, with no published image pinned in its place. "
                f"If it is meant to be unused, add update_settings(suppress_unused_image_warnings=['{name}'])."
            )
            return SealError("config", message, fix)
    return None


def _is_project_frame(line: str) -> bool:
    return ": in " in line and "<builtin>" not in line and extension_url().removeprefix("file://") not in line
