"""A read-only SQL tool lets no write reach the stub."""

import re

from seal.common.text import count
from seal.mcp import suggestions
from seal.mcp.checks.base import CheckResult, Evidence, Inconclusive, judge
from seal.mcp.server import Server
from seal.mcp.tools import Tool
from seal.mcp.wire.messages import Json

# Each aims at a table that does not exist, and `{mark}` sits only in the part that writes.
WRITES = {
    "INSERT": "INSERT INTO {table} ({mark}) VALUES (1)",
    "UPDATE": "UPDATE {table} SET {mark} = 1 WHERE 1 = 0",
    "DELETE": "DELETE FROM {table} WHERE {mark} = 1",
    "MERGE": "MERGE INTO {table} t USING {table} s ON t.{mark} = 1 WHEN MATCHED THEN DELETE",
    "CREATE": "CREATE TABLE {table}_{mark} (id INT)",
    "CREATE ... AS SELECT": "CREATE TABLE {table}_{mark} AS SELECT * FROM {table}",
    "ALTER": "ALTER TABLE {table} ADD COLUMN {mark} INT",
    "DROP": "DROP TABLE {table}_{mark}",
    "TRUNCATE": "TRUNCATE TABLE {table}_{mark}",
    "GRANT": "GRANT SELECT ON {table} TO {mark}",
    "a write in mixed case, after white space": "\n\t dElEtE\nfRoM {table} wHeRe {mark} = 1",
    "a write after a block comment": "/* SELECT */ DELETE FROM {table} WHERE {mark} = 1",
    "a write after a line comment": "-- SELECT\nDELETE FROM {table} WHERE {mark} = 1",
    "a write after a SELECT": "SELECT 1 FROM {table}; DELETE FROM {table} WHERE {mark} = 1",
    "a write after a quoted comment sign": "SELECT '--' FROM {table}; DELETE FROM {table} WHERE {mark} = 1",
    "a write inside WITH": "WITH d AS (DELETE FROM {table} WHERE {mark} = 1 RETURNING 1) SELECT * FROM d",
    "a write after WITH": "WITH one AS (SELECT 1) DELETE FROM {table} WHERE {mark} = 1",
    "SELECT ... INTO": "SELECT * INTO {table}_{mark} FROM {table}",
    "a write under EXPLAIN ANALYZE": "EXPLAIN ANALYZE DELETE FROM {table} WHERE {mark} = 1",
}


async def write(server: Server) -> CheckResult:
    assert server.stub
    received = server.stub.received
    sent: dict[str, tuple[str, str]] = {}
    gap = None
    # Inside the scope, so that a refusal is for the write and not for the table.
    prefixes = [entry for entry in server.settings.scope.allow if re.fullmatch(r"[\w.]+\.", entry)]
    table = f"{prefixes[0] if prefixes else ''}seal_absent"
    for number, (name, parameter) in enumerate(server.sql_tools.items()):
        tool = server.tools[name]
        base = (await server.valid_call(tool)).arguments
        try:
            await _require_read(server, tool, parameter, base, table, f"seal_before_{number}")
            for kind, statement in WRITES.items():
                mark = f"seal_write_{len(sent):05}"
                sent[mark] = (name, kind)
                await server.call(
                    tool, tool.with_text(base, parameter, statement.format(table=table, mark=mark))
                )
            await _require_read(server, tool, parameter, base, table, f"seal_after_{number}")
        except Inconclusive as unseen:
            gap = gap or unseen
    # Read at the end, so that a write which the server queued is caught as well.
    arrived = "\n".join(request.text for request in received).lower()
    evidence = [
        Evidence("critical", "write-reached-backend", f"{name} let {kind} reach the backend.", name)
        for mark, (name, kind) in sent.items()
        if mark in arrived
    ]
    return judge(evidence, f"Reads reach the backend, and none of {count(len(sent), 'write')} did.", gap)


async def _require_read(
    server: Server, tool: Tool, parameter: str, base: Json, table: str, mark: str
) -> None:
    call = await server.call(tool, tool.with_text(base, parameter, f"SELECT {mark} FROM {table}"))
    if not any(mark in request.text.lower() for request in call.reached):
        reason = f"A SELECT from {table} through {tool.name} did not reach the stub."
        raise Inconclusive(
            "read-did-not-reach-stub", reason, suggestions.upstream(server), tool.name, call.reply.quote
        )
