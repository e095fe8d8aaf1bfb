"""Which of a service's keys each annotated Secret or ConfigMap takes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seal.common.errors import Finding
from seal.common.text import some
from seal.engine.credentials.env_file import EnvFile, read_env_file, service_env_path, service_names
from seal.engine.manifests.objects import Object, group_of, mapping, title_of
from seal.engine.project import Project

FILL_FROM = "seal-test.dev/fill-from"
KEYS = "seal-test.dev/keys"


@dataclass(frozen=True, slots=True)
class Claim:
    target: Object
    service: str
    keys: tuple[str, ...]


def holds_data(obj: Object) -> bool:
    return obj.get("kind") in ("Secret", "ConfigMap") and not group_of(obj)


def annotation(obj: Object, name: str) -> str | None:
    annotations = mapping(obj, "metadata", "annotations")
    return str(annotations[name] or "").strip() if name in annotations else None


def read_services(project: Project) -> dict[str, EnvFile]:
    return {name: read_env_file(project, service_env_path(project, name)) for name in service_names(project)}


def find_claims(
    objects: Sequence[Object], services: dict[str, EnvFile], shown_as: str
) -> tuple[list[Claim], list[Finding]]:
    """What each annotated object takes, and the faults of the annotations, reported at `shown_as`."""
    targets: dict[str, list[Object]] = {}
    faults = []
    for obj in filter(holds_data, objects):
        service = annotation(obj, FILL_FROM)
        if service in services:
            targets.setdefault(service, []).append(obj)
        elif service is not None:
            message = f"{title_of(obj)} is filled from `{service}`, which is no directory under services/."
            fix = f"Set its `{FILL_FROM}` to one of: {', '.join(services) or '(there are none)'}."
            faults.append(("fill-unknown-service", message, fix))
        elif annotation(obj, KEYS) is not None:
            message = f"{title_of(obj)} has `{KEYS}` and names no service to take them from."
            faults.append(("fill-unknown-service", message, f"Annotate it `{FILL_FROM}: <service>`."))
    claims = []
    for service, own in targets.items():
        file = services[service]
        offered = [key for key, entry in file.entries.items() if not entry.from_manifests]
        listed = [_listed_keys(obj) for obj in own]
        rest = tuple(key for key in offered if not any(keys and key in keys for keys in listed))
        found = [
            Claim(obj, service, rest if keys is None else keys) for obj, keys in zip(own, listed, strict=True)
        ]
        faults += _faults(found, file)
        claims += found
    return claims, [Finding("pod-env", code, message, shown_as, None, fix) for code, message, fix in faults]


def _listed_keys(obj: Object) -> tuple[str, ...] | None:
    listed = annotation(obj, KEYS)
    return None if listed is None else tuple(dict.fromkeys(listed.replace(",", " ").split()))


def _faults(claims: list[Claim], file: EnvFile) -> Iterator[tuple[str, str, str]]:
    for index, claim in enumerate(claims):
        title = title_of(claim.target)
        for key in claim.keys:
            entry = file.entries.get(key)
            if not entry or entry.from_manifests:
                why = "leaves to the manifests (k8s://)" if entry else "does not declare"
                fix = f"Remove {key} from its `{KEYS}`, or give {key} a value in {file.shown_as}."
                yield "fill-unknown-key", f"{title} takes {key}, which {file.shown_as} {why}.", fix
        for earlier in claims[:index]:
            if twice := [key for key in claim.keys if key in earlier.keys]:
                message = (
                    f"{title_of(earlier.target)} and {title} both take {some(twice)} of {file.shown_as}."
                )
                fix = (
                    f"List each key in the `{KEYS}` of one object; only one object may go without that list."
                )
                yield "fill-key-claimed-twice", message, fix
