import os
import shutil
import zlib

import pytest

from seal.engine.git.listing import MAX_HASHED_BYTES, list_files
from seal.engine.git.snapshots import MAX_FILE_BYTES, Snapshots
from tests.projects import Checkout

STORE = ".workspace/seal/snapshots"


@pytest.fixture
def app(checkout):
    checkout.promises({"api/items/stays-red": "false"})
    return checkout.write({"app/code": "one\n", ".gitignore": "*.tmp\n"}).commit()


def play(app, files=None, **options):
    """Write `files`, run a round, and give what the loop says of it."""
    ran = app.write(files or {}).seal("outcomes", "run", "--all", "--json", **options)
    assert list(ran.verdicts.values()) == ["FAIL"]
    return app.seal("outcomes", "loop", "--json").json["rounds"][-1]


def diff(app, number):
    return app.seal("outcomes", "loop", "--diff", str(number), "--json").json["diff"]


def files_in(directory):
    return {p: (p.read_bytes(), p.stat().st_mtime_ns) for p in directory.rglob("*") if p.is_file()}


def test_every_kind_of_change_is_named_and_the_diff_applies(app):
    app.write({"app/gone": "x\n", "app/both": "file\n"}).commit()
    play(app)
    (app.root / "app/link").symlink_to("code")
    app.write({"app/both": None, "app/both/inner": "x\n", "app/gone": None, "app/staged": "s\n"})
    app.git("add", "app/staged")
    this = play(app, {"app/code": "two\n", "app/é [1] *.txt": "new\n", "app/ignored.tmp": "x"})
    names = ["both", "both/inner", "code", "gone", "link", "staged", "é [1] *.txt"]
    assert this["changed_files"] == [f"app/{name}" for name in names]
    (app.root.parent / "patch").write_text(app.seal("outcomes", "loop", "--diff", "2").out)
    app.git("apply", "--reverse", "../patch")
    assert app.git("diff", "HEAD") == app.git("ls-files", "--others", "--exclude-standard") == ""


def test_committing_an_edit_is_no_change(app):
    play(app, {"app/code": "two\n"})
    this = play(app.commit())
    assert (this["changed_files"], this["changes_unknown"]) == ([], None)


def test_the_users_repository_is_untouched_even_from_inside_a_git_hook(app):
    before = files_in(app.root / ".git")
    hook = {"GIT_INDEX_FILE": f"{app.root}/.git/index", "GIT_OBJECT_DIRECTORY": f"{app.root}/.git/objects"}
    play(app, env=hook)
    assert play(app, {"app/code": "two\n", "new": "x\n"}, env=hook)["changed_files"] == ["app/code", "new"]
    assert "+two" in diff(app, 2)["patch"]
    assert files_in(app.root / ".git") == before
    assert app.git("status", "--porcelain") == " M app/code\n?? new\n"


def test_a_diff_outlives_the_commits_that_it_came_from(app):
    play(app)
    play(app.write({"app/code": "two\n"}).commit())
    shutil.rmtree(app.root / ".git")
    app.commit()
    assert "-one\n+two\n" in diff(app, 2)["patch"]


def test_an_env_file_is_named_and_never_stored_or_shown(app):
    names = [".env", "k8s/prod.env", "services/api/.env", "services/api/.env.local"]
    app.write({"services/api/.env": "KEY=hunter-1\n"}).commit()
    play(app)
    this = play(app, dict.fromkeys(names, "KEY=hunter-2\n") | {"app/code": "hello\n"})
    assert (this["changed_files"], this["unkept_files"]) == (sorted([*names, "app/code"]), [])
    assert diff(app, 2)["secret_files"] == names
    shown = app.seal("outcomes", "loop", "--diff", "2").out
    assert "# services/api/.env changed." in shown
    assert "hunter" not in shown
    stored = b"".join(zlib.decompress(data) for data, _ in files_in(app.root / STORE / "objects").values())
    assert b"hello" in stored
    assert b"hunter" not in stored


def test_huge_files_are_named_and_how_they_changed_is_unknown(app):
    play(app, {"app/was-a-file": "x\n"})
    app.write({"app/was-a-file": None, "app/was-a-file/big": b"x" * (MAX_FILE_BYTES + 1), "app/huge": ""})
    os.truncate(app.root / "app/huge", MAX_HASHED_BYTES + 1)
    this = play(app, {"app/code": "two\n"})
    assert this["unkept_files"] == diff(app, 2)["unkept_files"] == ["app/huge", "app/was-a-file/big"]
    assert "+two" in diff(app, 2)["patch"]
    assert "app/huge (how is unknown" in app.seal("outcomes", "loop").out


def test_an_edit_made_while_tests_run_belongs_to_the_next_round(app):
    app.promises({"api/items/stays-red": "echo later > app/code; false"})
    play(app)
    play(app, {"app/code": "tested\n"})
    assert "-one\n+tested\n" in diff(app, 2)["patch"]


def test_a_file_edited_after_it_was_listed_is_not_kept_under_the_old_name(app):
    play(app)
    store, clean = Snapshots(app.project), list_files(app.root)
    listing = list_files(app.write({"app/code": "listed\n"}).root)
    app.write({"app/code": "later\n"})
    after = store.take(listing, store.read_edits(listing))
    assert store.keep_changes(store.take(clean, {}), after) == (["app/code"], ["app/code"])


def test_outside_git_rounds_are_recorded_with_their_changes_unknown(app):
    shutil.rmtree(app.root / ".git")
    play(app)
    this = play(app, {"app/code": "two\n"})
    assert (this["number"], this["changes_unknown"]) == (2, "the project is not in git")
    assert "changed  unknown: the project is not in git" in app.seal("outcomes", "loop").out
    assert not (app.root / STORE).exists()


def test_a_store_that_is_broken_or_deleted_fails_no_run(app):
    app.write({STORE: "in the way"})
    assert "could not be saved" in play(app)["changes_unknown"]
    assert play(app, {STORE: None})["changes_unknown"] == "the round before it has no snapshot"
    assert "Delete" in play(app, {f"{STORE}/HEAD": None, "app/code": "two\n"})["changes_unknown"]
    shutil.rmtree(app.root / STORE)
    play(app)
    assert play(app, {"app/code": "three\n"})["changed_files"] == ["app/code"]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_a_project_inside_a_larger_repository_sees_only_its_own_files(checkout, object_format):
    app = Checkout(checkout.root / "shop").promises({"api/items/stays-red": "false"})
    app.write({"app/code": "one\n"})
    checkout.git("init", "--quiet", f"--object-format={object_format}")
    checkout.commit()
    play(app)
    assert play(app, {"app/code": "two\n", "../other": "x\n"})["changed_files"] == ["app/code"]
    assert "--- a/app/code\n+++ b/app/code\n@@ -1 +1 @@\n-one\n+two\n" in diff(app, 2)["patch"]
