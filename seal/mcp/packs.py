"""Which packs can run against this server, and why the others cannot."""

from dataclasses import dataclass

from seal.mcp import suggestions
from seal.mcp.server import Server
from seal.mcp.settings import PACKS, Pack
from seal.mcp.suggestions import Suggestion


@dataclass(frozen=True)
class Skip:
    reason: str
    # Set when the pack does apply: its checks are then reported as not covered.
    remedy: Suggestion | None = None


def plan(server: Server) -> dict[Pack, Skip | None]:
    return {pack: _skip(server, pack) for pack in PACKS}


def _skip(server: Server, pack: Pack) -> Skip | None:
    settings, harness = server.settings, server.harness
    if pack not in settings.packs:
        return Skip("It is not in `packs` (--pack).")
    if pack in ("http", "upstream") and not harness.url:
        return Skip("The server speaks stdio, which has no HTTP caller.")
    if pack == "scope" and not (settings.scope.tools or settings.scope.allow):
        return Skip("No scope is declared in `scope.tools` (--scope-tool) and `scope.allow`.")
    if pack == "upstream" and not harness.stub:
        return Skip("There is no stub backend: set `upstream` (--upstream).")
    if pack == "upstream" and not harness.credential_headers:
        return Skip('No caller token is sent: add --header "Authorization: Bearer {bearer}".')
    if server.was_refused:
        minted = harness.sends_bearer and harness.identity("a").minted
        who = (
            "the minted tokens"
            if minted
            else "the token"
            if harness.credential_headers
            else "a caller with no token"
        )
        return Skip(f"The server refused {who}.", suggestions.identities(harness))
    if server.is_empty and harness.transcript.crashes:
        return Skip("The server crashed before it listed anything.", suggestions.CRASHING_SERVER)
    if server.is_empty:
        return Skip("The server lists nothing.", suggestions.EMPTY_SERVER)
    if pack == "scope" and not (settings.scope.tools and settings.scope.allow):
        missing = "`scope.allow`" if settings.scope.tools else "`scope.tools` (--scope-tool)"
        return Skip(f"{missing} is empty.", suggestions.scope(server))
    if pack == "sql-guard" and not server.sql_tools:
        return Skip("No read-only SQL tool is found or listed in `sql.tools`.", suggestions.sql_tools(server))
    if pack == "sql-guard" and not harness.stub:
        return Skip(
            "Writes are only tried against the stub: set `upstream` (--upstream).",
            suggestions.upstream(server),
        )
    return None
