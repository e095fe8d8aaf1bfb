"""What a runner's build needs to reach its packages: registry settings, tokens, a proxy and a CA.

Each arrives as a BuildKit secret. Tilt is told only its path or its variable's name, and no layer holds it.
"""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from seal.engine.tree.model import text_or_nothing

_SECRETS = "/run/secrets"
_PROXIES = tuple(case(f"{name}_proxy") for name in ("http", "https", "no") for case in (str.lower, str.upper))
_CA_SETTING = re.compile(r"^[ \t]*(cafile|cert)[ \t]*[=:][ \t]*[\"']?([^\"'\n]*[^\s\"'])", re.MULTILINE)
_CA_POINTERS = {"cafile": "npm_config_cafile", "cert": "PIP_CERT"}
_REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\??\}", re.ASCII)
# In a build, this machine's own addresses and files lead nowhere. It may do without the mirror or proxy there.
_OUT_OF_REACH = re.compile(
    r"^(?:[ \t]*(?:registry|index[-_]url|(?:https-)?proxy)[ \t]*[=:][ \t\"']*)?"
    r"(?:file:|(?:\w+://)?(?:[^\s/@]*@)?(?:localhost|127\.[\d.]+|\[::1\])(?![\w.-]))",
    re.MULTILINE,
)
_MOST_SECRET_BYTES = 500 * 1024


@dataclass
class BuildAccess:
    files: dict[str, Path] = field(default_factory=dict)
    """By the id of the secret."""
    variables: list[str] = field(default_factory=list)
    pointers: dict[str, str] = field(default_factory=dict)
    """Variables that name a file's place in the build."""

    def add_settings(self, name: str, candidates: Iterable[Path], pointer: str) -> None:
        """The first of `candidates` that exists, with the variables and the CA that it names.

        `pointer` is the variable that tells the package manager where the file is.
        """
        for path in candidates:
            if (text := text_or_nothing(path)) and not _OUT_OF_REACH.search(text):
                self.files[name], self.pointers[pointer] = path, f"{_SECRETS}/{name}"
                self.add_variables(referenced_in(text))
                for setting, written in _CA_SETTING.findall(text):
                    self._add_ca(_CA_POINTERS[setting], path.parent / os.path.expanduser(written))
                return

    def add_variables(self, names: Iterable[str]) -> None:
        for name in names:
            value = os.environ.get(name)
            usable = value and (name.lower() == "no_proxy" or not _OUT_OF_REACH.search(value))
            if usable and name not in self.variables:
                self.variables.append(name)

    def add_network(self, ca_variables: Iterable[str]) -> None:
        self.add_variables(_PROXIES)
        for name in filter(os.environ.get, ca_variables):
            self._add_ca(name, Path(os.environ[name]))

    def secrets(self) -> list[str]:
        """As `docker_build` takes them."""
        files = [_csv(f"id={name}", f"src={path.absolute()}") for name, path in self.files.items()]
        return [*files, *(f"id=env-{name},env={name}" for name in self.variables)]

    def run(self, command: Sequence[str]) -> str:
        """A `RUN` instruction that has all of this for as long as it lasts."""
        ids = [*self.files, *(f"env-{name}" for name in self.variables)]
        mounts = [f"--mount=type=secret,id={name}" for name in ids]
        exports = [
            *(f'{name}="$(cat {_SECRETS}/env-{name})"' for name in self.variables),
            *(f"{name}={place}" for name, place in self.pointers.items()),
        ]
        if exports:
            command = ["sh", "-c", f'export {" ".join(exports)}; exec "$@"', "sh", *command]
        return " ".join(["RUN", *mounts, json.dumps(list(command))])

    def _add_ca(self, pointer: str, path: Path) -> None:
        if os.path.isfile(path) and path.stat().st_size < _MOST_SECRET_BYTES:
            self.files[f"ca-{pointer}"], self.pointers[pointer] = path, f"{_SECRETS}/ca-{pointer}"


def has_buildkit() -> bool:
    """The legacy builder has no secrets, and Tilt uses it when told to."""
    return os.environ.get("DOCKER_BUILDKIT", "").lower() not in ("0", "f", "false")


def referenced_in(text: str) -> list[str]:
    """The variables that pip or npm would put into `text`."""
    return _REFERENCE.findall(text)


def _csv(*fields: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(fields)
    return line.getvalue()
