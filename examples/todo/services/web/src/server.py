"""The web page, and a proxy that puts the API on the same origin."""

import os
import signal
import sys
import urllib.error
import urllib.request
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(SimpleHTTPRequestHandler):
    def do_GET(self) -> None:
        self.forward() if self.path.startswith("/api/") else super().do_GET()

    def forward(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {"Authorization": self.headers.get("Authorization", "")}
        request = urllib.request.Request(
            os.environ["API_URL"] + self.path, body, headers, method=self.command
        )
        try:
            reply = urllib.request.urlopen(request, timeout=10)
        except urllib.error.HTTPError as refusal:
            reply = refusal
        content = reply.read()
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_POST = do_PATCH = do_DELETE = forward

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        if "kube-probe" not in self.headers.get("User-Agent", ""):
            print(self.command, self.path, int(code))


signal.signal(signal.SIGTERM, lambda *_: sys.exit())
ThreadingHTTPServer(
    ("", 8080), partial(Handler, directory=Path(__file__).with_name("static"))
).serve_forever()
