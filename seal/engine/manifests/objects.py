"""Reading the objects that kustomize prints, and writing them so that Kubernetes reads the same."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import yaml

from seal.common.errors import SealError

Object = dict[str, Any]

# kustomize passes everything through JSON and quotes any text that could read as something else. So only
# JSON's own words have a type: PyYAML's usual rules would refuse `=` and turn `1e+30` into text.
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def parse_objects(text: str) -> list[Object]:
    """Every object in kustomize's output, those inside a List among them."""
    parser = yaml.CBaseLoader(text)
    documents = []
    try:
        while (event := parser.get_event()) is not None:
            if isinstance(event, yaml.DocumentStartEvent):
                documents.append(_value(parser.get_event(), parser.get_event, {}))
    except (yaml.YAMLError, RecursionError, TypeError, KeyError) as error:
        message = f"The manifests cannot be read as YAML: {getattr(error, 'problem', 'unusual nesting')}."
        raise SealError("config", message, "Run `kustomize build` on the overlay to see them.") from None
    return list(_flattened(documents))


def dump_objects(objects: Iterable[Object]) -> str:
    return yaml.dump_all(objects, Dumper=_Dumper, sort_keys=False, explicit_start=True, width=2**30)


def mapping(value: Any, *path: str) -> Object:
    """The mapping at `path`. kustomize checks no schema, so anything else there reads as empty."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def mappings(parent: Object, key: str) -> list[Object]:
    """The mappings in the list at `key`."""
    value = parent.get(key)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def name_of(obj: Object) -> str:
    return str(mapping(obj, "metadata").get("name") or "")


def namespace_of(obj: Object) -> str:
    return str(mapping(obj, "metadata").get("namespace") or "default")


def group_of(obj: Object) -> str:
    """The API group, which is empty for the core one."""
    return str(obj.get("apiVersion") or "").rpartition("/")[0]


def is_custom_resource(obj: Object) -> bool:
    group = group_of(obj)
    return "." in group and not group.endswith(".k8s.io")


def placed(obj: Object, namespace: str) -> Object:
    """`obj` in `namespace`, unless it names one itself."""
    return obj | {
        "metadata": mapping(obj, "metadata")
        | {"namespace": mapping(obj, "metadata").get("namespace") or namespace}
    }


def title_of(obj: Object) -> str:
    """`Deployment api`, or `Deployment shop/api` in a namespace."""
    namespace = mapping(obj, "metadata").get("namespace")
    return f"{obj.get('kind')} {f'{namespace}/' if namespace else ''}{name_of(obj)}"


def _value(event: Any, following: Callable[[], Any], anchors: dict[str, Any]) -> Any:
    # Built straight from the parser's events, which is several times faster than PyYAML's constructor.
    kind = type(event)
    value: Any
    if kind is yaml.ScalarEvent:
        value = _plain(event.value) if event.implicit[0] else event.value
    elif kind is yaml.MappingStartEvent:
        value = {}
        while type(key := following()) is not yaml.MappingEndEvent:
            name = key.value if type(key) is yaml.ScalarEvent else _value(key, following, anchors)
            value[name] = _value(following(), following, anchors)
    elif kind is yaml.SequenceStartEvent:
        value = []
        while type(item := following()) is not yaml.SequenceEndEvent:
            value.append(_value(item, following, anchors))
    else:
        return anchors[event.anchor]
    if event.anchor:
        anchors[event.anchor] = value
    return value


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text)
    # A commit such as 1234e567 is too large for a number, so kustomize leaves it unquoted.
    if not number or math.isinf(float(text)):
        return text
    return float(text) if number.lastindex else int(text)


def _flattened(documents: Iterable[Any]) -> Iterator[Object]:
    for document in documents:
        if isinstance(document, dict):
            if str(document.get("kind")).endswith("List") and isinstance(document.get("items"), list):
                yield from _flattened(document["items"])
            else:
                yield document


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# Quoting all text leaves no reader a choice about its type.
_Dumper.add_representer(str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, '"'))
