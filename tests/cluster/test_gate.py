"""`seal ci` on the example."""

import base64
import json
import os
import threading
import urllib.request
from pathlib import Path

from tests.cluster.subjects import running, without_browser

STORE = "services/api/src/store.py"
DELETES, FORGETS = '"DELETE FROM items WHERE id = ?"', '"SELECT 1 FROM items WHERE id = ?"'
PROMISE = "api/items/deleting-is-permanent"


def test_the_example_is_green_and_its_secret_reaches_only_the_pod(todo):
    argument_lists, over = set(), threading.Event()

    def watch_argument_lists():
        while not over.wait(0.01):
            for pid in filter(str.isdigit, os.listdir("/proc")):
                try:
                    argument_lists.add(Path(f"/proc/{pid}/cmdline").read_bytes())
                except OSError:
                    continue

    # A failing test and a service that both print the secret give it every chance to leak.
    todo.write(
        {
            "outcomes/api/items/it-leaks/prompt.md": "# it leaks\n",
            "outcomes/api/items/it-leaks/quarantine.md": "It fails on purpose.\n",
            "outcomes/api/items/it-leaks/test_leak.py": "import os\n\n\ndef test_leak(me):\n"
            "    me.call('GET', os.environ['ACCOUNT_PASSWORD'])\n"
            "    raise RuntimeError(os.environ['ACCOUNT_PASSWORD'])\n",
        }
    )
    watcher = threading.Thread(target=watch_argument_lists)
    watcher.start()
    try:
        ran = todo.ci()
    finally:
        over.set()
        watcher.join()

    assert ran.code == 0, ran.out + ran.err
    assert "8 passed, 1 quarantined, 1 no test yet" in ran.out
    secret = (Path(os.environ["TODO_STORE"]) / "dev/account-password").read_text()
    assert todo.kubectl("exec", "deploy/api", "--", "sh", "-c", "echo $ACCOUNT_PASSWORD").strip() == secret
    evidence = todo.root / "tests-results/outcomes/api/items/it-leaks"
    assert "RuntimeError: ***" in (evidence / "log.txt").read_text()
    assert "GET /api/*** 404" in (evidence / "services/api.log").read_text()
    files = [path.read_bytes() for path in todo.root.rglob("*") if path.is_file()]
    for spelling in (secret.encode(), base64.b64encode(secret.encode())):
        assert not any(spelling in text for text in (*files, *argument_lists, (ran.out + ran.err).encode()))
    assert todo.git("status", "--porcelain") == "?? outcomes/api/items/it-leaks/\n"
    assert todo.spawn("outcomes", "run").code == 0


def test_a_bug_is_red_straight_after_a_green_run_and_after_a_session_synced_its_fix(todo):
    without_browser(todo)
    assert todo.ci().code == 0

    todo.edit(STORE, DELETES, FORGETS)
    ran = todo.ci()
    assert ran.code == 1
    assert PROMISE in ran.err.splitlines()[-1]

    with running(todo):
        assert todo.round().verdicts[PROMISE] == "FAIL"
        todo.edit(STORE, FORGETS, DELETES)
        assert todo.round().code == 0
    todo.edit(STORE, DELETES, FORGETS)
    assert DELETES in todo.kubectl("exec", "deploy/api", "--", "cat", "src/store.py")
    ran = todo.ci()
    assert ran.code == 1
    assert PROMISE in ran.err.splitlines()[-1]


def test_service_tests_run_between_two_resets_and_their_reports_decide(todo):
    without_browser(todo)
    ran = todo.ci("--", "--build_type", "test")
    assert ran.code == 0, ran.out + ran.err
    steps = [
        line.split()[-1] for line in ran.err.splitlines() if " for seal_tests" in line or "the reset" in line
    ]
    assert steps == ["api", "seal_tests_run_api", "seal_tests_verdict_api", "api"]
    assert "test_a_title_is_trimmed" in (todo.root / "tests-results/api/api.xml").read_text()

    todo.edit(STORE, "ORDER BY id", "ORDER BY id DESC")
    ran = todo.ci("--", "--build_type", "test")
    assert ran.code == 1
    assert "The tests of api did not pass" in ran.err
    assert "test_items_come_in_the_order_they_were_added" in ran.err


def test_another_overlay_ships_runtime_images_and_publishes_them(todo):
    without_browser(todo)
    arguments = ("--credentials_env", "prod", "--", "--k8s_overlay", "prod", "--build_type=runtime")
    ran = todo.ci(*arguments, "--publish_images", env={"SEAL_BUILD_ID": "7", "SEAL_IMAGE_TAG": "main"})
    assert ran.code == 0, ran.out + ran.err
    assert todo.kubectl("get", "deploy/web", "--output=jsonpath={.status.readyReplicas}") == "2"
    assert todo.kubectl("exec", "deploy/api", "--", "ls") == "src\n"
    secret = (Path(os.environ["TODO_STORE"]) / "prod/session-key").read_text()
    assert todo.kubectl("exec", "deploy/api", "--", "sh", "-c", "echo $SESSION_KEY").strip() == secret
    for service in ("api", "web"):
        assert "7-main" in registry_tags(service)


def registry_tags(name):
    with urllib.request.urlopen(f"http://localhost:5000/v2/{name}/tags/list") as reply:
        return json.load(reply)["tags"]
