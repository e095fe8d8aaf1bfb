import os
import signal

import pytest

from tests.projects import REPOSITORY, Checkout


def pytest_addoption(parser):
    parser.addoption(
        "--fail-on-skip", action="store_true", help="count a skipped test as a failure of the run"
    )


def pytest_configure():
    # A job started in the background inherits an ignored SIGINT, and would hand that on to the tests' children.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory, request):
    """Keep the developer's own settings, and the CI system's, away from every test."""
    for name in list(os.environ):
        if name.startswith(("SEAL_", "GIT_", "GITHUB_")) and not name.startswith("SEAL_TEST"):
            monkeypatch.delenv(name)
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}{os.pathsep}{REPOSITORY}/.tools/bin")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    if not request.node.get_closest_marker("cluster"):
        monkeypatch.setenv("TILT_DEV_DIR", str(tmp_path_factory.getbasetemp() / "no-tilt"))
        monkeypatch.delenv("TILT_CONFIG", raising=False)


@pytest.fixture
def checkout(tmp_path):
    """An empty directory to build a project in."""
    return Checkout(tmp_path / "project")
