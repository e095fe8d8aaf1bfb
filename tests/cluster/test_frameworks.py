"""The `pytest` and `playwright` runners in their pods, and what a failure leaves."""

import json
import os

import pytest

from tests.cluster.test_gate import STORE

IMPORTS = 'import { expect, test } from "@playwright/test";\n'
TESTS = {
    "api": {
        "a-passes": "def test_it(me):\n    assert me.items() is not None\n",
        "b-fails": "def test_it():\n    assert 1 + 1 == 3\n",
        "c-skips": "import pytest\n\n\ndef test_it():\n    pytest.skip('not today')\n",
        "d-hangs": "import threading\n\n\ndef test_it():\n    threading.Event().wait()\n",
        "e-crashes": "import os\n\n\ndef test_it():\n    os._exit(9)\n",
        "f-does-not-load": "import no_such_module\n",
        "g-passes-too": "def test_it(stranger):\n    assert stranger.call('GET', 'health')[0] == 200\n",
    },
    "ui": {
        "a-passes": 'test("it", async ({ page }) => { await page.goto("/"); });',
        "b-fails": 'test("it", async ({ page }) => { await page.goto("/"); expect(await page.title()).toBe("no"); });',
        "c-skips": 'test.skip("it", async () => {});',
        "d-hangs": 'test("it", async () => { for (;;); });',
        "e-crashes": 'test("it", async () => { process.kill(process.ppid, "SIGKILL"); for (;;); });',
        "f-does-not-load": 'import "./no-such-module";',
        "g-passes-too": 'test("it", async ({ page }) => { await page.goto("/"); });',
    },
}


@pytest.mark.parametrize(("group", "runner", "seconds"), [("api", "pytest", 3), ("ui", "playwright", 12)])
def test_a_failure_skip_hang_or_crash_costs_only_its_own_outcome(todo_up, group, runner, seconds):
    todo = todo_up
    for name, text in TESTS[group].items():
        file, content = ("test_it.py", text) if group == "api" else ("it.spec.ts", IMPORTS + text)
        todo.write(
            {
                f"outcomes/{group}/zoo/{name}/prompt.md": "# it\n",
                f"outcomes/{group}/zoo/{name}/{file}": content,
            }
        )
    todo.edit("outcomes/seal-test-config.json", f'"{runner}"', f'"{runner}", "timeout_seconds": {seconds}')
    ran = todo.round(f"{group}/zoo")
    outcomes = {outcome["slug"].rpartition("/")[2]: outcome for outcome in ran.json["outcomes"]}
    verdicts = [outcome["verdict"] for outcome in outcomes.values()]
    assert verdicts == ["PASS", "FAIL", "no verdict", "no verdict", "no verdict", "FAIL", "PASS"], ran.out
    assert "timed out" in outcomes["d-hangs"]["reason"]
    assert "exited" in outcomes["e-crashes"]["reason"]
    left = {os.path.basename(path) for path in outcomes["b-fails"]["evidence"]}
    assert left >= {
        "log.txt",
        "junit.xml",
        *(["screenshot.png", "video.webm", "trace.zip"] if group == "ui" else []),
    }


def test_an_edited_test_needs_no_image_build(todo_up):
    todo, slug = todo_up, "api/items/done-is-remembered"
    assert todo.round(slug).code == 0
    pods = todo.kubectl("get", "pods", "--output=name")
    ran = todo.edit(f"outcomes/{slug}/test_done.py", "== 200", "== 201").round(slug)
    assert ran.verdicts == {slug: "FAIL"}
    assert "build" not in ran.err
    assert todo.kubectl("get", "pods", "--output=name") == pods


def test_explain_leads_to_the_faulty_line_of_the_api(todo_up):
    todo, slug = todo_up, "api/items/done-is-remembered"
    todo.edit(STORE, "SET done = ?", "SET finished = ?")
    line = next(
        n for n, text in enumerate((todo.root / STORE).read_text().splitlines(), 1) if "finished" in text
    )
    ran = todo.spawn("outcomes", "run", "api")
    assert "no such column: finished" in ran.err
    packet = todo.spawn("outcomes", "explain", slug).out
    assert f"{STORE}:{line}" in packet
    assert len(packet.encode()) < 9000


def test_explain_leads_to_the_faulty_line_of_the_page(todo_up):
    todo, slug, script = todo_up, "ui/list/the-delete-button-deletes", "services/web/src/static/app.js"
    todo.edit(script, 'api("DELETE", `items/${item.id}`)', 'api("DELETE", `items/${entry.item.id}`)')
    line = next(
        n for n, text in enumerate((todo.root / script).read_text().splitlines(), 1) if "entry.item" in text
    )
    assert todo.round(slug).verdicts == {slug: "FAIL"}
    packet = json.dumps(todo.spawn("outcomes", "explain", "--json", slug).json)
    assert "Cannot read properties of undefined" in packet
    assert f"{script}:{line}" in packet


def test_vet_finds_the_examples_tests_sound_and_an_empty_one_not(todo_up):
    empty = {
        "outcomes/api/zoo/empty/prompt.md": "# it\n",
        "outcomes/api/zoo/empty/test_it.py": "def test_it(): ...\n",
    }
    ran = todo_up.write(empty).spawn("outcomes", "vet", "--json")
    findings = {outcome["slug"]: outcome["finding"] for outcome in ran.json["outcomes"]}
    assert findings.pop("api/zoo/empty") == "cannot-fail"
    assert list(findings.values()) == ["can-fail"] * 8


def test_debug_runs_one_translation_here_and_records_nothing(todo_up):
    todo, slug = todo_up, "api/items/done-is-remembered"
    todo.round(slug)
    before = (
        todo.spawn("outcomes", "history", "--json", slug).json,
        todo.spawn("outcomes", "run", "--json").json,
    )
    ran = todo.spawn("outcomes", "debug", slug, "--", "-v")
    assert ran.code == 0, ran.out + ran.err
    assert "test_done_is_remembered PASSED" in ran.out
    assert "against http://localhost:" in ran.err
    assert before == (
        todo.spawn("outcomes", "history", "--json", slug).json,
        todo.spawn("outcomes", "run", "--json").json,
    )
    assert todo.git("status", "--porcelain", "--ignored", "outcomes") == ""
