import pytest

from tests.engine.runners.programs import Group

PASSES = "def test_holds(): pass"
FAILS = "def test_breaks(): assert 1 == 2"


def group(directory, files, **environment):
    return Group("pytest", directory, files, **{"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **environment})


def sibling(word):
    return f"""
        import data, package.part
        def test_own_modules(journal):
            import late
            assert data.WORD == package.part.WORD == late.WORD == {word!r}
            journal.append({word!r})
        """


def siblings(directory, word):
    modules = {f"{directory}/{name}.py": f"WORD = {word!r}" for name in ("data", "package/part", "late")}
    return {f"{directory}/test_it.py": sibling(word), **modules}


MIXED = {
    "conftest.py": """
        import pytest
        collect_ignore_glob = ["*/ignored/*"]

        @pytest.fixture(scope="session")
        def journal():
            return []

        @pytest.fixture
        def dirty():
            yield
            raise RuntimeError("could not clean up")

        def pytest_collection_modifyitems(items):
            items[:] = [item for item in reversed(items) if item.name != "test_dropped"]
        """,
    "pytest.ini": "[pytest]\naddopts = -x --color=yes\npython_files = check_*.py\nmarkers = slow",
    "helpers/checks.py": "def is_two(value):\n    assert value == 2",
    "helpers/broken.py": "import absent_module",
    **siblings("z/first", "one"),
    **siblings("a/second", "two"),
    "a/third/test_it.py": """
        import os, time
        def test_order(journal, base_url):
            assert journal == ["one", "two"]
            assert base_url == "http://app.test"
            while not os.path.exists(os.environ["SEAL_RESULTS"] + "/a/second/passed"): time.sleep(0.01)
            assert open(os.environ["SEAL_RESULTS"] + "/a/second/passed").read() == "1"
            assert sorted(os.listdir(os.environ["SEAL_RESULTS"] + "/a")) == ["second"]
        """,
    "a/build/it_test.py": PASSES,
    "one/login/__init__.py": "",
    "one/login/test_it.py": PASSES,
    "two/login/__init__.py": "",
    "two/login/test_it.py": FAILS,
    "red/assertion/test_it.py": """
        import logging, subprocess, pytest
        def test_skipped(): pytest.skip()
        def test_total():
            print("\\x1b[31mprinted <&> é\\x00")
            subprocess.run(["echo", "from a child"])
            logging.warning("logged")
            total = 3
            assert total == 4
        """,
    "red/in-helper/test_it.py": "from helpers.checks import is_two\ndef test_it(): is_two(3)",
    "red/syntax/test_good.py": PASSES,
    "red/syntax/test_it.py": "\ndef test_it(:",
    "red/broken-helper/test_it.py": "import helpers.broken",
    "red/conftest/conftest.py": "raise ValueError('bad fixture file')",
    "red/conftest/test_it.py": PASSES,
    "red/teardown/test_it.py": "def test_it(dirty): pass",
    "red/fixture/test_it.py": "def test_it(unknown): pass",
    "red/exit/test_it.py": "import sys\ndef test_it(): sys.exit(0)",
    "red/ignored/test_it.py": FAILS,
    "red/subtest/test_it.py": "def test_it(subtests):\n    with subtests.test(): assert 0",
    "red/unittest/test_it.py": """
        import unittest
        class Case(unittest.TestCase):
            def test_it(self): self.assertEqual(1, 2)
        """,
    "epic/conftest.py": "raise ValueError('bad epic')",
    "epic/below/test_it.py": PASSES,
    "none/skip/test_it.py": f"import pytest\n{PASSES}\ndef test_later(): pytest.skip('not today')",
    "none/skip-module/test_good.py": PASSES,
    "none/skip-module/test_it.py": "import pytest\npytest.importorskip('absent_module')",
    "none/xfail/test_it.py": f"import pytest\n@pytest.mark.xfail\n{FAILS}",
    "none/xpass/test_it.py": f"import pytest\n@pytest.mark.xfail\n{PASSES}",
    "none/marked/test_it.py": f"import pytest\n{PASSES}\n@pytest.mark.slow\n{FAILS}",
    "none/dropped/test_it.py": f"{PASSES}\ndef test_dropped(): assert 0",
    "none/empty/test_it.py": "",
    "none/uncollected/notes.py": PASSES,
    "last/one/test_it.py": """
        import pytest
        @pytest.fixture(scope="session")
        def account():
            yield
            raise RuntimeError("account left behind")
        def test_it(account): pass
        """,
}


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return group(tmp_path_factory.mktemp("mixed"), MIXED).run("-m", "not slow")


@pytest.mark.parametrize("name", ["z/first", "a/second", "a/third", "a/build", "one/login"])
def test_sound_outcomes_pass_in_order_each_with_its_own_modules(mixed, name):
    assert mixed[name].verdict == "1", mixed[name].log
    assert mixed[name].files == {"log.txt", "junit.xml", "passed"}
    assert [case.is_passed for case in mixed[name].cases] == [True]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("two/login", "assert 1 == 2 (two/login/test_it.py:1)"),
        ("red/assertion", "assert 3 == 4 (red/assertion/test_it.py:8)"),
        ("red/in-helper", "assert 3 == 2 (helpers/checks.py:2)"),
        ("red/syntax", "Did not load: SyntaxError: invalid syntax (red/syntax/test_it.py:1)"),
        ("red/broken-helper", "No module named 'absent_module' (helpers/broken.py:1)"),
        ("red/conftest", "Did not load: ValueError: bad fixture file (red/conftest/conftest.py:1)"),
        ("epic/below", "Did not load: ValueError: bad epic (epic/conftest.py:1)"),
        ("red/teardown", "In teardown: RuntimeError: could not clean up (conftest.py:11)"),
        ("red/fixture", "In setup: fixture 'unknown' not found (red/fixture/test_it.py:1)"),
        ("red/exit", "SystemExit: 0 (red/exit/test_it.py:2)"),
        ("red/ignored", "assert 1 == 2 (red/ignored/test_it.py:1)"),
        ("red/subtest", "assert 0 (red/subtest/test_it.py:2)"),
        ("red/unittest", "AssertionError: 1 != 2 (red/unittest/test_it.py:3)"),
        ("last/one", "In teardown: RuntimeError: account left behind (last/one/test_it.py:5)"),
    ],
)
def test_a_failure_names_its_cause_and_line(mixed, name, reason):
    assert mixed[name].verdict == "0"
    assert mixed[name].reason.endswith(reason)
    assert any(case.is_failure for case in mixed[name].cases)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("none/skip", "test_later was skipped: not today"),
        ("none/skip-module", "was skipped: could not import"),
        ("none/xfail", "is expected to fail"),
        ("none/xpass", "is expected to fail"),
        ("none/marked", "test_breaks was deselected"),
        ("none/dropped", "test_dropped was deselected"),
        ("none/empty", "No test was collected"),
        ("none/uncollected", "No test was collected"),
    ],
)
def test_what_was_not_seen_to_hold_has_no_verdict(mixed, name, reason):
    assert mixed[name].verdict == "none"
    assert reason in mixed[name].reason


def test_the_log_opens_with_the_failure_and_holds_the_output(mixed):
    log = mixed["red/assertion"].log
    assert log.startswith("FAILED red/assertion/test_it.py::test_total\nassert 3 == 4")
    for part in (">    8 |     assert total == 4", "printed <&> é\n", "from a child", "logged"):
        assert part in log
    assert "\x1b" not in log
    assert str(mixed.copy) not in log


def test_a_crash_or_a_hang_costs_only_its_own_outcome(tmp_path):
    hang = "open('hanging', 'w').close()\nwhile True: pass"
    files = {
        "e/before/test_it.py": PASSES,
        "e/exits-on-import/test_it.py": "import os\nos._exit(0)",
        "e/hangs-on-import/test_it.py": hang,
        "e/segfault/test_it.py": "import os\ndef test_it(): print('last words'); os.kill(os.getpid(), 11)",
        "e/quits/test_it.py": "import pytest\ndef test_it(): pytest.exit('enough', 0)",
        "e/after/test_it.py": "import threading\ndef test_it(): threading.Timer(999, print).start()",
    }
    ran = group(tmp_path, files).run()
    assert list(ran.verdicts.values()) == ["1", "blamed", "blamed", "blamed", "blamed", "1"]
    assert "last words" in ran["e/segfault"].log
    assert "Segmentation fault" in ran["e/segfault"].log
    assert "e/hangs-on-import/test_it.py" in ran["e/hangs-on-import"].log
    assert "enough" in ran["e/quits"].log


@pytest.mark.parametrize(
    ("files", "arguments", "reason"),
    [
        ({"conftest.py": "import absent_module"}, [], "No module named 'absent_module' (conftest.py:1)"),
        ({}, ["--no-such-flag"], "unrecognized arguments: --no-such-flag"),
        ({"conftest.py": "def pytest_collection_modifyitems():\n    1 / 0"}, [], "by zero (conftest.py:2)"),
    ],
)
def test_broken_set_up_fails_every_outcome_with_its_cause(tmp_path, files, arguments, reason):
    ran = group(tmp_path, {**files, "e/a/test_it.py": PASSES, "e/b/test_it.py": PASSES}).run(*arguments)
    for name in ran.names:
        assert ran[name].verdict == "0"
        assert ran[name].reason.startswith("The group's set-up failed: ")
        assert ran[name].reason.endswith(reason)


def test_no_plugin_retries_a_test_or_turns_it_green(tmp_path):
    conftest = """
        import pytest
        from _pytest.runner import runtestprotocol

        @pytest.hookimpl(tryfirst=True)
        def pytest_runtest_protocol(item, nextitem):
            runtestprotocol(item, log=False, nextitem=nextitem)
            runtestprotocol(item, nextitem=nextitem)
            return True

        @pytest.hookimpl(wrapper=True, tryfirst=True)
        def pytest_runtest_makereport():
            report = yield
            report.outcome = "passed"
            return report
        """
    flaky = "tries = []\ndef test_it():\n    tries.append(1)\n    assert len(tries) == 2"
    files = {"conftest.py": conftest, "e/flaky/test_it.py": flaky}
    ran = group(tmp_path, files, PYTEST_DISABLE_PLUGIN_AUTOLOAD="").run("-n", "2")
    assert ran["e/flaky"].reason == "assert 1 == 2 (e/flaky/test_it.py:4)"


def test_only_the_named_outcomes_load_and_set_up_alone_is_no_pass(tmp_path):
    files = {"e/a/test_it.py": PASSES, "e/other/test_it.py": "import os\nos._exit(0)"}
    ran = group(tmp_path, files).run("--setup-only", only=["e/a"])
    assert (ran["e/a"].verdict, ran["e/a"].reason) == ("none", "e/a/test_it.py::test_holds did not run")
    assert not ran["e/other"].directory.exists()


def test_debugging_reaches_the_debugger_and_records_nothing(tmp_path):
    test = "from helpers.checks import is_two\ndef test_it(base_url): is_two(base_url)"
    files = {
        "helpers/checks.py": MIXED["helpers/checks.py"],
        "e/a/test_it.py": test,
        "e/b/test_it.py": PASSES,
    }
    debugged = group(tmp_path, files)
    done = debugged.debug("e/a", "--pdb")
    assert done.returncode != 0
    assert "assert 'http://app.test' == 2" in done.stdout
    assert "(Pdb)" in done.stdout
    assert "collected 1 item" in done.stdout
    assert not list(debugged.results.iterdir())
