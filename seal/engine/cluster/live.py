"""What the API server holds at one moment, of the kinds and in the namespaces that a session deploys to."""

from collections.abc import Iterable, Iterator
from urllib.parse import quote

from seal.common.errors import SealError
from seal.engine.cluster.api import USUAL_KINDS, ClusterApi, Kind, Query
from seal.engine.manifests.objects import Object, mapping, mappings, name_of

# Helm keeps each revision of a release, chart and all, in a Secret.
_NOT_HELMS_HISTORY = f"fieldSelector={quote('type!=helm.sh/release.v1')}"
_DEEPEST_OWNER = 8


class Live:
    """`objects` are those to be looked for. The kinds named in `also` are listed in their namespaces too."""

    def __init__(self, api: ClusterApi, objects: Iterable[Object], also: Iterable[str] = ()) -> None:
        self.api = api
        self._lists: dict[tuple[Kind, str | None], dict[str, Object] | None] = {}
        places = dict.fromkeys(filter(None, (self._place(obj, _namespace(obj)) for obj in objects)))
        self._deployed = set(places)
        self.namespaces = sorted({namespace for _, namespace in places if namespace})
        usual = ((USUAL_KINDS[name], ns) for ns in self.namespaces for name in ("Pod", "ReplicaSet", *also))
        self._list(list(places | dict.fromkeys(usual)))

    def sees(self, obj: Object) -> bool:
        """Whether this account may list objects like it, so that not finding it means that it is not there."""
        return self._listed(obj, _namespace(obj)) is not None

    def find(self, obj: Object) -> Object | None:
        """The object that has the kind, namespace and name of `obj`."""
        listed, kind = self._listed(obj, _namespace(obj)), self.api.kind_of(obj)
        # An account that may apply an object may read it, even if it may list none.
        if listed is None and kind:
            return self.api.get(kind.path(_namespace(obj), name_of(obj)))
        return (listed or {}).get(name_of(obj))

    def all(self, *kinds: str) -> Iterator[Object]:
        for namespace in self.namespaces:
            for name in kinds:
                yield from (self._lists.get((USUAL_KINDS[name], namespace)) or {}).values()

    def pods(self) -> list[Object]:
        for kind in (USUAL_KINDS["Pod"], USUAL_KINDS["ReplicaSet"]):
            if refused := [
                namespace for namespace in self.namespaces if self._lists[kind, namespace] is None
            ]:
                message = f"This account may not list the {kind.plural} of the namespace {refused[0]}."
                raise SealError("environment", message, "Seal must see what runs, so let it.")
        return list(self.all("Pod"))

    def owners(self, obj: Object) -> list[Object]:
        """What made `obj`, what made that, and so on."""
        chain: list[Object] = []
        namespace = _namespace(obj)
        while (references := mappings(mapping(obj, "metadata"), "ownerReferences")) and (
            len(chain) < _DEEPEST_OWNER
        ):
            reference = next((each for each in references if each.get("controller")), references[0])
            owner = (self._listed(reference, namespace) or {}).get(reference["name"])
            if owner is None or uid_of(owner) != reference["uid"]:
                break
            chain.append(obj := owner)
        return chain

    def _place(self, like: Object, namespace: str | None) -> tuple[Kind, str | None] | None:
        kind = self.api.kind_of(like)
        return (kind, namespace if kind.namespaced else None) if kind else None

    def _listed(self, like: Object, namespace: str | None) -> dict[str, Object] | None:
        place = self._place(like, namespace)
        if place and place not in self._lists:
            self._list([place])
        return self._lists[place] if place else None

    def _list(self, places: list[tuple[Kind, str | None]]) -> None:
        queries = [
            Query(
                kind,
                namespace,
                _NOT_HELMS_HISTORY if kind is USUAL_KINDS["Secret"] else "",
                metadata_only=not kind.namespaced
                or (kind is USUAL_KINDS["ReplicaSet"] and (kind, namespace) not in self._deployed),
            )
            for kind, namespace in places
        ]
        for place, items in zip(places, self.api.lists(queries), strict=True):
            self._lists[place] = None if items is None else {name_of(item): item for item in items}


def uid_of(obj: Object) -> str:
    return str(mapping(obj, "metadata").get("uid") or "")


def is_deleting(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def _namespace(obj: Object) -> str | None:
    return mapping(obj, "metadata").get("namespace")
