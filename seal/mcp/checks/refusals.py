"""For every HTTP guard, a refusal counts only if the allowed request works."""

from seal.mcp import suggestions
from seal.mcp.checks.base import Evidence, Inconclusive, Level
from seal.mcp.server import Server
from seal.mcp.wire.client import Client
from seal.mcp.wire.messages import Reply


def allowed_request_refused(how: str) -> Inconclusive:
    reason = f"An ordinary request got {how}, so a refusal would prove nothing."
    return Inconclusive("allowed-request-refused", reason, suggestions.STEADY_SERVER)


async def gap_in(server: Server, *clients: Client) -> Inconclusive | None:
    """Asked after the refusals, since a lockout may have begun during them."""
    for client in clients:
        if not (reply := await server.list_once(client)).served:
            return allowed_request_refused(reply.shape)
    return None


async def another_connection(server: Server) -> Client:
    if client := await server.connected():
        return client
    raise allowed_request_refused("no second connection")


def refusal_faults(
    reply: Reply, what: str, statuses: tuple[int, ...], code: str, level: Level
) -> list[Evidence]:
    """`level` if the request was served, and partial if it was refused with some other status."""
    if reply.served:
        return [Evidence(level, code, f"A request {what} was served.")]
    if reply.status in statuses:
        return []
    return [
        Evidence("partial", "wrong-status", f"A request {what} got {reply.shape}, not HTTP {statuses[0]}.")
    ]


def in_era(client: Client, clients: list[Client]) -> str:
    return f" at {client.version}" if len(clients) > 1 else ""
