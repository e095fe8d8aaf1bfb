import json
import os
import shlex
import threading
from dataclasses import dataclass
from pathlib import Path

import pytest
import yaml

from seal.mcp.cli import main
from seal.mcp.identities import Issuer
from tests.mcp.server import Server
from tests.mcp.server_http import HttpServer
from tests.mcp.support import BEARER, IDENTITIES, SCOPE, free_port


@pytest.fixture(autouse=True)
def empty_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("SEAL_MCP_")]:
        monkeypatch.delenv(name)


@dataclass
class Ended:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def mcp(capsys):
    """Runs a `seal mcp` command line in this process, with `config` as its seal-mcp.yaml."""

    def run(line, **config):
        if config:
            Path("seal-mcp.yaml").write_text(yaml.safe_dump(config))
        code = main(shlex.split(line))
        return Ended(code, *capsys.readouterr())

    return run


@pytest.fixture
def serve():
    servers = []

    def serve(*faults, auth=None, backend=None):
        servers.append(server := HttpServer(Server(faults, backend), auth=auth))
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="session")
def issuer():
    """Making an RSA key takes longer than most of these tests."""
    return Issuer("tests")


@pytest.fixture
def grade(mcp, serve, issuer, monkeypatch):
    """The report on the test server with these faults, set up so that every pack runs."""
    for name in ("_key", "_jwk"):
        monkeypatch.setattr(Issuer, name, getattr(issuer, name))

    def grade(*faults, auth="tokens", backend=True, **config):
        port = free_port()
        grade.server = serve(*faults, auth=auth, backend=backend and f"http://127.0.0.1:{port}")
        defaults = {"url": grade.server.url, "scope": SCOPE, "upstream": backend, "stub": {"port": port}}
        defaults |= {"headers": BEARER if auth else {}, "identities": IDENTITIES if auth == "tokens" else {}}
        ended = mcp("run --format json", **{**defaults, **config})
        assert ended.code == ended.json["exitCode"]
        return ended.json

    return grade
