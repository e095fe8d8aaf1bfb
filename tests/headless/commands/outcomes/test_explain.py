import json
import os
import shutil

import pytest

from seal.engine.results.reading import read_results
from seal.headless.explanations import preview_failures
from tests.engine.runners.programs import Group
from tests.evidence import PNG, SLUG, STORE, TRACEBACK, leave, run_suite
from tests.mcp.support import start


@pytest.fixture
def failed(checkout):
    run_suite(checkout, {SLUG: "echo 'wanted 200'; exit 1"})
    return checkout


def explain(checkout, *flags, slug=SLUG):
    ran = checkout.seal("outcomes", "explain", slug, *flags)
    assert ran.code == 0, ran.err
    return ran


def sections(checkout):
    return {section["title"]: section["body"] for section in explain(checkout, "--json").json["sections"]}


def test_a_real_pytest_failure_leads_to_the_test_and_to_the_application(checkout, tmp_path):
    test = {"items/done/test_done.py": "def test_done():\n    status = 500\n    assert status == 200\n"}
    checkout.write({f"outcomes/api/{name}": text for name, text in test.items()})
    run_suite(checkout, {SLUG: "false"})
    left = Group("pytest", tmp_path / "pod", test).run()["items/done"]
    leave(checkout, {name: left.read(name) for name in ("log.txt", "junit.xml")})
    leave(checkout, {"services/api.log": f"GET / 200\n{TRACEBACK}PATCH /7 500\n", "trace.zip": b"PK\0\0"})
    leave(checkout, {"services/web.log": "GET /page 200\n", "services/db.log": "ready\nERROR: no table\n"})
    leave(checkout, {"cluster-events.txt": "api-1: the container api restarted during this run\n"})

    document = explain(checkout, "--json").json
    assert [(place["path"], place["line"], place["code"]) for place in document["places"]] == [
        ("services/api/src/store.py", 2, "return items[number]"),
        (f"outcomes/{SLUG}/test_done.py", 3, "assert status == 200"),
    ]
    assert document["command"] == f"seal outcomes run {SLUG}"
    assert document["outcomes"][0]["verdict"] == "FAIL"
    assert all((checkout.root / path).is_file() for path in document["outcomes"][0]["evidence"])
    said = sections(checkout)
    assert f"assert 500 == 200 (outcomes/{SLUG}/test_done.py:3)" in said["What failed"]
    assert said["Traceback from api"] == TRACEBACK.strip()
    assert said["Errors that db logged"] == "ERROR: no table"
    assert said["The last lines that web logged"] == "GET /page 200"
    assert "restarted" in said["Restarts and warning events"]
    assert f"show-trace tests-results/outcomes/{SLUG}/trace.zip" in said["Evidence"]
    assert all(title in explain(checkout).out for title in said)


def test_a_page_error_leads_to_its_script(failed):
    failed.write({"services/web/static/app.js": "\nitem.key.id;\n"})
    error = "TypeError: no key\n    at onclick (http://web:8080/app.js:2:10)"
    leave(failed, {"log.txt": f"FAILED t\nwhy\n\nOutput:\nRUN t\n[page] {error}\nhello\n"})
    said = sections(failed)
    assert said["Errors in the page"] == error
    assert said["Where to look"] == "services/web/static/app.js:2  item.key.id;"
    assert said["What the test printed"] == "hello"
    assert "changed since, so lines may have moved: services/web/static/app.js" in said["Verdict"]


@pytest.mark.parametrize("files", [["App.tsx"], ["app.js", "vite.config.ts"]])
def test_a_script_that_was_compiled_as_served_is_named_only_by_its_source_map(failed, files):
    failed.write({f"services/web/{name}": "one\ntwo\nthree\n" for name in files})
    script = f"http://localhost:5173/{files[0]}"
    log = f"FAILED t\nwhy\n\nOutput:\n[page] TypeError: no key\n    at show ({script}?t=1:3:10)\n"
    leave(failed, {"log.txt": log})
    assert "Where to look" not in sections(failed)
    leave(failed, {"log.txt": f"{log}[source] {script}?t=1:3:10 is {script}:1:4\n"})
    said = sections(failed)
    assert said["Where to look"] == f"services/web/{files[0]}:1  one" and "What the test printed" not in said


def test_another_runners_words_and_then_its_groups_log(failed):
    assert "wanted 200" in sections(failed)["The runner's log.txt"]
    junit = '<testsuite><testcase name="t"><failure message="got 500"/></testcase></testsuite>'
    leave(failed, {"log.txt": None, "junit.xml": junit, "curl.out": "refused", "dump.bin": bytes(900)})
    said = sections(failed)
    assert (said["What failed"], said["The runner's curl.out"]) == ("FAILED t\ngot 500", "refused")
    assert "The runner's dump.bin" not in said
    leave(failed, {"junit.xml": None, "curl.out": None})
    assert "wanted 200" in next(body for title, body in sections(failed).items() if "runner.log" in title)


def test_an_mcp_grade_shows_the_checks_that_lost_it(checkout):
    config = {"start": start("any-tool", "any-method"), "fail_under": "A"}
    runner = {"name": "api", "runner_type": "mcp"}
    checkout.write({f"outcomes/{SLUG}/prompt.md": "# it grades A", f"outcomes/{SLUG}/seal-mcp.yaml": config})
    checkout.write({"outcomes/seal-test-config.json": {"runner": [runner]}}).seal("outcomes", "run", "--all")
    graded = json.loads((checkout.root / f"tests-results/outcomes/{SLUG}/report.json").read_text())
    check = next(check for check in graded["checks"] if check["id"] == "unknown-tool")
    said = sections(checkout)["What failed"]
    assert said.startswith(f"Grade {graded['grade']} ") and "it must reach A" in said
    assert f"fail unknown-tool: {check['summary']}" in said and check["evidence"][0]["message"] in said
    leave(checkout, {"report.json": '{"of another kind": 1}'})
    assert "of another kind" in sections(checkout)["The runner's report.json"]


def test_huge_binary_and_escape_laden_evidence_makes_one_harmless_packet(failed, tmp_path):
    noise = "".join(f"\x1b]0;title\x07\x1b[2J é line {n} {'x' * (n % 900)}\r\n" for n in range(300))
    leave(failed, {f"services/s{n}.log": noise + TRACEBACK * 3 for n in range(8)})
    leave(failed, {"cluster-events.txt": noise, **{f"shot-{n}.png": PNG for n in range(200)}})
    leave(
        failed, {"log.txt": f"FAILED t\n{noise}\n\nOutput:\n[page] {noise}", "services/api.log": "up\n" * 99}
    )
    failed.write({f"outcomes/{SLUG}/prompt.md": f"# done\n\n{noise}"})
    results = failed.root / "tests-results/outcomes" / SLUG
    with (results / "services/api.log").open("r+") as log:
        log.seek(2 << 30)
        log.write("GET / 200\n" * 60_000 + TRACEBACK)
    os.mkfifo(results / "services/a-pipe.log")
    (tmp_path / "private").write_text("ERROR private words")
    (results / "services/a-link.log").symlink_to(tmp_path / "private")

    out = explain(failed).out
    assert len(out.encode()) <= 8192 and "\x1b" not in out and "\0" not in out and "private" not in out
    assert "Traceback from api" in out and "KeyError: 7" in out and f"seal outcomes run {SLUG}" in out
    assert len(explain(failed, "--json").out) < 12_000


def test_confirming_and_the_round_that_broke_it(checkout, tmp_path):
    once = f"grep -q items services/api/src/store.py || ! mkdir {tmp_path}/failed-once"
    run_suite(checkout, {SLUG: "grep -q items services/api/src/store.py", "api/items/flaky": once})
    checkout.write({"services/api/src/store.py": STORE.replace("items", "things")})
    checkout.seal("outcomes", "run", "--all", "--confirm")
    said = sections(checkout)
    assert said["Verdict"].startswith("FAIL (confirmed)") and "failed again" in said["Verdict"]
    assert "services/api/src/store.py\nSee the edits: seal outcomes loop --diff 1" in said["When it broke"]
    assert f"{SLUG}.first-run/" in said["Evidence"]
    flaky = explain(checkout, slug="api/items/flaky").out
    assert "FAIL (not confirmed)" in flaky and "seal outcomes diagnose api/items/flaky" in flaky


def test_results_from_another_machine_are_not_explained_by_this_ones_rounds(failed, tmp_path):
    shutil.copytree(failed.root / "tests-results", tmp_path / "artifact")
    shutil.rmtree(failed.root / ".workspace")
    failed.seal("outcomes", "run", "--all")
    assert "When it broke" in explain(failed).out
    out = explain(failed, "--results-dir", str(tmp_path / "artifact")).out
    assert "wanted 200" in out and "When it broke" not in out
    mistyped = failed.seal("outcomes", "explain", SLUG, "--results-dir", "artefact", "--json")
    assert mistyped.code == 1 and "--results-dir" in mistyped.json["error"]["fix"]


def test_every_other_state_says_what_it_means_and_what_to_do(checkout):
    checkout.write({"outcomes/api/a/excused/quarantine.md": "The sandbox is down."})
    run_suite(checkout, {"api/a/holds": "true", "api/a/excused": "false", "api/a/wish": None})
    assert "PASS\n  It passed" in explain(checkout, slug="api/a/holds").out
    assert "The sandbox is down." in explain(checkout, slug="api/a/excused").out
    assert "seal outcomes translate api/a/wish" in explain(checkout, slug="api/a/wish").out
    checkout.promises({"api/a/new": "true"}).write({"services/api/src/store.py": ""})
    assert "no verdict: it has not run" in explain(checkout, slug="api/a/new").out
    stale = explain(checkout, slug="api/a/holds").out
    assert "PASS (stale)" in stale and "services/api/src/store.py" in stale and "It passed" not in stale
    assert checkout.seal("outcomes", "explain", "api/a/absent").code == 1


def test_a_failing_run_previews_its_first_failures_on_stderr(checkout, capsys):
    run_suite(checkout, {SLUG: "false", "api/z/holds": "true", **{f"api/z/n{n}": "false" for n in range(4)}})
    leave(checkout, {"services/api.log": TRACEBACK})
    preview_failures(checkout.tree, read_results(checkout.tree))
    out, err = capsys.readouterr()
    assert not out and "services/api/src/store.py:2" in err and "KeyError: 7" in err
    assert err.count("The rest: seal outcomes explain") == 3 and "the other 2" in err
