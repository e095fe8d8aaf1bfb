"""Telling a `.env`'s references from its literals, and composing each one's call. Nothing is resolved."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from seal.common.errors import Finding
from seal.engine.credentials.config import CONFIG_NAME, CredentialsConfig, Provider
from seal.engine.credentials.env_file import MANIFESTS_SCHEME, Entry, EnvFile
from seal.engine.credentials.slips import slip_in, visible
from seal.engine.credentials.templates import FORM_PLACEHOLDERS, filled, placeholders

EVERYDAY_SCHEMES = frozenset(
    {"http", "https", "ws", "wss", "postgres", "postgresql", "mysql", "redis", "rediss", "amqp", "amqps"}
    | {"mongodb", "nats", "natss", "tls", "grpc", "grpcs", "smtp", "smtps", "s3", "sqlite", "file"}
)


@dataclass(frozen=True, slots=True)
class Reference:
    """One key's request to a provider. `names` is what its command is filled with."""

    env_file: str
    entry: Entry
    provider: Provider
    composed: str
    names: dict[str, str]

    @property
    def place(self) -> str:
        return f"{self.env_file}:{self.entry.line}: {self.entry.key}"

    @property
    def command(self) -> tuple[str, ...]:
        return tuple(filled(word, self.names) for word in self.provider.command)

    @property
    def identity(self) -> str:
        """The file, and all that decides the value."""
        return f"{self.env_file}\n{json.dumps([self.provider.form, self.composed, self.command])}"


def find_references(
    file: EnvFile, config: CredentialsConfig, environment: str | None
) -> tuple[list[Reference], list[Finding]]:
    """The references of `file`, and a finding for each value that is neither one nor a literal."""
    references, findings = [], []
    for entry in file.entries.values():
        provider = config.provider_for(entry.scheme)
        if provider:
            reference = _compose(file, entry, provider, environment)
            fault = next(_faults(reference, environment), None)
            if not fault:
                references.append(reference)
        else:
            fault = _undeclared(entry, config)
        if fault:
            code, message, fix = fault
            findings.append(
                Finding("credentials", code, f"{entry.key} {message}", file.shown_as, entry.line, fix)
            )
    return references, findings


def _compose(file: EnvFile, entry: Entry, provider: Provider, environment: str | None) -> Reference:
    names = {"service": file.owner}
    if environment:
        names |= {"env": environment, **provider.environments.get(environment, {})}
    composed = filled(provider.reference, {**names, "item": entry.value.partition("://")[2]})
    if provider.form == "get":
        names["item"] = composed
    return Reference(file.shown_as, entry, provider, composed, names)


def _undeclared(entry: Entry, config: CredentialsConfig) -> tuple[str, str, str] | None:
    scheme = entry.scheme
    if scheme == MANIFESTS_SCHEME and "/" in entry.value:
        return "bad-reference", f"{slip_in(entry.value, scheme)}.", f"Write {entry.key}={scheme}://"
    if not scheme or f"{scheme}://" not in visible(entry.value).lower():
        return None
    if {scheme, scheme.partition("+")[0]} & {*EVERYDAY_SCHEMES, *config.literal_schemes}:
        return None
    others = ", ".join(f"{provider.scheme}://" for provider in config.provider)
    fix = (
        (f"Correct it (declared: {others}), or add" if others else "Add")
        + f" a `provider` for it to {CONFIG_NAME}. If the value is a plain URL, "
        + f'add "{scheme}" to `literal_schemes` there.'
    )
    return "unknown-scheme", f"starts with {scheme}://, which no provider declares.", fix


def _faults(reference: Reference, environment: str | None) -> Iterator[tuple[str, str, str]]:
    provider, composed = reference.provider, reference.composed
    if slip := slip_in(reference.entry.value, provider.scheme):
        fix = f"Type it again as {reference.entry.key}={provider.scheme}://item, with nothing around it."
        yield "bad-reference", f"is not a whole reference: it {slip}.", fix

    used = {name for word in (provider.reference, *provider.command) for name in placeholders(word)}
    if not environment and (provider.environments or "env" in used):
        fix = f"Pass --credentials_env ENV, set SEAL_CREDENTIALS_ENV, or set `default_env` in {CONFIG_NAME}."
        yield "no-environment", f"needs {provider.title}, and no credentials environment is selected.", fix
    if provider.environments and environment not in provider.environments:
        fix = (
            f"Add `{environment}` to that provider's `environments` in {CONFIG_NAME}, "
            f"or pass --credentials_env with one of: {', '.join(provider.environments)}."
        )
        yield (
            "unmapped-environment",
            f"needs {provider.title}, which has no environment `{environment}`.",
            fix,
        )
    for name in sorted(used - {*reference.names, "item", *FORM_PLACEHOLDERS[provider.form]}):
        message = f"needs {provider.title}, whose environment `{environment}` does not set `{name}`."
        yield "unmapped-environment", message, f"Set `environments.{environment}.{name}` in {CONFIG_NAME}."

    words = provider.command
    options = words[: words.index("--")] if "--" in words else words
    if composed.startswith("-") and any(word.startswith("{item}") for word in options):
        fix = f'Rename the item, or put "--" before "{{item}}" in the `command` in {CONFIG_NAME}.'
        yield "bad-reference", f"names an item that `{provider.cli}` would take for an option.", fix
    if "env_file" in used and dotenv_spelling(composed) is None:
        message = "names an item whose quotes dotenv readers would not agree on."
        yield "bad-reference", message, "Rename the item without a `'` or a backslash."


def dotenv_spelling(text: str) -> str | None:
    """`text` as a value that every dotenv reader, a shell among them, reads alike."""
    if re.fullmatch(r"[\w@%+=:,./-]+", text):
        return text
    if not re.search(r'["$`\\]', text):
        return f'"{text}"'
    return None if re.search(r"['\\]", text) else f"'{text}'"
