"""The text of the files that `seal init` writes."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from seal.engine.manifests.claims import FILL_FROM
from seal.engine.manifests.objects import Object
from seal.engine.tilt.tiltfiles import EXTENSION, REGISTER

# Tilt runs no `local` before a context is allowed, so `seal up` and `seal ci` say where the extension is.
REGISTRATION = """\
v1alpha1.extension_repo(name='seal', url=os.getenv('SEAL_EXTENSION_URL') or \
str(local('seal extension-url', quiet=True, echo_off=True)).strip())
v1alpha1.extension(name='seal', repo_name='seal')
"""
ENV_FILE = """\
# What this service reads from its environment. Commit this file, and keep secrets out of it:
#   LOG_LEVEL=debug            a literal
#   API_KEY=vault://api-key    a reference to a provider of seal-credentials-config.json
#   POD_IP=k8s://              the manifests supply it
"""


@dataclass(frozen=True, slots=True)
class Service:
    """`name` is its image, and its directory under services/. `context` is from the project root."""

    name: str
    context: str
    port: int
    arguments: tuple[str, ...] = ()


STARTER = Service("hello", "services/hello", 8080, ("live_update=[sync('site', '/site')]", "settled='true'"))
STARTER_FILES = {
    "services/hello/Dockerfile": (
        "FROM busybox\nCOPY site /site\nEXPOSE 8080\n"
        "# As the first process, httpd would ignore the signal to stop.\n"
        """CMD ["sh", "-c", "trap exit TERM; httpd -f -p 8080 -h /site & wait"]\n"""
    ),
    "services/hello/site/index.html": "<!doctype html>\n<title>Hello</title>\n<h1>Hello, world</h1>\n",
}


def starlark(text: str) -> str:
    return f"'{text}'" if re.fullmatch(r"[\w ./:@-]*", text) else json.dumps(text, ensure_ascii=False)


def load_line(names: Iterable[str]) -> str:
    return f"load({', '.join(map(starlark, (EXTENSION, *sorted(names))))})\n"


def register_line(url: str) -> str:
    return f"{REGISTER}(base_url={starlark(url)})\n"


def forward_line(resource: str, local_port: int, port: int) -> str:
    return f"k8s_resource({starlark(resource)}, port_forwards='{local_port}:{port}')\n"


def root_tiltfile(parts: Sequence[str], url: str, loaded: Sequence[str] = ()) -> str:
    return "\n".join(
        filter(None, (REGISTRATION + load_line([*loaded, REGISTER]), *parts, register_line(url)))
    )


def service_tiltfile(service: Service, context: str) -> str:
    """`context` is from the service's own directory."""
    arguments = [starlark(service.name), *service.arguments]
    if context != ".":
        arguments += [f"context={starlark(context)}", f"dockerfile={starlark(f'{context}/Dockerfile')}"]
    return f"{load_line(['seal_service'])}\nseal_service({', '.join(arguments)})\n"


def kustomization(resources: Iterable[str]) -> str:
    return as_yaml({"resources": list(resources)})


def objects_of(service: Service) -> list[Object]:
    """All that it takes to run a service that has no manifests."""
    name = service.name
    container = {
        "name": name,
        "image": name,
        "ports": [{"containerPort": service.port}],
        "envFrom": [{"secretRef": {"name": f"{name}-env"}}],
        "readinessProbe": tcp_probe(service.port),
    }
    # A run waits until the old pod is gone, and a server that ignores SIGTERM would take 30 s to go.
    running = {"terminationGracePeriodSeconds": 1, "containers": [container]}
    pod = {"metadata": {"labels": {"app": name}}, "spec": running}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pod}
    served = {"selector": {"app": name}, "ports": [{"port": service.port}]}
    secret = {"name": f"{name}-env", "annotations": {FILL_FROM: name}}
    return [
        {"apiVersion": "v1", "kind": "Secret", "metadata": secret},
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": served},
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec},
    ]


def tcp_probe(port: int | str) -> Object:
    return {"tcpSocket": {"port": port}, "periodSeconds": 2}


def as_json(data: Any) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def as_yaml(*documents: object) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
