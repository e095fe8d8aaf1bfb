"""How a command tells the dashboard that started it why it failed: as data, in a file that it names."""

import contextlib
import json

VARIABLE = "_SEAL_FAILURE_FILE"


def write_failure(path: str, message: str, fix: str) -> None:
    with contextlib.suppress(OSError), open(path, "w") as file:
        json.dump([message, fix], file)


def read_failure(path: str) -> str | None:
    with contextlib.suppress(OSError, ValueError), open(path) as file:
        return " ".join(json.load(file))
    return None
