"""The installed command, with and without a real terminal."""

import os
import re
import shutil
import signal

import pytest

from seal.demo import director
from seal.demo.story import write_shop
from tests.projects import Checkout
from tests.tui.driver import dashboard, gated, has_ended, in_terminal, piloted
from tests.waiting import eventually

needs_tmux = pytest.mark.skipif(not shutil.which("tmux"), reason="needs tmux")


def test_without_a_terminal_it_names_the_headless_command(checkout):
    ran = checkout.promises({"api/a/one": "true"}).seal("tui")
    assert (ran.code, ran.out) == (1, "")
    assert "`seal outcomes run`" in ran.err


@needs_tmux
def test_in_a_terminal_without_colour_it_lends_the_screen_to_the_editor_and_quits(checkout):
    checkout.promises({"api/a/one": "false"}).commit().seal("outcomes", "run", "--all")
    checkout.write({"../editor": '#!/bin/sh\necho "editing $1"; read -r line; echo "$line" > "$1"\n'})
    variables = {"NO_COLOR": "1", "VISUAL": str(checkout.root.parent / "editor")}
    with in_terminal(checkout.root, "tui", size=(80, 24), env=variables) as terminal:
        terminal.sees("✗ RED", "✗ one", "FAIL", "The promise")
        assert not re.search(r"[\[;](?:[34][0-8]|9[0-7])[;m]", terminal("capture-pane", "-p", "-e"))
        terminal.press("e")
        terminal.sees("editing")
        terminal.press("true", "Enter")
        terminal.sees("no verdict")
        terminal.press("a")
        terminal.sees("✓ GREEN", "exit 0")
        terminal.press("q")
        terminal.sees("ended with 0")


@needs_tmux
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_however_it_ends_its_run_ends_too(checkout, tmp_path, number):
    waits, _, pid = gated(tmp_path)
    with in_terminal(checkout.promises({"api/a/waits": waits}).root, "outcomes", "review") as terminal:
        terminal.sees("Settled mechanically", "0 of 1 read")
        terminal.press("r")
        eventually(pid.exists)
        os.kill(terminal.pid, number)
        terminal.sees(f"ended with {128 + number}")
        eventually(lambda: has_ended(pid))


@needs_tmux
def test_closing_its_terminal_ends_it_and_its_run(checkout, tmp_path):
    waits, _, pid = gated(tmp_path)
    with in_terminal(checkout.promises({"api/a/waits": waits}).root, "tui") as terminal:
        terminal.sees("NOT RUN")
        terminal.press("a")
        eventually(pid.exists)
        (tmp_path / "tui.pid").write_text(str(terminal.pid))
    eventually(lambda: has_ended(pid) and has_ended(tmp_path / "tui.pid"))


def test_the_demo_prints_a_real_loop_and_leaves_a_sound_project(checkout):
    ran = checkout.spawn("demo", "shop", env={"SEAL_RESULTS_DIR": "elsewhere", "SEAL_SHARD": "1/2"})
    assert ran.code == 0
    assert re.findall(r"\d+ passed(?:, \d+ failed)?", ran.out) == [
        "6 passed, 3 failed",
        "8 passed, 1 failed",
        "9 passed",
    ]
    assert "broke    api/coupons/unknown-is-refused" in ran.out
    shop = Checkout(checkout.root / "shop")
    assert (shop.seal("outcomes", "run").code, shop.seal("check").code) == (0, 0)


@pytest.mark.parametrize("files", [{"shop/notes.txt": "mine"}, {"Tiltfile": "", "services/a/Dockerfile": ""}])
def test_the_demo_keeps_out_of_a_used_directory_and_another_project(checkout, files):
    ran = checkout.write(files).spawn("demo", "shop")
    assert ran.code == 1 and "Name a new directory" in ran.err
    assert not (checkout.root / "shop/outcomes").exists()


@piloted
async def test_the_demo_plays_in_the_dashboard(tmp_path, monkeypatch):
    monkeypatch.setattr(director, "BEAT_SECONDS", 0)
    async with dashboard(write_shop(tmp_path / "shop"), director=director.direct) as tui:
        await tui.sees("That was the loop", "✓ GREEN", "red 3→1→0")
