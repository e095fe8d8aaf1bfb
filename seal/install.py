"""How this copy of Seal was installed, and how to install the same one elsewhere."""

import json
from importlib import metadata
from urllib.parse import urlsplit

DISTRIBUTION = "seal-gate"
UNKNOWN_SOURCE = "git+https://REPLACE-WITH-THE-URL-OF-SEAL"


def version() -> str:
    return metadata.version(DISTRIBUTION)


def requirement(extra: str | None = None) -> str:
    """A pip requirement for this very version.

    Seal is on no package index, so it always names a URL. When this copy came from a local path, which
    another machine cannot reach, the URL is `UNKNOWN_SOURCE` for the reader to fill in.
    """
    name = f"{DISTRIBUTION}[{extra}]" if extra else DISTRIBUTION
    origin = json.loads(metadata.distribution(DISTRIBUTION).read_text("direct_url.json") or "{}")
    url = origin.get("url", "file:")
    if urlsplit(url).scheme == "file":
        return f"{name} @ {UNKNOWN_SOURCE}@v{version()}"
    if vcs := origin.get("vcs_info"):
        return f"{name} @ {vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{name} @ {url}"
