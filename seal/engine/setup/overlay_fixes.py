"""Additions to an overlay's kustomization that settle its `readiness` and `pod-env` findings."""

import json
import textwrap
from collections.abc import Sequence

import yaml

from seal.common.errors import Finding
from seal.engine.checks import pod_env, readiness
from seal.engine.credentials.env_file import EnvFile
from seal.engine.manifests.claims import FILL_FROM, annotation, holds_data, read_services
from seal.engine.manifests.objects import Object, mapping, mappings, name_of, namespace_of, title_of
from seal.engine.manifests.overlays import kustomization_in, overlay_names, read_kustomization
from seal.engine.manifests.workloads import containers, env_from_reads, image_of, pod_template
from seal.engine.project import Project
from seal.engine.setup import application
from seal.engine.setup.scaffold import as_yaml, tcp_probe
from seal.engine.setup.suggestions import Draft, Suggestion, ended, with_lines

_POD_PATHS = {"Pod": "/spec", "CronJob": "/spec/jobTemplate/spec/template/spec"}


def suggest_for_overlays(draft: Draft, project: Project, findings: Sequence[Finding]) -> None:
    faulty = {finding.path for finding in findings if finding.code in ("no-readiness-probe", "no-source")}
    names = [name for name in overlay_names(project) if project.relative(project.k8s_dir / name) in faulty]
    for name in names:
        below = application.listed_resources(project, project.k8s_dir / name)
        # What is wrong in a base is put right there, once.
        if faulty.isdisjoint(below) and (objects := application.built_objects(project, name)):
            overlay = _Overlay(draft, project, name, objects)
            # By position first: a patch by name moves its container to the front.
            for file in read_services(project).values():
                overlay.supply(file)
            overlay.probe()


class _Overlay:
    def __init__(self, draft: Draft, project: Project, name: str, objects: list[Object]) -> None:
        self._draft = draft
        self._name = name
        self._objects = objects
        self._own = read_kustomization(project.k8s_dir / name)
        self._path = project.relative(kustomization_in(project.k8s_dir / name) or "")

    def probe(self) -> None:
        for workload in self._objects:
            for container in containers(pod_template(workload) or {}):
                sidecar = container in mappings(mapping(pod_template(workload), "spec"), "initContainers")
                field = "initContainers" if sidecar else "containers"
                if _lacks_probe(workload, container):
                    self._probe(workload, field, container)

    def supply(self, file: EnvFile) -> None:
        """Give the containers that run the service's image an object that Seal fills."""
        service = file.owner
        faults = pod_env.findings(self._objects, {service: file}, "")
        if all(e.from_manifests for e in file.entries.values()) or all(f.code != "no-source" for f in faults):
            return
        filled = [obj for obj in self._objects if holds_data(obj) and annotation(obj, FILL_FROM) == service]
        for workload, container in application.main_containers(self._objects):
            reads = {(read.kind, read.name) for read in env_from_reads(container)}
            unread = [obj for obj in filled if (obj["kind"], name_of(obj)) not in reads]
            beside = all(namespace_of(obj) == namespace_of(workload) for obj in filled)
            if image_of(container).rpartition("/")[2] == service and beside:
                if not filled:
                    self._generate(file, workload)
                sources = [(obj["kind"], self._source_name(obj)) for obj in unread]
                self._read(file, workload, container, sources if filled else [("Secret", f"{service}-env")])

    def _probe(self, workload: Object, field: str, container: Object) -> None:
        port = application.port_of(self._objects, workload, container)
        probed = {"name": container.get("name"), "readinessProbe": tcp_probe(port or "PORT")}
        patch = {
            **{key: workload.get(key) for key in ("apiVersion", "kind")},
            "metadata": {"name": self._source_name(workload)},
            "spec": {"template": {"spec": {field: [probed]}}},
        }
        entry = {"target": self._target(workload), "patch": as_yaml(patch)}
        id = f"readiness:{self._name}:{_identity(workload, container)}"
        why = f"`{container.get('name')}` of {title_of(workload)} counts as ready before it serves."
        if port:
            self._add(
                id,
                f"{why} This waits for its port; an httpGet in its own manifest says more.",
                "patches",
                entry,
            )
        else:
            why += " It names no port: put one in, or use an `exec` probe."
            config, where = as_yaml({"patches": [entry]}), f"Add to {self._path}"
            self._draft.add(Suggestion(id, "manifests", why, config=config, path=self._path, place=where))

    def _generate(self, file: EnvFile, workload: Object) -> None:
        id = f"fill:{self._name}:{file.owner}"
        options = {"disableNameSuffixHash": True, "annotations": {FILL_FROM: file.owner}}
        entry = {"name": f"{file.owner}-env", **self._namespace(workload), "options": options}
        if all(earlier.id != id for earlier in self._draft.suggestions):
            self._add(
                id, f"No object of the overlay is filled from {file.shown_as}.", "secretGenerator", entry
            )

    def _read(
        self, file: EnvFile, workload: Object, container: Object, sources: list[tuple[str, str]]
    ) -> None:
        index = mappings(mapping(pod_template(workload), "spec"), "containers").index(container)
        path = f"{_POD_PATHS.get(workload['kind'], '/spec/template/spec')}/containers/{index}/envFrom"
        refs = [
            {"secretRef" if kind == "Secret" else "configMapRef": {"name": name}} for kind, name in sources
        ]
        steps = [(f"{path}/-", ref) for ref in refs] if container.get("envFrom") else [(path, refs)]
        patch = as_yaml([{"op": "add", "path": where, "value": value} for where, value in steps])
        if sources:
            id = f"pod-env:{self._name}:{_identity(workload, container)}"
            why = f"`{container.get('name')}` of {title_of(workload)} would start without {file.shown_as}."
            self._add(id, why, "patches", {"target": self._target(workload), "patch": patch})

    def _target(self, workload: Object) -> Object:
        return {"kind": workload["kind"], "name": self._source_name(workload), **self._namespace(workload)}

    def _source_name(self, obj: Object) -> str:
        """Its name before this kustomization's own prefix and suffix, which come after the patches."""
        prefix, suffix = (str(self._own.get(key) or "") for key in ("namePrefix", "nameSuffix"))
        return name_of(obj).removeprefix(prefix).removesuffix(suffix)

    def _namespace(self, obj: Object) -> Object:
        namespace = mapping(obj, "metadata").get("namespace")
        return {"namespace": namespace} if namespace and not self._own.get("namespace") else {}

    def _add(self, id: str, why: str, key: str, entry: Object) -> None:
        self._draft.edit(
            id, "manifests", why, self._path, with_entry(self._draft.text(self._path), key, entry)
        )


def _lacks_probe(workload: Object, container: Object) -> bool:
    about = f"`{container.get('name')}` of"
    return any(about in finding.message for finding in readiness.findings([workload], ""))


def _identity(workload: Object, container: Object) -> str:
    return f"{title_of(workload).replace(' ', '/')}/{container.get('name')}"


def with_entry(text: str, key: str, entry: Object) -> str:
    """A kustomization with one more entry under `key`, and its comments and layout as they were."""
    document = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(document, yaml.MappingNode) or document.flow_style:
        whole = yaml.safe_load(text)
        return as_yaml(whole | {key: [*(whole.get(key) or []), entry]})
    name, value = next(((name, value) for name, value in document.value if name.value == key), (None, None))
    if name is None or value is None:
        return ended(text) + as_yaml({key: [entry]})
    if not isinstance(value, yaml.SequenceNode) or not value.value:
        return with_lines(text, name.start_mark.line + 1, 1, as_yaml({key: [entry]}))
    if value.flow_style:
        end = value.value[-1].end_mark.index
        return f"{text[:end]}, {json.dumps(entry, ensure_ascii=False)}{text[end:]}"
    indent = text.split("\n")[value.start_mark.line].partition("-")[0]
    following = value.end_mark.line + (1 if value.end_mark.index < len(text) else 2)
    return with_lines(text, following, 0, textwrap.indent(as_yaml([entry]), indent))
