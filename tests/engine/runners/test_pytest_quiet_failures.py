"""Checks that fail or never run while pytest says `passed`, with at most a warning."""

import pytest

from tests.engine.runners.test_pytest_program import FAILS, PASSES, group

IMPORTS = "import asyncio, threading, time, unittest, warnings, pytest, concurrent.futures as futures\n"
OVERSOLD = "def buyer(): assert 1 == 2, 'oversold'\n"
CHECK = "async def check(): assert 1 == 2\n"

# An outcome's test file, its verdict, and part of its reason.
QUIET = {
    "false": ("def test_it(): return 1 == 2", "0", "returned False"),
    "true": ("def test_it(): return 1 == 1", "none", "returned True"),
    "false-in-a-class": ("class TestIt:\n  def test_it(self): return False", "0", "returned False"),
    "false-in-unittest": ("class It(unittest.TestCase):\n  def test_it(self): return False", "0", "False"),
    "false-when-awaited": (
        "class It(unittest.IsolatedAsyncioTestCase):\n  async def test_it(self): return False",
        "0",
        "return a value",
    ),
    "thread": (
        OVERSOLD + "def test_it(): t = threading.Thread(target=buyer); t.start(); t.join()",
        "0",
        "In a thread: AssertionError: oversold (e/thread/test_it.py:2)",
    ),
    "late-thread": (OVERSOLD + "def test_it(): threading.Timer(0.3, buyer).start()", "0", "oversold"),
    "future": (
        OVERSOLD + "def test_it():\n  with futures.ThreadPoolExecutor() as pool: pool.submit(buyer)",
        "0",
        "never read: AssertionError: oversold",
    ),
    "process": (
        "import multiprocessing\n"
        + OVERSOLD
        + "def test_it(): it = multiprocessing.get_context('fork').Process(target=buyer); it.start(); it.join()",
        "0",
        "exited 1",
    ),
    "handler": (
        "import socket, socketserver\n" + OVERSOLD + "def test_it():\n"
        "  server = socketserver.TCPServer(('127.0.0.1', 0), lambda *_: buyer())\n"
        "  with server, socket.create_connection(server.server_address): server.handle_request()",
        "0",
        "In a server's handler: AssertionError: oversold",
    ),
    "task": (
        CHECK + "async def main(): asyncio.ensure_future(check()); await asyncio.sleep(0)\n"
        "def test_it(): asyncio.run(main())",
        "0",
        "In a task that nothing awaited",
    ),
    "finalizer": (
        "class Lease:\n  def __del__(self): assert 0, 'leaked'\ndef test_it(): it = Lease(); it.cycle = it",
        "0",
        "leaked",
    ),
    "coroutine": (
        CHECK + "@pytest.mark.filterwarnings('ignore')\ndef test_it(): check()",
        "none",
        "coroutine 'check' was never awaited",
    ),
    "async-unittest": ("class It(unittest.TestCase):\n  async def test_it(self): assert 0", "0", ""),
    "constructor": (
        f"{PASSES}\nclass TestIt:\n  def __init__(self): pass\n  def test_it(self): assert 0",
        "none",
        "TestIt was not collected",
    ),
    "misnamed-class": (f"{PASSES}\nclass CartTests:\n  def test_it(self): pass", "none", "not collected"),
    "switched-off": (f"{PASSES}\n{FAILS}\ntest_breaks.__test__ = False", "none", "test_breaks was not"),
    "no-function": (f"{PASSES}\n@(lambda test: 1)\n{FAILS}", "none", "test_breaks was not collected"),
    "shadowed": (f"{FAILS}\ndef test_breaks(): pass", "none", "same name (e/shadowed/test_it.py:2)"),
    "indented": (f"def test_it():\n  pass\n  {FAILS}", "none", "indented inside test_it"),
    "tuple": ("def test_it(): assert (1 == 2, 'why')", "none", "always true"),
    "tuple-in-helper": ("from helpers import hollow\ndef test_it(): hollow.check()", "none", "hollow.py:1"),
    "optimised": ("import plain\ndef test_it(): plain.check()", "0", "AssertionError"),
    "swallowed": ("def test_swallowed(): assert 1 == 2", "0", "assert 1 == 2"),
    "passed-over": ("def test_passed_over(): pass", "none", "was never called"),
    "no-cases": ("@pytest.mark.parametrize('n', [])\ndef test_it(n): pass", "none", "was skipped"),
}
HARMLESS = """
class TestClient:
    def __init__(self): pass
class Contract:
    def test_inherited(self): assert self.answer
class TestIt(Contract):
    answer = 1
class Database:
    def test_connection(self): return True
@pytest.fixture
def test_user(): return "ada"
@pytest.mark.unheard_of
def test_warns(test_user): warnings.warn("going away", DeprecationWarning)
def test_reads_its_future():
    with futures.ThreadPoolExecutor() as pool, pytest.raises(AssertionError):
        pool.submit(buyer).result()
def test_leaves_a_daemon(): threading.Thread(target=lambda: time.sleep(99), daemon=True).start()
"""
FILES = {
    "conftest.py": """
        import pytest

        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_call(item):
            result = yield
            if item.name == "test_swallowed":
                result.force_result(None)

        def pytest_pyfunc_call(pyfuncitem):
            return pyfuncitem.name == "test_passed_over" or None
        """,
    "helpers/hollow.py": "def check(): assert (1 == 2, 'why')",
    **{f"e/{name}/test_it.py": IMPORTS + source for name, (source, _, _) in QUIET.items()},
    "e/optimised/plain.py": "def check(): assert 1 == 2",
    "e/harmless/test_it.py": IMPORTS + OVERSOLD + HARMLESS,
}
HIDINGS = {
    "by default": [],
    "with warnings ignored": ["-o", "filterwarnings=ignore", "-W", "ignore"],
    "without the plugins": ["-p", "no:warnings", "-p", "no:threadexception", "--assert=plain"],
}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    return {
        hiding: group(tmp_path_factory.mktemp("quiet"), FILES, PYTHONOPTIMIZE="1").run(*arguments)
        for hiding, arguments in HIDINGS.items()
    }


@pytest.mark.parametrize("name", QUIET)
def test_a_quiet_failure_is_no_pass_however_it_is_hidden(runs, name):
    _, verdict, reason = QUIET[name]
    assert {ran[f"e/{name}"].verdict for ran in runs.values()} == {verdict}
    assert reason in runs["by default"][f"e/{name}"].reason


def test_harmless_warnings_fail_nothing_and_are_in_the_log(runs):
    for ran in runs.values():
        assert ran["e/harmless"].verdict == "1", ran["e/harmless"].log
    for warning in ("DeprecationWarning: going away", "unheard_of", "'TestClient'"):
        assert warning in runs["by default"]["e/harmless"].log


def test_a_thread_that_is_still_in_a_tests_code_has_not_held(tmp_path):
    test = IMPORTS + "def check(): time.sleep(99)\ndef test_it(): threading.Thread(target=check).start()"
    ran = group(tmp_path, {"e/a/test_it.py": test, "e/b/test_it.py": PASSES}).run()
    assert ran.verdicts == {"e/a": "none", "e/b": "1"}
    assert "never finished" in ran["e/a"].reason


@pytest.mark.parametrize(
    ("body", "reason"),
    [("assert 0, 'rows left'", "rows left (conftest.py:1)"), ("session.exitstatus = 1", "pytest exited 1")],
)
def test_a_check_at_the_end_of_the_session_fails_the_last_outcome(tmp_path, body, reason):
    files = {"conftest.py": f"def pytest_sessionfinish(session): {body}"}
    ran = group(tmp_path, files | {"e/a/test_it.py": PASSES, "e/b/test_it.py": PASSES}).run()
    assert ran.verdicts == {"e/a": "1", "e/b": "0"}
    assert reason in ran["e/b"].reason
