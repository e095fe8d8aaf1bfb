"""Reading what a project declares, with the faults that the config's shape alone does not show."""

import contextlib
import json
import re
from collections.abc import Iterator

from seal.common.config_file import line_of, load_config
from seal.common.errors import Finding, FindingsError
from seal.common.text import read_text
from seal.engine.credentials.config import CONFIG_NAME, CredentialsConfig, Provider
from seal.engine.credentials.env_file import MANIFESTS_SCHEME
from seal.engine.credentials.slips import SCHEME
from seal.engine.credentials.templates import FORM_PLACEHOLDERS, placeholders
from seal.engine.project import Project

_COMMON_NAMES = ("env", "service")
_RESERVED_NAMES = (*_COMMON_NAMES, "item", "env_file", "command")

_Fault = tuple[str, tuple[int | str, ...], str, str]
"""A code, a place in the file, a message and a fix."""


def read_config(project: Project) -> CredentialsConfig:
    """Raises `FindingsError`, with every fault of the file."""
    config, findings = inspect_config(project)
    if findings or not config:
        raise FindingsError(findings)
    return config


def inspect_config(project: Project) -> tuple[CredentialsConfig | None, list[Finding]]:
    """What the file declares, if that can be told in spite of its faults, and those faults."""
    path = project.root / CONFIG_NAME
    config: CredentialsConfig | None
    try:
        config, findings = load_config(CredentialsConfig, path, CONFIG_NAME, "credentials"), []
    except FindingsError as error:
        findings = error.findings
        config = _known_fields(read_text(path)) if findings[0].code == "config-field" else None
    for code, location, message, fix in _faults(config.provider if config else []):
        line = line_of(read_text(path), location)
        findings.append(Finding("credentials", code, message, CONFIG_NAME, line, fix))
    return config, findings


def _known_fields(text: str) -> CredentialsConfig | None:
    """The config without its unknown fields, so that one of those hides no other finding."""
    with contextlib.suppress(ValueError, AttributeError, TypeError):
        data = {
            name: value for name, value in json.loads(text).items() if name in CredentialsConfig.model_fields
        }
        providers = [
            {name: value for name, value in entry.items() if name in Provider.model_fields}
            for entry in data.get("provider", [])
        ]
        return CredentialsConfig.model_validate(data | {"provider": providers}) if providers else None
    return None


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
