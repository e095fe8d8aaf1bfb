import re
import shutil
import signal
import sys
from dataclasses import replace

import pytest

from seal.engine.project import find_project
from seal.engine.record.store import Vetting, open_record
from seal.engine.results.directory import ResultsDirectory
from seal.engine.tree.digest import Digests
from tests.tui.driver import dashboard, gated, piloted

HOLDS_IF_FIXED = "grep -q fixed app.txt || { echo 'the total was 3' >&2; exit 1; }"


def shop(checkout):
    promises = {"api/cart/adds": "true", "api/cart/totals": HOLDS_IF_FIXED, "ui/page/loads": "true"}
    return checkout.write({"app.txt": "broken"}).promises(promises).commit()


@piloted
async def test_the_dashboard_the_text_and_the_json_agree_on_every_verdict(checkout, tmp_path):
    once = tmp_path / "once"
    scripts = {"passes": "true", "fails": "false", "held-apart": "false", "edited": "true", "unwritten": None}
    scripts["flakes"] = f"test -e {once} || ! touch {once}"
    checkout.write({"app.txt": "1"}).promises({f"api/all/{name}": test for name, test in scripts.items()})
    checkout.write({"outcomes/api/all/held-apart/quarantine.md": "It races.\n"}).commit()
    checkout.seal("outcomes", "run", "--all", "--confirm")
    checkout.write({"outcomes/api/all/edited/test.sh": "true # changed\n", "app.txt": "2"})
    checkout.seal("outcomes", "run", "api/all/passes")
    checkout.promises({"api/all/aged": "true"})
    checkout.write({"app.txt": "1"}).seal("outcomes", "run", "api/all/aged")
    checkout.write({"app.txt": "2"})

    printed = dict(
        line.split("  api/all/")[::-1]
        for line in checkout.seal("outcomes", "run").out.split("\n")
        if "  api/" in line
    )
    labels = {rest.split()[0]: label.strip() for rest, label in printed.items()}
    assert labels == {
        "aged": "PASS (stale)",
        "edited": "no verdict",
        "fails": "FAIL (confirmed)",
        "flakes": "FAIL (not confirmed)",
        "held-apart": "FAIL (quarantined)",
        "passes": "PASS",
        "unwritten": "no test yet",
    }
    async with dashboard(checkout.project) as tui:
        await tui.sees("RED", "unwritten")
        rows = [line[:80] for line in tui.text.splitlines() if line.startswith("│")]
        for outcome in checkout.seal("outcomes", "run", "--json").json["outcomes"]:
            row = next(row for row in rows if row[7:].startswith(outcome["headline"]))
            shown = re.search(r"(PASS|FAIL|no verdict|no test yet)( \([a-z ]+\))*", row)
            assert shown[0] == labels[outcome["slug"].rpartition("/")[2]]
            assert shown[1] == outcome["verdict"]


@piloted
async def test_it_opens_on_the_first_failure_with_the_packet_of_explain(checkout):
    shop(checkout).seal("outcomes", "run", "--all")
    tree = checkout.tree
    with open_record(checkout.project) as record:
        test = Digests(tree).of(tree.outcomes["api/cart/totals"])
        record.save_diagnosis("api/cart/totals", test, "broken", "It failed 5 of 5 times.")
        record.save_vetting(Vetting("api/cart/totals", "can-fail", "of an older test"), "another digest")
    sections = checkout.seal("outcomes", "explain", "api/cart/totals", "--json").json["sections"]
    async with dashboard(checkout.project) as tui:
        await tui.sees("✗ RED", "1 failed", "2 passed", "round 1 of 10", "the total was 3")
        await tui.sees(*(section["title"] for section in sections[1:]), "broken: It failed 5 of 5 times.")
        assert "of an older test" not in tui.text
        await tui.press("l")
        await tui.sees("log.txt", "the total was 3")
        await tui.press("]")
        await tui.sees("ok - cart/adds")
        await tui.press("/", *"totals", "enter")
        await tui.loses("ok - cart/adds")
        await tui.press("escape")
        await tui.sees("Promises")


@piloted
async def test_it_follows_another_process_verdict_by_verdict_and_never_cancels_it(checkout, tmp_path):
    waits, gate, _ = gated(tmp_path)
    checkout.write({"app.txt": "1"}).promises(
        {"api/a/first": "true", "api/a/second": waits, "api/a/third": "true"}
    )
    async with dashboard(checkout.commit().project) as tui:
        await tui.sees("NOT RUN", "No results yet")
        with checkout.start("outcomes", "run", "--all") as run:
            try:
                await tui.sees("RUNNING", "1/3", "1 passed", "queued")
                await tui.until(lambda: "running" in tui.line(" second "))
                await tui.press("x")
                await tui.says("Another process started this run")
            finally:
                gate.touch()
            await tui.sees("✓ GREEN", "3 passed")
        assert run.returncode == 0
        checkout.write({"app.txt": "2"})
        await tui.sees("~ STALE", "PASS (stale)", "Changed since these results: app.txt")


@piloted
async def test_a_killed_run_is_noticed_and_is_not_green(checkout, tmp_path):
    waits, _, pid = gated(tmp_path)
    checkout.promises({"api/a/first": "true", "api/a/second": waits})
    checkout.write({"outcomes/api/a/second/quarantine.md": "It hangs.\n"}).commit()
    async with dashboard(checkout.project) as tui:
        with checkout.start("outcomes", "run", "--all") as run:
            await tui.until(lambda: pid.exists() and "1/2" in tui.text)
            run.send_signal(signal.SIGKILL)
        await tui.sees("✗ RED", "The last run was killed after 1 of 2 verdicts")
    assert checkout.seal("outcomes", "run").code == 1


@piloted
async def test_getting_around_the_tree(checkout):
    shop(checkout).write({"outcomes/ui/page/loads/test.sh": "false\n", "app.txt": "fixed"})
    checkout.seal("outcomes", "run", "--all")
    async with dashboard(checkout.project, size=(80, 24)) as tui:
        await tui.sees("─ ui/page/loads")
        await tui.press("s")
        assert tui.text.index("▾ ui") < tui.text.index("▾ api")
        await tui.press("left", "left")
        await tui.sees("▸ page  ✗1")
        await tui.press("/", *"tot", "enter")
        await tui.sees("Promises /tot", "totals")
        assert "adds" not in tui.text
        await tui.press("escape")
        await tui.sees("adds")
        await tui.press("G", "enter")
        await tui.loses("Promises")
        await tui.sees("✗ RED", "─ api/cart/totals")
        await tui.press("escape", "m")
        await tui.says("works on Review")
        await tui.press("]")
        await tui.sees("Red over rounds")
        await tui.press("[", "[")
        await tui.sees("Findings")
        await tui.click("#top", 3, 0)
        await tui.press("T", "?")
        await tui.sees("seal outcomes run --all")
        assert not tui.app.current_theme.dark


@piloted
async def test_markup_escapes_and_binary_files_stay_harmless_text(checkout):
    hostile = "[/api/todos] [bold]x \x1b[31m\x1b]0;title\x07\x00\u202e"
    noisy = "printf '[/log] \\033[2J\\377\\n' >&2; head -c 300000 /dev/zero | tr '\\0' y >&2; echo '[red]' >&2; false"
    checkout.promises({"api/[a]/odd": noisy})
    checkout.write({"outcomes/api/[a]/odd/prompt.md": f"# {hostile}\n\n{'long ' * 50_000}\n"})
    checkout.write({"outcomes/api/[a]/odd/quarantine.md": hostile, "outcomes/api/[a]/odd/z.bin": b"\0\xff"})
    checkout.commit().seal("outcomes", "run", "--all")
    checkout.write({"tests-results/outcomes/api/[a]/odd/shot.png": b"\x89PNG\0\x1b[2J"})
    async with dashboard(checkout.project) as tui:
        for keys, expected in (
            ([], ["[/api/todos] [bold]x", "api/[a]/odd", "Evidence"]),
            (["l"], ["[/log]"]),
            (["]"], ["(binary, 9 bytes"]),
            (["escape", "2"], ["api/[a]/odd"]),
            (["3"], ["Reason", "[/api/todos]"]),
            (["4"], ["[/api/todos]", "binary, not shown"]),
            (["5"], ["outcomes/api/[a]"]),
        ):
            await tui.press(*keys)
            await tui.sees(*expected)
            assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", tui.text)


@piloted
async def test_a_broken_config_or_record_is_a_message_until_it_is_mended(checkout):
    shop(checkout).write({"app.txt": "fixed"}).seal("outcomes", "run", "--all")
    config = (checkout.root / "outcomes/seal-test-config.json").read_text()
    checkout.write({".workspace/seal/record.sqlite": "not a database" * 100})
    async with dashboard(checkout.project) as tui:
        await tui.sees("GREEN", "Earlier runs are left out")
        checkout.write({"outcomes/seal-test-config.json": config[:20]})
        await tui.sees("! UNKNOWN", "seal-test-config.json", "totals")
        assert "PASS" not in tui.text
        for screen in "23451":
            await tui.press(screen)
        checkout.write({"outcomes/seal-test-config.json": config})
        await tui.sees("GREEN")


@piloted
async def test_a_problem_with_the_run_is_red_whatever_its_verdicts(checkout):
    shop(checkout).write({"app.txt": "fixed"}).seal("outcomes", "run", "--all")
    results, problem = ResultsDirectory(checkout.project.results_dir), "api restarted during the run."
    results.save_run(replace(results.run(), problems=[problem]))
    with open_record(checkout.project) as record:
        record.update_run(1, problem=problem)
    assert checkout.seal("outcomes", "run").code == 1
    async with dashboard(checkout.project) as tui:
        await tui.sees("✗ RED", "3 passed", f"! {problem}")
        await tui.press("2")
        await tui.sees("0 red, but not green")


@pytest.mark.skipif(sys.platform == "darwin", reason="its file system allows no such name")
@piloted
async def test_a_name_that_is_no_text_crashes_no_screen(checkout):
    checkout.promises({"api/a/fine": "true"})
    for name in ("prompt.md", "test.sh", "quarantine.md"):
        checkout.write({f"outcomes/api/a/caf\udce9/{name}": "# coffee\n\nhot\n"})
    async with dashboard(checkout.project) as tui:
        await tui.sees("coffee")
        await tui.press("2", "3", "4")
        await tui.sees("can't encode", "0 of 2 read")
        await tui.press("5")
        await tui.sees("outcomes/api/a/caf")


@piloted
async def test_an_empty_project_says_what_is_missing_and_picks_it_up(checkout):
    checkout.write({"Tiltfile": "", "services/web/Dockerfile": ""})
    async with dashboard(checkout.project, size=(80, 24)) as tui:
        await tui.sees("NO TESTS", "No Tilt session", "No promises yet")
        for key in "rlyQefx":
            await tui.press(key)
        assert not (checkout.root / ".workspace").exists()
        checkout.promises({"api/a/brand-new": None})
        await tui.sees("brand new", "no test yet")


@piloted
async def test_an_artifact_is_only_looked_at(checkout, tmp_path):
    shop(checkout).write({"artifact/outcomes/api/cart/totals/passed": "0\n"})
    artifact = shutil.move(checkout.root / "artifact", tmp_path)
    before = sorted(tmp_path.rglob("*"))
    async with dashboard(find_project(start=checkout.root, results_dir=str(artifact))) as tui:
        await tui.sees("1 failed", "Looking at the results in", "unstamped")
        await tui.press("a")
        await tui.says("only being looked at")
        await tui.press("2")
        await tui.sees("holds one run and no loop")
    assert sorted(tmp_path.rglob("*")) == before
