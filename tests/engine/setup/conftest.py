import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.projects import Checkout


class Machine(Checkout):
    """A PATH of its own, so that no test reaches the developer's Docker or cluster."""

    def tool(self, name, script):
        (self.root / "bin" / name).unlink(missing_ok=True)
        if script is not None:
            self.write({f"bin/{name}": f"#!/bin/sh\n{script}\n"})

    def real(self, name):
        self.tool(name, None)
        (self.root / "bin" / name).symlink_to(shutil.which(name, path=self.path))

    def context(self, name, cluster, server):
        self.real("kubectl")
        contexts = [{"name": name, "context": {"cluster": cluster}}]
        clusters = [{"name": cluster, "cluster": {"server": server}}]
        config = {"apiVersion": "v1", "kind": "Config", "contexts": contexts, "clusters": clusters}
        self.write({"kubeconfig": config | {"current-context": name}})


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """Healthy. kubectl takes long to start, so it is a script until a test sets a context."""
    machine = Machine(tmp_path / "machine")
    machine.path = os.environ["PATH"]
    view = {"current-context": "kind-x", "contexts": [{"name": "kind-x", "context": {"cluster": "kind-x"}}]}
    machine.tool("kubectl", f"echo '{json.dumps(view | {'gitVersion': 'v1.34.0'})}'")
    machine.tool("tilt", "echo v0.36.3, built today")
    machine.tool("docker", "echo 28.0.1")
    for name in ("git", "kustomize", "mv", "rm", "chmod", "sleep", "sh", "dirname"):
        machine.real(name)
    monkeypatch.setenv("PATH", str(machine.root / "bin"))
    monkeypatch.setenv("KUBECONFIG", str(machine.root / "kubeconfig"))
    return machine


@pytest.fixture
def api_server():
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            # The kubectl of Google's SDK asks this at every start, to choose which kubectl to be.
            if self.path != "/version?timeout=5s":
                server.asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"gitVersion": "v1.34.9"}')

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def started(checkout):
    assert checkout.seal("init", "--yes", "--owner", "@acme/qa").code == 0
    return checkout
