"""What a project declares in `seal-credentials-config.json`.

pydantic takes longer to import than all the rest of `seal run`, so it is loaded only to explain a file
that is not plainly right.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from seal.engine.credentials.env_file import MANIFESTS_SCHEME
from seal.engine.credentials.provider import (
    FORM_PLACEHOLDERS,
    MAX_PARALLEL,
    MAX_TIMEOUT,
    Provider,
    bare_scheme,
    placeholders,
)
from seal.engine.errors import Finding, FindingsError, SealError
from seal.engine.project import Project
from seal.engine.text import read_text

CONFIG_NAME = "seal-credentials-config.json"
SCHEME = r"[A-Za-z0-9][A-Za-z0-9+._-]*"

_COMMON_NAMES = ("env", "service")
_RESERVED_NAMES = (*_COMMON_NAMES, "item", "env_file", "command")

Shape = Callable[[Any], bool]
_Fault = tuple[str, tuple[int | str, ...], str, str]
"""A code, a place in the file, a message and a fix."""


@dataclass(frozen=True, slots=True)
class Declared:
    default_env: str | None = None
    providers: dict[str, Provider] = field(default_factory=dict)
    literal_schemes: frozenset[str] = frozenset()

    def environment(self, flag: str | None) -> str | None:
        return flag or os.environ.get("SEAL_CREDENTIALS_ENV") or self.default_env or None


def read_declared(project: Project) -> Declared:
    """Raises `FindingsError`, with every fault of the file."""
    declared, findings = inspect_declared(project)
    if findings or not declared:
        raise FindingsError(findings)
    return declared


def inspect_declared(project: Project) -> tuple[Declared | None, list[Finding]]:
    """The file's faults, and what it declares if that can be told in spite of them."""
    path = project.root / CONFIG_NAME
    if not path.exists():
        return Declared(), []
    try:
        text = read_text(path)
        data = json.loads(text, object_pairs_hook=_without_repeats)
    except (SealError, ValueError, RecursionError):
        return None, _shape_findings(project)
    findings = [] if _fits(data, _TOP_FIELDS) and _has_only_known_fields(data) else _shape_findings(project)
    if not _fits(data, _TOP_FIELDS):
        return None, findings
    providers = [_provider(entry) for entry in data.get("provider", [])]
    for code, location, message, fix in _faults(providers):
        from seal.engine.config_file import line_of

        findings.append(Finding("credentials", code, message, CONFIG_NAME, line_of(text, location), fix))
    literal_schemes = frozenset(map(bare_scheme, data.get("literal_schemes", [])))
    return Declared(data.get("default_env"), {p.scheme: p for p in providers}, literal_schemes), findings


def _shape_findings(project: Project) -> list[Finding]:
    from seal.engine.config_file import load_config
    from seal.engine.credentials.config import CredentialsConfig

    try:
        load_config(CredentialsConfig, project.root / CONFIG_NAME, CONFIG_NAME, "credentials")
    except FindingsError as error:
        return error.findings
    return []


def _text(value: Any) -> bool:
    return isinstance(value, str)


def _list_of(shape: Shape) -> Shape:
    return lambda value: isinstance(value, list) and all(map(shape, value))


def _mapping_of(shape: Shape) -> Shape:
    return lambda value: isinstance(value, dict) and all(map(shape, value.values()))


_PROVIDER_FIELDS: dict[str, Shape] = {
    **dict.fromkeys(("scheme", "cli", "name", "install_hint", "reference"), _text),
    "form": lambda value: _text(value) and value in FORM_PLACEHOLDERS,
    "command": lambda value: bool(value) and _list_of(_text)(value),
    "environments": _mapping_of(_mapping_of(_text)),
    "max_parallel": lambda value: type(value) is int and 0 < value <= MAX_PARALLEL,
    "timeout_seconds": lambda value: type(value) in (int, float) and 0 < value <= MAX_TIMEOUT,
}
_TOP_FIELDS: dict[str, Shape] = {
    "$schema": lambda value: True,
    "default_env": lambda value: value is None or _text(value),
    "literal_schemes": _list_of(_text),
    "provider": _list_of(
        lambda value: _fits(value, _PROVIDER_FIELDS) and value.keys() >= {"scheme", "cli", "form", "command"}
    ),
}


def _fits(value: Any, fields: dict[str, Shape]) -> bool:
    return isinstance(value, dict) and all(fields[name](value[name]) for name in value if name in fields)


def _has_only_known_fields(data: dict[str, Any]) -> bool:
    entries = data.get("provider", [])
    return data.keys() <= _TOP_FIELDS.keys() and all(e.keys() <= _PROVIDER_FIELDS.keys() for e in entries)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        raise ValueError
    return mapping


def _provider(entry: dict[str, Any]) -> Provider:
    fields = {name: value for name, value in entry.items() if name in _PROVIDER_FIELDS}
    fields["scheme"] = bare_scheme(entry["scheme"])
    return Provider(**fields)


def _faults(providers: list[Provider]) -> Iterator[_Fault]:
    taken = {MANIFESTS_SCHEME}
    for index, provider in enumerate(providers):
        if provider.scheme in taken or not re.fullmatch(SCHEME, provider.scheme):
            problem = "is already taken" if provider.scheme in taken else "is not a scheme"
            fix = f"Give `provider[{index}].scheme` a word of its own, such as `vault://`."
            yield "provider-scheme", ("provider", index, "scheme"), f"`{provider.scheme}://` {problem}.", fix
        taken.add(provider.scheme)
        for code, location, message, fix in _template_faults(provider):
            yield code, ("provider", index, *location), f"{provider.title}: {message}", fix


def _template_faults(provider: Provider) -> Iterator[_Fault]:
    for environment, names in provider.environments.items():
        for name in sorted(names.keys() & set(_RESERVED_NAMES)):
            message = f"`{{{name}}}` is Seal's own placeholder, so `{environment}` cannot set it."
            yield "reserved-name", ("environments", environment, name), message, f"Rename `{name}`."
    shared = [*_COMMON_NAMES, *(name for names in provider.environments.values() for name in names)]
    for key, words, own in (
        ("reference", [provider.reference], ("item",)),
        ("command", provider.command, FORM_PLACEHOLDERS[provider.form]),
    ):
        allowed = dict.fromkeys((*own, *shared))
        for name in dict.fromkeys(name for word in words for name in placeholders(word)):
            if name not in allowed:
                fix = f"Use one of {', '.join(f'{{{n}}}' for n in allowed)}, or set it in `environments`."
                yield "unknown-placeholder", (key,), f"`{key}` cannot use `{{{name}}}`.", fix
        for name in own:
            alone = name == "command"
            if not any(f"{{{name}}}" == word if alone else f"{{{name}}}" in word for word in words):
                fix = f"Add `{{{name}}}` to `{key}`{' as a word of its own' if alone else ''}."
                message = f"the `{key}` of a `{provider.form}` provider needs `{{{name}}}`."
                yield "missing-placeholder", (key,), message, fix
