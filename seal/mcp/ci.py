"""The CI job that `init --ci` prints. It repeats the config as flags, and never holds a secret."""

import json
import shlex
from pathlib import Path

from seal.common.ci_templates import render_job
from seal.mcp import lock
from seal.mcp.config import PREFIX
from seal.mcp.config_file import DEFAULT_PATH, ConfigFile
from seal.mcp.known_secrets import Secrets
from seal.mcp.settings import VARIABLE, Settings

PATHS = {"github": Path(".github/workflows/seal-mcp.yml"), "gitlab": Path("seal-mcp.gitlab-ci.yml")}
REPORT = "report.json"


def job(platform: str, settings: Settings, file: ConfigFile, secrets: Secrets) -> tuple[str, list[str]]:
    """The job, and what its reader still has to do."""
    command, needed = _command(settings, file, secrets)
    text, notes = render_job("seal.mcp", platform, "mcp", command=command, variables=needed, report=REPORT)
    notes = [*(f"Add {name} to the CI's secret variables." for name in needed), *notes]
    notes.append(
        "Add the steps that install the server." if settings.start else "Add a step that starts the server."
    )
    if platform == "gitlab":
        notes.append(f"Put the job in .gitlab-ci.yml, or list {PATHS[platform]} under `include` there.")
    return text, notes


def _command(settings: Settings, file: ConfigFile, secrets: Secrets) -> tuple[str, list[str]]:
    """The shell command, and the variables that it reads."""
    safe = lock.locked(settings, secrets)
    flags = [["--config", str(file.path)]] if file.text and file.path != DEFAULT_PATH else []
    for key in ("start", "url"):
        value = getattr(settings, key)
        # A value that holds a secret stays in the config file.
        flags += [[f"--{key}", value]] if value and value == safe[key] else []
    flags += [["--upstream"]] * settings.uses_stub
    flags += [["--scope-tool", f"{name}={parameter}"] for name, parameter in settings.scope.tools.items()]
    flags += [["--sql-tool", f"{name}={parameter}"] for name, parameter in settings.sql.tools.items()]
    flags += [["--allow-write", name] for name in settings.allow_writes]
    headers = {
        name: value if value == safe["headers"][name] else f"${{{lock.variable_for(name)}}}"
        for name, value in settings.headers.items()
    }
    flags += [["--header", f"{name}: {value}"] for name, value in headers.items()]
    flags.append(["--format", "json", "--out", REPORT, "--fail-under", settings.fail_under])
    lists = {"ALLOW": settings.scope.allow, "DENY": settings.scope.deny}
    lines = [
        f"{PREFIX}SCOPE__{key}={shlex.quote(json.dumps(names))}" for key, names in lists.items() if names
    ]
    lines += ["seal mcp run", *(f"  {shlex.join(flag)}" for flag in flags)]
    identities = settings.identities.model_dump()
    values = [
        settings.url or "",
        *headers.values(),
        *settings.env.values(),
        *filter(None, identities.values()),
    ]
    needed = {name for value in values for name in VARIABLE.findall(value)}
    needed |= {
        f"{PREFIX}IDENTITIES__{name.upper()}"
        for name, token in identities.items()
        if token != safe["identities"][name]
    }
    return " \\\n".join(lines) + "\n", sorted(needed)
