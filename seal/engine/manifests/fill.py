"""Putting services' values into an overlay's objects, and making workloads restart when those change."""

import base64
import hmac
import json
from collections.abc import Mapping, Sequence

from seal.common.errors import FindingsError
from seal.engine.manifests.claims import FILL_FROM, annotation, find_claims, holds_data, read_services
from seal.engine.manifests.objects import Object, mapping, name_of, namespace_of
from seal.engine.manifests.workloads import pod_reads, pod_template
from seal.engine.project import Project

VALUES_DIGEST = "seal-test.dev/values-digest"


def services_to_fill(objects: Sequence[Object]) -> list[str]:
    """The services that annotations name. `fill` refuses a name that is no service."""
    names = {annotation(obj, FILL_FROM) for obj in filter(holds_data, objects)}
    # Callers make a path of each name, and it must stay under services/.
    return sorted(name for name in names if name and "/" not in name and not name.startswith("."))


def fill(
    project: Project,
    objects: Sequence[Object],
    values: Mapping[str, Mapping[str, str]] | None,
    digest_key: bytes,
) -> None:
    """Fill `objects` in place with `values`, by service. With None, the annotations are only checked."""
    services = read_services(project)
    claims, findings = find_claims(objects, services, project.relative(project.k8s_dir))
    unreadable = [fault for name in {claim.service for claim in claims} for fault in services[name].findings]
    if unreadable or findings:
        raise FindingsError(unreadable or findings)
    if values is not None:
        for claim in claims:
            # A key added since the values were resolved is taken up by the reload that the edit causes.
            own = values[claim.service]
            _supply(claim.target, {key: own[key] for key in claim.keys if key in own})
    _stamp_digests(objects, digest_key)


def _supply(target: Object, values: dict[str, str]) -> None:
    if not values:
        return
    # `stringData` would win over `data`, and a key in both `binaryData` and `data` is refused.
    for field in ("stringData", "binaryData"):
        for key in values:
            mapping(target, field).pop(key, None)
    if target["kind"] == "Secret":
        values = {key: _base64(value) for key, value in values.items()}
    target["data"] = mapping(target, "data") | values
    # A node never reads an immutable object again, so even a new pod could get the old values.
    target.pop("immutable", None)


def _stamp_digests(objects: Sequence[Object], digest_key: bytes) -> None:
    held = {(o["kind"], namespace_of(o), name_of(o)): _contents(o) for o in filter(holds_data, objects)}
    for obj in objects:
        template = pod_template(obj)
        if template is None:
            continue
        seen = {
            (read.kind, read.name, key, value)
            for read in pod_reads(template)
            for key, value in held.get((read.kind, namespace_of(obj), read.name), {}).items()
            if read.keys is None or key in read.keys
        }
        if seen:
            # Keyed, because whoever may read a Deployment could otherwise test guesses against it.
            digest = hmac.new(digest_key, json.dumps(sorted(seen)).encode(), "sha256").hexdigest()[:32]
            annotations = mapping(template, "metadata", "annotations") | {VALUES_DIGEST: digest}
            template["metadata"] = mapping(template, "metadata") | {"annotations": annotations}


def _contents(obj: Object) -> dict[str, str]:
    stored = {
        key: str(value) for field in ("binaryData", "data") for key, value in mapping(obj, field).items()
    }
    return stored | {key: _base64(str(value)) for key, value in mapping(obj, "stringData").items()}


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
