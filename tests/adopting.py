"""Following what `seal doctor` and `seal init` suggest, with nothing but their JSON."""

import subprocess

from seal.engine.manifests.objects import dump_objects
from tests.manifests import resource


def apply(checkout, suggestions):
    """Apply all that need no person, and give their ids."""
    mechanical = [suggestion for suggestion in suggestions if suggestion["apply"] != "manual"]
    for suggestion in mechanical:
        if suggestion["apply"] == "edit":
            path = checkout.root / suggestion["path"]
            lines = path.read_bytes().splitlines(keepends=True) if path.exists() else []
            start = suggestion["line"] - 1
            lines[start : start + suggestion["replaces"]] = [suggestion["config"].encode()]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"".join(lines))
        elif suggestion["command"].startswith("seal "):
            assert checkout.seal(*suggestion["command"].split()[1:]).code == 0
        else:
            subprocess.run(suggestion["command"], shell=True, cwd=checkout.root, check=True)
    return [suggestion["id"] for suggestion in mechanical]


def follow_doctor(checkout, *arguments):
    """Ask and apply until nothing mechanical is left, and give the ids of what was applied."""
    applied = []
    for _ in range(6):
        if not (ids := apply(checkout, checkout.seal("doctor", "--json", *arguments).json["suggestions"])):
            return applied
        applied += ids
    raise AssertionError(f"the suggestions never end: {applied}")


def files_of(checkout):
    """Every file and directory, with its content and the time it was written."""
    paths = sorted(checkout.root.rglob("*"))
    return {path: (path.is_file() and path.read_bytes(), path.stat().st_mtime_ns) for path in paths}


def deployment(name, image=None, port=8000, **container):
    """As a repository has it before Seal: no probe, no Secret."""
    ports = {"ports": [{"containerPort": port}]} if port else {}
    pod = {
        "metadata": {"labels": {"app": name}},
        "spec": {"containers": [{"name": name, "image": image or name, **ports, **container}]},
    }
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pod}
    return dump_objects([resource("Deployment", name, "apps/v1", spec=spec)])
