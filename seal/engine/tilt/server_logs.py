"""What the servers outside the cluster logged: those of `docker_compose` and `serve_cmd`."""

import http.client
import json
from collections import defaultdict
from datetime import datetime

from seal.engine.cluster.logs import TimedLine
from seal.engine.tilt.api import tilt_directory

_SERVER_SPANS = ("dc:", "localserve:")
_TIMEOUT_SECONDS = 20


def server_logs(port: int) -> dict[str, list[TimedLine]]:
    """By resource, from the Tilt whose page is at `port`. `tilt logs` would round each time to a second."""
    web = http.client.HTTPConnection("localhost", port, timeout=_TIMEOUT_SECONDS)
    try:
        web.request(
            "GET", "/api/view", headers={"X-Tilt-Token": (tilt_directory() / "token").read_text().strip()}
        )
        log = json.load(web.getresponse()).get("logList") or {}
    except (OSError, ValueError, http.client.HTTPException):
        return {}
    finally:
        web.close()
    lines: dict[str, list[TimedLine]] = defaultdict(list)
    unfinished: dict[str, str] = {}
    for segment in log.get("segments") or []:
        if (span := segment.get("spanId", "")).startswith(_SERVER_SPANS):
            *whole, unfinished[span] = (unfinished.get(span, "") + segment.get("text", "")).split("\n")
            moment = datetime.fromisoformat(segment["time"]).timestamp()
            lines[log["spans"][span]["manifestName"]] += [(moment, line.encode()) for line in whole]
    return lines
