import pytest

from seal.common.errors import FindingsError
from tests.stores import resolve


def read(checkout, text):
    return resolve(checkout.write({"Tiltfile": "", "services/api/.env": text}))


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ('A=" x y "\nB=\'{"k": 1}\'', {"A": " x y ", "B": '{"k": 1}'}),
        ("export\tA=1\n\texport B = two words \t\n", {"A": "1", "B": "two words"}),
        ("#A=0\nA=1 # why\nB='x #y'\nC=x#y\nD= # none", {"A": "1", "B": "x #y", "C": "x#y", "D": ""}),
        ('\ufeff\r\nA=é\r\nB="l1\r\nl2=="\r\nC=\r\n', {"A": "é", "B": "l1\nl2==", "C": ""}),
        ("A=\"ü\\nß\"\nB='ü\\nß'", {"A": "ü\nß", "B": "ü\\nß"}),
        ("A=$HOME\nB='${HOME}'\nC=${A}", {"A": "$HOME", "B": "${HOME}", "C": "${A}"}),
        ("A=007\nB=no\nC=x=y==", {"A": "007", "B": "no", "C": "x=y=="}),
        ("A=1\nA=2\nB=k8s://\nC='k8s://'", {"A": "2"}),
    ],
)
def test_values_are_read_as_written(checkout, text, values):
    assert read(checkout, text) == values


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("A=1\n\n\nB='hunter2\n", [4]),
        ("\nTWO WORDS=hunter2\nA=1\nhunter2\n", [2, 4]),
        ("K=-----BEGIN-----\nab+/hunter2==\n-----END KEY-----\n", [2, 3]),
        ("A: hunter2\n=1\nÄ=1\nB=a\0b", [1, 2, 3, 4]),
        ('A="hunter2" trailing', [1]),
    ],
)
def test_each_bad_line_is_named_and_never_repeated(checkout, text, lines):
    with pytest.raises(FindingsError) as raised:
        read(checkout, text)
    assert [finding.place for finding in raised.value.findings] == [f"services/api/.env:{n}" for n in lines]
    assert "hunter2" not in raised.value.message


def test_a_file_in_another_encoding_is_refused(checkout):
    with pytest.raises(FindingsError, match="not UTF-8"):
        read(checkout, "A=1".encode("utf-16"))


def test_an_absent_file_is_empty_and_a_broken_link_is_not(checkout):
    checkout.write({"Tiltfile": "", "services/api/Tiltfile": ""})
    assert resolve(checkout) == {}
    (checkout.root / "services/api/.env").symlink_to("gone")
    with pytest.raises(FindingsError, match="cannot be read"):
        resolve(checkout)
