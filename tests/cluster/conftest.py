import os
from pathlib import Path

import pytest

from tests.cluster.subjects import copy_of_todo, new_site, running, tear_down


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.cluster)


@pytest.fixture(scope="session", autouse=True)
def on_the_test_bed(tmp_path_factory):
    """These tests delete namespaces and stop the API server, so they refuse any other cluster."""
    if not os.environ.get("SEAL_TESTBED_INSIDE"):
        pytest.fail("Run the cluster tests with `make test-cluster`.", pytrace=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TODO_STORE", str(tmp_path_factory.mktemp("store")))
        yield


@pytest.fixture
def todo(tmp_path):
    """A copy of the example, with nothing running."""
    checkout = copy_of_todo(tmp_path / "todo")
    yield checkout
    tear_down(checkout)


@pytest.fixture(scope="module")
def todo_session(tmp_path_factory):
    checkout = copy_of_todo(tmp_path_factory.mktemp("up") / "todo")
    with running(checkout):
        yield checkout
    tear_down(checkout)


@pytest.fixture
def todo_up(todo_session):
    """A copy of the example under a `seal up` that a module's tests share. Edits are undone after each."""
    yield todo_session
    todo_session.restore()


@pytest.fixture
def site(tmp_path):
    """The smallest project there is, in a namespace of its own, with nothing running."""
    checkout = new_site(tmp_path / "site")
    yield checkout
    tear_down(checkout)


@pytest.fixture(scope="module")
def site_session(tmp_path_factory):
    checkout = new_site(tmp_path_factory.mktemp("up") / "site")
    with running(checkout):
        yield checkout
    tear_down(checkout)


@pytest.fixture
def site_up(site_session):
    yield site_session
    site_session.restore()
