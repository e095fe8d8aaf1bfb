"""The to-do API: one account, one list."""

import hmac
import json
import os
import signal
import sys
import traceback
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import store

TOKEN = hmac.new(os.environ["SESSION_KEY"].encode(), os.environ["ACCOUNT"].encode(), "sha256").hexdigest()


def respond(method: str, path: list[str], body: dict, token: str) -> tuple[int, object]:
    match method, path:
        case "GET", ["health"]:
            return 200, {"items": len(store.items())}
        case "POST", ["login"]:
            given = f"{body.get('account')}:{body.get('password')}".encode()
            if hmac.compare_digest(
                given, f"{os.environ['ACCOUNT']}:{os.environ['ACCOUNT_PASSWORD']}".encode()
            ):
                return 200, {"token": TOKEN}
            return 401, {"error": "Wrong account or password."}
        case _ if not hmac.compare_digest(token.encode(), TOKEN.encode()):
            return 401, {"error": "Sign in first."}
        case "GET", ["items"]:
            return 200, store.items()
        case "POST", ["items"]:
            return 201, store.add(body.get("title", ""))
        case "PATCH", ["items", number]:
            return 200, store.mark(int(number), bool(body.get("done")))
        case "DELETE", ["items", number]:
            return 200, store.delete(int(number))
    return 404, {"error": "There is no such thing."}


class Handler(BaseHTTPRequestHandler):
    def answer(self) -> None:
        try:
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            token = self.headers.get("Authorization", "").removeprefix("Bearer ")
            status, reply = respond(self.command, self.path.split("/")[2:], body, token)
        except ValueError as error:
            status, reply = 400, {"error": str(error)}
        except Exception:
            traceback.print_exc()
            status, reply = 500, {"error": "Something went wrong."}
        content = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        if not self.path.endswith("/health"):
            print(self.command, self.path, code)


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    ThreadingHTTPServer(("", 8000), Handler).serve_forever()
