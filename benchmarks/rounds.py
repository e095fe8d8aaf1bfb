"""Rounds on a real cluster, each beside the way it is done without Seal. Run it on the test bed:

tests/testbed/cluster exec -- python -m benchmarks.rounds [overhead] [edit] [pytest] [playwright] [gate]
"""

import contextlib
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import harness
from benchmarks.harness import SEAL, command, medians, ms
from seal.engine.tilt.session import find_session
from tests.cluster.subjects import Subject, free_port, new_site, running, tear_down

# Eight promises. The runner notes its own start and end, so that its time can be taken off both sides.
RUNNER = """import time; began = time.time()
import json, os, pathlib, sys, urllib.request
for name in sys.argv[sys.argv.index("--") + 1:]:
    results = pathlib.Path("/outcome-results", name)
    results.mkdir(parents=True)
    page = urllib.request.urlopen(os.environ["SEAL_BASE_URL"]).read()
    (results / "passed").write_text(str(int(b"hello" in page)))
print(json.dumps([began, time.time()]), flush=True)
pathlib.Path("/outcome-results/done").touch()
"""
RUNNER_IMAGE = 'FROM python:3.11-slim\nCOPY runner.py /\nENTRYPOINT ["python", "/runner.py"]\n'
NAMES = [f"page/n{number}" for number in range(8)]
PYTEST = """import os, urllib.request

def test_it():
    assert b"hello" in urllib.request.urlopen(os.environ["SEAL_BASE_URL"]).read()
"""
SPEC = """import { expect, test } from "@playwright/test";

test("it greets", async ({ page }) => {
  await page.goto("/");
  await expect(page.locator("body")).toHaveText("hello");
});
"""
BARE_CONFIG = """export default {{
  workers: 1,
  use: {{ baseURL: "http://site:8080", launchOptions: {{ executablePath: process.env.BROWSER }}, {} }},
}};
"""
BARE_SETUP = """export PLAYWRIGHT_BROWSERS_PATH=/tmp/browsers
export BROWSER=$(command -v chromium-headless-shell || command -v chromium);"""
# Playwright looks for ffmpeg only where it would have downloaded it.
PROVIDE_FFMPEG = """
wanted=$(node node_modules/@playwright/test/cli.js install --dry-run ffmpeg | grep -o '/tmp/browsers/.*')
mkdir -p $wanted; ln -sf $(command -v ffmpeg) $wanted/ffmpeg-linux"""
SAME_EVIDENCE = 'trace: "retain-on-failure", video: "retain-on-failure", screenshot: "only-on-failure"'


def job(site: Subject, image: str, arguments: list[str]) -> str:
    variables = [{"name": "SEAL_BASE_URL", "value": "http://site:8080"}]
    container = {"name": "tests", "image": image, "args": arguments, "env": variables}
    spec = {"backoffLimit": 0, "template": {"spec": {"restartPolicy": "Never", "containers": [container]}}}
    metadata = {"name": "job", "namespace": site.namespace}
    return json.dumps({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})


def add_job(site: Subject, build: str, arguments: list[str]) -> None:
    lines = f"docker_build('job', {build})\nk8s_yaml('job.json')\n"
    lines += "k8s_resource('job', auto_init=False, trigger_mode=TRIGGER_MODE_MANUAL)\n"
    site.write(
        {"job.json": job(site, "job", arguments), "Tiltfile": (site.root / "Tiltfile").read_text() + lines}
    )


def run_job(site: Subject) -> tuple[float, float]:
    """`tilt trigger`, until Tilt reports the new Job done. Gives the times of both."""
    session = find_session(site.project)
    assert session

    def status() -> dict:
        return (session.api.get("uiresources", "job") or {})["status"]

    before = status().get("k8sResourceInfo", {}).get("podName")
    started = time.time()
    command(["tilt", "trigger", f"--port={session.port}", "job"])()
    while True:
        now = status()
        assert now["runtimeStatus"] != "error", now
        pod = now.get("k8sResourceInfo", {})
        if pod.get("podName") not in (None, before) and now["runtimeStatus"] == "ok":
            return started, time.time()
        time.sleep(0.02)


@contextlib.contextmanager
def project(
    group: str, runner_type: str, files: dict[str, str], names: list[str], test: tuple[str, str]
) -> Iterator[Subject]:
    with tempfile.TemporaryDirectory() as scratch:
        site = new_site(Path(scratch) / "site")
        site.git("rm", "-rq", "outcomes/shell")
        site.runners({"name": group, "runner_type": runner_type})
        site.write({f"outcomes/{group}/{name}": text for name, text in files.items()})
        for name in names:
            site.write(
                {
                    f"outcomes/{group}/{name}/prompt.md": "# it greets\n",
                    f"outcomes/{group}/{name}/{test[0]}": test[1],
                }
            )
        try:
            yield site.commit()
        finally:
            tear_down(site)


def timed_project() -> contextlib.AbstractContextManager[Subject]:
    return project(
        "timed", "custom", {"Dockerfile": RUNNER_IMAGE, "runner.py": RUNNER}, NAMES, ("note.txt", "")
    )


def a_round(site: Subject) -> harness.Work:
    return command([SEAL, "outcomes", "run", "--all"], site.root)


def in_runner(site: Subject, group: str, script: str) -> harness.Work:
    where = [f"--namespace={site.namespace}", site.runner(group), "--container=runner"]
    prelude = "cd /seal/work/group; export HOME=/tmp SEAL_BASE_URL=http://site:8080;"
    return command(["kubectl", "exec", *where, "--", "sh", "-ec", prelude + script])


def within(work: str, ours: float, baseline: float, seconds: float) -> None:
    more = ours - baseline
    harness.row(
        work, ms(ours), ms(baseline), f"{more:+.2f} s", f"at most {seconds:g} s more", more <= seconds
    )


def overhead() -> None:
    with timed_project() as site:
        add_job(site, "'outcomes/timed'", ["--", *NAMES])
        with running(site.commit()):
            ours, reported, exited = [], [], []
            for _ in range(16):
                started = time.time()
                a_round(site)()
                took = time.time() - started
                began, ended = json.loads((site.root / "tests-results/outcomes/timed/runner.log").read_text())
                ours.append(took - (ended - began))
                started, done = run_job(site)
                began, ended = json.loads(site.kubectl("logs", "job/job"))
                reported.append(done - started - (ended - began))
                exited.append(began - started)
    seal, until_reported, until_exit = (statistics.median(times[1:]) for times in (ours, reported, exited))
    harness.faster(
        "a warm round's overhead, against a Job's until Tilt reports it done", seal, until_reported, 5
    )
    harness.faster("the same, against the Job's until its container exits", seal, until_exit, 2)


def edit() -> None:
    with project("api", "pytest", {}, NAMES[:1], ("test_it.py", PYTEST)) as site:
        image = "FROM python:3.13-slim\\nCOPY . /tests\\nWORKDIR /tests"
        add_job(site, f"'outcomes/api', dockerfile_contents='{image}'", ["python3", "-m", "pytest", "-q"])

        def after_an_edit(work: harness.Work) -> harness.Work:
            return lambda: (
                site.write({f"outcomes/api/{NAMES[0]}/test_it.py": f"{PYTEST}# {time.time()}\n"}),
                work(),
            )

        with running(site.commit()):
            times = medians(after_an_edit(a_round(site)), after_an_edit(lambda: run_job(site)))
    harness.faster("edit a test, then its verdict, against rebuilding and running a Job", *times, 4)


def pytest() -> None:
    names = [f"page/n{number:03}" for number in range(200)]
    with project("api", "pytest", {}, names, ("test_it.py", PYTEST)) as site, running(site):
        a_round(site)()
        bare = in_runner(site, "api", "python3 -m pytest -q -p no:cacheprovider --import-mode=importlib")
        within("200 pytest outcomes, against one bare `pytest`", *medians(a_round(site), bare, repeats=7), 1)


def playwright() -> None:
    names = [f"page/n{number:02}" for number in range(20)]
    configs = {
        "helpers/bare.config.ts": BARE_CONFIG.format(""),
        "helpers/evidence.config.ts": BARE_CONFIG.format(SAME_EVIDENCE),
    }
    with project("ui", "playwright", configs, names, ("it.spec.ts", SPEC)) as site:

        def bare(config: str, selections: list[str]) -> harness.Work:
            tests = "".join(f"node node_modules/@playwright/test/cli.js test {one};" for one in selections)
            return in_runner(
                site, "ui", f"{BARE_SETUP} cp helpers/{config}.config.ts playwright.config.ts; {tests}"
            )

        with running(site):
            a_round(site)()
            in_runner(site, "ui", BARE_SETUP + PROVIDE_FFMPEG)()
            ours, each, one, recording = medians(
                a_round(site), bare("bare", names), bare("bare", [""]), bare("evidence", [""]), repeats=3
            )
        harness.faster("20 Playwright outcomes, against one `playwright test` each", ours, each, 3)
        harness.at_most(
            "the same, against one bare `playwright test`, which records nothing", ours, one, 1.25
        )
        harness.at_most(
            "the same, against one that keeps a trace and a video, as Seal does", ours, recording, 1.25
        )
        site.write({"outcomes/ui/playwright.config.ts": 'export default { use: { trace: "off" } };'})
        with running(site, "--", "--record_outcome_video_on_failure", "false"):
            a_round(site)()
            times = medians(a_round(site), bare("bare", [""]), repeats=5)
        harness.at_most("the same with Seal's recording turned off, against the bare one", *times, 1.25)


def gate() -> None:
    with timed_project() as site:
        by_hand = """k8s_yaml([kustomize('k8s/dev'), 'job.json'])
docker_build('site', 'services/site')
docker_build('job', 'outcomes/timed')
local_resource('reset', 'sh services/site/reset.sh', resource_deps=['site'], allow_parallel=True)
k8s_resource('job', resource_deps=['reset'])
"""
        site.write({"by-hand.tilt": by_hand, "job.json": job(site, "job", ["--", *NAMES])}).commit()
        works = [[SEAL, "ci"], ["tilt", "ci", "--file=by-hand.tilt"]]
        times: list[list[float]] = [[], []]
        for _ in range(8):
            for words, taken in zip(works, times, strict=True):
                site.kubectl("delete", "deployments,jobs,pods,services,secrets", "--all")
                started = time.perf_counter()
                command([*words, f"--port={free_port()}"], site.root)()
                taken.append(time.perf_counter() - started)
    ours, baseline = (statistics.median(taken[1:]) for taken in times)
    within("`seal ci` with warm images, against `tilt ci` with a reset and a Job", ours, baseline, 1)


if __name__ == "__main__":
    harness.begin()
    for benchmark in (overhead, edit, pytest, playwright, gate):
        if benchmark.__name__ in sys.argv[1:] or not sys.argv[1:]:
            benchmark()
