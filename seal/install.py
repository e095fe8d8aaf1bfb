"""How this copy of Seal was installed, and how to install the same one elsewhere."""

import json
import re
import shlex
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

DISTRIBUTION = "seal-gate"
UNKNOWN_SOURCE = "git+https://REPLACE-WITH-THE-URL-OF-SEAL"

_REMOTE = re.compile(
    r"(?:(?P<web>https?://)(?:[^/]*@)?|ssh://(?:[^/]*@)?|[^/:@]+@)(?P<host>[\w.-]+)(?P<port>:\d+(?=/))?[:/](?P<path>[\w./~-]+)"
)


def version() -> str:
    return metadata.version(DISTRIBUTION)


def command(extra: str | None = None) -> str:
    return f"pip install {shlex.quote(requirement(extra))}"


def requirement(extra: str | None = None) -> str:
    """A pip requirement for this very version.

    Seal is on no package index, so it always names a URL. A copy from a local clone names the clone's
    origin. With none that another machine could reach, the URL is `UNKNOWN_SOURCE` for the reader to fill in.
    """
    name = f"{DISTRIBUTION}[{extra}]" if extra else DISTRIBUTION
    origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    url, vcs = origin.get("url", "file:"), origin.get("vcs_info")
    if urlsplit(url).scheme == "file":
        url = _origin_of(Path(unquote(urlsplit(url).path)), vcs["commit_id"] if vcs else "HEAD")
    elif vcs:
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    inside = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"{name} @ {url}{inside}"


def _origin_of(clone: Path, revision: str) -> str:
    """Over HTTPS and with no credentials: a CI job has none of this machine's keys, and its text is public."""
    import subprocess

    def git(*words: str) -> str:
        return subprocess.run(
            ["git", *words], cwd=clone, capture_output=True, text=True, check=False
        ).stdout.strip()

    if not (clone.is_absolute() and (clone / ".git").exists()):
        return UNKNOWN_SOURCE
    remote = _REMOTE.fullmatch(git("config", "remote.origin.url"))
    commit = git("rev-parse", "--verify", "--quiet", revision)
    if not (remote and commit):
        return UNKNOWN_SOURCE
    server = (
        f"{remote['web']}{remote['host']}{remote['port'] or ''}"
        if remote["web"]
        else f"https://{remote['host']}"
    )
    return f"git+{server}/{remote['path']}@{commit}"
