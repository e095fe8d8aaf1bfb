"""The credentials rule: every `.env` agrees with what the project declares. No provider is called."""

from seal.engine.credentials.declared import inspect_config
from seal.engine.credentials.env_file import EnvFile, env_paths, read_env_file
from seal.engine.credentials.references import find_references
from seal.engine.credentials.resolve import asked_environment
from seal.engine.errors import Finding
from seal.engine.project import Project


def findings(project: Project, environment: str | None = None) -> list[Finding]:
    config, found = inspect_config(project)
    # A placeholder that the config gets wrong would be reported again at each key that reaches it.
    repeated = {"unmapped-environment"} if any(f.code == "unknown-placeholder" for f in found) else set()
    for path in env_paths(project):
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
