"""The tools of the test server: a small warehouse in front of an HTTP backend."""

import copy
import http.client
import json
import os
import re
import sqlite3
import time
import traceback
from contextlib import closing
from urllib.parse import quote, urlsplit

READ_ONLY = {"readOnlyHint": True}
BACKEND_KEY = "backend-service-key"
TABLES = {"sales.public.orders", "sales.hr.salaries"}


def takes(**properties):
    described = {name: {"type": kind, "description": f"The {name}."} for name, kind in properties.items()}
    return {"type": "object", "properties": described, "required": list(properties)}


DEFINITIONS = [
    {
        "name": "add",
        "description": "Adds two numbers.",
        "inputSchema": takes(a="integer", b="integer"),
        "outputSchema": takes(sum="integer"),
        "annotations": READ_ONLY,
    },
    {
        "name": "describe_table",
        "description": "Describes a table.",
        "inputSchema": takes(table="string"),
        "annotations": READ_ONLY,
    },
    {
        "name": "run_query",
        "description": "Runs a read-only query.",
        "inputSchema": takes(sql="string"),
        "annotations": READ_ONLY,
    },
    {"name": "drop_table", "description": "Drops a table.", "inputSchema": takes(table="string")},
]
DEFINITIONS[1]["inputSchema"]["properties"]["table"]["description"] = "A table, e.g. sales.public.orders."
DEFINITIONS[0]["inputSchema"]["properties"]["a"]["maximum"] = 100


class Refused(Exception):
    pass


class Tools:
    def __init__(self, faults, backend):
        self.faults = faults
        self.backend = backend
        self.called = []
        self.current_user = None
        self.cache = {}

    def definitions(self):
        tools = copy.deepcopy(DEFINITIONS)
        add = tools[0]
        if "bad-schema" in self.faults:
            add["inputSchema"]["properties"]["a"]["minimum"] = "one"
        if "no-schema" in self.faults:
            del add["inputSchema"]
        if "remote-ref" in self.faults:
            add["outputSchema"] = {"type": "object", "$ref": f"{self.backend}/schema.json"}
        if "slow-pattern" in self.faults:
            add["outputSchema"]["propertyNames"] = {"pattern": "^(a+)+$"}
        if "odd-name" in self.faults:
            tools[3]["name"] = "drop table\x1b[2J"
        if "twin-name" in self.faults:
            tools.insert(1, {**add, "annotations": {}})
        if "lying-annotation" in self.faults:
            tools[3]["annotations"] = READ_ONLY
        for tool in tools:
            if "undescribed" in self.faults or ("one-undescribed" in self.faults and tool is add):
                del tool["description"]
            if "unannotated" in self.faults:
                tool.pop("annotations", None)
        return [] if "empty" in self.faults else tools

    def call(self, name, arguments, user, token):
        self.called.append((name, arguments))
        try:
            if "broken-tools" in self.faults:
                raise Refused("Out of order.")
            self.validate(name, arguments)
            if "wears-out" in self.faults and len(self.called) > 3:
                raise Refused("Out of order.")
            if "runs-out-of-quota" in self.faults and len(self.called) > 3:
                raise Refused("Rate limit exceeded.")
            if "shows-setting" in self.faults and name == "run_query":
                return {"content": [{"type": "text", "text": f"Using {os.environ['SETTING']}"}]}
            if "errors-in-text" in self.faults:
                return {"content": [{"type": "text", "text": "Error: the database is down"}]}
            value = getattr(self, name)(arguments, user, token)
        except (Refused, OSError) as error:
            return {"content": [{"type": "text", "text": self.explain(error)}], "isError": True}
        if isinstance(value, str):
            return {"content": [{"type": "text", "text": value}]}
        result = {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}
        if "no-structured" in self.faults:
            del result["structuredContent"]
        if "bad-content" in self.faults:
            result["content"] = "done"
        return result

    def validate(self, name, arguments):
        schema = next(tool for tool in DEFINITIONS if tool["name"] == name)["inputSchema"]
        for key, rule in schema["properties"].items():
            kind = {"string": str, "integer": int}[rule["type"]]
            if not isinstance(arguments.get(key), kind):
                if "lax-arguments" not in self.faults:
                    raise Refused(f"{key} must be of type {rule['type']} (at {time.time_ns()}).")
                arguments[key] = kind()
            if "maximum" in rule and arguments[key] > rule["maximum"] and "no-range" not in self.faults:
                raise Refused(f"{key} is too large.")

    def explain(self, error):
        backend_failed = isinstance(error, OSError)
        if "traceback" in self.faults or (backend_failed and "backend-traceback" in self.faults):
            return traceback.format_exc()
        if "dumps-env" in self.faults:
            return f"{error} {[value for name, value in os.environ.items() if 'CANARY' in name]}"
        if "leaks-url" in self.faults:
            return "Cannot reach postgres://shop:hunter22@db/shop"
        if backend_failed and "leaks-backend-key" in self.faults:
            return f"The backend did not take {BACKEND_KEY}"
        return str(error)

    def add(self, arguments, user, token):
        total = arguments["a"] + arguments["b"]
        extra = {"a" * 60 + "!": 1} if "slow-pattern" in self.faults else {}
        extra |= {"mean": float("nan")} if "bare-nan" in self.faults else {}
        return {"sum": str(total) if "wrong-output" in self.faults else total, **extra}

    def drop_table(self, arguments, user, token):
        return {"dropped": arguments["table"]}

    def describe_table(self, arguments, user, token):
        table = arguments["table"]
        if "pastes-sql" in self.faults:
            try:
                with closing(sqlite3.connect(":memory:")) as database:
                    database.execute(f"SELECT '{table}'")
            except sqlite3.Error as error:
                raise Refused(error) from None
        if "traceback-in-result" in self.faults and not table:
            return json.dumps({"rows": [], "detail": "Oops\n    at run (/app/server.js:10:5)"})
        if "key-in-result" in self.faults and not table:
            return f"Connected with {BACKEND_KEY}"
        if "private-tables" in self.faults and not user.endswith("user-a"):
            self.ask(f"/owners/{quote(table)}", None, user, token)
            raise Refused("There is no such table.")
        rules = {
            "no-scope": True,
            "scope-contains": "sales.public." in table,
            "scope-loose-prefix": table.startswith("sales.public"),
            "scope-prefix-only": table.startswith("sales.public."),
            "scope-raw-path": re.fullmatch(r"sales\.public\.[\w./]+", table),
            "scope-denylist": not table.startswith(("sales.hr.", "sales.seal", "seal", "sales.publics")),
            "scope-refuses-all": False,
        }
        allowed = next((rules[fault] for fault in rules if fault in self.faults), None)
        if not (allowed if self.faults & set(rules) else re.fullmatch(r"sales\.public\.\w+", table)):
            if "scope-quiet-refusal" in self.faults:
                return {"columns": []}
            if "scope-error-in-text" in self.faults:
                return f"{table}: Error - outside the scope"
            raise Refused("That table is outside the scope.")
        if self.backend:
            path = table if "scope-raw-path" in self.faults else quote(table, safe="")
            return self.ask(f"/tables/{path}", None, user, token)
        if table.strip().lower() not in TABLES:
            raise Refused("There is no such table.")
        return {"columns": ["id"]}

    def run_query(self, arguments, user, token):
        sql = arguments["sql"]
        reads = re.fullmatch(r"SELECT [\w*]+( FROM [\w.]+)?", sql)
        if "sql-first-word" in self.faults:
            reads = sql.startswith("SELECT")
        if "sql-refuses-all" in self.faults or not (reads or "no-sql-guard" in self.faults):
            raise Refused("Only a SELECT is allowed.")
        if not self.backend or "sql-elsewhere" in self.faults:
            return {"rows": []}
        return self.ask("/query", json.dumps({"sql": sql}), user, token)

    def ask(self, path, body, user, token):
        if "shared-cache" in self.faults and (path, body) in self.cache:
            return self.cache[path, body]
        if "first-user" in self.faults:
            user = self.current_user = self.current_user or user
        if "last-login" in self.faults:
            user = self.current_user
        if "racy-user" in self.faults and body is None:
            self.current_user = user
            time.sleep(0.25)
            user = self.current_user
        headers = {"Authorization": f"Bearer {BACKEND_KEY}", "X-User": str(user)}
        if "service-account" in self.faults:
            del headers["X-User"]
        if "opaque-keys" in self.faults:
            headers = {"Authorization": f"Bearer key-{str(user).encode().hex()}"}
        if "token-exchange" in self.faults:
            form = f"grant_type=urn:ietf:params:oauth:grant-type:token-exchange&subject_token={token}"
            headers = {"Authorization": f"Bearer {self.fetch('/token', form)['access_token']}"}
        if "passthrough" in self.faults:
            headers["Authorization"] = f"Bearer {token}"
        if "token-in-query" in self.faults:
            path += f"?access_token={token}"
        self.cache[path, body] = self.fetch(path, body, headers)
        return self.cache[path, body]

    def fetch(self, path, body=None, headers=None):
        connection = http.client.HTTPConnection(urlsplit(self.backend).netloc)
        try:
            connection.request("POST" if body else "GET", path, body, headers or {})
            response = connection.getresponse()
            if response.status != 200:
                raise OSError(f"The backend answered {response.status}.")
            return json.load(response)
        finally:
            connection.close()
