import pytest

from seal.common.errors import FindingsError
from tests.stores import calls, resolve, with_store

SLIPS = [
    *(f"{left}vault://db{right}" for left, right in ("\u201c\u201d", "\u2018\u2019", "``", "<>", "()", "[]")),
    *(f"{left}vault://db" for left in ("=", "= ", ":", "$", "**", "KEY=", "\u200b", "\ufeff", "\\", "- ")),
    *(
        f"vault://db{right}"
        for right in (",", ";", ".", '"', "'", "`", ")", "\u200b", "\ufe0f", " \\", "\uff0c")
    ),
    *(f"vault{mark}db" for mark in (":/", "//", ":", ";//", " ://", ": //", "::/", ":\\\\", "\uff1a//")),
    *(
        "\"'vault://db'\"",
        '" vault://db"',
        '"vault://db "',
        "vault:// db",
        "vault://<db>",
        "va\u00adult://db",
    ),
    *("\u201ck8s://\u201d", "k8s:/", "=k8s://"),
]
LITERALS = [
    "vault:8200",
    "vault",
    "vault/db",
    "./vault:/data",
    "<https://example.com>",
    "see vault://db",
    "a:b",
]


def test_a_slip_is_a_finding_and_never_a_value(checkout):
    lines = [*SLIPS, "<valut://db>"]
    with_store(checkout, "".join(f"KEY_{number}={line}\n" for number, line in enumerate(lines)))
    with pytest.raises(FindingsError) as raised:
        resolve(checkout)
    found = {lines[finding.line - 1]: finding.code for finding in raised.value.findings}
    assert found == dict.fromkeys(SLIPS, "bad-reference") | {"<valut://db>": "unknown-scheme"}
    assert calls(checkout) == []


def test_what_only_resembles_a_reference_is_left_as_it_is(checkout):
    env = "".join(f"KEY_{number}={line}\n" for number, line in enumerate(LITERALS))
    with_store(checkout, f"{env}IMAGE='vault:latest'\nOLD=vault://Al's db (old)\n")
    checkout.write({"store/shop-dev/Al's db (old)": "value"})
    assert list(resolve(checkout).values()) == [*LITERALS, "vault:latest", "value"]
