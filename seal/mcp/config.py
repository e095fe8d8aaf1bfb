"""Merges the file, the variables and the flags into one set of settings. The later of those wins."""

import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from seal.common.errors import SealError
from seal.mcp import lock
from seal.mcp.config_file import DEFAULT_PATH, TYPED_KEYS, ConfigFile
from seal.mcp.errors import nearest
from seal.mcp.settings import Settings

PREFIX = "SEAL_MCP_"
CONFIG_VARIABLE = "SEAL_MCP_CONFIG"
# Below these keys the names are the user's own, so their case is kept.
_USER_NAMED = {"env", "headers", "probes", "tools", "replies"}


@dataclass(frozen=True)
class Layer:
    """Settings from one source, and how to name that source in a message."""

    data: dict[str, Any]
    place: Callable[[Sequence[object]], str]

    @classmethod
    def single(cls, source: str, keys: Sequence[str], value: object) -> "Layer":
        data: Any = value
        for key in reversed(keys):
            data = {key: data}
        return cls(data, lambda _: source)

    def depth(self, keys: Sequence[object]) -> int:
        node: Any = self.data
        for depth, key in enumerate(keys):
            if not isinstance(node, dict) or key not in node:
                return depth
            node = node[key]
        return len(keys)


def read_file(path: Path | None, *, may_be_new: bool = False) -> ConfigFile:
    named = path or os.environ.get(CONFIG_VARIABLE)
    return ConfigFile.read(Path(named or DEFAULT_PATH), must_exist=bool(named) and not may_be_new)


def layers(file: ConfigFile) -> list[Layer]:
    return [Layer(file.data, file.place), *_variables()]


def load(file: ConfigFile, flags: Sequence[Layer], replay: Path | None = None) -> Settings:
    sources = [*layers(file), *flags]
    if replay:
        sources = [Layer(lock.replayed(replay, merged(sources)), lambda _: f"--replay {replay}"), *flags]
    try:
        return Settings.model_validate(merged(sources))
    except ValidationError as error:
        raise _explained(error, sources) from None


def merged(layers: Sequence[Layer]) -> dict[str, Any]:
    result: dict[str, Any] = reduce(_merge, (_one_spelling(layer.data) for layer in layers), {})
    return result


def _one_spelling(data: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(headers := data.get("headers"), dict):
        return data
    return {**data, "headers": {str(name).title(): value for name, value in headers.items()}}


def _merge(under: Any, over: Any) -> Any:
    if not (isinstance(under, dict) and isinstance(over, dict)):
        return over
    return {**under, **{key: _merge(under.get(key), value) for key, value in over.items()}}


def _variables() -> list[Layer]:
    layers = []
    for name, text in sorted(os.environ.items()):
        if not name.startswith(PREFIX) or name == CONFIG_VARIABLE or not text:
            continue
        keys: list[str] = []
        for part in name.removeprefix(PREFIX).split("__"):
            keys.append(part if _USER_NAMED.intersection(keys) else part.lower())
        layers.append(Layer.single(name, keys, _decoded(name, keys, text)))
    return layers


def _decoded(name: str, keys: list[str], text: str) -> object:
    # A token or a header is text, even when it happens to parse as JSON.
    if len(keys) > 1 and keys[0] in ("env", "headers", "identities") and not text.startswith('"'):
        return text
    try:
        if keys[0] in TYPED_KEYS:
            return json.loads(text)
        if keys[0] == "probes":
            return json.loads(text, parse_float=_number_unless_changed)
        value = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
        return text if isinstance(value, bool) else value
    except ValueError:
        if text.lstrip().startswith("[") and keys != ["start"]:
            fix = f"""Quote each item, and the whole: {name}='["one", "two"]'."""
            raise SealError("config", f"{name} starts like a JSON list but is not one.", fix) from None
        return text


def _number_unless_changed(number: str) -> object:
    return float(number) if str(float(number)) == number else number


def _explained(error: ValidationError, layers: Sequence[Layer]) -> SealError:
    problem = error.errors()[0]
    keys = [key for key in problem["loc"] if key != "[key]"]
    place = max(reversed(layers), key=lambda layer: layer.depth(keys)).place(keys)
    name = ".".join(map(str, keys))
    if problem["type"] == "extra_forbidden":
        section: Any = Settings()
        for key in keys[:-1]:
            section = getattr(section, str(key))
        assert isinstance(section, BaseModel)
        fix = nearest(str(keys[-1]), type(section).model_fields)
        return SealError("config", f"{place}: `{name}` is not a setting.", fix)
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] in ("model_type", "dict_type"):
        reason = "expected `key: value` entries"
    fix = f"Correct `{name}`."
    if problem["type"] == "string_type" and isinstance(problem["input"], dict):
        fix = 'Put a value that starts with `{` in quotes, as in "{bearer}".'
    return SealError("config", f"{place}: `{name}`: {reason[0].lower()}{reason[1:]}.", fix)
