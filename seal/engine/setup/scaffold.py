"""The text of the files that `seal init` writes."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from seal.engine.manifests.claims import FILL_FROM
from seal.engine.manifests.objects import Object
from seal.engine.project import WORKSPACE, Project
from seal.engine.setup.application import DEFAULT_OVERLAY, FrontDoor
from seal.engine.tilt.tiltfiles import EXTENSION
from seal.engine.tree.config import CONFIG_NAME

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
_RUNNER = """\
# The runner: a promise holds when its check.sh exits 0.
while [ "$1" != -- ]; do shift; done
shift
for promise; do
  evidence=/outcome-results/$promise
  mkdir -p "$evidence"
  held=0
  sh -ex "/promises/$promise/check.sh" >"$evidence/log.txt" 2>&1 && held=1
  echo $held >"$evidence/passed"
done
touch /outcome-results/done
"""


@dataclass(frozen=True, slots=True)
class Service:
    """`name` is its directory under services/. `context` is the Dockerfile's directory, from the project root."""

    name: str
    image: str
    context: str
    port: int
    arguments: tuple[str, ...] = ()


STARTER = Service(
    "hello", "hello", "services/hello", 8080, ("live_update=[sync('site', '/site')]", "settled='true'")
)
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


def select_line(overlay: str) -> str:
    """A manifests directory of another name comes from SEAL_K8S_DIR, which the extension reads too."""
    return f"select_k8s_overlay({'' if overlay == DEFAULT_OVERLAY else f'default_overlay={starlark(overlay)}'})\n"


def register_line(url: str, workload: str | None) -> str:
    after = f", resource_deps=[{starlark(workload)}]" if workload else ""
    return f"register_outcome_runner(base_url={starlark(url)}{after})\n"


def root_tiltfile(includes: Sequence[str], overlay: str, door: FrontDoor | None) -> str:
    names = ["select_k8s_overlay", *(["register_outcome_runner"] if door else [])]
    parts = [
        REGISTRATION + load_line(names),
        "".join(f"include({starlark(path)})\n" for path in includes),
        select_line(overlay),
        register_line(door.url, door.workload) if door else "",
    ]
    return "\n".join(filter(None, parts))


def service_tiltfile(service: Service, context: str, workload: str | None) -> str:
    """`context` is from the service's own directory."""
    arguments = [starlark(service.image), *service.arguments]
    if context != ".":
        arguments += [f"context={starlark(context)}", f"dockerfile={starlark(f'{context}/Dockerfile')}"]
    if workload and workload != service.image:
        arguments.append(f"k8s_resource_name={starlark(workload)}")
    return f"{load_line(['seal_service'])}\nseal_service({', '.join(arguments)})\n"


def kustomization(resources: Iterable[str]) -> str:
    return as_yaml({"resources": list(resources)})


def service_object(name: str, selector: Object, port: int, namespace: str | None = None) -> Object:
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    spec = {"selector": dict(selector), "ports": [{"port": port}]}
    return {"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}


def objects_of(service: Service) -> list[Object]:
    """All that it takes to run a service that has no manifests."""
    name = service.name
    container = {
        "name": name,
        "image": service.image,
        "ports": [{"containerPort": service.port}],
        "envFrom": [{"secretRef": {"name": f"{name}-env"}}],
        "readinessProbe": tcp_probe(service.port),
    }
    # A run waits until the old pod is gone, and a server that ignores SIGTERM would take 30 s to go.
    running = {"terminationGracePeriodSeconds": 1, "containers": [container]}
    pod = {"metadata": {"labels": {"app": name}}, "spec": running}
    spec = {"selector": {"matchLabels": {"app": name}}, "template": pod}
    secret = {"name": f"{name}-env", "annotations": {FILL_FROM: name}}
    return [
        {"apiVersion": "v1", "kind": "Secret", "metadata": secret},
        service_object(name, {"app": name}, service.port),
        {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name}, "spec": spec},
    ]


def tcp_probe(port: int | str) -> Object:
    return {"tcpSocket": {"port": port}, "periodSeconds": 2}


def first_promise(path: str, *, starter: bool) -> dict[str, str]:
    """An outcome tree with one promise, by path from its root. Its runner needs no more than busybox."""
    fetch = f'wget -q -O - "$SEAL_BASE_URL"{shlex.quote(path)}'
    if starter:
        slug, check = (
            "smoke/site/the-page-greets-me",
            f"page=$({fetch})\necho \"$page\" | grep 'Hello, world'",
        )
        prompt = '# the page greets me\n\nI open the home page, and it says "Hello, world".\n'
    else:
        slug, check = "smoke/site/the-application-answers", fetch
        prompt = (
            "# the application answers\n\nOnce it is up, a request to it gets a reply that is no error.\n"
        )
    return {
        CONFIG_NAME: json.dumps({"runner": [{"name": "smoke", "runner_type": "custom"}]}, indent=2) + "\n",
        "smoke/Dockerfile": 'FROM busybox\nCOPY . /promises\nENTRYPOINT ["sh", "/promises/run.sh"]\n',
        "smoke/run.sh": _RUNNER,
        f"{slug}/prompt.md": prompt,
        f"{slug}/check.sh": f"{check}\n",
    }


def not_for_images(project: Project) -> list[str]:
    """What an image built from the project root must leave out, or each run and each test would change it."""
    return [project.relative(project.outcomes_dir), project.relative(project.results_dir), WORKSPACE]


class _Dumper(yaml.SafeDumper):
    def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> yaml.ScalarNode:
        return super().represent_scalar(tag, value, "|" if "\n" in value else style)

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def as_yaml(*documents: object) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=1000)
