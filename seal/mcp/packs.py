"""Which packs can run against this server, and why the others cannot."""

from dataclasses import dataclass

from seal.mcp import suggestions
from seal.mcp.settings import PACKS, Pack
from seal.mcp.subject import Subject
from seal.mcp.suggestions import Suggestion


@dataclass(frozen=True)
class Skip:
    reason: str
    # Set when the pack does apply: its checks are then uncovered, and the grade says so.
    remedy: Suggestion | None = None


def plan(subject: Subject) -> dict[Pack, Skip | None]:
    return {pack: _skip(subject, pack) for pack in PACKS}


def _skip(subject: Subject, pack: Pack) -> Skip | None:
    settings, target = subject.settings, subject.target
    if pack not in settings.packs:
        return Skip("It is not in `packs` (--pack).")
    if pack in ("http", "upstream") and not target.url:
        return Skip("The server speaks stdio, which has no HTTP caller.")
    if pack == "scope" and not (settings.scope.tools or settings.scope.allow):
        return Skip("No scope is declared in `scope.tools` (--scope-tool) and `scope.allow`.")
    if pack == "upstream" and not target.stub:
        return Skip("There is no stub backend: set `upstream` (--upstream).")
    if pack == "upstream" and not target.credential_headers:
        return Skip('No caller token is sent: add --header "Authorization: Bearer {bearer}".')
    if subject.was_refused:
        minted = target.sends_bearer and target.identity("a").minted
        who = (
            "the minted tokens"
            if minted
            else "the token"
            if target.credential_headers
            else "a caller with no token"
        )
        return Skip(f"The server refused {who}.", suggestions.identities(target))
    if subject.is_empty and target.transcript.crashes:
        return Skip("The server crashed before it listed anything.", suggestions.crashing_server())
    if subject.is_empty:
        return Skip("The server lists nothing.", suggestions.empty_server())
    if pack == "scope" and not (settings.scope.tools and settings.scope.allow):
        missing = "`scope.allow`" if settings.scope.tools else "`scope.tools` (--scope-tool)"
        return Skip(f"{missing} is empty.", suggestions.scope(subject))
    if pack == "sql-guard" and not subject.sql_tools:
        return Skip(
            "No read-only SQL tool is found or listed in `sql.tools`.", suggestions.sql_tools(subject)
        )
    if pack == "sql-guard" and not target.stub:
        return Skip(
            "Writes are only tried against the stub: set `upstream` (--upstream).",
            suggestions.upstream(subject),
        )
    return None
