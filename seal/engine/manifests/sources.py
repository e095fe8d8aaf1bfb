"""The Secrets and ConfigMaps that an overlay brings about, and the keys that each will hold."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from seal.engine.manifests.claims import FILL_FROM, Claim, annotation, holds_data
from seal.engine.manifests.objects import Object, mapping, mappings, name_of, namespace_of, title_of
from seal.engine.manifests.workloads import Read

_KUSTOMIZE_HASH = re.compile(r"-[2456789bcdfghkmt]{10}$")


@dataclass(frozen=True, slots=True)
class Source:
    """`unlisted` says that it also takes keys from a store without naming them."""

    kind: str
    namespace: str
    name: str
    title: str
    service: str | None
    keys: frozenset[str]
    unlisted: bool = False

    def may_hold(self, key: str) -> bool:
        return self.unlisted or key in self.keys


class Sources:
    def __init__(self, objects: Sequence[Object], claims: Sequence[Claim]) -> None:
        claimed = {id(claim.target): claim.keys for claim in claims}
        self._held: dict[tuple[str, str, str], Source] = {}
        for obj in objects:
            if source := _source(obj, claimed.get(id(obj), ())):
                identity = (source.kind, source.namespace, source.name)
                # An operator can add keys to a Secret that the overlay also holds.
                if other := self._held.get(identity):
                    source = replace(
                        source,
                        service=source.service or other.service,
                        keys=source.keys | other.keys,
                        unlisted=source.unlisted or other.unlisted,
                    )
                self._held[identity] = source

    @property
    def all(self) -> list[Source]:
        return list(self._held.values())

    def find(self, read: Read, namespace: str) -> Source | None:
        return self._held.get((read.kind, namespace, read.name))

    def near_misses(self, read: Read, namespace: str) -> list[Source]:
        """What a reference to nothing may have meant: another kind, namespace, prefix or hash."""
        wanted = _KUSTOMIZE_HASH.sub("", read.name)
        found = []
        for source in self._held.values():
            name = _KUSTOMIZE_HASH.sub("", source.name)
            prefixed = name.endswith(f"-{wanted}") or wanted.endswith(f"-{name}")
            if name == wanted or (prefixed and source.kind == read.kind):
                found.append(source)
        return sorted(found, key=lambda source: source.namespace != namespace)


def _source(obj: Object, claimed: tuple[str, ...]) -> Source | None:
    kind, name, spec, unlisted = "Secret", name_of(obj), mapping(obj, "spec"), False
    if holds_data(obj):
        kind, keys = obj["kind"], {*mapping(obj, "data"), *mapping(obj, "stringData"), *claimed}
    elif obj.get("kind") == "SealedSecret":
        keys = {*mapping(spec, "encryptedData"), *mapping(spec, "template", "data")}
    elif obj.get("kind") == "ExternalSecret":
        name = str(mapping(spec, "target").get("name") or name)
        template = mapping(spec, "target", "template")
        keys, unlisted = set(mapping(template, "data")), bool(template.get("templateFrom"))
        # A template's keys replace the fetched ones, unless it asks to merge.
        if not (keys or unlisted) or template.get("mergePolicy") == "Merge":
            keys |= {str(entry.get("secretKey")) for entry in mappings(spec, "data")}
            unlisted = unlisted or bool(spec.get("dataFrom"))
    else:
        return None
    service = annotation(obj, FILL_FROM)
    return Source(kind, namespace_of(obj), name, title_of(obj), service, frozenset(keys), unlisted)
