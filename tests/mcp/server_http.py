"""The test server's streamable HTTP transport."""

import json
import threading
import time
import uuid
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKENS = {"user-a-token-1234": "user-a", "user-b-token-5678": "user-b"}
VERSIONS = ("2025-03-26", "2025-11-25", "2026-07-28")


class Status(Exception):
    pass


class HttpServer(ThreadingHTTPServer):
    def __init__(self, core, port=0, auth=None):
        super().__init__(("127.0.0.1", port), Handler)
        self.core = core
        self.auth = auth
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.sessions = {}
        self.unsent = {}
        self.requests = 0
        self.redirect = None
        self.key = None
        self.busy = threading.Lock()
        self.clashed = False

    def handle_error(self, *_):
        if "drops" not in self.core.faults:
            super().handle_error(*_)

    def user(self, token):
        faults = self.core.faults
        if self.auth == "any" or "any-token" in faults:
            return token and "anyone"
        if self.auth == "tokens":
            return TOKENS.get(token)
        import jwt

        self.key = self.key or jwt.PyJWK(self.core.tools.fetch("/.well-known/jwks.json")["keys"][0])
        skipped = {f"verify_{part}": False for part in ("signature", "exp", "aud") if f"no-{part}" in faults}
        with suppress(jwt.PyJWTError):
            return jwt.decode(token, self.key, ["RS256"], skipped, audience=self.url)["sub"]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def has(self, fault):
        return fault in self.server.core.faults

    def respond(self, status, body="", **headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def stream(self, text, **headers):
        self.respond(200, text, content_type="text/event-stream", **headers)

    def do_GET(self):
        self.stream(self.server.unsent.pop(self.headers["Last-Event-ID"]))

    def do_DELETE(self):
        if not self.has("undying-session"):
            self.server.sessions.pop(self.headers["Mcp-Session-Id"], None)
        self.respond(200)

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.server.redirect and self.path == "/mcp":
            return self.respond(307, location=self.server.redirect)
        try:
            user, token, headers = self.admit(request)
        except Status as status:
            return self.respond(status.args[0], "Refused", retry_after="0")
        if "id" not in request:
            return self.respond(200, "{}") if self.has("answers-notifications") else self.respond(202)
        if request["method"] == "tools/call" and self.has("floods-bytes"):
            self.stream("")
            with suppress(OSError):
                while True:
                    self.wfile.write(b": keep alive" * 5000 + b"\n")
            return None
        answer = self.server.core.answer(request, user, token)
        body = json.dumps(answer)
        if self.has("resumes"):
            self.server.unsent[event := uuid.uuid4().hex] = f"data: {body}\n\n"
            return self.stream(f"id: {event}\nretry: 1\ndata:\n\n", **headers)
        if self.has("streams"):
            log = '{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}'
            return self.stream(f": hello\n\ndata: {log}\n\nevent: message\r\ndata: {body}\r\n\r\n", **headers)
        statuses = {-32022: 400, -32601: 404 if "_meta" in request["params"] else 200}
        status = statuses.get(answer.get("error", {}).get("code"), 200)
        return self.respond(status, body, content_type="application/json", **headers)

    def admit(self, request):
        server, method = self.server, request["method"]
        modern = "_meta" in request.get("params", {})
        server.requests += 1
        if self.path.rstrip("/") != "/mcp":
            raise Status(404)
        if self.has("rate-limit") and server.requests > 8:
            raise Status(429)
        if self.has("brief-rate-limit") and server.requests % 3 == 0:
            raise Status(429)
        if self.has("one-at-a-time") and method == "tools/list" and not server.clashed:
            if not server.busy.acquire(blocking=False):
                server.clashed = True
                raise Status(409)
            time.sleep(0.2)
            server.busy.release()
        if self.has("limits-writes") and "DELETE" in str(request):
            raise Status(429)
        self.check_origin(modern)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        user = server.auth and server.user(token)
        session = self.headers["Mcp-Session-Id"]
        if self.has("session-is-auth") and not token:
            user = server.sessions.get(session)
        is_open = self.has("open-listing") and method != "tools/call"
        if server.auth and not user and not is_open and not (self.has("optional-token") and not token):
            raise Status(403 if self.has("forbids") else 401)
        self.check_headers(request, modern)
        if modern or self.has("modern-only") or self.has("stateless"):
            return user, token, {}
        if method == "initialize":
            session = (
                f"session-{len(server.sessions):016}" if self.has("counted-sessions") else uuid.uuid4().hex
            )
            server.sessions[session] = user
            return user, token, {"mcp_session_id": session}
        if not session:
            raise Status(400)
        if session not in server.sessions and not self.has("any-session"):
            raise Status(400 if self.has("session-400") else 404)
        if user and server.sessions.get(session, user) != user and not self.has("shared-sessions"):
            raise Status(404)
        return user, token, {}

    def check_origin(self, modern):
        origin = self.headers["Origin"]
        if not origin or self.has("any-origin") or (modern and self.has("modern-any-origin")):
            return
        if self.has("origin-is-host") and origin == f"http://{self.headers['Host']}":
            return
        if not (self.has("origin-prefix") and origin.startswith("http://localhost")):
            raise Status(400 if self.has("origin-400") else 403)

    def check_headers(self, request, modern):
        if modern:
            wrong = self.headers["Mcp-Method"] != request["method"] and not self.has("any-method-header")
            name = request["params"].get("name", request["params"].get("uri"))
            wrong |= self.headers["Mcp-Name"] != name and not self.has("any-name-header")
            wrong |= len(request["params"]["_meta"]) < 2 and not self.has("any-meta")
            wrong |= self.headers["MCP-Protocol-Version"] not in request["params"]["_meta"].values()
        else:
            wrong = self.headers.get("MCP-Protocol-Version", VERSIONS[0]) not in VERSIONS
        if wrong and not self.has("any-version-header"):
            raise Status(400)
