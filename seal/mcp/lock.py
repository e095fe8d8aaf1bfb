"""The settings a report records, and how `--replay` reads them back."""

import json
import re
from pathlib import Path
from typing import Any

from seal.common.errors import SealError
from seal.common.text import map_strings
from seal.mcp.known_secrets import MASKED, SECRET_NAME, Secrets, without_secret_arguments
from seal.mcp.settings import Settings

WITHHELD = "[redacted]"
_OUTPUT_KEYS = {"format", "out"}
_ONLY_REFERENCES = re.compile(r"(?:[A-Za-z]+ )?(?:\$\{\w+\}|\{bearer\})|\{upstream\}[\w/.-]*")


def locked(settings: Settings, secrets: Secrets) -> dict[str, Any]:
    """The settings that decide a grade, with every value that could be a secret withheld."""
    data = settings.model_dump(mode="json", exclude=_OUTPUT_KEYS)
    for section in ("headers", "env", "identities"):
        for name, value in data[section].items():
            if value and not _ONLY_REFERENCES.fullmatch(value):
                data[section][name] = WITHHELD
    for key in ("start", "url"):
        data[key] = data[key] and without_secret_arguments(data[key])
    for named in (data["probes"], data["stub"]["replies"]):
        named.update({name: map_strings(value, _withheld_if_named) for name, value in named.items()})
    safe: dict[str, Any] = secrets.scrub_all(data)
    return safe


def variable_for(header: str) -> str:
    """The variable that stands in for a withheld header in a file that Seal writes."""
    return "MCP_" + re.sub(r"\W", "_", header).upper()


def _withheld_if_named(value: str, key: str) -> str:
    return WITHHELD if SECRET_NAME.search(key) else value


def replayed(report: Path, current: dict[str, Any]) -> dict[str, Any]:
    """A report's settings. What it withheld, and where output goes, come from `current`."""
    fix = "Give --replay a report written by `seal mcp run --format json`."
    try:
        data = json.loads(report.read_bytes())
    except OSError as error:
        raise SealError("config", f"Cannot read {report}: {error.strerror}.", fix) from None
    except (ValueError, RecursionError):
        raise SealError("config", f"{report} is not JSON.", fix) from None
    if not isinstance(data, dict) or data.get("schema") != 1 or not isinstance(data.get("settings"), dict):
        raise SealError("config", f"{report} holds no locked settings.", fix)
    output = {key: current[key] for key in _OUTPUT_KEYS if key in current}
    return {**_restored(data["settings"], current, []), **output}


def _restored(recorded: Any, current: Any, keys: list[str]) -> Any:
    if isinstance(recorded, dict):
        now = current if isinstance(current, dict) else {}
        return {key: _restored(value, now.get(key), [*keys, key]) for key, value in recorded.items()}
    if not any(mark in json.dumps(recorded) for mark in (WITHHELD, MASKED)):
        return recorded
    if current is None:
        name = ".".join(keys)
        fix = f"Give `{name}` again, in seal-mcp.yaml, as a SEAL_MCP_ variable or as a flag."
        raise SealError("config", f"The report withholds `{name}`, since it may be a secret.", fix)
    return current
