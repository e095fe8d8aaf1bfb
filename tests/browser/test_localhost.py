"""The programs that have a port-forward answer in a runner's pod, and the pod itself."""

import http.client
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from seal.engine.runners.pod import manifest

PROGRAMS = Path(manifest.__file__).with_name("localhost")


class Echo(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        # Without a length, only the end of the connection ends the reply.
        self.send_header(
            *(("Connection", "close") if self.path == "/last" else ("Content-Length", len(body)))
        )
        self.end_headers()
        self.wfile.write(body)


@pytest.mark.parametrize(
    "command", [[sys.executable, "-IS", PROGRAMS / "relay.py"], ["node", PROGRAMS / "relay.cjs"]]
)
def test_a_relay_passes_on_large_bodies_and_the_end_of_a_connection(command):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ThreadingHTTPServer(("127.0.0.1", 0), Echo) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with subprocess.Popen(
            [*command, f"{port}=127.0.0.1:{server.server_port}"], stdout=subprocess.PIPE
        ) as relay:
            try:
                assert relay.stdout.readline() == b"\n"
                connection = http.client.HTTPConnection("localhost", port, timeout=10)
                for path, body in (("/", b"small"), ("/", bytes(range(256)) * 8000), ("/last", b"the end")):
                    connection.request("POST", path, body)
                    assert connection.getresponse().read() == body
            finally:
                relay.kill()
                server.shutdown()


def test_a_runners_pod_keeps_what_the_team_adds():
    volume, mount = {"name": "ca", "secret": {"secretName": "ca"}}, {"name": "ca", "mountPath": "/ca"}
    settings = manifest.PodSettings(
        None, None, {}, {"volumes": [volume]}, {"team": "qa"}, {"mesh": "off"}, [mount]
    )
    template = manifest.runner_deployment("ui", "owner", settings)["spec"]["template"]
    assert [each["name"] for each in template["spec"]["volumes"]] == ["seal", "results", "ca"]
    assert mount in template["spec"]["containers"][0]["volumeMounts"]
    assert (template["metadata"]["labels"]["team"], template["metadata"]["annotations"]) == (
        "qa",
        {"mesh": "off"},
    )
    assert ":" in template["spec"]["initContainers"][0]["image"]
