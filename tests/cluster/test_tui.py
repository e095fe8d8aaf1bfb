import re

from tests.cluster.subjects import eventually
from tests.tui.driver import in_terminal


def test_the_dashboard_shows_the_session_and_a_round_that_another_process_runs(todo_up):
    with in_terminal(todo_up.root, "tui", size=(200, 50)) as terminal:
        terminal.sees("Tilt on localhost:")
        with todo_up.start("outcomes", "run", "--reset", "--all") as run:
            terminal.sees("RUNNING", "queued")
            out, err = run.communicate(timeout=600)
        assert run.returncode == 0, out + err
        passed = list(todo_up.seal("outcomes", "run", "--json").verdicts.values()).count("PASS")
        terminal.sees("✓ GREEN", f"{passed} passed")
        eventually(lambda: re.search(r"api +✓ ready +1/1 +0 .* (just now|\dm ago) +api-", terminal.text))
        assert re.search(r"web +✓ ready +1/1", terminal.text)

        terminal.press("BTab", "l")
        terminal.sees("─ Log ")
        eventually(lambda: "Nothing here yet" not in terminal.text)
        terminal.press("q")
        terminal.sees("Promises")
        terminal.press("q")
        terminal.sees("ended with 0")
    assert todo_up.round("smoke").code == 0, "quitting must leave someone else's session running"
