import pkgutil
from dataclasses import replace
from importlib import import_module

import pytest

import seal.tui
from seal.engine.project import find_project
from seal.tui.app import SealApp
from seal.tui.keys import ACTIONS, SECTIONS, VIEWS
from seal.tui.shell import SCREENS
from tests.tui.driver import dashboard, gated, has_ended, piloted


def test_each_key_is_one_action_and_each_screen_has_its_view():
    assert len(ACTIONS) == sum(map(len, SECTIONS.values()))
    assert tuple(VIEWS) == SCREENS


def test_each_binding_names_a_method():
    """Textual takes a binding's action only as a string, which mypy cannot check."""
    modules = [import_module(found.name) for found in pkgutil.walk_packages(seal.tui.__path__, "seal.tui.")]
    owners = {
        c for m in modules for c in vars(m).values() if isinstance(c, type) and c.__module__ == m.__name__
    }
    bound = [(owner, binding.action) for owner in owners for binding in vars(owner).get("BINDINGS", ())]
    assert len(bound) > len(ACTIONS)
    for owner, action in bound:
        on_app, _, name = action.partition("(")[0].rpartition(".")
        assert hasattr(SealApp if on_app else owner, f"action_{name}"), (owner, action)


@piloted
async def test_the_keys_that_run_tests_are_headless_commands(checkout):
    checkout.promises({"api/a/fails": "false", "api/b/passes": "true"}).commit()
    async with dashboard(checkout.project) as tui:
        await tui.press("G", "r")
        await tui.finishes("seal outcomes run api/b/passes", 0)
        await tui.sees("1 passed", "The last run was partial")
        await tui.press("a")
        await tui.finishes("seal outcomes run --all", 1)
        await tui.sees("round 1 of 10")
        await tui.press("f")
        await tui.finishes("seal outcomes run --failed", 1)
        await tui.press("g", "j", "c")
        await tui.finishes("seal outcomes run --confirm api/a", 1)
        await tui.sees("FAIL (confirmed)")
        await tui.press("A")
        await tui.finishes("seal outcomes run --reset --all --confirm", 1)
        await tui.press("j", "d")
        await tui.finishes("seal outcomes diagnose api/a/fails", 0)
        await tui.sees("diagnosis broken", "round 2 of 10")
        await tui.press("v")
        await tui.finishes("seal outcomes vet api/a/fails", 0)
        await tui.sees("│ vet ")
        await tui.press("R")
        await tui.says("no service to reset")
        await tui.press("o")
        await tui.sees("Output", "api/a/fails")


@piloted
async def test_a_run_goes_to_the_tree_that_is_shown_and_the_palette_finds_it(checkout):
    checkout.promises({"api/a/passes": "true"})
    (checkout.root / "outcomes").rename(checkout.root / "promises")
    async with dashboard(find_project(start=checkout.commit().root, outcomes_dir="promises")) as tui:
        await tui.press("ctrl+p", *"whole")
        await tui.sees("Run the whole suite")
        await tui.until(lambda: "Run the selected" not in tui.text)
        await tui.press("enter")
        await tui.finishes("SEAL_OUTCOMES_DIR=promises seal outcomes run --all", 0)
        await tui.sees("GREEN")


@piloted
async def test_cancelling_and_quitting_end_its_own_run(checkout, tmp_path):
    waits, _, pid = gated(tmp_path)
    async with dashboard(checkout.promises({"api/a/waits": waits}).commit().project) as tui:
        await tui.press("a")
        await tui.until(pid.exists)
        await tui.press("a")
        await tui.says("still going")
        await tui.press("x")
        await tui.sees("The last run was cancelled", "cancelled · o output")
        assert has_ended(pid)
        pid.unlink()
        await tui.press("a")
        await tui.until(pid.exists)
        await tui.press("q")
        await tui.sees("That ends the run that you started here.")
        await tui.press("n")
        assert not has_ended(pid)
        await tui.press("q", "y")
    assert has_ended(pid)


@piloted
async def test_a_reset_asks_first_and_a_command_that_cannot_work_says_why(checkout, monkeypatch):
    checkout.write({"Tiltfile": "", "services/web/Dockerfile": ""}).promises(
        {"api/a/passes": "true"}
    ).commit()
    monkeypatch.setattr("seal.engine.dashboard.services.follow_session", lambda *nothing: None)
    async with dashboard(checkout.project) as tui:
        await tui.press("R")
        await tui.sees("Reset?", "--reset api/a/passes")
        await tui.press("escape")
        assert tui.app.operations.job is None
        await tui.press("R", "y")
        await tui.says("No Tilt session is running")
        await tui.sees("The last run stopped: No Tilt session")


@piloted
async def test_quarantining_needs_a_reason_and_lifting_asks(checkout):
    checkout.promises({"api/a/races": "false"}).commit().seal("outcomes", "run", "--all")
    file = checkout.root / "outcomes/api/a/races/quarantine.md"
    async with dashboard(checkout.project) as tui:
        await tui.press("Q", "enter")
        await tui.sees("the reason", "esc cancel")
        assert not file.exists()
        await tui.press(*"a race", "enter")
        await tui.sees("FAIL (quarantined)", "$ seal outcomes quarantine api/a/races 'a race'")
        assert file.read_text() == "a race\n"
        await tui.press("3", "Q", "n")
        assert file.exists()
        await tui.press("Q", "y")
        await tui.sees("Nothing is in quarantine", "✗ RED")
        assert not file.exists()


@piloted
async def test_the_brief_that_is_copied_is_the_one_that_translate_prints(checkout):
    async with dashboard(checkout.promises({"api/a/unwritten": None}).project) as tui:
        await tui.press("r")
        await tui.says("has no test yet")
        await tui.press("y")
        assert (
            tui.app.clipboard.strip() == checkout.seal("outcomes", "translate", "api/a/unwritten").out.strip()
        )


@pytest.fixture
def no_tilt_program(tmp_path, monkeypatch):
    """A PATH without Tilt, so that `seal up` reaches no cluster whatever this machine has."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@piloted
async def test_a_session_that_cannot_start_says_why(checkout, no_tilt_program):
    async with dashboard(checkout.write({"Tiltfile": "", "services/web/Dockerfile": ""}).project) as tui:
        await tui.sees("No Tilt session", "u start session")
        await tui.press("u")
        await tui.says("is not on PATH")
        await tui.sees("$ seal up --stream", "exit 1")


@piloted
async def test_news_that_arrives_while_it_closes_is_dropped(checkout):
    async with dashboard(checkout.promises({"api/a/one": "true"}).commit().project) as tui:
        await tui.sees("NOT RUN")
    shown = tui.app.view.board
    tui.app.feed.board = replace(shown, edition=shown.edition + 1)
    tui.app.on_news()
    tui.app.redraw()
    assert tui.app.view.board is shown
