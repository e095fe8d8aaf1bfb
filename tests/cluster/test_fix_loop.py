"""Edit, and run at once: the verdict is always that of the code on disk."""

import os

import pytest

from tests.cluster.subjects import running, without_browser
from tests.cluster.test_gate import DELETES, FORGETS, PROMISE, STORE

# `make soak` raises this to twenty.
TIMES = int(os.environ.get("SEAL_TEST_TIMES", "2"))
ROUND = ("outcomes", "run", "--reset", "--all", "--confirm")


def label(ran, slug):
    return next(line for line in ran.out.splitlines() if f" {slug} " in line).partition("  ")[0]


@pytest.mark.parametrize("settled", [True, False], ids=["with settled", "without"])
def test_a_server_that_reloads_itself_is_never_tested_on_old_code(todo, settled):
    without_browser(todo)
    if not settled:
        todo.edit("services/api/Tiltfile", "settled=", "# settled=")
    with running(todo):
        assert todo.spawn(*ROUND).code == 0
        address = todo.kubectl("get", "service/api", "--output=jsonpath={.spec.clusterIP}")
        pods = set()
        for _ in range(TIMES):
            todo.edit(STORE, DELETES, FORGETS)
            ran = todo.spawn(*ROUND)
            assert (ran.code, label(ran, PROMISE)) == (1, "FAIL (confirmed)"), ran.out + ran.err
            assert "5 passed, 1 failed" in ran.out, ran.out + ran.err
            todo.edit(STORE, FORGETS, DELETES)
            ran = todo.spawn(*ROUND)
            assert (ran.code, label(ran, PROMISE)) == (0, "PASS"), ran.out + ran.err
            pods.add(todo.kubectl("get", "pods", "--selector=app=api", "--output=name"))
        assert len(pods) == (1 if settled else TIMES)
        # A proxy that has looked the Service up once must still find it.
        assert todo.kubectl("get", "service/api", "--output=jsonpath={.spec.clusterIP}") == address
