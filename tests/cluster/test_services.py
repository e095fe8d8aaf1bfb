"""`seal_service` and `seal_reset`: shared pods, third parties, the services' own tests and the layer cache."""

import os
import shutil
import subprocess

import pytest

from seal.engine.tilt.session import find_session
from tests.cluster.subjects import SITE_MANIFESTS, eventually, running

TILTFILE = "services/site/Tiltfile"
GREEN = '<testsuite><testcase name="it"/></testsuite>'
DATABASE = """---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - {name: db, image: busybox, command: [sleep, inf], readinessProbe: {exec: {command: [ls]}, periodSeconds: 1}}
"""


def with_tests(site, command):
    arguments = f"test_stage='runtime', junit_tests_directory='/reports', test_command={command!r}, settled="
    return site.edit(TILTFILE, "settled=", arguments)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("true", "left no JUnit report"),
        ("ls /reports/old.xml", "only reports from before the run"),
        ("echo '<testsuite><testcase' >/reports/new.xml", "new.xml"),
        (f"echo '{GREEN}' >/reports/new.xml; exit 1", "the reports are green, but the command exited 1"),
    ],
    ids=["none", "stale", "cut", "failed command"],
)
def test_service_tests_pass_only_on_a_fresh_green_report_from_a_command_that_succeeded(site, command, said):
    if "old.xml" in command:
        site.write({"services/site/old.xml": GREEN})
        site.edit("services/site/Dockerfile", "COPY", "COPY old.xml /reports/\nCOPY")
    ran = with_tests(site, f"mkdir -p /reports; {command}").ci(
        "--", "--build_type", "test", "--run_outcomes", "false"
    )
    assert ran.code == 1
    assert said in ran.err.split("seal: The tests of site did not pass")[1]


def test_a_shared_pod_and_a_third_party_under_a_session_whose_flags_change(site):
    sidecar = "        - {name: helper, image: site-helper, readinessProbe: {exec: {command: [ls]}}}\n"
    helper = "seal_service('site-helper', k8s_resource_name='deploy/site', resource_dep='site', test_stage='checks', "
    helper += "junit_tests_directory='/tmp', test_command=['cp', '/report', '/tmp/helper.xml'])\n"
    stages = (
        f"FROM busybox AS base\nCMD sleep inf\nFROM base AS checks\nRUN echo '{GREEN}' >/report\nFROM base\n"
    )
    restart = f"seal_reset('db', 'kubectl -n {site.namespace} rollout restart statefulset/db')\n"
    site.write(
        {
            "k8s/dev/site.yaml": SITE_MANIFESTS + sidecar + DATABASE,
            "services/helper/Dockerfile": stages,
            "services/helper/Tiltfile": f"load('ext://seal', 'seal_service')\n{helper}",
            "third-party/db/Tiltfile": f"load('ext://seal', 'seal_reset')\n{restart}",
        }
    )
    site.edit(
        "Tiltfile",
        "include(",
        "include('third-party/db/Tiltfile')\ninclude('services/helper/Tiltfile')\ninclude(",
    )

    def database():
        return site.kubectl(
            "get", "pod/db-0", "--output=jsonpath={.metadata.uid} {.status.containerStatuses[0].ready}"
        )

    with running(site):
        assert site.round().code == 0
        before = database()
        ran = site.round("--all", "--reset")
        assert ran.code == 0, ran.err
        assert [line.split()[1] for line in ran.err.splitlines() if line.startswith("reset ")] == [
            "db",
            "site",
        ]
        assert database() != before
        assert database().endswith(" true")

        session = find_session(site.project)
        subprocess.run(["tilt", "args", f"--port={session.port}", "--", "--build_type", "test"], check=True)
        verdict = eventually(
            lambda: (r := session.state().resources.get("seal_tests_verdict_site_helper")) and r.builds
        )
        assert verdict[0].error is None
    assert (site.root / "tests-results/site-helper/helper.xml").read_text() == f"{GREEN}\n"


def test_the_layer_cache_builds_through_buildx(site, tmp_path):
    # The test bed's Docker has no buildx, and no CI provider's cache: this builds the same image without them.
    docker = f"""#!/bin/bash
[ "$1 $2" = "buildx build" ] || exec {shutil.which("docker")} "$@"
echo "$*" >{tmp_path}/asked; shift 2; words=()
while (($#)); do case $1 in --cache-*) shift ;; --load) ;; *) words+=("$1") ;; esac; shift; done
exec {shutil.which("docker")} build "${{words[@]}}"
"""
    site.write({"../bin/docker": docker}).edit(
        TILTFILE, "settled=", "runtime_stage='runtime', build_args={'A': 'b'}, settled="
    )
    ran = site.ci(env={"SEAL_BUILDX_CACHE": "1", "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"})
    assert ran.code == 0, ran.out + ran.err
    asked = (tmp_path / "asked").read_text()
    assert "--cache-to type=gha,scope=site-development,mode=max --build-arg A=b --target runtime ." in asked
