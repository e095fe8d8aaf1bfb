"""The resources, prompts and utilities of the test server."""

import traceback

RESOURCES = {"docs://guide": {"text": "Ask for a table."}, "docs://logo": {"blob": "aGk="}}
PROMPTS = [{"name": "greet"}, {"name": "explain", "arguments": [{"name": "topic", "required": True}]}]


class RpcError(Exception):
    def __init__(self, code, message, **data):
        self.error = {"code": code, "message": message, **({"data": data} if data else {})}


class Library:
    def __init__(self, faults):
        self.faults = faults
        self.read = []

    def result(self, method, params):
        if method == "resources/read":
            return self.resource(params["uri"])
        if method == "prompts/get":
            return self.prompt(params["name"], params["arguments"])
        if f"no-{method}" in self.faults:
            return None
        named = {} if "unnamed-resource" in self.faults else {"name": "doc"}
        templates = ["docs://pages/{page" if "bad-template" in self.faults else "docs://pages/{page}"]
        lists = {
            "resources/list": ("resources", [{"uri": uri, **named} for uri in RESOURCES]),
            "resources/templates/list": (
                "resourceTemplates",
                [{"uriTemplate": text, "name": "page"} for text in (*templates, "https://{site}/page")],
            ),
            "prompts/list": ("prompts", [{"title": "Greet"}] if "unnamed-prompt" in self.faults else PROMPTS),
        }
        if method in lists:
            field, items = lists[method]
            return {field: [] if self.faults & {"empty", "only-tools"} else items}
        if method == "completion/complete":
            return {"completion": {"values": "all" if "bad-completion" in self.faults else []}}
        return (
            {}
            if method in ("ping", "logging/setLevel", "resources/subscribe", "resources/unsubscribe")
            else None
        )

    def resource(self, uri):
        self.read.append(uri)
        content = {"text": "A page."} if uri.startswith("docs://pages/") else RESOURCES.get(uri)
        if not content:
            if "any-resource" in self.faults:
                return {"contents": []}
            raise RpcError(-32603 if "resource-code" in self.faults else -32602, "No such resource")
        if uri == "docs://logo":
            if "lost-resource" in self.faults:
                raise RpcError(-32603, "The disk is gone")
            if "private-resource" in self.faults:
                raise RpcError(-32000, "Access denied")
            content = {"blob": "not base64!"} if "bad-blob" in self.faults else content
        if "resource-traceback" in self.faults:
            content = {"text": "".join(traceback.format_stack(limit=1))}
        return {"contents": [{"uri": uri, **content}]}

    def prompt(self, name, arguments):
        if name not in ("greet", "explain") and "any-prompt" not in self.faults:
            raise RpcError(-32602, "No such prompt")
        if name == "explain" and "topic" not in arguments and "lax-prompt" not in self.faults:
            raise RpcError(-32602, "A topic is required")
        if arguments.get("topic") == "" and "fragile-prompt" in self.faults:
            raise RpcError(-32603, "string index out of range")
        role = "system" if "bad-role" in self.faults else "user"
        return {"messages": [{"role": role, "content": {"type": "text", "text": "Hello."}}]}
