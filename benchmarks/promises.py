"""Projects of many promises, for the benchmarks that read them."""

import json
import subprocess
from pathlib import Path

PASS_ALL = '#!/bin/sh\nshift\nfor name; do echo "ok - $name"; done\n'


def write_project(root: Path, promises: int) -> list[str]:
    """Commit a project whose promises all hold under the `tap` runner, and give their slugs."""
    slugs = [f"api/epic-{n // 50}/promise-{n}" for n in range(promises)]
    files = {
        "app/main.py": "print('hello')\n",
        "outcomes/api/run": PASS_ALL,
        "outcomes/seal-test-config.json": json.dumps({"runner": [{"name": "api", "runner_type": "tap"}]}),
    }
    for slug in slugs:
        files[f"outcomes/{slug}/prompt.md"] = f"# {slug} holds\n\n" + "It holds, and goes on holding.\n" * 8
        files[f"outcomes/{slug}/test.sh"] = f"# {slug}\n" + "test -n 'a line of an ordinary test'\n" * 30
    write_files(root, files)
    (root / "outcomes/api/run").chmod(0o755)
    commit(root)
    return slugs


def write_files(root: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def commit(root: Path) -> None:
    settings = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for words in (["init", "--initial-branch=main"], ["add", "--all"], ["commit", "-m", "Add the files"]):
        subprocess.run(["git", *settings, *words], cwd=root, check=True, capture_output=True)
