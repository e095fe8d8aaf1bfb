"""What a tool's own words say went wrong: many report a failure in an ordinary result, or under any code."""

import ast
import json
import re
import warnings
from contextlib import suppress

from seal.mcp.wire.messages import Json, Reply, listed, mapping

# A longer text is a document, unless it opens as only an error does.
_MAX_MESSAGE_CHARACTERS = 1000
_PLAIN_ERROR = re.compile(
    r"""\W*(?:(?:\w*Error|\w*Exception|error|ERROR):|Error (?!handling [^:]*$)[a-z]+ing\b"""
    r"|(?:Failed|Unable) to |Traceback \()"
    r"""|\s*\{\s*(?:"(?:ok|success)":\s*false|"error":\s*(?:"[^"]|\{\s*"|true))"""
)
_OUTAGE = (
    r"(?-i:E(?:CONN[A-Z]+|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|PIPE|ACCES|MFILE))\b|\[Errno -?\d+\]"
    r"|connection (?:\w+ ){0,2}(?:refused|reset|closed|lost|failed|exhausted)|pool (?:is )?exhausted"
    r"|timed out|deadline exceeded|too many (?:connections|clients|open files)|out of memory|socket hang up"
    r"|internal (?:server )?error|bad gateway|gateway time-?out|not connected"
    r"|(?:service|server|database|db|backend|upstream) (?:is )?(?:\w+ly )?(?:unavailable|unreachable|down|locked)"
)
OUTAGE = re.compile(rf"(?i)\b(?:{_OUTAGE})")
RATE_LIMIT = re.compile(r"(?i)rate.?limit|too many requests|quota|throttl|slow down")
# Up to three words may say what failed. They do not deny it, count it, or start a title about it.
_NO_SUBJECT = r"no|zero|without|found|how|why|what|when|about|if|fix\w*|(?!someth)\w+ing"
_SUBJECT = rf"(?:(?!(?:{_NO_SUBJECT})\b)[a-z][\w.'-]*[:,]? ){{0,3}}?"
_WORDED_ERROR = re.compile(
    rf"(?i)[^\w\"#*-]*(?:{_SUBJECT}(?:"
    r"[\w.]*(?:error|exception)(?:\]|!|\.?$| ?\(?\d{3}\b|:(?! *(?:0|none|null|false)\b)| - "
    r"| (?:has )?(?:occurr?ed|while|during|when|from)\b)"
    r"|(?:request|call|query|fetch|operation|authentication|lookup|search|connect|tool|execution) (?:has )?failed"
    r"|failed (?:to|with)\b|went wrong|(?:permission|access) denied"
    rf"|(?:{_OUTAGE})(?=(?: \S+)?$|[.:,!]| [\d(]| (?:to|by|after)\b)"
    r"|(?:invalid|missing|expired) (?:api key|(?:access )?token|credentials)|(?:is )?not configured)"
    r"|(?:sorry|oops)?[, ]*(?:I |we )?(?:could ?n[o']t|can ?not|can't|unable to) "
    r"(?:connect|reach|open|fetch|retrieve|load|read|get|process|complete|access)\b"
    r"|(?:HTTP\S* |status(?: code)?:? )[45]\d\d\b|(?:fatal|failed|failure|panic|err):"
    r"|error (?!handling)\w+ing\b|\[Errno "
    r"|(?:[45]\d\d:? )?(?:unauthori[sz]ed|forbidden|bad request|too many requests|rate limit exceeded)(?:$|[.:!])"
    r"|[45]\d\d:? (?:not found|client error|server error|internal|service|bad gateway|gateway))"
)
_FAILED_STATES = {"error", "err", "fail", "failed", "failure"}
_STATE_FIELDS = {"status", "type", "code", "statuscode", "httpstatus"}
_ERROR_FIELDS = {"error", "errors", "err", "errormessage", "errmsg", "errorcode", "exception", "iserror"}
_MESSAGE_FIELDS = {"message", "msg", "detail", "details", "reason", "title", "result", "text"}
_ENVELOPE = (
    *_STATE_FIELDS,
    *_ERROR_FIELDS,
    *_MESSAGE_FIELDS,
    *("ok", "success", "errortype", "hint", "path", "requestid", "retryable", "timestamp", "tool", "traceid"),
)


def reports_failure(reply: Reply, *, may_quote_errors: bool) -> bool:
    """Whether a result holds an error and nothing else. One that may quote errors must say so plainly."""
    if _PLAIN_ERROR.match(reply.quote):
        return True
    parts = [mapping(block).get("text") for block in listed(reply.result.get("content"))]
    parts = [part for part in parts if part != ""] or [reply.result.get("structuredContent")]
    return not may_quote_errors and all(map(_is_error, parts))


def _is_error(value: object) -> bool:
    if isinstance(value, dict):
        return _is_error_object(value)
    if not isinstance(value, str):
        return False
    text = value.strip()
    if fields := _object_in(text):
        return _is_error_object(fields)
    is_short = len(text) <= _MAX_MESSAGE_CHARACTERS
    return is_short and bool(_PLAIN_ERROR.match(text) or _WORDED_ERROR.match(text.partition("\n")[0]))


def _object_in(text: str) -> Json:
    """An object written as JSON, or as Python prints one."""
    for read in (json.loads, ast.literal_eval) if text.startswith("{") else ():
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return mapping(read(text))
    return {}


def _is_error_object(value: Json) -> bool:
    fields = {re.sub(r"[\W_]", "", str(key).lower()): item for key, item in value.items()}
    # With data beside it, a failure is the subject of a record, such as a build's.
    if any(item for key, item in fields.items() if key not in _ENVELOPE):
        return False
    states = [str(fields.get(key)).lower() for key in _STATE_FIELDS]
    return (
        any(fields.get(key) is False for key in ("ok", "success"))
        or any(fields.get(key) for key in _ERROR_FIELDS)
        or any(state in _FAILED_STATES or re.fullmatch(r"[45]\d\d", state) for state in states)
        or any(_is_error(fields.get(key)) for key in _MESSAGE_FIELDS)
    )
