"""Tilt's own account of a Tiltfile. It runs the Tiltfile, so only `seal init --apply` asks for it."""

import os
import shlex
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from seal.common import process
from seal.common.errors import SealError
from seal.engine.manifests.objects import Object, mapping, mappings, parse_objects
from seal.engine.manifests.workloads import image_of
from seal.engine.project import Project
from seal.engine.setup import addresses
from seal.engine.setup.addresses import Address
from seal.engine.setup.deployed import Build, Deployed
from seal.engine.tilt.declarations import OWN_PREFIX
from seal.engine.tilt.discovery import declarations_of, evaluate
from seal.engine.tilt.extension import extension_url
from seal.engine.tilt.state import MANUAL_AT_START
from seal.engine.tilt.tiltfiles import REGISTER


def evaluate_deployed(project: Project, arguments: Sequence[str]) -> Deployed:
    result = _evaluate(project, arguments)
    found = Deployed(uses_cluster=False, complete=True)
    enabled = result.get("EnabledManifests")
    for manifest in mappings(result, "Manifests"):
        name, target = manifest["Name"], mapping(manifest, "DeployTarget")
        if name.startswith(OWN_PREFIX):
            continue
        images = mappings(manifest, "ImageTargets")
        found.images |= {image_of({"image": image.get("selector")}) for image in images}
        found.builds += [build for image in images for build in _builds(image)]
        found.uses_cluster |= "PodReadinessMode" in target
        if (not enabled or name in enabled) and manifest.get("TriggerMode") not in MANUAL_AT_START:
            objects = parse_objects(target.get("yaml") or "")
            found.objects += objects
            found.ports += _ports(name, target, objects, bool(images))
    return found


def require_wired(project: Project, arguments: Sequence[str]) -> None:
    """Raise unless the Tiltfile loads, and reaches the call that registers the runners."""
    if not declarations_of(_evaluate(project, arguments)).runners:
        message = f"{project.relative(project.tiltfile)} ends before it reaches {REGISTER}()."
        fix = "Run `seal init` without --apply, and put the call that it prints before the Tiltfile's exit()."
        raise SealError("config", message, fix)


def _evaluate(project: Project, arguments: Sequence[str]) -> Object:
    environment = {
        "SEAL_CLI": shlex.join(process.SEAL),
        "SEAL_EXTENSION_URL": extension_url(),
        "PATH": os.pathsep.join([os.environ.get("PATH", os.defpath), os.path.dirname(process.SEAL[0])]),
    }
    try:
        return evaluate(project, [f"--file={project.tiltfile}", "--", *arguments], environment)
    except SealError as error:
        if "might be a production kube context" in error.message:
            error.fix = (
                "Switch to a local cluster with `kubectl config use-context`, or `kind create cluster`."
            )
        raise


def _ports(name: str, target: Object, objects: list[Object], built: bool) -> Iterator[Address]:
    for forward in mappings(mapping(target, "portForwardTemplateSpec"), "forwards"):
        if port := forward.get("localPort"):
            label = forward.get("name", "")
            yield addresses.forwarded(name, port, forward.get("containerPort"), objects, built, label)
    for service in parse_objects(target.get("ServiceYAML") or ""):
        yield from (addresses.served_here(name, *pair, built) for pair in addresses.published_ports(service))
    if command := mapping(target, "ServeCmd").get("Argv"):
        probe = mapping(target, "ReadinessProbe", "httpGet")
        probed = (probe or mapping(target, "ReadinessProbe", "tcpSocket")).get("port")
        links = [mapping(link, "URL").get("Host", "") for link in mappings(target, "Links")]
        words = " ".join([*command, *(target["ServeCmd"].get("Env") or [])])
        linked = addresses.ports_named(" ".join(links))
        for port in [*linked, *filter(None, [probed])] or addresses.ports_named(words)[:1]:
            plain = port == probe.get("port") and not probe.get("httpHeaders")
            path = f"/{probe.get('path', '').lstrip('/')}" if plain else None
            yield addresses.served_here(name, port, port, True, path)


def _builds(image: Object) -> Iterator[Build]:
    details, ignores = mapping(image, "BuildDetails"), mappings(image, "FileWatchIgnores")
    # Tilt lists the Dockerfile last of the files that are no reason to sync.
    files = [Path(each["basePath"]) for each in ignores if not each.get("patterns")]
    context = details.get("context") or details.get("Context")
    for directory in [context] if context else details.get("Deps") or []:
        own = (tuple(e["patterns"]) for e in ignores if e.get("patterns") and e["basePath"] == directory)
        yield Build(Path(directory), files[-1] if context and files else None, tuple(own))
    words = " ".join(details.get("args") or []).split() if "Deps" in details else []
    if "docker" in words and "." in words:
        # Docker sends all of its context, whatever Tilt watches or ignores.
        named = (after for before, after in pairwise(words) if before in ("-f", "--file"))
        yield Build(Path(details["dir"]), Path(details["dir"], next(named, "Dockerfile")))
