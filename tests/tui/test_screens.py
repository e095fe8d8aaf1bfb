from tests.records import add_rounds
from tests.tui.driver import dashboard, piloted


@piloted
async def test_a_cycle_is_unmissable_and_the_loop_shows_the_two_changes(checkout):
    checkout.promises({"api/a/left": "grep -q left app.txt", "api/a/right": "grep -q right app.txt"})
    checkout.write({"app.txt": "left\n"}).commit().seal("outcomes", "run", "--all")
    checkout.write({"app.txt": "right\n"}).seal("outcomes", "run", "--all")
    checkout.seal("outcomes", "run", "api/a/left")
    checkout.write({"app.txt": "left again\n"}).seal("outcomes", "run", "--all")
    async with dashboard(checkout.project) as tui:
        await tui.sees("STOP  a cycle", "red 1→1→1", "PASS → FAIL  the application changed")
        await tui.press("2")
        await tui.sees(
            "pull against each other", "left: 7 of 10 rounds", "↳ partial, 1 red: api/a/left", "+left again"
        )
        assert "cycle  ✗  ▪  ✗" in tui.line("▌api/a/right")
        await tui.press("p", "p")
        await tui.sees("─ Round 2", "-left", "+right", "fixed    api/a/right", "broke    api/a/left")


@piloted
async def test_a_long_loop_shows_its_last_rounds_and_its_backstop(checkout):
    checkout.promises({"api/a/stuck": "false"})
    add_rounds(checkout.project, {"api/a/stuck": "F" * 120})
    async with dashboard(checkout.project, size=(80, 24), screen="loop") as tui:
        await tui.sees("STOP  120 rounds reach the backstop", "119 120")
        await tui.press("g")
        await tui.sees("─ Round 1 ", "  1   2   3")


@piloted
async def test_quarantines_are_shown_with_their_evidence(checkout):
    checkout.promises({"api/a/hides": "false", "api/a/mended": "true"})
    checkout.write(
        {f"outcomes/api/a/{name}/quarantine.md": f"{name} races\n" for name in ("hides", "mended")}
    )
    add_rounds(checkout.project, {"api/a/hides": "f" * 10, "api/a/mended": "p" * 10})
    async with dashboard(checkout.project, screen="quarantine") as tui:
        await tui.sees("hides races", "passed 0 of 10 runs", "may be hiding")
        assert "always fails" in tui.line("◇ api/a/hides")
        assert "ready to lift" in tui.line("◇ api/a/mended")


@piloted
async def test_a_mark_of_read_lasts_until_the_files_change(checkout):
    checkout.promises({"api/a/one": "test 1 = 1", "api/a/two": "test 2 = 2"}).commit()
    async with dashboard(checkout.project, screen="review", slug="api/a/two") as tui:
        await tui.sees("test 2 = 2", "0 of 2 read", "nobody must approve", "Unchanged since")
        await tui.press("n")
        await tui.says("This is the last")
        await tui.press("p")
        await tui.sees("test 1 = 1")
        await tui.press("m")
        await tui.sees("[x] one", "test 2 = 2")
    async with dashboard(checkout.project, screen="review") as tui:
        await tui.sees("[x] one", "1 of 2 read")
        checkout.write({"outcomes/api/a/one/test.sh": "true\n"})
        await tui.sees("[ ] one", "0 of 2 read", "-test 1 = 1", "+true")


@piloted
async def test_touched_steps_through_what_the_change_reaches(checkout):
    checkout.promises(dict.fromkeys(("api/a/gone", "api/a/muted", "api/a/same"), "true")).commit()
    checkout.git("rm", "-r", "outcomes/api/a/gone")
    checkout.write({"outcomes/api/a/muted/quarantine.md": "It races.\n"})
    async with dashboard(checkout.project, size=(80, 24), screen="review", touched=True) as tui:
        await tui.sees("In this change: promise deleted", "newly quarantined", "0 of 2 read")
        assert "api/a/same" not in tui.text
        await tui.press("t")
        await tui.sees("api/a/same")


@piloted
async def test_touched_opens_on_a_file_that_steers_the_gate(checkout):
    checkout.promises({"api/a/one": "true"}).commit()
    checkout.promises({"api/a/one": "false"}).write({".gitattributes": "*.sh eol=crlf\n"})
    async with dashboard(checkout.project, screen="review", touched=True) as tui:
        await tui.sees("In this change: steers the gate", "added .gitattributes", "+*.sh eol=crlf")
        await tui.press("m")
        await tui.sees("1 of 2 read", "In this change: test changed")


@piloted
async def test_findings_follow_the_files_and_open_at_their_line(checkout, tmp_path, monkeypatch):
    checkout.promises({"api/a/one": "true"}).write({"CODEOWNERS": "* @team\n"}).commit()
    checkout.write({"../editor": f'#!/bin/sh\necho "$@" > {tmp_path}/opened\nprintf "A=1\\n" > "$3"\n'})
    monkeypatch.setenv("VISUAL", f"{tmp_path}/editor --wait")
    async with dashboard(checkout.project, screen="checks") as tui:
        await tui.sees("No findings", "✓ credentials")
        checkout.write({"outcomes/api/.env": "A=a-literal-password\nnot a line\n"})
        await tui.sees("✗ credentials", "─ outcomes/api/.env:2")
        assert "a-literal-password" not in tui.text
        await tui.press("e")
        await tui.sees("No findings")
    assert (tmp_path / "opened").read_text() == f"--wait +2 {checkout.root}/outcomes/api/.env\n"
