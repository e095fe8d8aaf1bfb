import shlex
import socket
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCOPE = {"tools": {"describe_table": "table"}, "allow": ["sales.public."]}
BEARER = {"Authorization": "Bearer {bearer}"}
IDENTITIES = {"a": "user-a-token-1234", "b": "user-b-token-5678"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def start(*arguments):
    """The command that starts the test server."""
    python = shlex.join(["env", f"PYTHONPATH={ROOT}", sys.executable, "-m", "tests.mcp.server"])
    return " ".join([python, *arguments])


def check(report, name):
    return next(item for item in report["checks"] if item["id"] == name)


def codes(report, name):
    return {item["code"] for item in check(report, name)["evidence"]}


def unsound(report):
    return {item["id"]: item["verdict"] for item in report["checks"] if item["verdict"] != "pass"}


def suggestion(report, name):
    return next(item for item in report["suggestions"] if item["id"] == name)
