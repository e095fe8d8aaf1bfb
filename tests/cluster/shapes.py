"""A monorepo that was not laid out for Seal, and that deploys each of its sites in another way."""

import os

from tests.cluster.subjects import EXAMPLE, REGISTER, Subject, free_port

# Each site serves three words: one of its own, the shared library's, and a setting from its manifests.
START = """trap exit TERM
sleep ${DELAY:-0}
echo "$(cat /app/own.txt) $(cat /app/shared.txt) $SETTING" >/tmp/index.html
mkdir -p /tmp/cgi-bin
printf '#!/bin/sh\\nprintf "Content-Length: 3\\\\r\\\\n\\\\r\\\\nok\\\\n"; kill 1\\n' >/tmp/cgi-bin/crash
chmod +x /tmp/cgi-bin/crash
httpd -f -p ${BIND:-8080} -h /tmp & wait
"""
DOCKERFILE = 'FROM busybox\nCOPY libs apps/NAME /app/\nCMD ["sh", "/app/start.sh"]\n'
SITE = """apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME, namespace: NAMESPACE}
spec:
  selector: {matchLabels: {app: NAME}}
  template:
    metadata: {labels: {app: NAME}}
    spec:
      containers:
        - {name: site, image: IMAGE, envFrom: [{configMapRef: {name: NAME}}]}
---
apiVersion: v1
kind: Service
metadata: {name: NAME, namespace: NAMESPACE}
spec: {selector: {app: NAME}, ports: [{port: 8080}]}
"""
SETTINGS = (
    "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME, namespace: NAMESPACE}, data: {DATA}}\n"
)
ONCE = "{restartPolicy: Never, containers: [{name: once, image: busybox, command: [COMMAND]}]}"
IDLE = f"""apiVersion: batch/v1
kind: CronJob
metadata: {{name: nightly, namespace: NAMESPACE}}
spec: {{schedule: '0 0 1 1 *', jobTemplate: {{spec: {{template: {{spec: {ONCE.replace("COMMAND", "'false'")}}}}}}}}}
---
apiVersion: batch/v1
kind: Job
metadata: {{name: seed, namespace: NAMESPACE}}
spec: {{ttlSecondsAfterFinished: 0, backoffLimit: 0, template: {{spec: {ONCE.replace("COMMAND", "'true'")}}}}}
---
apiVersion: v1
kind: Pod
metadata: {{name: chart-test, namespace: NAMESPACE, annotations: {{helm.sh/hook: test}}}}
spec: {ONCE.replace("COMMAND", "'false'")}
---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: parked, namespace: NAMESPACE}}
spec:
  replicas: 0
  selector: {{matchLabels: {{app: parked}}}}
  template: {{metadata: {{labels: {{app: parked}}}}, spec: {{containers: [{{name: parked, image: busybox}}]}}}}
"""
SERVER = """import http.server, pathlib, sys
page = " ".join(pathlib.Path(name).read_text().strip() for name in ("own.txt", "../../libs/shared.txt"))
class Page(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200); self.send_header("Content-Length", str(len(page) + 4)); self.end_headers()
        self.wfile.write(f"{page} set".encode())
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Page).serve_forever()
"""


class Monorepo(Subject):
    def __init__(self, root, *shapes):
        super().__init__(root)
        self.namespace = f"mono-{os.urandom(3).hex()}"
        self.ports = {}
        self.kubectl("create", "namespace", self.namespace)
        lines = [getattr(self, f"_{shape}")(shape) for shape in shapes]
        base_url = f"http://localhost:{next(iter(self.ports.values()))}"
        tiltfile = [REGISTER, "load('ext://seal', 'register_outcome_runner')", *lines]
        self.write(
            {
                "deploy/Tiltfile": "\n".join([*tiltfile, f"register_outcome_runner('{base_url}')\n"]),
                "libs/start.sh": START,
                "libs/shared.txt": "shared\n",
                "outcomes/shell/Dockerfile": (EXAMPLE / "outcomes/smoke/Dockerfile").read_text(),
                "outcomes/shell/run.sh": (EXAMPLE / "outcomes/smoke/run.sh").read_text(),
                ".github/CODEOWNERS": "* @example/owners\n",
            }
        )
        self.runners({"name": "shell", "runner_type": "custom"})
        fetch = "wget -q -O - http://localhost:{}/ | grep -x 'own shared set'"
        self.checks({f"shell/sites/{name}": fetch.format(port) for name, port in self.ports.items()}).commit()

    def runners(self, *runners):
        return self.write(
            {"outcomes/seal-test-config.json": {"runner": list(runners), "tiltfile": "deploy/Tiltfile"}}
        )

    def failing(self, ran=None):
        """The sites whose promise is broken in a run, by default a new round, that nothing else went wrong in."""
        ran = ran or self.round()
        assert "error" not in ran.json and not ran.json["problems"], ran.out + ran.err
        return sorted(slug.rpartition("/")[2] for slug, verdict in ran.verdicts.items() if verdict != "PASS")

    def _sources(self, name):
        self.ports[name] = free_port()
        self.write(
            {f"apps/{name}/own.txt": "own\n", f"apps/{name}/Dockerfile": DOCKERFILE.replace("NAME", name)}
        )
        return f"docker_build('{name}', '..', dockerfile='../apps/{name}/Dockerfile', only=['libs', 'apps/{name}'])\n"

    def _forward(self, name):
        return f"k8s_resource('{name}', port_forwards='{self.ports[name]}:8080')"

    def _yaml(self, text, name, image=None, data="SETTING: set"):
        text = text.replace("NAMESPACE", self.namespace).replace("NAME", name)
        return text.replace("IMAGE", image or name).replace("DATA", data)

    def _chart(self, name, image=None, more=""):
        manifests = self._yaml(SITE + SETTINGS, name, image, f'SETTING: "{{{{ .Values.setting }}}}"{more}')
        return self.write(
            {
                f"deploy/charts/{name}/Chart.yaml": f"apiVersion: v2\nname: {name}\nversion: 0.1.0\n",
                f"deploy/charts/{name}/values.yaml": "setting: set\n",
                f"deploy/charts/{name}/templates/site.yaml": manifests,
            }
        )

    def _plain(self, name):
        """It has no probe, and takes a while to listen."""
        self.write({"deploy/plain.yaml": self._yaml(SITE + SETTINGS, name, data="SETTING: set, DELAY: '2'")})
        return f"{self._sources(name)}k8s_yaml('plain.yaml')\n{self._forward(name)}"

    def _templated(self, name):
        """Its image comes from a `custom_build`, and it listens only on its pod's loopback."""
        self._chart(name, more=", BIND: '127.0.0.1:8080'")._sources(name)
        build = f"docker build -q -t $EXPECTED_REF -f ../apps/{name}/Dockerfile .."
        lines = f"custom_build('{name}', '{build}', ['../libs', '../apps/{name}'])\nk8s_yaml(helm('charts/{name}'))\n"
        return lines + self._forward(name)

    def _released(self, name):
        """A command installs it with Helm, and names no file for Tilt to watch."""
        where = f"--namespace {self.namespace}"
        install = f"helm upgrade --install {name} charts/{name} {where} --set image=$TILT_IMAGE_0 >&2"
        apply = f"{install} && helm get manifest {name} {where} | kubectl get -f - -o yaml"
        build = self._chart(name, image='"{{ .Values.image }}"')._sources(name)
        deploy = f"k8s_custom_deploy('{name}', '{apply}', 'true', [], image_deps=['{name}'])"
        return f"{build}{deploy}\n{self._forward(name)}"

    def _kustomized(self, name):
        charts = f"helmGlobals: {{chartHome: charts}}\nhelmCharts: [{{name: {name}}}]\n"
        build = self._chart(name).write({"deploy/kustomization.yaml": charts})._sources(name)
        return f"{build}k8s_yaml(kustomize('.', flags=['--enable-helm']))\n{self._forward(name)}"

    def _computed(self, name):
        template = self._yaml(SITE + SETTINGS, name, data="SETTING: $(cat ../settings/computed.txt)")
        self.write({"deploy/compute.sh": f"cat <<END\n{template}END\n", "settings/computed.txt": "set\n"})
        return f"{self._sources(name)}k8s_yaml(local('sh compute.sh', quiet=True))\n{self._forward(name)}"

    def _served(self, name):
        """It reads its files once, and Tilt is told of none."""
        port = self.ports[name] = free_port()
        self.write({f"apps/{name}/own.txt": "own\n", f"apps/{name}/server.py": SERVER})
        options = f"serve_dir='../apps/{name}', links=['http://localhost:{port}']"
        return f"local_resource('{name}', serve_cmd='python3 server.py {port}', {options})"

    def _composed(self, name):
        """Its own word is mounted, and the rest is built."""
        self._sources(name)
        service = {
            "build": {"context": "../libs", "dockerfile": "../deploy/Dockerfile"},
            "ports": [f"{self.ports[name]}:8080"],
            "stop_grace_period": "1s",
            "environment": {"SETTING": "set"},
            "volumes": [f"../apps/{name}/own.txt:/app/own.txt"],
        }
        self.write({"deploy/Dockerfile": DOCKERFILE.replace("libs apps/NAME", ".")})
        self.write({"deploy/compose.yaml": {"services": {name: service}}})
        return f"docker_compose('compose.yaml', project_name='{self.namespace}')"

    def _idle(self, name):
        self.write({"deploy/idle.yaml": self._yaml(IDLE, name)})
        return "k8s_yaml('idle.yaml')"
