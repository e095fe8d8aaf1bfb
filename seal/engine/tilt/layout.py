"""Where each resource's code comes from, and where it answers. It is saved with a failure's evidence."""

import contextlib
import json
import os
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from urllib.parse import urlsplit

from seal.engine.tilt.dockerfile import Copy

LAYOUT_FILE = "services/layout.json"


@dataclass(frozen=True, slots=True)
class Origin:
    """The sources of one image, or of one program on this machine."""

    roots: list[str]
    """The files and directories that it is made from."""
    workdir: str = "/"
    copies: list[Copy] = field(default_factory=list)
    built_from: list[Copy] = field(default_factory=list)

    def moved(self, move: Callable[[str], str]) -> "Origin":
        copies, built_from = (
            [(str(path), move(local) if local else None) for path, local in listed]
            for listed in (self.copies, self.built_from)
        )
        return Origin([move(root) for root in self.roots], str(self.workdir), copies, built_from)


@dataclass(frozen=True, slots=True)
class Layout:
    origins: dict[str, list[Origin]]
    """By resource."""
    ports: dict[int, str] = field(default_factory=dict)
    """The resource that answers at each port of localhost."""
    services: dict[str, tuple[str, dict[int, int]]] = field(default_factory=dict)
    """By a Service's name, its resource and the container's port behind each of its own."""

    def resource_at(self, url: str) -> str | None:
        if port := localhost_port(url):
            return self.ports.get(port)
        name = re.match(r"\w+://([\w-]+)", url)
        return self.services[name[1]][0] if name and name[1] in self.services else None

    def dump(self, directory: str) -> bytes:
        """Its paths start at `directory`, so that another checkout can read it."""
        origins = {
            name: [origin.moved(lambda path: os.path.relpath(path, directory)) for origin in origins]
            for name, origins in self.origins.items()
        }
        return json.dumps(asdict(Layout(origins, self.ports, self.services))).encode()


def load_layout(text: str, directory: str) -> Layout | None:
    """Nothing, if `text` is damaged."""

    def whole(path: str) -> str:
        return os.path.normpath(os.path.join(directory, path))

    try:
        saved = json.loads(text)
        return Layout(
            {name: [Origin(**one).moved(whole) for one in many] for name, many in saved["origins"].items()},
            {int(port): str(name) for port, name in saved["ports"].items()},
            {
                name: (str(resource), {int(port): int(behind) for port, behind in ports.items()})
                for name, (resource, ports) in saved["services"].items()
            },
        )
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError):
        return None


def localhost_port(url: str) -> int | None:
    """The port of an address on this machine."""
    with contextlib.suppress(ValueError):
        address = urlsplit(url if "//" in url else f"//{url}")
        host = address.hostname or ""
        if host in ("127.0.0.1", "::1", "0.0.0.0") or host.rpartition(".")[2] == "localhost":
            return address.port or (443 if address.scheme in ("https", "wss") else 80)
    return None
