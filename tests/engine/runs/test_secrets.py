"""What a run leaves behind and shows, when its tests print a secret."""

import base64
import gzip
import os
import re
import shlex
import shutil
import sys
import zlib

import pytest

from seal.common.process import SEAL
from seal.engine.credentials.resolve import Credentials
from seal.engine.tilt.credential_agent import Kept, dismiss_agent, start_agent
from seal.engine.tilt.secrets import resolve_in_session
from tests.stores import calls, with_store

SECRET = "key_live_7Hq2mZx9Lp4W"


def test_no_result_record_or_report_holds_it(checkout):
    with_store(checkout, "").write({"outcomes/api/.env": "KEY=vault://db\n", "Tiltfile": None})
    checkout.write({"store/shop-dev/db": SECRET, ".gitignore": "store\ncalls.log\n"})
    checkout.promises(
        {
            "api/keys/coloured": 'echo "$KEY" | grep --color=always 7Hq; false',
            "api/keys/wrapped": "echo \"$KEY\" | fold -w 7 | sed 's/^/E   /'; false",
            "api/keys/packed": 'echo "the body was $(echo "$KEY" | gzip | base64)."; false',
            "api/keys/closed": r"printf '\050\265\057\375 packed\n'; false",
        }
    ).commit()
    ran = checkout.seal("outcomes", "run", "--all")
    assert ran.code == 1
    assert "`log.txt` for api/keys/closed was left out: it is packed" in " ".join((ran.out + ran.err).split())

    shown = [
        ran,
        *(checkout.seal("outcomes", "explain", f"api/keys/{name}") for name in ("coloured", "wrapped")),
    ]
    shown += [checkout.seal("outcomes", "report", "--format", kind) for kind in ("html", "markdown", "junit")]
    assert all("***" in each.out for each in shown[1:])
    kept = [path for name in ("tests-results", ".workspace") for path in (checkout.root / name).rglob("*")]
    everything = "".join(each.out + each.err for each in shown).encode()
    everything += b"".join(path.read_bytes() for path in kept if path.is_file())
    assert not re.search(rb"7Hq|mZx|Lp4W", re.sub(rb"H4sI\S+", b"", everything))
    bodies = re.findall(rb"H4sI[\w+/=]+", everything)
    assert {gzip.decompress(base64.b64decode(body)) for body in bodies} == {b"***\n"}


@pytest.fixture
def app(checkout):
    with_store(checkout, "").write({"outcomes/api/.env": "KEY=vault://db\n", "Tiltfile": None})
    return checkout.write({"store/shop-dev/db": SECRET, ".gitignore": "store\ncalls.log\n"})


def left_behind(app, *commands):
    """What the commands printed, with the name and content of each file that Seal keeps."""
    kept = [path for name in ("tests-results", ".workspace") for path in (app.root / name).rglob("*")]
    stored = [
        zlib.decompress(path.read_bytes()) if "objects" in path.parts else path.read_bytes()
        for path in kept
        if path.is_file()
    ]
    printed = [command.out + command.err for command in commands]
    return "\n".join([*printed, *map(str, kept), b"".join(stored).decode(errors="replace")])


def test_a_quoted_source_line_is_masked_wherever_the_results_are_read(app):
    # The value begins just before the place where a long line is cut.
    code = f"connect('{'.' * 140}', '{SECRET}')\n"
    app.write({"src/db.py": code}).promises({"api/keys/used": f"{sys.executable} src/db.py"}).commit()
    ran = app.seal("outcomes", "run", "--all")
    shutil.rmtree(app.root / ".workspace")
    explained = app.seal("outcomes", "explain", "api/keys/used")
    assert re.search(r"src/db.py:1\s+connect\('\.+', '\*\*\*'\)", explained.out)
    assert "key_li" not in left_behind(
        app, ran, explained, app.seal("outcomes", "report", "--format", "html")
    )

    (app.root / "tests-results/outcomes/api/keys/used/quoted-lines.json").unlink()
    assert "src/db.py:1\n" in app.seal("outcomes", "explain", "api/keys/used").out
    assert len(calls(app)) == 1


def test_a_run_masks_the_secrets_that_its_own_groups_are_not_given(app):
    seal_run = f"cd services/api; {shlex.join(SEAL)} run --credentials_env prod -- printenv DB"
    app.write({"services/api/.env": "DB=vault://db\n", "outcomes/other/.env": "T=vault://token\n"})
    app.write({"services/locked/.env": "A=vault://absent\n", "services/broken/.env": "A=typo://a\n"})
    app.promises({"other/keys/idle": "true", "api/keys/shown": f"cat store/shop-dev/token; {seal_run}"})
    ran = app.commit().seal("outcomes", "run", "api/keys/shown")
    assert ran.code == 0 and "absent" not in ran.out + ran.err
    assert "***\n***\n" in (app.root / "tests-results/outcomes/api/runner.log").read_text()
    assert not re.search("dev-token|prod-password", left_behind(app, ran))
    assert calls(app).count("get shop-dev/db") == 1


def test_a_provider_that_a_run_does_not_need_has_no_terminal_and_is_given_up(app, monkeypatch):
    script = f"#!/bin/sh\n{sys.executable} -c 'import os; print(os.getsid(0))' >>calls.log; exec sleep 60\n"
    monkeypatch.setattr("seal.engine.credentials.calls._IN_PASSING_SECONDS", 1)
    first = Credentials(app.write({"store.sh": script}).project)
    first.learn_the_rest()
    Credentials(app.project, known=first.known).learn_the_rest()
    [session] = map(int, calls(app))
    assert session != os.getsid(0) and not any(first.known.values())
    with pytest.raises(ProcessLookupError):
        os.kill(session, 0)


def test_what_a_test_puts_among_the_results_itself_is_scrubbed(app):
    script = r"""cd tests-results; mkdir -p outcomes/api/keys/saved "more/$KEY"
        echo "sent $KEY" | tee outcomes/api/keys/saved/sent.txt ../linked.log >"more/$KEY/$KEY.txt"
        ln ../linked.log linked.log; printf '\050\265\057\375' >packed; false"""
    ran = app.promises({"api/keys/saved": script}).commit().seal("outcomes", "run", "--all")
    assert "`tests-results/packed` was removed" in ran.out + ran.err
    assert (app.root / "tests-results/more/***/***.txt").read_text() == "sent ***\n"
    assert SECRET in (app.root / "linked.log").read_text()
    assert SECRET not in left_behind(app, ran, app.seal("outcomes", "explain", "api/keys/saved"))


def test_a_file_named_after_a_secret_is_followed_and_never_named(app):
    app.write({"src/main.py": "", f"src/{SECRET}/tracked.py": ""})
    app.promises({"api/keys/named": '[ -e "src/$KEY.py" ] || echo 1 >"src/$KEY.py"'}).commit()
    shown = [
        app.seal("outcomes", "run", *words) for words in (["--all"], ["--all"], [], ["api/keys/named"], [])
    ]
    assert [each.code for each in shown] == [1, 0, 0, 0, 0]
    for change in ({f"src/{SECRET}.py": "2\n"}, {f"src/{SECRET}.py": None, f"src/{SECRET[:3]}.py": "1\n"}):
        shown.append(app.write(change).seal("outcomes", "run"))
        assert shown[-1].code == 1 and "src/***" in shown[-1].out + shown[-1].err
    assert SECRET not in left_behind(app, *shown, app.seal("outcomes", "loop", "--diff", "2"))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_session_asks_once_for_the_values_that_it_only_masks(app):
    app.write({"outcomes/other/.env": "A=vault://absent\n"})
    agent = start_agent(Kept("dev", {}))
    try:
        for _ in range(2):
            assert resolve_in_session(app.project, agent, [], and_the_rest=True)[1].secrets == {SECRET}
    finally:
        dismiss_agent(agent)
    assert sorted(calls(app)) == ["get shop-dev/absent", "get shop-dev/db"]
