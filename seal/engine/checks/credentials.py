"""The credentials rule: every `.env` agrees with what the project declares. No provider is called."""

from collections.abc import Sequence
from pathlib import Path

from seal.common.errors import Finding
from seal.engine.credentials.declared import inspect_config
from seal.engine.credentials.env_file import EnvFile, env_paths, read_env_file
from seal.engine.credentials.references import find_references
from seal.engine.credentials.resolve import asked_environment
from seal.engine.project import Project
from seal.engine.tilt.tiltfiles import Tiltfiles


def env_paths_read(project: Project, tiltfiles: Tiltfiles, overlays: bool) -> list[Path]:
    """Without overlays, a `.env` under `services/` is another tool's unless its service uses Seal."""
    if overlays:
        return env_paths(project)
    config, _ = inspect_config(project)
    schemes = (
        {provider.scheme.lower().removesuffix("://") for provider in config.provider} if config else set()
    )
    declaring = [
        project.root / path
        for call in tiltfiles.named("seal_service", "seal_reset")
        for path in (call.file, call.from_root(call.word(1, "context") or "."))
    ]
    return [
        path
        for path in env_paths(project)
        if path.is_relative_to(project.outcomes_dir)
        or any(place.is_relative_to(path.parent) for place in declaring)
        or (schemes and any(e.scheme in schemes for e in read_env_file(project, path).entries.values()))
    ]


def findings(
    project: Project, environment: str | None = None, paths: Sequence[Path] | None = None
) -> list[Finding]:
    """`paths` are the `.env` files to judge, if not all of them."""
    config, found = inspect_config(project)
    # A placeholder that the config gets wrong would be reported again at each key that reaches it.
    repeated = {"unmapped-environment"} if any(f.code == "unknown-placeholder" for f in found) else set()
    for path in env_paths(project) if paths is None else paths:
        file = read_env_file(project, path)
        own = file.findings + _expansions(file)
        if config:
            own += find_references(file, config, asked_environment(environment) or config.default_env)[1]
        found += sorted((f for f in own if f.code not in repeated), key=lambda finding: finding.line or 0)
    return found


def _expansions(file: EnvFile) -> list[Finding]:
    fix = "Write the value out in full, or put it in single quotes if the `${` is meant as it stands."
    return [
        Finding(
            "credentials",
            "unexpanded-variable",
            f"{entry.key} holds `${{`, and a .env is never expanded.",
            file.shown_as,
            entry.line,
            fix,
        )
        for entry in file.entries.values()
        if "${" in entry.value and not entry.single_quoted
    ]
