"""`seal run -- true` beside an empty Typer command, and 40 slow references beside calling each in turn."""

import json
import tempfile
from pathlib import Path

import harness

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


if __name__ == "__main__":
    main()
