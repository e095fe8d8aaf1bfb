import time

import pytest

from seal.engine.tilt.state import Watch
from seal.engine.tilt.watched_files import unseen_edit


def watch_of(root, *patterns, last_event=0):
    ignores = ({"basePath": str(root), "patterns": list(patterns)},) if patterns else ()
    return Watch("w", "image:w", (str(root),), ignores, since=1, last_event=last_event)


@pytest.mark.parametrize(
    ("patterns", "path", "watched"),
    [
        ([], "src/a.py", True),
        ([], "src/.a.py.swp", False),
        ([], "src/a.py~", False),
        (["src"], "src/deep/a.py", False),
        (["src"], "srcs/a.py", True),
        (["*.md"], "docs/a.md", True),
        (["**/*.md"], "docs/a.md", False),
        (["**/*.md"], "a.md", False),
        (["./build/"], "build/out", False),
        (["a?[0-9].txt"], "ab1.txt", False),
        (["a.b"], "axb", True),
        (["*", "!src/keep"], "src/keep/a.py", True),
        (["*", "!src/keep"], "src/other/a.py", False),
        (["**", "!**/*.go"], "deep/er/a.go", True),
        (["!a.py", "*"], "a.py", False),
    ],
)
def test_an_edit_counts_exactly_when_tilt_would_report_it(checkout, patterns, path, watched):
    edit = unseen_edit(watch_of(checkout.write({path: ""}).root, *patterns), built=0)
    assert bool(edit and edit.certain) is watched


def test_an_edit_is_seen_once_an_event_or_a_build_has_followed_it(checkout):
    root, now = checkout.write({"a.py": ""}).root, time.time()
    assert unseen_edit(watch_of(root, last_event=now + 0.2), built=0) is None
    assert unseen_edit(watch_of(root), built=now + 0.01) is None
    # An event this soon after the edit was about an earlier one.
    assert unseen_edit(watch_of(root, last_event=(root / "a.py").stat().st_ctime + 0.05), built=0).certain


def test_a_deletion_shows_as_a_change_of_its_directory(checkout):
    checkout.write({"src/a.py": ""}).write({"src/a.py": None})
    edit = unseen_edit(watch_of(checkout.root), built=0)
    assert not edit.certain
