"""`seal run -- true` beside an empty Typer command, and 40 slow references beside calling each in turn.

Then scrubbing a log with a large secret, beside a short one.
"""

import base64
import json
import os
import tempfile
from pathlib import Path

import harness

from seal.common.scrub import Scrubber

REFERENCES = 40
PROVIDERS = {
    "quick": ["sh", "-c", 'echo "value of $0"', "{item}"],
    "slow": ["sh", "-c", 'sleep 0.3; echo "value of $0"', "{item}"],
}


def write_project(root: Path) -> None:
    providers = [
        {"scheme": f"{name}://", "cli": "sh", "form": "get", "command": command}
        for name, command in PROVIDERS.items()
    ]
    (root / "Tiltfile").touch()
    (root / "seal-credentials-config.json").write_text(json.dumps({"provider": providers}))
    for name, count in (("quick", 1), ("slow", REFERENCES)):
        (root / "services" / name).mkdir(parents=True)
        references = "".join(f"KEY_{number}={name}://item-{number}\n" for number in range(count))
        (root / "services" / name / ".env").write_text(f"LOG_LEVEL=info\n{references}")


def scrubbing(secret_bytes: int) -> harness.Work:
    """Each turn has a new secret, so that preparing to look for it is timed too."""
    line = b'2030-01-01T00:00:00Z INFO GET /api/todos/%d?q=a%%20b 200 in 12 ms, user "someone"\n'
    log = b"".join(line % number for number in range(48_000))

    def run() -> None:
        secret = base64.encodebytes(os.urandom(secret_bytes * 3 // 4))
        if Scrubber([secret.decode()]).data(log + secret[:40]).rstrip() != log + b"***":
            raise SystemExit("The log was not scrubbed as expected.")

    return run


def main() -> None:
    harness.begin()
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        write_project(root)
        quick, slow = (
            harness.command([harness.SEAL, "run", "--", "true"], root / "services" / name)
            for name in PROVIDERS
        )
        ours, baseline = harness.medians(quick, harness.command(harness.EMPTY_TYPER), repeats=21)
        harness.at_most("`seal run -- true`, one reference", ours, baseline, 1.5)

        call = harness.command(PROVIDERS["slow"])
        ours, baseline = harness.medians(slow, lambda: [call() for _ in range(REFERENCES)], repeats=1)
        harness.faster(f"{REFERENCES} `get` references, 0.3 s a call", ours, baseline, 5)

    ours, baseline = harness.medians(scrubbing(100_000), scrubbing(20), repeats=3)
    harness.at_most("scrubbing 4 MB, with a secret of 100 KB beside one of 20 bytes", ours, baseline, 2)


if __name__ == "__main__":
    main()
