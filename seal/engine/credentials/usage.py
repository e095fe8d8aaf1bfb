"""Which providers a project relies on, found without calling any."""

from dataclasses import dataclass

from seal.engine.credentials.config import Provider
from seal.engine.credentials.declared import read_config
from seal.engine.credentials.env_file import env_paths, read_env_file
from seal.engine.project import Project


@dataclass(frozen=True, slots=True)
class ProviderUse:
    """`env_files` are the files that reach the provider, as paths from the project root."""

    provider: Provider
    installed: bool
    env_files: tuple[str, ...]


def provider_uses(project: Project) -> list[ProviderUse]:
    """Every declared provider. Raises `FindingsError` when the config is broken."""
    files = [read_env_file(project, path) for path in env_paths(project)]
    uses = []
    for provider in read_config(project).provider:
        reaching = (
            file.shown_as
            for file in files
            if any(entry.scheme == provider.scheme for entry in file.entries.values())
        )
        uses.append(ProviderUse(provider, provider.installed(project.root), tuple(reaching)))
    return uses
