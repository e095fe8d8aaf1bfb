import base64
import re
import zlib

import pytest

from seal.common.scrub import Scrubber
from seal.engine.credentials.sightings import MEMORY_NAME
from seal.engine.record.masking import Masking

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


def test_what_is_remembered_of_a_secret_cannot_tell_it_from_other_guesses(app):
    workspace, kept = app.project.workspace, []
    workspace.mkdir(parents=True)
    (workspace / "secret-lines").write_text("0123456789abcdef")
    for secret in ("hunter-2030", "hunter-3020"):
        (workspace / MEMORY_NAME).unlink(missing_ok=True)
        app.write({"leak.txt": f"{secret}\nkey = '{secret}'\nsent {secret} twice, {secret}\n"})
        Masking(app.project, Scrubber([secret])).learn([b"leak.txt"])
        kept.append({path.name: sorted(path.read_text().splitlines()) for path in workspace.iterdir()})
    assert kept[0] == kept[1] and list(kept[0]) == [MEMORY_NAME]
    later = Masking(app.project, Scrubber(()))
    lines = b"  key = 'hunter-3020'\r\nkey = 'another-one'\nyek = 'hunter-3020'"
    assert later(lines) == b"  key = '***'\r\nkey = 'another-one'\nyek = 'hunter-3020'"


def test_no_token_in_a_tools_settings_is_stored_or_shown(app):
    settings = {
        ".npmrc": "//npm.test/:_authToken=t0ken\n",
        "pip.conf": "[global]\nindex-url = https://me:t0ken@pypi.test/\n",
        ".netrc": "machine api.test\npassword t0ken\n",
        "client.key": "t0ken=\n",
    }
    play(app)
    play(
        app,
        {
            f"{place}/{name}": text
            for place in ("app", f"outcomes/{LEAKS}")
            for name, text in settings.items()
        },
    )
    asked = (["review", "--touched", "--json"], ["review", LEAKS], ["translate", "--rewrite", LEAKS])
    for shown in (all_that_is_kept(app), *(app.seal("outcomes", *words).out for words in asked)):
        assert all(name in shown for name in settings) and "t0ken" not in shown


def test_a_committed_value_stays_masked_in_the_diff_that_replaces_it(app):
    sealed = "password: " + base64.b64encode(b"first-s3cret").decode()
    play(app.write({"vault/key": "first-s3cret\n", "vault/key.yaml": sealed}).commit())
    play(app, {"../key": "second-s3cret", "vault/key": "second-s3cret\n", "vault/key.yaml": "gone\n"})
    kept = all_that_is_kept(app)
    assert "-password: ***" in kept
    assert re.search(r"vault/key\b(?!\.)", app.seal("outcomes", "loop", "--diff", "2").out)
    assert "s3cret" not in kept and sealed not in kept


def test_commands_that_call_no_provider_mask_what_a_run_saw_in_the_tree(app):
    tree = f"outcomes/{LEAKS}"
    app.write({f"{tree}/typed.txt": "\ufeffuser=ann pass=first-s3cret\r\n"}).commit()
    play(app.promises({LEAKS: f'echo "expected $KEY" >{tree}/golden.txt'}))
    app.write({"../key": None, f"{tree}/typed.txt": "user=bea\n"})
    touched = app.seal("outcomes", "review", "--touched", "--since", "HEAD", "--json").out
    assert "-user=ann pass=***" in touched and "a secret is masked" in touched
    for shown in (touched, app.seal("outcomes", "translate", "--rewrite", LEAKS).out):
        assert "expected ***" in shown and "s3cret" not in shown
