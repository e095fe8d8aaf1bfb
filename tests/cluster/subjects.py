"""The projects that cluster tests run, and their sessions."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import time
from urllib.parse import quote

from seal.engine.cluster.leftovers import short_digest
from seal.engine.tilt.session import find_session
from tests.projects import REPOSITORY, Checkout

EXAMPLE = REPOSITORY / "examples/todo"
REGISTER = "".join((EXAMPLE / "Tiltfile").read_text().splitlines(keepends=True)[:2])
GREETS = "shell/page/it-greets"

SITE_MANIFESTS = """
apiVersion: v1
kind: Secret
metadata: {name: site-env, annotations: {seal-test.dev/fill-from: site}}
---
apiVersion: v1
kind: Service
metadata: {name: site}
spec: {selector: {app: site}, ports: [{port: 8080}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: site}
spec:
  selector: {matchLabels: {app: site}}
  template:
    metadata: {labels: {app: site}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: site
          image: site
          envFrom: [{secretRef: {name: site-env}}]
          readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}
"""
# /cgi-bin/do?<command> runs a command in the service's container, so that a promise can change its state.
SITE_CGI = """#!/bin/sh
printf 'Content-Type: text/plain\\r\\n\\r\\n'
eval "$(httpd -d "$QUERY_STRING")"
"""
SITE_DOCKERFILE = """FROM busybox AS runtime
COPY www /www
CMD ["sh", "-c", "trap exit TERM; httpd -f -v -p 8080 -h /www & wait"]
"""


class Subject(Checkout):
    namespace = "default"

    def edit(self, name, old, new):
        text = (self.root / name).read_text()
        assert old in text, f"{name} does not hold {old!r}"
        return self.write({name: text.replace(old, new)})

    def checks(self, scripts):
        """Write `{slug: shell script}` as promises of the example's kind of `custom` runner."""
        for slug, script in scripts.items():
            self.write(
                {f"outcomes/{slug}/prompt.md": f"# {slug}\n", f"outcomes/{slug}/check.sh": f"{script}\n"}
            )
        return self

    def runners(self, *runners):
        return self.write({"outcomes/seal-test-config.json": {"runner": list(runners)}})

    def restore(self):
        self.git("reset", "--quiet", "--hard")
        self.git("clean", "--quiet", "--force", "-d")

    def kubectl(self, *arguments):
        command = ["kubectl", f"--namespace={self.namespace}", *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def runner(self, group):
        return next(
            name
            for name in self.kubectl("get", "deployments", "--output=name").split()
            if f"-{group}-" in name
        )

    def ci(self, *arguments, **options):
        return self.spawn("ci", f"--port={free_port()}", *arguments, **options)

    def round(self, *arguments, **options):
        return self.spawn("outcomes", "run", "--json", *(arguments or ["--all"]), **options)


def copy_of_todo(root):
    shutil.copytree(EXAMPLE, root, ignore=shutil.ignore_patterns(".workspace", "tests-results"))
    return Subject(root).commit()


def without_browser(todo):
    """The example less its Playwright group, whose pod takes longest to start."""
    shutil.rmtree(todo.root / "outcomes/ui")
    config = json.loads((todo.root / "outcomes/seal-test-config.json").read_text())
    return todo.runners(*(runner for runner in config["runner"] if runner["name"] != "ui")).commit()


def new_site(root):
    site = Subject(root)
    site.namespace = f"site-{os.urandom(3).hex()}"
    site.write(
        {
            "Tiltfile": REGISTER
            + "load('ext://seal', 'register_outcome_runner', 'select_k8s_overlay', 'seal_reset')\n"
            + "include('services/site/Tiltfile')\n"
            + "select_k8s_overlay()\n"
            + "register_outcome_runner(base_url='http://site:8080', resource_deps=['site'])\n",
            "services/site/Tiltfile": "load('ext://seal', 'seal_service')\n"
            "seal_service('site', live_update=[sync('www', '/www')], settled='true', reset='reset.sh')\n",
            "services/site/reset.sh": f"kubectl exec -n {site.namespace} deploy/site -- rm -f /tmp/dirty\n",
            "services/site/Dockerfile": SITE_DOCKERFILE,
            "services/site/.dockerignore": ".env\nreset.sh\n",
            "services/site/.env": "GREETING=hello\n",
            "services/site/www/index.html": "hello\n",
            "services/site/www/cgi-bin/do": SITE_CGI,
            "k8s/dev/kustomization.yaml": f"namespace: {site.namespace}\nresources: [namespace.yaml, site.yaml]\n",
            "k8s/dev/namespace.yaml": "apiVersion: v1\nkind: Namespace\nmetadata: {name: site}\n",
            "k8s/dev/site.yaml": SITE_MANIFESTS,
            "outcomes/shell/Dockerfile": (EXAMPLE / "outcomes/smoke/Dockerfile").read_text(),
            "outcomes/shell/run.sh": (EXAMPLE / "outcomes/smoke/run.sh").read_text(),
            ".github/CODEOWNERS": "/outcomes/ @example/owners\n/.github/ @example/owners\n",
        }
    )
    site.runners({"name": "shell", "runner_type": "custom"})
    return site.checks({GREETS: 'wget -q -O - "$SEAL_BASE_URL/" | grep hello'}).commit()


def in_site(command):
    """A line of a check that runs `command` in the service's container and prints its output."""
    return f'wget -q -O - "$SEAL_BASE_URL/cgi-bin/do?{quote(command)}"'


@contextlib.contextmanager
def running(checkout, *arguments, env=None):
    """A `seal up`, from the moment that Tilt answers."""
    log = checkout.root.parent / "tilt.log"
    with log.open("a") as output:
        tilt = checkout.start(
            "up", "--stream", f"--port={free_port()}", *arguments, stdout=output, stderr=output, env=env
        )
    try:
        eventually(lambda: tilt.poll() is not None or find_session(checkout.project))
        assert tilt.poll() is None, log.read_text()
        yield tilt
    finally:
        tilt.terminate()
        tilt.wait()


def tear_down(checkout):
    composed = [
        "docker",
        "ps",
        "--all",
        "--quiet",
        f"--filter=label=com.docker.compose.project={checkout.namespace}",
    ]
    if containers := subprocess.run(composed, capture_output=True, text=True).stdout.split():
        subprocess.run(["docker", "rm", "--force", *containers], capture_output=True)
    # A runner with no namespace of its own is in the context's.
    runners = f"--selector=seal-test.dev/runner-of={short_digest(str(checkout.root))}"
    subprocess.run(["kubectl", "delete", "deployments", runners, "--wait=false"], capture_output=True)
    if checkout.namespace != "default":
        checkout.kubectl("delete", "namespace", checkout.namespace, "--wait=false", "--ignore-not-found")
        return
    for label in ("seal-test.dev/project", "app.kubernetes.io/managed-by=tilt"):
        checkout.kubectl("delete", "deployments,jobs,services,secrets,configmaps", f"--selector={label}")


def eventually(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
