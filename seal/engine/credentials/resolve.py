"""Turning `.env` files into values."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from seal.common.errors import Finding, FindingsError
from seal.engine.credentials.env_file import EnvFile, declares_providers, env_paths, read_env_file
from seal.engine.project import Project

if TYPE_CHECKING:
    from seal.engine.credentials.config import CredentialsConfig
    from seal.engine.credentials.references import Reference


def asked_environment(flag: str | None) -> str | None:
    """The environment that overrides the project's `default_env`, if any."""
    return flag or os.environ.get("SEAL_CREDENTIALS_ENV") or None


class Credentials:
    """A project's credentials in one environment.

    `known` holds every value that a provider gave. A key is the `.env`'s path, a newline, and all that
    decides the value, so handing `known` to a later instance repeats only the calls that changed.
    The path is empty for a value that no `.env` was given.
    """

    def __init__(
        self, project: Project, environment: str | None = None, known: Mapping[str, str] | None = None
    ) -> None:
        self._project = project
        self._asked_environment = asked_environment(environment)
        self.known: dict[str, str] = dict(known or {})

    @property
    def environment(self) -> str | None:
        """The argument, else `$SEAL_CREDENTIALS_ENV`, else the project's `default_env`."""
        return self._asked_environment or self._config.default_env or None

    def resolve(self, env_files: Sequence[Path]) -> dict[Path, dict[str, str]]:
        """Each file's values, without its `k8s://` keys. No provider is called unless all files are sound."""
        files = {path: read_env_file(self._project, path) for path in env_files}
        references, findings = {}, []
        for path, file in files.items():
            references[path], faults = self._references(file)
            findings += file.findings + faults
        if findings:
            raise FindingsError(findings)

        unknown = [each for found in references.values() for each in found if each.identity not in self.known]
        if unknown:
            from seal.engine.credentials.calls import ask_providers

            ask_providers(self._project.root, unknown, self.known)
        return {
            path: {key: entry.value for key, entry in file.entries.items() if not entry.from_manifests}
            | {each.entry.key: self.known[each.identity] for each in references[path]}
            for path, file in files.items()
        }

    def learn_the_rest(self) -> None:
        """Add what the project's other `.env` files name to `known`, only so that it can be masked.

        What cannot be read is noted as empty, so a later instance does not wait for it again.
        """
        if not declares_providers(self._project):
            return
        asked = {key.partition("\n")[2] for key in self.known}
        rest = {}
        for path in env_paths(self._project):
            with contextlib.suppress(FindingsError):
                for reference in self._references(read_env_file(self._project, path))[0]:
                    if (call := reference.identity.partition("\n")[2]) not in asked:
                        rest[call] = reference
        if rest:
            from seal.engine.credentials.calls import ask_in_passing

            values = ask_in_passing(self._project.root, list(rest.values()))
            self.known |= {f"\n{call}": values.get(each.identity, "") for call, each in rest.items()}

    def _references(self, file: EnvFile) -> tuple[list["Reference"], list[Finding]]:
        if not any(entry.scheme for entry in file.entries.values()):
            return [], []
        from seal.engine.credentials.references import find_references

        return find_references(file, self._config, self.environment)

    @cached_property
    def _config(self) -> "CredentialsConfig":
        from seal.engine.credentials.declared import read_config

        return read_config(self._project)
