import zlib

import pytest

LEAKS, RED = "g/e/leaks", "g/e/stays-red"
PROVIDER = {"scheme": "store://", "cli": "cat", "form": "get", "command": ["cat", "../{item}"]}


@pytest.fixture
def app(checkout):
    checkout.promises({LEAKS: "true", RED: "false"})
    checkout.write({"seal-credentials-config.json": {"provider": [PROVIDER]}, "../key": "first-s3cret"})
    return checkout.write({"outcomes/g/.env": "KEY=store://key\n", "app/code.py": "one\n"}).commit()


def play(app, files=None):
    assert app.write(files or {}).seal("outcomes", "run", "--all", "--json").verdicts[RED] == "FAIL"


def all_that_is_kept(app):
    """Every diff of the loop, and every file of the workspace."""
    rounds = app.seal("outcomes", "loop", "--json")
    diffs = [app.seal("outcomes", "loop", "--diff", str(r["number"])).out for r in rounds.json["rounds"][1:]]
    files = [path for path in (app.root / ".workspace").rglob("*") if path.is_file()]
    stored = [zlib.decompress(p.read_bytes()) if "objects" in p.parts else p.read_bytes() for p in files]
    return "".join([rounds.out, *diffs, b"".join(stored).decode(errors="replace")])


def test_a_secret_is_masked_and_the_rest_of_the_diff_is_shown(app):
    play(app)
    play(app, {"app/code.py": "two\nkey = 'first-s3cret'\n", "app/a.bin": b"\0first-s3cret"})
    play(app.write({"app/other.py": "first-s3cret\n"}).commit())
    kept = all_that_is_kept(app)
    assert "-one\n+two\n+key = '***'\n" in kept and "b/app/a.bin differ" in kept
    assert "s3cret" not in kept


@pytest.mark.parametrize("command", [("run", LEAKS), ("run", "--all"), ("diagnose", LEAKS)])
def test_what_a_test_wrote_stays_masked_after_the_secret_is_replaced(app, command):
    play(app)
    script = 'echo "sent $KEY" >>app/sent.json; echo $KEY >request.txt; echo 1 >"app/$KEY.json"'
    app.promises({LEAKS: script}).seal("outcomes", *command)
    play(app.promises({LEAKS: "echo more >>app/sent.json"}), {"../key": "second"})
    play(app)
    kept = all_that_is_kept(app)
    assert "+more" in kept
    assert "s3cret" not in kept


def test_a_value_that_becomes_a_secret_is_taken_out_of_earlier_rounds(app):
    play(app)
    play(app, {"app/code.py": "key = 'later-s3cret'\n"})
    assert "later-s3cret" in all_that_is_kept(app)
    play(app, {"app/code.py": "key = environ['KEY']\n", "../key": "later-s3cret"})
    assert "s3cret" not in all_that_is_kept(app)
