"""Which results only report an error, and which variables a reply must not show."""

import pytest

from seal.mcp.known_secrets import CALLERS_TOKEN, RESOLVED_VARIABLES, Secrets
from seal.mcp.server import Call
from seal.mcp.tools import Tool
from seal.mcp.wire.messages import Reply
from tests.mcp.support import codes, start

PASSWORD = "vN4tq8Lw2Hx7"
ERRORS = [
    "An unexpected error occurred while loading the order",
    "Database error: relation is missing",
    "sqlite3.OperationalError: disk is full",
    "[ERROR] no backend",
    "Sorry, something went wrong.",
    "connect ECONNREFUSED 10.0.0.1:5432",
    "getaddrinfo ENOTFOUND db",
    "Connection refused",
    "Could not connect to the warehouse",
    "Request failed with status code 503",
    "Request timed out after 5 s",
    "HTTP 502",
    "403 Forbidden",
    "Internal Server Error",
    "Invalid API key",
    '{"message": "no", "status": "error"}',
    '{"statusCode": 500, "message": "no"}',
    '{"data": null, "errors": [{"message": "no"}]}',
    '{"result": "Error: no database"}',
    "{'success': False}",
    {"error": "no database"},
]
ANSWERS = [
    "No errors.",
    "Errors: 0",
    "Found 3 errors in 2 files",
    "How to fix connection refused",
    "# Database error: causes",
    "Error handling in Go",
    "Standard error of the mean is 0.2",
    "Forbidden Planet (1956)",
    "404 orders",
    "Order 7: payment failed",
    '{"id": 7, "status": "failed"}',
    '{"errors": [], "status": "ok"}',
    '{"data": {"id": 7}, "errors": [{"message": "partial"}]}',
    "{not an object",
    {"error": None, "rows": []},
]


def worked(said, tool="get_order", **arguments):
    text = {"content": [{"type": "text", "text": said}]}
    result = text if isinstance(said, str) else {"content": [], "structuredContent": said}
    return Call(Tool({"name": tool}), arguments, Reply({"result": result}), []).worked


def test_a_result_that_only_reports_an_error_did_not_work():
    assert [said for said in ERRORS if worked(said) or worked(said, "search", query="tea")] == []


def test_an_answer_may_mention_errors():
    assert [said for said in ANSWERS if not worked(said)] == []
    assert worked("Database error: a guide\nConnection refused: a guide", "search_docs")
    assert worked("Connection refused: a guide", "search_docs", query="refused")
    assert worked('{"errors": [{"message": "disk full"}]}', "list_errors")
    assert not worked("Error: no database", "list_errors")


@pytest.mark.parametrize(
    ("name", "value", "resolved", "shown", "is_leak"),
    [
        ("DB_PASS", PASSWORD, False, PASSWORD, True),
        ("STORE", f"mysql://shop:{PASSWORD}@db/shop", False, PASSWORD, True),
        ("STORE", f"Server=db;Password={PASSWORD};Port=1", False, PASSWORD, True),
        ("STORE", f"mysql://shop:{PASSWORD}@db.shop.internal/shop", True, "db.shop.internal/shop", False),
        ("STORE", "postgres://postgres:postgres@db/shop", True, "postgres", False),
        ("SETTING", PASSWORD, True, PASSWORD, True),
        ("SETTING", PASSWORD, False, PASSWORD, False),
        ("DB_USER", "shop_reader", True, "shop_reader", False),
        ("SORT_KEY", "customer_number", False, "customer_number", False),
    ],
)
def test_what_is_secret_in_a_variable(monkeypatch, name, value, resolved, shown, is_leak):
    monkeypatch.setenv(RESOLVED_VARIABLES, name * resolved)
    secrets = Secrets()
    secrets.add_variables({name: value}, server_has_them=True)
    assert secrets.known_in(f"Using {shown}") == [f"the value of the variable {name}"] * is_leak


def test_a_callers_token_from_a_store_is_still_the_callers_to_see(monkeypatch):
    monkeypatch.setenv(RESOLVED_VARIABLES, "ALICE")
    monkeypatch.setenv("ALICE", PASSWORD)
    secrets = Secrets()
    secrets.add(PASSWORD, CALLERS_TOKEN)
    assert secrets.known_in(PASSWORD) == [CALLERS_TOKEN]


def test_an_inherited_password_is_masked_in_a_crashed_servers_log(mcp, monkeypatch):
    monkeypatch.setenv("DB_PASS", PASSWORD)
    monkeypatch.setenv("STORE", "mysql://shop:open%20sesame1@db/shop")
    ended = mcp("run", start="printenv DB_PASS >&2; echo open $(echo sesame)1 >&2; exit 1")
    assert (ended.err.count("| ***"), PASSWORD in ended.err) == (2, False)


def test_a_refusal_after_a_write_is_not_a_server_that_stopped_working(mcp):
    report = mcp("run --json --pack core", start=start("wears-out"), allow_writes=["drop_table"]).json
    assert codes(report, "keeps-working") == set()
