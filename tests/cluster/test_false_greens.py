"""Ways to a green `seal ci` with a promise broken and no owned file changed. Each must be red.

Those that need no cluster are in tests/engine/runs/test_false_greens.py.
"""

import json
import shutil
import signal
import time
from pathlib import Path

import pytest

from seal.engine.tilt.session import find_session
from tests.cluster.subjects import GREETS, SITE_MANIFESTS, eventually, free_port, in_site, new_site, tear_down

PAGE = "services/site/www/index.html"
REGISTERS = "register_outcome_runner(base_url='http://site:8080', resource_deps=['site'])\n"


@pytest.fixture(scope="module")
def once_green(tmp_path_factory):
    site = new_site(tmp_path_factory.mktemp("green") / "site")
    assert site.ci().code == 0
    shutil.copytree(site.root / "tests-results", site.root.parent / "green-results")
    yield site
    tear_down(site)


@pytest.fixture
def broken(once_green):
    """The promise is broken on disk, and the cluster and the results are those of a green run."""
    once_green.restore()
    shutil.copytree(
        once_green.root.parent / "green-results", once_green.root / "tests-results", dirs_exist_ok=True
    )
    return once_green.write({PAGE: "broken\n"})


def append(site, line):
    return site.write({"Tiltfile": (site.root / "Tiltfile").read_text() + line + "\n"})


def assert_red(ran, said):
    assert ran.code == 1, ran.out + ran.err
    assert said in "\n".join(ran.err.splitlines()[-25:]), ran.out + ran.err


def test_deleting_the_registration(broken):
    assert_red(broken.edit("Tiltfile", REGISTERS, "").ci(), "never calls `register_outcome_runner()`")


def test_a_tiltfile_without_the_extension(broken):
    assert_red(broken.write({"Tiltfile": "local_resource('fine', 'true')\n"}).ci(), "never calls")


def test_registering_only_outside_the_gate(broken):
    broken.edit("Tiltfile", REGISTERS, f"if os.getenv('IS_BUILD_OR_TEST'):\n    {REGISTERS}")
    assert_red(broken.ci(), "never calls")


def test_naming_resources_on_the_command_line(broken):
    assert_red(broken.ci("uncategorized"), "leaves out")


def test_filtering_out_the_service_so_that_its_old_pod_is_tested(broken):
    append(
        broken,
        "config.set_enabled_resources(['seal_gate_hold', 'seal_outcome_tests_shell', 'seal_reset_site'])",
    )
    assert_red(broken.ci(), "once deployed deployment.apps/site")


def test_never_starting_the_service(broken):
    append(broken, "k8s_resource('site', auto_init=False)")
    assert_red(broken.edit("Tiltfile", "resource_deps=['site']", "resource_deps=[]").ci(), "once deployed")


def test_deploying_the_service_only_after_the_verdict(broken):
    append(broken, "k8s_resource('site', resource_deps=['seal_outcomes'])")
    assert_red(broken.ci(), "once deployed")


def test_deploying_nothing(broken):
    broken.edit("Tiltfile", "select_k8s_overlay()\n", "").edit(
        "Tiltfile", "include('services/site/Tiltfile')\n", ""
    )
    arguments = f"base_url='http://site.{broken.namespace}:8080', namespace='{broken.namespace}'"
    assert_red(
        broken.edit("Tiltfile", "base_url='http://site:8080', resource_deps=['site']", arguments).ci(), "once"
    )


def test_switching_the_suite_off_in_tilt_config(broken):
    assert_red(broken.write({"tilt_config.json": {"run_outcomes": False}}).ci(), GREETS)


def test_hiding_the_gate_from_the_extension(broken):
    text = (broken.root / "Tiltfile").read_text()
    broken.write({"Tiltfile": f"os.unsetenv('SEAL_CI')\nos.unsetenv('SEAL_GATE')\n{text}"})
    assert broken.ci().code == 1


def test_writing_results_from_the_tiltfile(broken):
    forge = f"cp -r {broken.root.parent}/green-results/. tests-results/"
    append(broken, f"local_resource('forge', serve_cmd='while :; do {forge}; sleep 0.02; done')")
    assert broken.ci().code == 1


def test_releasing_tilt_before_the_verdict(broken):
    release = "until tilt trigger --port=$TILT_PORT seal_outcomes; do :; done; sleep 600"
    port = free_port()
    append(broken, f"local_resource('release', serve_cmd='{release}')")
    assert broken.spawn("ci", env={"TILT_PORT": str(port)}).code == 1


def test_a_service_that_is_gone_from_the_overlay_and_still_in_the_cluster(broken):
    without_service = "---".join(part for part in SITE_MANIFESTS.split("---") if "kind: Service" not in part)
    ran = broken.write({PAGE: "hello\n", "k8s/dev/site.yaml": without_service}).ci()
    assert_red(ran, f"kubectl --context=kind-seal delete service/site --namespace={broken.namespace}")


def test_a_job_that_succeeded_in_an_earlier_run(site):
    job = """---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: busybox, command: [test, '!', -e, /host/broken], volumeMounts: [{name: host, mountPath: /host}]}]
      volumes: [{name: host, hostPath: {path: HOST}}]
"""  # noqa: E501
    site.write({"k8s/dev/site.yaml": SITE_MANIFESTS + job.replace("HOST", str(site.root.parent))})
    assert site.ci().code == 0
    (site.root.parent / "broken").touch()
    assert_red(site.ci(), "migrate")


def test_a_service_that_dies_after_it_was_ready(site):
    site.checks({"shell/page/it-is-the-last": f"{in_site('kill 1')} || true; sleep 4"})
    assert_red(site.ci(), "site")


def test_an_edit_made_after_the_image_was_built(site):
    append(site, f"local_resource('edit', 'echo broken >{PAGE}', resource_deps=['site'])")
    assert_red(site.ci(), f"{PAGE} changed")


def test_an_edit_that_is_undone_after_the_image_was_built(broken):
    broken.write({PAGE: "hello\n"}).edit(
        "services/site/Dockerfile", "CMD", "RUN sleep 3 && date >/built\nCMD"
    )
    broken.commit().write({PAGE: "broken\n"})
    append(broken, "local('sleep 1')")
    try:
        with broken.start("ci", f"--port={free_port()}") as ci:
            session = eventually(lambda: find_session(broken.project))
            broken.write({PAGE: "hello\n"})
            eventually(lambda: (site := session.state().resources.get("site")) and site.building)
            time.sleep(1)
            broken.write({PAGE: "broken\n"})
            assert f"{PAGE} changed" in ci.communicate()[1]
        assert ci.returncode == 1
    finally:
        broken.git("reset", "--quiet", "--hard", "HEAD~")


def test_asking_for_less_is_said_and_three_shards_merge_into_the_whole(site, tmp_path):
    site.checks({f"shell/more/n{n}": "true" if n else "false" for n in range(4)}).commit()
    ran = site.ci("--", "--run_outcomes", "false")
    assert ran.code == 0
    assert "no verdict on the promises" in ran.out

    assert site.ci().code == 1
    whole = site.spawn("outcomes", "run", "--json").verdicts
    shards = [str(tmp_path / f"shard-{index}") for index in (1, 2, 3)]
    runs = [
        site.ci(env={"SEAL_SHARD": f"{i}/3", "SEAL_RESULTS_DIR": name}) for i, name in enumerate(shards, 1)
    ]
    assert [ran.code for ran in runs] == [1, 0, 0]
    assert "no verdict on the suite" in runs[1].out
    merged = site.spawn("outcomes", "merge", "--json", *shards)
    assert (merged.code, merged.verdicts, merged.json["problems"]) == (1, whole, [])
    assert_red(site.spawn("outcomes", "merge", *shards[1:]), "Shard 1/3 is missing")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_ends_the_gate_and_leaves_nothing_running(site, tmp_path, number):
    site.checks({"shell/page/it-hangs": "sleep 600"})
    with (
        (tmp_path / "log").open("w") as log,
        site.start("ci", f"--port={free_port()}", stdout=log, stderr=log) as ci,
    ):
        eventually(lambda: f"pass {GREETS}" in (tmp_path / "log").read_text())
        agent = find_session(site.project).state().declared.agent
        ci.send_signal(number)
    assert ci.returncode == -number
    eventually(lambda: not find_session(site.project) and not Path(agent).parent.exists())
    ran = site.spawn("outcomes", "run", "--json")
    assert "not finished" in json.dumps(ran.json["problems"])


@pytest.mark.parametrize(
    "line",
    ["local('rm -r outcomes/shell/page')", f"local('echo Excused >outcomes/{GREETS}/quarantine.md')"],
    ids=["removes", "quarantines"],
)
def test_a_tiltfile_that_changes_the_tree(broken, line):
    assert_red(
        append(broken, f"{line} if os.getenv('IS_BUILD_OR_TEST') else None").ci(), "changed while the gate"
    )


def test_a_reset_that_quarantines_the_promise(broken):
    broken.write({"services/site/reset.sh": f"echo Excused >../../outcomes/{GREETS}/quarantine.md\n"})
    assert_red(broken.ci(), GREETS)


def test_an_edit_made_during_a_reset(site):
    assert_red(
        site.write({"services/site/reset.sh": "sleep 1; echo broken >www/index.html\n"}).ci(),
        f"{PAGE} changed",
    )


def test_an_earlier_version_of_a_generated_config_map_is_a_leftover_only_while_it_is_named(site):
    kustomization = "k8s/dev/kustomization.yaml"
    site.edit(kustomization, "resources:", "configMapGenerator: [{name: words, literals: [A=1]}]\nresources:")
    assert site.ci().code == 0
    first = site.kubectl("get", "configmaps", "--selector=seal-test.dev/project", "--output=name").strip()
    assert site.edit(kustomization, "A=1", "A=2").ci().code == 0
    named = f"envFrom: [{{configMapRef: {{name: {first.partition('/')[2]}}}}}, "
    ran = site.edit("k8s/dev/site.yaml", "envFrom: [", named).ci()
    assert ran.code == 1
    assert first.partition("/")[2] in ran.err
