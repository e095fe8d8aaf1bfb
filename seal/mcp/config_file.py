"""Reads seal-mcp.yaml, and adds to it without changing the existing lines."""

import math
import re
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from yaml.representer import SafeRepresenter

from seal.common.errors import SealError

DEFAULT_PATH = Path("seal-mcp.yaml")
MAX_BYTES = 1_000_000
MAX_VALUES = 200_000
MAX_DEPTH = 100
# The settings that hold numbers and booleans. A probe's types come from its tool's schema.
TYPED_KEYS = ("limits", "stub", "upstream")
_TEXT, _NULL, _MERGE = (f"tag:yaml.org,2002:{name}" for name in ("str", "null", "merge"))


class _TooLarge(Exception):
    """Aliases can expand a small file without limit."""


def _as_text(node: yaml.Node) -> yaml.Node:
    if not isinstance(node, yaml.ScalarNode):
        return node
    return yaml.ScalarNode(_TEXT, node.value, node.start_mark, node.end_mark)


class _Loader(yaml.SafeLoader):
    """Keeps to JSON's types, since probes are sent as JSON: `2025-11-25`, `12:30` and `no` are text."""

    def construct_document(self, node: yaml.Node) -> Any:
        self._budget = MAX_VALUES
        return super().construct_document(self._as_typed(node, ()))

    def _as_typed(self, node: yaml.Node, keys: tuple[str, ...]) -> yaml.Node:
        """Keeps text as typed, so `1.10` stays `1.10`. It copies, since aliases share a node."""
        self._budget -= 1
        if self._budget < 0 or len(keys) > MAX_DEPTH:
            raise _TooLarge
        node = copy(node)
        if isinstance(node, yaml.MappingNode):
            node.value = [
                (key, self._as_typed(value, keys))
                if key.tag == _MERGE
                else (_as_text(key), self._as_typed(value, (*keys, str(key.value))))
                for key, value in node.value
            ]
        elif isinstance(node, yaml.SequenceNode):
            node.value = [self._as_typed(item, (*keys, "")) for item in node.value]
        elif keys and self._is_text(node, keys):
            return _as_text(node)
        return node

    def _is_text(self, node: yaml.Node, keys: tuple[str, ...]) -> bool:
        if node.tag.startswith("!"):
            return False
        if node.tag == _NULL:
            return keys[0] in ("env", "headers") and len(keys) > 1 and node.value != ""
        if keys[0] == "probes":
            value = self.construct_object(node)
            is_json = not isinstance(value, float) or math.isfinite(value)
            return not is_json or SafeRepresenter().represent_data(value).value != node.value
        return keys[0] not in TYPED_KEYS

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"`{key.value}` appears twice; merge the two"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag: str = super().resolve(kind, value, implicit)
        name = tag.rpartition(":")[2]
        word = name == "bool" and value.lower() not in ("true", "false")
        code = name in ("int", "float") and re.search(r"^0\d|[:_]", value)
        return _TEXT if name == "timestamp" or word or code else tag


def dump(data: object) -> str:
    return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, width=1000)


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    text: str
    data: dict[str, Any]

    @classmethod
    def read(cls, path: Path, *, must_exist: bool) -> "ConfigFile":
        try:
            if path.stat().st_size > MAX_BYTES:
                fix = "Check that --config names a config file."
                raise SealError("config", f"{path} is larger than 1 MB.", fix)
            return cls.parse(path, path.read_bytes().decode())
        except UnicodeDecodeError:
            raise SealError("config", f"{path} is not UTF-8.", "Save it as UTF-8.") from None
        except OSError as error:
            if isinstance(error, FileNotFoundError) and not must_exist:
                return cls(path, "", {})
            raise SealError("config", f"Cannot read {path}: {error.strerror}.", "Check --config.") from None

    @classmethod
    def parse(cls, path: Path, text: str) -> "ConfigFile":
        try:
            data = yaml.load(text, _Loader)
        except yaml.MarkedYAMLError as error:
            # The library's own message quotes the line, which may hold a token.
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            fix = "Indent with spaces, and quote a value that starts with `{`, `*` or `!`, or holds `: `."
            problem = re.sub(r"(alias|tag|handle) ['\"].*", r"\1", str(error.problem))
            raise SealError("config", f"{path}:{line}: {problem}.", fix) from None
        except _TooLarge:
            message = f"{path} expands to over {MAX_VALUES} values, or nests too deeply."
            raise SealError("config", message, "Remove the nested aliases.") from None
        except (yaml.YAMLError, RecursionError, ValueError):
            raise SealError("config", f"{path} is not YAML.", "Save it as plain UTF-8 text.") from None
        if not isinstance(data, dict | None):
            fix = "Start with `url:` or `start:`."
            raise SealError("config", f"{path}:1: expected `key: value` lines.", fix)
        return cls(path, text, data or {})

    def _entry(self, keys: Sequence[object]) -> tuple[yaml.Node, yaml.Node] | None:
        """The key and value nodes of the deepest of `keys` that the file holds."""
        node, found = yaml.compose(self.text, _Loader), None
        for key in keys:
            entries = node.value if isinstance(node, yaml.MappingNode) else []
            entry = next((entry for entry in entries if entry[0].value == key), None)
            if entry is None:
                break
            found, node = entry, entry[1]
        return found

    def place(self, keys: Sequence[object]) -> str:
        entry = self._entry(keys)
        return f"{self.path}:{entry[0].start_mark.line + 1}" if entry else str(self.path)

    def _whole_lines(self) -> tuple[str, str]:
        """The text with its last line ended, and the line ending that it uses."""
        newline = "\r\n" if "\r\n" in self.text else "\n"
        return self.text if not self.text or self.text.endswith("\n") else self.text + newline, newline

    def with_comment(self, comment: str) -> "ConfigFile":
        text, newline = self._whole_lines()
        comment = comment.replace("\n", newline)
        return self if comment in text else self.parse(self.path, text + comment)

    def with_value(self, key: str, value: Any) -> "ConfigFile":
        """The file with one top-level key set. A mapping that only gains entries keeps its old lines."""
        if self.data.get(key) == value:
            return self
        text, newline = self._whole_lines()
        start = end = len(text)
        block = dump({key: value})
        if entry := self._entry([key]):
            old, node = self.data[key], entry[1]
            start, end = entry[0].start_mark.index, _end_of(node)
            block = block.removesuffix("\n")
            if _is_block(node) and isinstance(old, dict) and all(value.get(k) == old[k] for k in old):
                start = end = text.index("\n", end - 1) + 1
                added = dump({name: item for name, item in value.items() if name not in old})
                block = re.sub(r"(?m)^(?=.)", " " * node.value[0][0].start_mark.column, added)
        try:
            edited = self.parse(self.path, text[:start] + block.replace("\n", newline) + text[end:])
        except SealError:
            edited = self
        if edited.data != {**self.data, key: value}:
            fix = "Write the file with one key a line, or add the key yourself."
            raise SealError("config", f"Cannot set `{key}` in {self.path} as it is laid out.", fix)
        return edited


def _is_block(node: yaml.Node) -> bool:
    return isinstance(node, yaml.CollectionNode) and not node.flow_style


def _end_of(node: yaml.Node) -> int:
    """Where a value's own text ends. A block's end mark would take in the comments after it."""
    while _is_block(node):
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.index)
