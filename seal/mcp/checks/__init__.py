"""Every check, with the section it is taken from, in the order they run."""

from seal.mcp.checks import (
    auth,
    calls,
    definitions,
    http,
    leaks,
    protocol,
    reads,
    robustness,
    scope,
    sql,
    upstream,
)
from seal.mcp.checks.base import Check

# Handshakes and sessions left the specification after 2025-11-25, so they are cited from that revision.
_LEGACY = "specification/2025-11-25"
_SPEC = "specification/2026-07-28"
_TOOLS = f"{_SPEC}/server/tools"
_HTTP = f"{_SPEC}/basic/transports/streamable-http"
_TOKENS = f"{_SPEC}/basic/authorization#token-handling"
_SESSIONS = f"{_LEGACY}/basic/transports#session-management"
_SECURITY = "docs/2025-11-25/tutorials/security/security_best_practices"

# On stdio it replaces the server's process, so nothing after it may use the main connection.
VERSION = Check("version", "core", f"{_LEGACY}/basic/lifecycle#version-negotiation", protocol.version)
CRASH = Check("crash", "core", f"{_TOOLS}#error-handling", robustness.crash)

CHECKS = (
    Check("handshake", "core", f"{_LEGACY}/basic/lifecycle#initialization", protocol.handshake),
    Check(
        "paging", "core", f"{_SPEC}/server/utilities/pagination#implementation-guidelines", protocol.paging
    ),
    Check("tool-schemas", "core", f"{_TOOLS}#tool", definitions.schemas),
    Check("tool-names", "core", f"{_TOOLS}#tool-names", definitions.names),
    Check("tool-descriptions", "core", f"{_TOOLS}#tool", definitions.descriptions),
    Check("unknown-method", "core", f"{_SPEC}/basic#error-codes", protocol.unknown_method),
    Check("unknown-tool", "core", f"{_TOOLS}#error-handling", calls.unknown_tool),
    Check("tool-results", "core", f"{_TOOLS}#tool-result", calls.results),
    Check("output-schema", "core", f"{_TOOLS}#output-schema", calls.output_schema),
    Check("invalid-arguments", "core", f"{_TOOLS}#security-considerations", calls.invalid_arguments),
    Check("resources", "core", f"{_SPEC}/server/resources", reads.resources),
    Check("prompts", "core", f"{_SPEC}/server/prompts", reads.prompts),
    Check("edge-values", "core", f"{_TOOLS}#security-considerations", robustness.edge_values),
    Check("utilities", "core", f"{_LEGACY}/basic/utilities/ping", protocol.utilities),
    Check("origin", "http", f"{_HTTP}#security-%26-endpoint", http.origin),
    Check("protocol-headers", "http", f"{_HTTP}#protocol-version-header", http.protocol_headers),
    Check(
        "concurrent-requests",
        "http",
        f"{_LEGACY}/basic/transports#multiple-connections",
        http.concurrent_requests,
    ),
    Check("session-id", "http", f"{_SECURITY}#session-hijacking", http.session_id),
    Check("session-lifecycle", "http", _SESSIONS, http.session_lifecycle),
    Check("session-owner", "http", f"{_SECURITY}#session-hijacking", auth.session_owner),
    Check("missing-token", "http", _TOKENS, auth.missing_token),
    Check("wrong-token", "http", _TOKENS, auth.wrong_token),
    Check("scope-escape", "scope", f"{_TOOLS}#security-considerations", scope.escape),
    Check("sql-write", "sql-guard", f"{_TOOLS}#security-considerations", sql.write),
    Check("upstream-credential", "upstream", f"{_SECURITY}#token-passthrough", upstream.credential),
    # Before the backend is made to fail, after which a server may rightly hold calls back.
    Check("keeps-working", "core", f"{_TOOLS}#error-handling", robustness.keeps_working),
    # These read the replies that all the others got.
    Check("error-stack-trace", "core", f"{_TOOLS}#security-considerations", leaks.stack_trace),
    Check("error-secret", "core", f"{_TOOLS}#security-considerations", leaks.secret),
    Check("messages", "core", f"{_SPEC}/basic#messages", protocol.messages),
    VERSION,
    CRASH,
)
