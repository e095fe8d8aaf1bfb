"""Objects that a project once deployed and no longer does. They could keep a broken overlay working."""

import hashlib
import re
import shlex
from collections import defaultdict

from seal.engine.cluster.kubectl import Cluster
from seal.engine.errors import SealError
from seal.engine.git.repo import find_repository
from seal.engine.project import Project

PROJECT_LABEL = "seal-test.dev/project"
GATE_LABEL = "seal-test.dev/gate"

# Kubernetes copies a Service's labels to the first two, and the others are many and never deployed.
_NEVER_DEPLOYED = ("endpoints", "endpointslices", "events", "componentstatuses", "nodes", "leases")
_HASH = "[2456789bcdfghkmt]{10}"
_COLUMNS = "K:.kind,A:.apiVersion,S:.metadata.namespace,N:.metadata.name,O:.metadata.ownerReferences[0].uid"


def project_label(project: Project) -> str:
    """The same for every clone of a repository, so that a CI job knows what the job before it deployed."""
    repository = find_repository(project.root)
    origin = repository and repository.answer("remote", "get-url", "origin")
    # A CI system puts a new token in the URL of each job.
    name = f"{origin.rpartition('@')[2]} {repository.prefix}" if repository and origin else str(project.root)
    return hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]


def _listable_kinds(cluster: Cluster) -> list[str]:
    scope = [] if cluster.local else ["--namespaced"]
    names = (
        cluster.ask("api-resources", "--verbs=list,delete", "--output=name", *scope).stdout.decode().split()
    )
    if not names:
        cluster.require_reachable()
    return [name for name in names if name.partition(".")[0] not in _NEVER_DEPLOYED]


def _superseded(kind: str, name: str, applied: str) -> bool:
    """Whether kustomize generated it, and has since made it again under another hash, with nothing left naming it."""
    generated = re.fullmatch(f"(.+)-{_HASH}", name) if kind in ("ConfigMap", "Secret") else None
    return bool(
        generated and name not in applied and re.search(f" {re.escape(generated[1])}-{_HASH}\n", applied)
    )


def refuse_leftovers(cluster: Cluster, project: str, gate: str, namespaces: set[str], applied: str) -> None:
    """Fail if an object carries the project's label and is not among `applied`, the YAML of the gate run `gate`."""
    selector = f"--selector={PROJECT_LABEL}={project},{GATE_LABEL}!={gate}"
    columns = f"--output=custom-columns={_COLUMNS},D:.metadata.deletionTimestamp"
    query = ("get", ",".join(_listable_kinds(cluster)), selector, columns, "--no-headers")
    # On a shared cluster, other namespaces hold other people's copies of the project, and perhaps staging.
    scopes = ["--all-namespaces"] if cluster.local else [f"--namespace={name}" for name in sorted(namespaces)]
    listings = [cluster.ask(*query, scope) for scope in scopes]
    # An account may be refused some kinds, and then the rest are still listed.
    if any(listing.returncode for listing in listings):
        cluster.require_reachable()
    rows = b"".join(listing.stdout for listing in listings)
    found: dict[str, set[str]] = defaultdict(set)
    for row in rows.decode(errors="replace").splitlines():
        kind, version, namespace, name, owner, deleting = row.split()
        if owner == deleting == "<none>" and not _superseded(kind, name, applied):
            group = version.rpartition("/")[0]
            found[namespace].add(f"{kind.lower()}{f'.{group}' if group else ''}/{name}")
    if found:
        commands = [
            ["kubectl", f"--context={cluster.context}", "delete", *sorted(names)]
            + ([] if namespace == "<none>" else [f"--namespace={namespace}"])
            for namespace, names in sorted(found.items())
        ]
        listing = ", ".join(sorted(set().union(*found.values())))
        message = f"This project once deployed {listing}, which this run did not. They could hide a fault."
        raise SealError("environment", message, f"Delete them: {' && '.join(map(shlex.join, commands))}")
