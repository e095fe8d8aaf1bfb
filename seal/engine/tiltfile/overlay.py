"""An overlay as a session deploys it: filled, and marked as this project's."""

import os
from pathlib import Path
from typing import Any

from seal.common.errors import SealError
from seal.engine.cluster.leftovers import CHECKOUT_LABEL, Marks
from seal.engine.cluster.workloads import GRACE_SECONDS
from seal.engine.credentials.env_file import ENV_NAME
from seal.engine.manifests.fill import fill, services_to_fill
from seal.engine.manifests.inputs import kustomize_inputs
from seal.engine.manifests.objects import Object, dump_objects, parse_objects
from seal.engine.manifests.overlays import overlay_names
from seal.engine.manifests.workloads import containers, pod_template
from seal.engine.project import Project, make_untracked
from seal.engine.tilt.credential_agent import AGENT_VARIABLE
from seal.engine.tilt.images import same_repository
from seal.engine.tilt.secrets import resolve_in_session


def refuse_unknown_overlay(project: Project, name: str) -> None:
    names, where = overlay_names(project), project.relative(project.k8s_dir)
    if name not in names:
        others = f"Pass --k8s_overlay with one of: {', '.join(names)}."
        fix = others if names else f"Add {where}/{name}/kustomization.yaml."
        raise SealError("config", f"There is no overlay `{name}` in {where}/.", fix)


def deployable(project: Project, directory: str, built: str, developed: list[str]) -> dict[str, Any]:
    """`built` is what kustomize printed for `directory`, and `developed` the images that are rebuilt as people edit.

    Without an agent, as under a bare `tilt`, nothing is filled.
    """
    objects = parse_objects(built)
    services = services_to_fill(objects)
    env_files = {name: project.services_dir / name / ENV_NAME for name in services}
    values = None
    if agent := os.environ.get(AGENT_VARIABLE):
        resolved, _ = resolve_in_session(project, agent, list(env_files.values()))
        values = {name: resolved[path] for name, path in env_files.items()}
    fill(project, objects, values, _digest_key(project))
    marks = Marks(project)
    namespaces = set()
    for obj in objects:
        _metadata(obj, "labels").update(marks.labels())
        if template := pod_template(obj):
            namespaces.add(obj["metadata"].get("namespace"))
            if any(
                same_repository(str(c.get("image")), image)
                for c in containers(template)
                for image in developed
            ):
                # Two checkouts that build the same image must not both sync into one pod.
                _metadata(template, "annotations")[CHECKOUT_LABEL] = marks.of_checkout
                if obj["kind"] == "Deployment":
                    template["spec"].setdefault("terminationGracePeriodSeconds", GRACE_SECONDS)
    return {
        "yaml": dump_objects(objects),
        "filled": services,
        "namespace": namespaces.pop() if len(namespaces) == 1 else None,
        "watch": [
            str(path)
            for path in (
                *env_files.values(),
                project.root / "seal-credentials-config.json",
                *kustomize_inputs(Path(directory)),
            )
        ],
    }


def _metadata(obj: Object, field: str) -> Object:
    metadata = obj["metadata"] = obj.get("metadata") or {}
    found: Object = metadata.get(field) or {}
    metadata[field] = found
    return found


def _digest_key(project: Project) -> bytes:
    """Kept between sessions, so that starting one restarts no pod whose values are the same."""
    path = make_untracked(project.workspace) / "digest-key"
    if not path.exists() or not path.stat().st_size:
        path.touch(mode=0o600)
        path.write_bytes(os.urandom(32))
    return path.read_bytes()
