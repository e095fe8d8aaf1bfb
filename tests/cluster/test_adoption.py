"""From an empty directory, and from Tilt projects that have never heard of Seal, to a gate."""

import os
import re
import shutil
import subprocess
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
import yaml

from tests.adopting import deployment, files_of
from tests.cluster.subjects import Subject, free_port, tear_down
from tests.projects import Checkout

ANSWERS = "smoke/site/the-application-answers"
# An API: it has nothing at `/` but what its script there says.
API = {
    "Dockerfile": "FROM busybox\nCOPY . /app\nRUN test ! -e /app/outcomes\n"
    'CMD ["sh", "-c", "trap exit TERM; httpd -f -p 8000 -h /app/www & wait"]\n',
    "www/cgi-bin/index.cgi": "#!/bin/sh\nprintf 'HTTP/1.0 404 Status\\r\\nContent-Length: 0\\r\\n\\r\\n'\n",
}
CHART = {
    "chart/Chart.yaml": "apiVersion: v2\nname: shop\nversion: 1.0.0\n",
    "chart/values.yaml": "image: acme/shop\n",
    "chart/templates/shop.yaml": deployment("shop", "{{ .Values.image }}"),
}
COMPOSE = {"compose.yaml": "services: {shop: {build: ., ports: ['PORT:8000']}}\n"}
SERVICE = """\
apiVersion: v1
kind: Service
metadata: {name: shop}
spec: {selector: {app: shop}, ports: [{port: 80, targetPort: 8000}]}
"""


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """Empty. What `init` writes names no namespace, so the context is given one of its own."""
    subject = Subject(tmp_path / "project")
    subject.namespace = f"adopt-{os.urandom(3).hex()}"
    monkeypatch.setenv("KUBECONFIG", str(shutil.copy(os.environ["KUBECONFIG"], tmp_path / "kubeconfig")))
    subject.kubectl("create", "namespace", subject.namespace)
    subject.kubectl("config", "set-context", "--current", f"--namespace={subject.namespace}")
    yield subject
    tear_down(subject)


def test_an_empty_directory_becomes_a_gate_that_can_fail(directory):
    assert directory.spawn("init", "--yes").code == 0
    before = files_of(directory)
    doctor = directory.spawn("doctor")
    assert doctor.code == 0, doctor.out
    assert files_of(directory) == before

    green = directory.ci()
    assert green.code == 0, green.out + green.err
    assert directory.seal("outcomes", "run", "--json").verdicts == {"smoke/site/the-page-greets-me": "PASS"}

    directory.edit("services/hello/site/index.html", "Hello, world", "Goodbye")
    assert directory.ci().code == 1
    assert directory.seal("outcomes", "run", "--json").verdicts == {"smoke/site/the-page-greets-me": "FAIL"}


@pytest.mark.parametrize(
    "files",
    [
        pytest.param(
            CHART
            | {
                "dev/Tiltfile": "config.define_string('port')\nport = config.parse().get('port', 'PORT')\n"
                "docker_build('acme/shop', '..')\nk8s_yaml(helm('../chart'))\n"
                "k8s_resource('shop', port_forwards=port + ':8000')\n"
            },
            id="a chart, from a subdirectory",
        ),
        pytest.param(COMPOSE | {"Tiltfile": "docker_compose('compose.yaml')\n"}, id="Compose"),
    ],
)
def test_a_repository_as_it_is_becomes_a_gate_that_can_fail(directory, files):
    write(directory, API | files).commit()
    adopted = directory.spawn("init", "--apply", "--yes")
    assert adopted.code == 0, adopted.err
    green = directory.commit().ci()
    assert green.code == 0, green.out + green.err
    assert directory.seal("outcomes", "run", "--json").verdicts == {ANSWERS: "PASS"}
    red = directory.edit("www/cgi-bin/index.cgi", "404", "500").ci()
    assert red.code == 1
    assert "/: 500" in red.out + red.err
    if "compose.yaml" in files:
        subprocess.run(["docker-compose", "down"], cwd=directory.root, check=True)


def write(checkout, files, port=None):
    port = str(port or free_port())
    return checkout.write({path: text.replace("PORT", port) for path, text in files.items()})


SHAPES = {
    "computed forwards, the likeliest of which is taken": (
        "docker_build('shop', '.')\nk8s_yaml(local('cat shop.yaml'))\nk8s_yaml('grafana.yaml')\n"
        "[k8s_resource(n, port_forwards=p) for n, p in [('grafana', 3000), ('shop', ['2345:2345', PORT])]]\n",
        "custom",
    ),
    "kustomize with a chart": (
        "k8s_yaml(kustomize('.', flags=['--enable-helm']))\nk8s_resource('shop', port_forwards=PORT)\n",
        "custom",
    ),
    "a deploy and a build of its own": (
        "custom_build('shop', 'docker build -t $EXPECTED_REF .', deps=['www'])\n"
        "k8s_custom_deploy('shop', 'true', 'true', deps=[], image_deps=['shop'])\n"
        "k8s_resource('shop', port_forwards=port_forward(PORT, 8000))\n",
        "custom",
    ),
    "resources that are switched off, and an early exit": (
        "k8s_yaml(['shop.yaml', 'grafana.yaml'])\nk8s_resource('shop', port_forwards=8080)\n"
        "k8s_resource('grafana', port_forwards=PORT)\nconfig.set_enabled_resources(['grafana'])\n"
        "if not os.getenv('EXTRAS'): exit()\nfail('unreached')\n",
        "custom",
    ),
    "a server on this machine": (
        "local_resource('shop', serve_cmd='./serve', readiness_probe=probe(tcp_socket=tcp_socket_action(PORT)))\n",
        "tap",
    ),
    "only under up and ci": (
        "if config.tilt_subcommand in ('up', 'ci'):\n    docker_compose('compose.yaml')\n",
        "tap",
    ),
}
PARTS = {
    **API,
    **CHART,
    **COMPOSE,
    "shop.yaml": deployment("shop"),
    "grafana.yaml": deployment("grafana", port=3000),
    "kustomization.yaml": "helmGlobals: {chartHome: .}\nhelmCharts: [{name: chart}]\n",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_tilt_tells_init_the_address(checkout, shape):
    tiltfile, runner_type = SHAPES[shape]
    ran = write(checkout, PARTS | {"Tiltfile": tiltfile}, 7123).seal("init", "--apply", "--yes", "--json")
    assert ran.code == 0, ran.err
    assert "register_outcome_runner(base_url='http://localhost:7123')" in ran.json["diff"]
    assert checkout.tree.runner("smoke").runner_type == runner_type
    assert (checkout.root / ".dockerignore").exists() == bool(re.search("_build|compose", tiltfile))
    assert checkout.seal("check").code == 0
    again = checkout.seal("init", "--apply", "--yes", "--json").json
    assert (again["paths"], again["edited"]) == ([], [])


def test_with_no_port_forward_a_service_will_do_and_a_chart_alone_gets_a_tiltfile(checkout):
    files = API | CHART | {"chart/templates/service.yaml": SERVICE}
    checkout.write(files | {"Tiltfile": "k8s_yaml(helm('chart', namespace='shop'))\n"})
    assert "base_url='http://shop.shop:80'" in checkout.seal("init", "--apply", "--yes").out
    assert checkout.write({"Tiltfile": None}).seal("init", "--apply", "--yes").code == 0
    tiltfile = (checkout.root / "Tiltfile").read_text()
    assert "docker_build('acme/shop', '.')\n\nk8s_yaml(helm('chart', name='chart'))" in tiltfile


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"Tiltfile": "x = 1\nk8s_yaml('gone.yaml')\n"}, "Tiltfile:2"),
        (
            {"Tiltfile": "k8s_yaml(helm('chart'))", "chart/templates/bad.yaml": "{{ .Values.a.b }}"},
            "bad.yaml",
        ),
        ({"chart/templates/bad.yaml": "{{ .Values.a.b }}"}, "bad.yaml"),
        ({"Tiltfile": "k8s_yaml(helm('chart'))"}, "--base-url"),
        (
            {
                "Tiltfile": "docker_compose('compose.yaml')\nload('stop.star', 'stop')\nstop()\n",
                "stop.star": "def stop():\n    exit()\n",
            },
            "ends before it reaches register_outcome_runner",
        ),
    ],
)
def test_a_failure_names_its_cause_and_leaves_every_file_as_it_was(checkout, files, said):
    def contents():
        return {path: content for path, (content, _) in files_of(checkout).items()}

    write(checkout, CHART | COMPOSE | API | files)
    before = contents()
    ran = checkout.seal("init", "--apply", "--yes")
    assert (ran.code, contents()) == (1, before)
    assert said in ran.err


def test_an_overlay_whose_chart_is_downloaded_is_checked_and_leaves_no_file(checkout, tmp_path):
    packages = Checkout(tmp_path / "packages").write(CHART).root
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=packages)) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        subprocess.run(
            f"helm package chart && helm repo index . --url {url}", shell=True, cwd=packages, check=True
        )
        checkout.write(
            {
                "Tiltfile": "select_k8s_overlay()",
                "services/.gitkeep": "",
                "k8s/dev/kustomization.yaml": "resources: [../../base]",
                "base/kustomization.yaml": f"helmCharts: [{{name: shop, version: 1.0.0, repo: '{url}'}}]",
            }
        )
        before = files_of(checkout)
        threading.Thread(target=server.serve_forever).start()
        findings = checkout.seal("check", "--json").json["findings"]
        server.shutdown()
    assert ([finding["code"] for finding in findings], files_of(checkout)) == (["no-readiness-probe"], before)


def test_doctor_names_what_an_account_may_not_do(directory):
    directory.spawn("init", "--yes")
    directory.kubectl("create", "role", "reader", "--verb=get", "--resource=pods,pods/log")
    directory.kubectl("create", "rolebinding", "reader", "--role=reader", "--user=reader")
    kubeconfig = Path(os.environ["KUBECONFIG"])
    original = kubeconfig.read_text()
    config = yaml.safe_load(original)
    config["users"][0]["user"]["as"] = "reader"
    kubeconfig.write_text(yaml.safe_dump(config))
    doctor = directory.seal("doctor")
    kubeconfig.write_text(original)
    assert doctor.code == 1
    assert "may not create pods/exec, create pods/portforward\n" in doctor.out


def test_a_dockerfile_alone_is_gated_on_a_cluster_that_tilt_does_not_know(directory):
    kubeconfig = Path(os.environ["KUBECONFIG"])
    kubeconfig.write_text(kubeconfig.read_text().replace("kind-seal", "team-lab"))
    server = 'trap exit TERM; echo "$GREETING" >/tmp/index.html; httpd -f -p 3000 -h /tmp & wait'
    directory.write({"Dockerfile": f"FROM busybox\nEXPOSE 3000\nCMD {server}\n"}).spawn("init", "--yes")
    check = f"outcomes/{ANSWERS}/check.sh"
    directory.write({"services/project/.env": "GREETING=hi\n"}).write(
        {check: 'wget -q -O - "$SEAL_BASE_URL/" | grep -x hi\n'}
    )
    suggestions = directory.seal("doctor", "--json").json["suggestions"]
    (flags,) = [suggestion["flags"] for suggestion in suggestions if suggestion["id"] == "context:unsafe"]
    assert "might be a production" in directory.ci().err
    gate = directory.ci(*flags)
    assert gate.code == 0, gate.out + gate.err
