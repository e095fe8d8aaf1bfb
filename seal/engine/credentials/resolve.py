"""Turning `.env` files into values."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from seal.engine.credentials.declared import Declared, read_declared
from seal.engine.credentials.env_file import read_env_file
from seal.engine.credentials.references import Reference, find_references, may_be_reference
from seal.engine.errors import FindingsError
from seal.engine.project import Project


class Credentials:
    """A project's credentials in one environment.

    `known` holds every value that a provider gave. A key is the `.env`'s path, a newline, and all that
    decides the value, so handing `known` to a later instance repeats only the calls that changed.
    """

    def __init__(
        self, project: Project, environment: str | None = None, known: Mapping[str, str] | None = None
    ) -> None:
        self._project = project
        self._asked_environment = environment
        self.known: dict[str, str] = dict(known or {})

    @cached_property
    def environment(self) -> str | None:
        """The argument, else `$SEAL_CREDENTIALS_ENV`, else the project's `default_env`."""
        return Declared().environment(self._asked_environment) or self._declared.environment(None)

    def resolve(self, env_files: Sequence[Path]) -> dict[Path, dict[str, str]]:
        """Each file's values, without its `k8s://` keys. No provider is called unless all files are sound."""
        files = {path: read_env_file(self._project, path) for path in env_files}
        references: dict[Path, list[Reference]] = {}
        findings = []
        for path, file in files.items():
            findings += file.findings
            if any(map(may_be_reference, file.entries.values())):
                references[path], faults = find_references(file, self._declared, self.environment)
                findings += faults
        if findings:
            raise FindingsError(findings)

        unknown = [each for found in references.values() for each in found if each.identity not in self.known]
        if unknown:
            from seal.engine.credentials.calls import ask_providers

            ask_providers(self._project.root, unknown, self.known)
        return {
            path: {key: entry.value for key, entry in file.entries.items() if not entry.from_manifests}
            | {each.entry.key: self.known[each.identity] for each in references.get(path, ())}
            for path, file in files.items()
        }

    @cached_property
    def _declared(self) -> Declared:
        return read_declared(self._project)
