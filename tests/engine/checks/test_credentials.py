import pytest

from seal.engine.checks import credentials
from tests.stores import CONFIG, calls, provider, with_store


def check(checkout, environment=None):
    return [(f.code, f.place) for f in credentials.findings(checkout.project, environment)]


def test_every_file_is_checked_and_nothing_is_resolved(checkout):
    with_store(checkout, "A=vault://db\nB=\"${A}\"\nC='${A}'\n\nbad line\nD=valut://x\n")
    checkout.write({"outcomes/ui/.env": "USER=vault://\n", "store.sh": None})
    assert check(checkout) == [
        ("unexpanded-variable", "services/api/.env:2"),
        ("env-syntax", "services/api/.env:5"),
        ("unknown-scheme", "services/api/.env:6"),
        ("bad-reference", "outcomes/ui/.env:1"),
    ]
    assert calls(checkout) == []


def test_only_a_provider_that_is_reached_needs_the_environment(checkout):
    assert check(with_store(checkout, "A=1\n"), "stag") == []
    assert check(with_store(checkout, "A=vault://db\n"), "stag") == [
        ("unmapped-environment", "services/api/.env:1")
    ]
    checkout.write({CONFIG: {"provider": [provider()]}})
    assert check(checkout) == [("no-environment", "services/api/.env:1")]
    checkout.write({CONFIG: {"provider": [provider(environments={}, reference="{item}")]}})
    assert check(checkout) == check(checkout, "stag") == []


def test_an_environment_must_set_every_name_that_is_used(checkout):
    with_store(checkout, "A=vault://db\n", environments={"dev": {}, "prod": {"folder": "p"}})
    assert check(checkout, "prod") == []
    assert check(checkout) == [("unmapped-environment", "services/api/.env:1")]


@pytest.mark.parametrize(
    ("form", "fields", "codes"),
    [
        ("get", {"colour": "red", "reference": "{fodler}/{item}"}, ["config-field", "unknown-placeholder"]),
        ("fetch", {"command": ["x", "{item}"]}, ["unknown-placeholder"]),
        ("get", {"command": ["x"]}, ["missing-placeholder"]),
        ("run", {"command": ["x", "{env_file}", "exec {command}"]}, ["missing-placeholder"]),
        ("get", {"environments": {"dev": {"folder": "a", "item": "b"}}}, ["reserved-name"]),
        ("get", {"scheme": "k8s://"}, ["provider-scheme", "unknown-scheme"]),
    ],
)
def test_faults_of_a_provider_are_found_with_their_lines(checkout, form, fields, codes):
    found = credentials.findings(with_store(checkout, "A=vault://db\n", form, **fields).project)
    assert [finding.code for finding in found] == codes
    line = (checkout.root / CONFIG).read_text().splitlines()[found[0].line - 1]
    assert any(f'"{name}"' in line for name in (*fields, "item"))
