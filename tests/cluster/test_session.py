"""Runs against a live `seal up`."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from tests.cluster.subjects import GREETS, eventually, free_port, in_site, new_site, running, tear_down

PAGE = "services/site/www/index.html"
DIRTY = in_site("ls /tmp")
FIRST_TIME = (
    f"until {in_site('true')}; do sleep 0.1; done; {in_site('mkdir /tmp/seeded && echo first')} | grep first"
)
HANG = "sleep 600"


def outcomes(ran):
    return {outcome["slug"].rpartition("/")[2]: outcome for outcome in ran.json["outcomes"]}


def runner_processes(site):
    return site.kubectl("exec", site.runner("shell"), "--container=runner", "--", "ps")


def test_nothing_is_reset_and_no_runner_is_built_until_a_run_asks(site_up):
    site = site_up
    eventually(lambda: "1/1" in site.kubectl("get", "pods"))
    assert "runner" not in site.kubectl("get", "deployments")
    assert site.round().verdicts == {GREETS: "PASS"}
    assert "reset" not in (site.root.parent / "tilt.log").read_text()


def test_a_deleted_file_and_an_older_file_moved_in_are_both_noticed(site_up):
    site = site_up
    site.write({"old.html": "goodbye\n"})
    assert site.round().code == 0
    (site.root / "old.html").replace(site.root / PAGE)
    assert site.round().verdicts == {GREETS: "FAIL"}
    site.restore()
    assert site.round().code == 0
    site.write({PAGE: None})
    assert site.round().verdicts == {GREETS: "FAIL"}


def test_a_failure_that_needs_another_promise_is_not_confirmed(site_up):
    site = site_up.checks(
        {
            "shell/state/a-dirties": in_site("touch /tmp/dirty"),
            "shell/state/b-is-clean": f"! {DIRTY} | grep dirty",
        }
    )
    ran = site.spawn("outcomes", "run", "--reset", "--all", "--confirm")
    assert ran.code == 1
    assert "FAIL (not confirmed)  shell/state/b-is-clean" in ran.out
    results = site.root / "tests-results/outcomes/shell/state"
    assert [(results / name / "passed").read_text() for name in ("b-is-clean.first-run", "b-is-clean")] == [
        "0\n",
        "1\n",
    ]
    assert "FAIL (not confirmed)" in site.spawn("outcomes", "run").out


def test_diagnose_and_vet_name_each_planted_fault_and_no_sound_test(site_up):
    count = "echo >>/tmp/count; wc -l </tmp/count"
    site = site_up.checks(
        {f"shell/many/n{number:02}": "wget -q -O - $SEAL_BASE_URL/ | grep hello" for number in range(30)}
        | {
            "shell/many/n11": in_site("touch /tmp/dirty; echo ok") + " | grep ok",
            "shell/zoo/a-polluted": f"{in_site('test -e /tmp/dirty || echo clean')} | grep clean",
            "shell/zoo/b-broken": "wget -q -O - $SEAL_BASE_URL/ | grep farewell",
            "shell/zoo/c-flaky": f"n=$({in_site(count)}); [ $((n % 3)) != 0 ]",
            "shell/zoo/d-asserts-nothing": "wget -q -O - $SEAL_BASE_URL/ || true",
            "shell/zoo/e-asks-nothing": "true",
            "shell/zoo/f-knows-the-way": "true",
        }
    )
    site.write(
        {"outcomes/shell/zoo/f-knows-the-way/check.sh": "wget -q -O - http://site:8080/ | grep hello\n"}
    )
    site.round()
    before = (
        site.spawn("outcomes", "run", "--json").out,
        site.spawn("outcomes", "loop", "--json").json["rounds"],
    )

    def diagnosis(name, runs=3):
        ran = site.spawn("outcomes", "diagnose", "--json", f"--runs={runs}", f"shell/zoo/{name}")
        assert ran.code == 0, ran.err
        return ran.json["diagnosis"]

    polluted = diagnosis("a-polluted")
    assert (polluted["kind"], polluted["polluters"]) == ("order-dependent", ["shell/many/n11"])
    assert diagnosis("b-broken")["kind"] == "broken"
    assert diagnosis("c-flaky")["kind"] == "flaky"
    assert diagnosis("f-knows-the-way")["kind"] == "holds"

    ran = site.spawn("outcomes", "vet", "--json")
    findings = {name: outcome["finding"] for name, outcome in outcomes(ran).items()}
    assert ran.code == 1
    assert {name: finding for name, finding in findings.items() if finding != "can-fail"} == {
        # These two failed in the round, so failing without the application shows nothing.
        "a-polluted": "unknown",
        "b-broken": "unknown",
        "d-asserts-nothing": "cannot-fail",
        "e-asks-nothing": "cannot-fail",
        "f-knows-the-way": "unknown",
    }
    after = (
        site.spawn("outcomes", "run", "--json").out,
        site.spawn("outcomes", "loop", "--json").json["rounds"],
    )
    assert after == before


def test_two_fixes_that_undo_each_other_are_a_cycle(site_up):
    site = site_up.checks({"shell/page/it-says-goodbye": "wget -q -O - $SEAL_BASE_URL/ | grep goodbye"})
    site.git("switch", "--quiet", "--create", "cycle")
    for page in ("hello", "goodbye", "hello"):
        ran = site.write({PAGE: f"{page}\n"}).round()
    assert ran.json["stop"] == ["cycle"]
    assert site.spawn("outcomes", "loop", "--json").json["rounds"][-1]["changed_files"] == [PAGE]
    site.git("switch", "--quiet", "main")


@pytest.mark.parametrize(
    ("script", "first", "second"),
    [
        ("say a 1; exit 3", "PASS", "no verdict"),
        ("say a 1; say b 1; exit 3", "PASS", "no verdict"),
        ("say a 1; touch /outcome-results/done; sleep 600", "PASS", "no verdict"),
        ("say a 1; say b 1; touch /outcome-results/done; sleep 600", "PASS", "PASS"),
        ("say b 1; say a yes; touch /outcome-results/done", "no verdict", "PASS"),
        ("say a 1; say b 0; sleep 0.2; say a 0; say b 1; touch /outcome-results/done", "FAIL", "PASS"),
        (
            "say a 1; say b 1; echo 0 >>/outcome-results/e/b/passed; touch /outcome-results/done",
            "PASS",
            "no verdict",
        ),
        ("say a 1; sleep 600", "PASS", "no verdict"),
    ],
    ids=["dies", "no done", "omits", "sleeps", "garbles", "changes its mind", "appends", "hangs"],
)
def test_a_custom_runner_gets_only_the_verdicts_that_it_gave(site_up, script, first, second):
    say = "say() { mkdir -p /outcome-results/e/$1; echo $2 >/outcome-results/e/$1/passed; }"
    site = site_up.checks({"shell/e/a": "", "shell/e/b": ""}).write(
        {"outcomes/shell/run.sh": f"{say}\n{script}\n"}
    )
    ran = site.runners({"name": "shell", "runner_type": "custom", "timeout_seconds": 1.5}).round("shell/e")
    assert ran.verdicts == {"shell/e/a": first, "shell/e/b": second}
    assert ran.code == int((first, second) != ("PASS", "PASS"))
    assert "sleep 600" not in runner_processes(site)


def test_a_runner_needs_no_shell_or_root_and_gets_only_what_is_its_own(site_up):
    dockerfile = """FROM busybox AS tools
FROM scratch
COPY --from=tools /bin/busybox /tools/busybox
COPY look.sh /
USER 4321
ENTRYPOINT ["/tools/busybox", "sh", "/look.sh", "first"]
"""
    look = """out=/outcome-results/e/a; mkdir -p $out/deep
printf '[%s]' "$@" >$out/arguments.txt; env >$out/deep/env.txt; ls /var/run/secrets >$out/token.txt 2>&1
ln -s /etc/passwd $out/link; echo forged >$out/stamp.json
echo 1 >$out/passed; touch /outcome-results/done
"""
    site = site_up.checks({"bare/e/a": ""}).write(
        {
            "outcomes/bare/Dockerfile": dockerfile,
            "outcomes/bare/look.sh": look,
            "outcomes/bare/.env": 'WHO="o\'b $x"\n',
        }
    )
    site.runners({"name": "bare", "runner_type": "custom", "runner_args": ["--a b", "*"]})
    assert site.round("bare").verdicts == {"bare/e/a": "PASS"}
    results = site.root / "tests-results/outcomes/bare/e/a"
    assert (results / "arguments.txt").read_text() == "[first][--a b][*][--][e/a]"
    variables = (results / "deep/env.txt").read_text()
    assert "WHO=o'b $x\n" in variables
    assert "SEAL_BASE_URL=http://site:8080\n" in variables
    assert "GREETING" not in variables
    assert "No such file" in (results / "token.txt").read_text()
    assert not (results / "link").exists()
    assert site.spawn("outcomes", "run", "--json").verdicts["bare/e/a"] == "PASS"


def test_a_tap_group_reaches_the_application_from_this_machine(site_up):
    run = '#!/bin/sh\ncurl -s "$SEAL_BASE_URL/" | grep -q hello && echo ok e/a || echo not ok e/a\n'
    site = site_up.checks({"local/e/a": ""}).write({"outcomes/local/run": run})
    site.runners({"name": "local", "runner_type": "tap"})
    assert site.round("local").verdicts == {"local/e/a": "PASS"}
    assert site.write({PAGE: "other\n"}).round("local").verdicts == {"local/e/a": "FAIL"}


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("services/site/Dockerfile", "FROM busybox\nRUN echo no compiler && false\n", "no compiler"),
        ("outcomes/shell/Dockerfile", "FROM busybox\nRUN echo no runner && false\n", "no runner"),
        ("services/site/reset.sh", "echo the database said no; exit 4\n", "the database said no"),
        ("k8s/dev/kustomization.yaml", "resources: [absent.yaml]\n", "absent.yaml"),
        ("services/site/.env", 'GREETING="never closed\n', "services/site/.env:1"),
        ("Tiltfile", "fail('a typo')\n", "a typo"),
    ],
    ids=["build", "runner", "reset", "overlay", "env", "Tiltfile"],
)
def test_what_stops_a_run_is_named_adds_no_round_and_can_be_put_right(site_up, name, content, said):
    site = site_up.write({PAGE: "red\n"})
    site.round()
    rounds = len(site.spawn("outcomes", "loop", "--json").json["rounds"])
    ran = site.write({name: content}).round("--all", "--reset")
    assert ran.code == 1
    assert said in ran.json["error"]["message"]
    assert "Traceback" not in ran.err
    assert len(site.spawn("outcomes", "loop", "--json").json["rounds"]) == rounds
    site.restore()
    ran = site.round("--all", "--reset")
    assert ran.code == 0, ran.err


def test_an_edit_or_a_death_during_the_run_is_not_green(site_up):
    site = site_up.checks({"shell/page/it-waits": f"until {DIRTY} | grep go; do sleep 0.1; done"})
    site.round(GREETS)
    with site.start("outcomes", "run", "--all") as run:
        eventually(lambda: "it-waits" in runner_processes(site))
        site.write({PAGE: "hello again\n"})
        site.kubectl("exec", "deploy/site", "--", "touch", "/tmp/go")
        assert "PASS (stale)" in run.communicate()[0]
    assert run.returncode == 1

    site.checks({"shell/page/it-waits": f"{in_site('kill 1')} || true; sleep 4"})
    ran = site.round()
    assert set(ran.verdicts.values()) == {"PASS"}
    assert ran.code == 1
    assert "site" in ran.json["problems"][0]
    assert site.spawn("outcomes", "run").code == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_ending_a_run_ends_its_runner_and_the_next_run_works(site_up, number):
    site = site_up.checks({"shell/page/it-hangs": HANG})
    site.round(GREETS)
    with site.start("outcomes", "run", "--all") as run:
        eventually(lambda: HANG in runner_processes(site))
        with site.start("outcomes", "run", GREETS) as second:
            assert f"pid {run.pid}" in second.stderr.readline()
            run.send_signal(number)
            assert second.wait() == 0
    assert run.returncode == -number
    assert HANG not in runner_processes(site)
    assert site.spawn("outcomes", "run").code == 1


def test_losing_the_runners_pod_is_an_error_and_no_round(site_up):
    site = site_up.checks({"shell/page/it-hangs": HANG})
    site.round(GREETS)
    with site.start("outcomes", "run", "--all") as run:
        eventually(lambda: HANG in runner_processes(site))
        site.kubectl("delete", "pods", "--selector=seal-test.dev/runner", "--wait=false")
        assert "was lost during the run" in run.communicate()[1]
    assert run.returncode == 1
    assert site.round(GREETS).code == 0


def test_a_session_takes_up_an_edited_env_and_a_refreshed_value(site, tmp_path):
    store = tmp_path / "value"
    provider = {"scheme": "file2://", "cli": "sh", "form": "get"}
    provider["command"] = ["sh", "-c", f"echo >>{tmp_path}/calls; cat {tmp_path}/$0", "{item}"]
    site.write({"seal-credentials-config.json": {"provider": [provider]}})
    site.write({"services/site/.env": "GREETING=file2://value\n"})
    store.write_text("first-secret")

    def greeting():
        assert site.round("--all", "--reset").code == 0
        return site.kubectl("exec", "deploy/site", "--", "sh", "-c", "echo $GREETING $EXTRA").strip()

    with running(site):
        assert greeting() == "first-secret"
        store.write_text("second-secret")
        site.write({"services/site/.env": "GREETING=file2://value\nEXTRA=more\n"})
        assert greeting() == "first-secret more"
        assert (tmp_path / "calls").read_text() == "\n"
        ran = site.spawn("credentials", "refresh", "site")
        assert (ran.code, ran.out) == (0, "services/site/.env: 1 value(s) changed\n")
        assert greeting() == "second-secret more"
    assert "-secret" not in (tmp_path / "tilt.log").read_text()


def test_a_pod_that_was_synced_into_is_not_trusted_afterwards(site):
    def synced(text):
        site.write({PAGE: text})
        eventually(lambda: site.kubectl("exec", "deploy/site", "--", "cat", "/www/index.html") == text)

    def pod():
        return site.kubectl("get", "pods", "--selector=app=site", "--output=name")

    site.edit("services/site/Tiltfile", "settled='true', ", "").write({PAGE: "broken\n"})
    with running(site):
        assert site.round().code == 1
        first = pod()
        time.sleep(1)  # Kubernetes dates a pod to the second.
        synced("hello\n")
        synced("broken\n")
        assert site.round().code == 1
        assert pod() != first
        synced("hello\n")
    site.write({PAGE: "broken\n"})
    time.sleep(1)
    with running(site):
        assert site.round().verdicts == {GREETS: "FAIL"}


def test_a_synced_fix_that_is_undone_by_a_full_build_leaves_the_pod(site):
    with running(site.write({PAGE: "broken\n", "services/site/notes.txt": ""})):
        assert site.round().verdicts == {GREETS: "FAIL"}
        assert site.write({PAGE: "hello\n"}).round().code == 0
        time.sleep(1)  # Kubernetes dates a pod to the second.
        # No step syncs the notes, so Tilt builds, and gets the image that the pod was made from.
        site.write({PAGE: "broken\n", "services/site/notes.txt": "edited"})
        assert site.round().verdicts == {GREETS: "FAIL"}


def test_a_run_waits_for_a_session_that_is_starting_and_for_a_jobs_retry(site):
    container = {"name": "seed", "image": "busybox", "command": ["sh", "-c", f"{FIRST_TIME} && exit 1; true"]}
    container["env"] = [{"name": "SEAL_BASE_URL", "value": "http://site:8080"}]
    pod = {"restartPolicy": "Never", "containers": [container]}
    job = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "seed", "namespace": site.namespace}}
    site.write({"seed.json": job | {"spec": {"template": {"spec": pod}}}})
    site.edit(
        "Tiltfile",
        "include(",
        "k8s_yaml('seed.json')\nk8s_resource('seed', resource_deps=['site'])\ninclude(",
    )
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with site.start("up", "--stream", f"--port={free_port()}", **quiet) as tilt:
        try:
            eventually((site.project.workspace / "starting").exists)
            ran = site.round()
        finally:
            tilt.terminate()
    assert ran.code == 0, ran.err
    assert "waiting for the session to start" in ran.err
    assert "Error" in site.kubectl("get", "pods", "--selector=job-name=seed")


def test_a_run_keeps_to_its_own_session_and_the_cluster_that_it_started_with(site, tmp_path):
    kubeconfig = tmp_path / "kubeconfig"
    kubeconfig.write_text(Path(os.environ["KUBECONFIG"]).read_text())
    own = {"KUBECONFIG": str(kubeconfig)}
    other = new_site(tmp_path / "other/site")
    with running(other):
        ran = site.round("--all", "--reset")
        assert "No Tilt session" in ran.json["error"]["message"]
        with running(site, env=own) as tilt:
            assert site.round().code == 0
            for words in (["set-context", "elsewhere", "--cluster=none"], ["use-context", "elsewhere"]):
                subprocess.run(["kubectl", "config", *words], env=os.environ | own, check=True)
            site.kubectl("exec", "deploy/site", "--", "touch", "/tmp/dirty")
            assert site.round("--all", "--reset", env=own).code == 0
            assert site.kubectl("exec", "deploy/site", "--", "ls", "/tmp") == ""
            assert "already has a Tilt session" in site.spawn("up").err

            site.checks({"shell/page/it-is-slow": "sleep 1.5"}).round(GREETS)
            with site.start("outcomes", "run", "--all", "--json") as run:
                eventually(lambda: "sleep 1.5" in runner_processes(site))
                tilt.kill()
                assert "session has ended" in json.loads(run.communicate()[0])["error"]["message"]
            assert site.spawn("outcomes", "run").code == 1
    assert "reset" not in (tmp_path / "other/tilt.log").read_text()
    tear_down(other)


def test_an_old_pod_that_ignores_sigterm_is_not_waited_out(site):
    site.edit("services/site/Dockerfile", "trap exit TERM; ", "")
    site.edit("k8s/dev/site.yaml", "      terminationGracePeriodSeconds: 1\n", "")

    def grace():
        return site.kubectl("get", "deploy/site", "--output=jsonpath={..terminationGracePeriodSeconds}")

    with running(site.edit("services/site/Tiltfile", "settled='true', ", "")):
        assert site.round().code == 0
        assert grace() == "2"
        assert site.write({PAGE: "broken\n"}).round().verdicts == {GREETS: "FAIL"}
    site.restore()
    site.edit("k8s/dev/site.yaml", "      terminationGracePeriodSeconds: 1\n", "")
    assert site.ci("--", "--build_type", "runtime").code == 0
    assert grace() == "30"


@pytest.mark.parametrize("settled", ["settled='true', ", ""], ids=["with settled", "without"])
def test_an_image_with_a_path_in_its_name_and_files_that_tilt_ignores(site, settled):
    site.edit("services/site/Tiltfile", "seal_service('site'", "seal_service('example.com/team/site'")
    site.edit("services/site/Tiltfile", "settled='true', ", settled)
    site.edit("k8s/dev/site.yaml", "image: site", "image: example.com/team/site")
    site.checks({"shell/page/it-has-terms": "wget -q -O - $SEAL_BASE_URL/terms.txt | grep fair"})
    site.write(
        {
            ".tiltignore": "**/*.txt\n**/*.log\n",
            ".gitignore": "*.log\n",
            "services/site/www/terms.txt": "fair",
        }
    )
    with running(site):
        assert site.round("--all", "--reset").code == 0
        ran = site.write({PAGE: "broken\n", "services/site/noise.log": ""}).round()
        assert ran.verdicts[GREETS] == "FAIL"
        assert ("rebuilt" in ran.err) is (not settled)
        assert (
            site.write({"services/site/www/terms.txt": "unjust"}).round().verdicts["shell/page/it-has-terms"]
            == "FAIL"
        )
