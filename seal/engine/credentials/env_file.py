"""Reading dotenv text. Nothing is expanded, and no message repeats a value."""

import io
import os
import re
from dataclasses import dataclass
from pathlib import Path

from seal.common.errors import Finding, SealError
from seal.common.text import read_text, some
from seal.engine.credentials.slips import apparent_scheme
from seal.engine.project import Project

ENV_NAME = ".env"
PROVIDERS_NAME = "seal-credentials-config.json"
MANIFESTS_SCHEME = "k8s"

# What Kubernetes allows as a key of a Secret or ConfigMap.
_KEY = re.compile(r"[A-Za-z0-9_.-]{1,253}")


@dataclass(frozen=True, slots=True)
class Entry:
    key: str
    value: str
    line: int
    single_quoted: bool

    @property
    def from_manifests(self) -> bool:
        return self.value.lower().startswith(f"{MANIFESTS_SCHEME}://")

    @property
    def scheme(self) -> str | None:
        """The scheme that the value seems to start with. Only the config can say if it is a reference."""
        return None if self.from_manifests else apparent_scheme(self.value, single_quoted=self.single_quoted)


@dataclass(frozen=True, slots=True)
class EnvFile:
    """A service's or a group's `.env`. `owner` is its directory's name; `findings` are its bad lines."""

    shown_as: str
    owner: str
    entries: dict[str, Entry]
    findings: list[Finding]


def parse_dotenv(text: str) -> tuple[list[Entry], list[int]]:
    """The entries of `text`, and the numbers of the lines that do not parse."""
    from dotenv.parser import parse_stream

    entries, bad_lines = [], []
    for key, value, original, error in parse_stream(io.StringIO(text)):
        written = original.string.lstrip()
        # The parser counts from the blank lines before an entry.
        line = original.line + original.string.removesuffix(written).count("\n")
        if key is not None and value is not None and "\0" not in value:
            entries.append(Entry(key, value, line, written.partition("=")[2].lstrip(" \t").startswith("'")))
        elif error or key is not None:
            bad_lines.append(line)
    return entries, bad_lines


def read_env_file(project: Project, path: Path) -> EnvFile:
    """The file at `path`, empty if there is none. Of two lines with one key, the last counts."""
    shown_as, owner = project.relative(path), path.parent.name
    if not os.path.lexists(path):
        return EnvFile(shown_as, owner, {}, [])
    try:
        entries, bad_lines = parse_dotenv(read_text(path, shown_as))
    except SealError as error:
        unreadable = Finding("credentials", "env-unreadable", error.message, shown_as, None, error.fix)
        return EnvFile(shown_as, owner, {}, [unreadable])
    bad_lines += [entry.line for entry in entries if not _KEY.fullmatch(entry.key)]
    fix = (
        "Write KEY=value, with a key of letters, digits, `_`, `.` and `-`. "
        "Close every quote, and quote a value that spans lines."
    )
    findings = [
        Finding("credentials", "env-syntax", "This line is not KEY=value.", shown_as, line, fix)
        for line in sorted(bad_lines)
    ]
    return EnvFile(shown_as, owner, {e.key: e for e in entries if _KEY.fullmatch(e.key)}, findings)


def declares_providers(project: Project) -> bool:
    return os.path.lexists(project.root / PROVIDERS_NAME)


def service_names(project: Project) -> list[str]:
    """The directories under `services/`."""
    return _directories(project.services_dir)


def service_env_path(project: Project, service: str) -> Path:
    return project.services_dir / service / ENV_NAME


def env_paths(project: Project) -> list[Path]:
    """Every service's and every group's `.env` that exists."""
    return [path for owner in _owners(project) if os.path.lexists(path := owner / ENV_NAME)]


def env_path_around(project: Project, directory: Path) -> Path:
    """The `.env` of the service, or the outcome group, that `directory` is in."""
    for owner in _owners(project):
        if directory.is_relative_to(owner.resolve()):
            return owner / ENV_NAME
    names = [f"services/{name}" for name in service_names(project)]
    fix = f"Change to one first: {some(names, 8)}." if names else "Change to services/<name>/ first."
    raise SealError("usage", f"{directory} is in no service's directory, so there is no .env to use.", fix)


def _owners(project: Project) -> list[Path]:
    parents = (project.services_dir, project.outcomes_dir)
    return [parent / name for parent in parents for name in _directories(parent)]


def _directories(parent: Path) -> list[str]:
    children = parent.iterdir() if parent.is_dir() else ()
    return sorted(child.name for child in children if child.is_dir() and not child.name.startswith("."))
