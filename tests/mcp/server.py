"""A sound MCP server that takes on named faults. It shares no code with the grader or with the SDK.

python -m tests.mcp.server [--port N] [--backend URL] [--auth tokens|jwks|any] [FAULT...]
"""

import argparse
import base64
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from tests.mcp.library import Library, RpcError
from tests.mcp.tools import DEFINITIONS, Tools

LEGACY, MODERN = "2025-11-25", "2026-07-28"
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
INFO = {"name": "warehouse", "version": "1.0"}
THROWN = {
    "unwired-tool": (-32602, "Unknown tool: run_query"),
    "throwing-tool": (-32603, "Internal error"),
    "buggy-tool": (-32000, "name 'pool' is not defined"),
    "throws-refusals": (-32603, "Saved query not found"),
}


class Server:
    def __init__(self, faults=(), backend=None):
        self.faults = set(faults)
        self.tools = Tools(self.faults, backend)
        self.library = Library(self.faults)

    def answer(self, request, user=None, token=None):
        params = request.get("params", {})
        version = params.get("_meta", {}).get(VERSION_KEY)
        try:
            if version or "modern-only" in self.faults:
                result = self.modern(request["method"], version, params, user, token)
            else:
                result = self.result(request["method"], params, user, token)
            outcome = {"result": result}
        except RpcError as error:
            outcome = {"error": error.error}
        envelope = {} if "no-jsonrpc-field" in self.faults else {"jsonrpc": "2.0"}
        return {**envelope, "id": request["id"], **outcome}

    def modern(self, method, version, params, user, token):
        if not self.faults & {"modern-only", "both-eras"}:
            raise RpcError(-32601, "Method not found")
        if not version or (version != MODERN and "any-version" not in self.faults):
            raise RpcError(-32022, "Unsupported version", supported=[MODERN], requested=version)
        if method == "server/discover":
            result = {"supportedVersions": [MODERN], "capabilities": self.capabilities()}
        else:
            result = self.result(method, params, user, token)
        if method == "tools/call" and "no-result-type" in self.faults:
            return result
        meta = {"io.modelcontextprotocol/serverInfo": INFO}
        return {**result, "resultType": "complete", "ttlMs": 0, "cacheScope": "private", "_meta": meta}

    def capabilities(self):
        offered = {
            "tools": {},
            "resources": {"subscribe": True},
            "prompts": {},
            "logging": {},
            "completions": {},
        }
        return {} if "no-capability" in self.faults else offered

    def result(self, method, params, user, token):
        if method == "initialize":
            if "last-login" in self.faults:
                self.tools.current_user = user
            asked = params["protocolVersion"]
            return {
                "protocolVersion": asked if asked == "2025-03-26" or "any-version" in self.faults else LEGACY,
                "capabilities": self.capabilities(),
                **({} if "no-server-info" in self.faults else {"serverInfo": INFO}),
            }
        if method == "tools/list" and "no-tools" in self.faults:
            return {"tools": []}
        if method == "tools/list":
            return self.page(params.get("cursor"))
        if method == "tools/call":
            return self.call(params["name"], params.get("arguments", {}), user, token)
        if method == "prompts/list" and "dies-listing" in self.faults:
            os._exit(7)
        if (result := self.library.result(method, params)) is not None:
            return result
        if "any-method" in self.faults:
            return {}
        raise RpcError(-32603 if "wrong-method-code" in self.faults else -32601, "Method not found")

    def page(self, cursor):
        tools = self.tools.definitions()
        if "endless-pages" in self.faults:
            return {"tools": [], "nextCursor": f"{int(cursor or 0) + 1}"}
        if cursor is None or "cursor-loop" in self.faults:
            # An empty cursor is still a cursor.
            return {"tools": tools[:2], "nextCursor": ""}
        if "lost-cursor" in self.faults or (cursor != "" and "any-cursor" not in self.faults):
            raise RpcError(-32602, "Invalid cursor")
        return {"tools": tools[1 if "overlap" in self.faults else 2 :]}

    def call(self, name, arguments, user, token):
        if name == "run_query" and (thrown := self.faults & set(THROWN)):
            raise RpcError(*THROWN[thrown.pop()])
        if name in [tool["name"] for tool in DEFINITIONS]:
            if "drops" in self.faults and arguments.get("b") == 0:
                raise ConnectionAbortedError
            if "dies" in self.faults or ("dies-on-empty" in self.faults and arguments.get("sql") == ""):
                print(f"fatal: {os.environ.get('DB_PASSWORD')}", file=sys.stderr, flush=True)
                os._exit(7)
            if "hangs" in self.faults:
                time.sleep(60)
            result = self.tools.call(name, arguments, user, token)
            if result.get("isError") and "crash-on-invalid" in self.faults:
                raise RpcError(-32603, "Internal error")
            if result.get("isError") and "echoes-token" in self.faults:
                result["content"][0]["text"] += f" Caller: {token}"
            if result.get("isError") and "encodes-token" in self.faults:
                result["content"][0]["text"] += f" Caller: {base64.b64encode(f'me:{token}'.encode())}"
            return result
        if self.faults & {"any-tool", "unknown-tool-is-result"}:
            return {"content": [], "isError": "any-tool" not in self.faults}
        raise RpcError(-32602, "Unknown tool")


def serve_stdio(server):
    if "chatty" in server.faults:
        print("Listening!", flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        if request.get("method") == "tools/call":
            while "floods-bytes" in server.faults:
                sys.stdout.write("x" * 65_536)
            while "floods-messages" in server.faults:
                print('{"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}')
            if "pings" in server.faults:
                print('{"jsonrpc": "2.0", "id": "ping", "method": "ping"}', flush=True)
                assert json.loads(sys.stdin.readline())["result"] == {}
        if "id" in request:
            print(json.dumps(server.answer(request)), flush=True)


def main():
    parser = argparse.ArgumentParser()
    for option in ("--port", "--backend", "--auth", "--pids"):
        parser.add_argument(option)
    parser.add_argument("faults", nargs="*")
    options = parser.parse_args()
    server = Server(options.faults, options.backend)
    if "ignores-term" in server.faults:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    if options.pids:
        child = subprocess.Popen(["sleep", "60"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
        Path(options.pids).write_text(f"{os.getpid()} {child.pid}")
    if options.port:
        from tests.mcp.server_http import HttpServer

        HttpServer(server, int(options.port), options.auth).serve_forever()
    else:
        serve_stdio(server)


if __name__ == "__main__":
    main()
