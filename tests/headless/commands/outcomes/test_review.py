import json
import os
import pty

import pytest
from markdown_it import MarkdownIt

from seal.common.text import printable
from seal.engine.record.store import Vetting, open_record
from seal.engine.review.reach import REST_OF_TREE
from seal.engine.tree.digest import Digests

PAY, UNDO, JOIN = "api/cart/pay", "api/cart/undo", "web/account/join"
HERE = f"outcomes/{PAY}"


@pytest.fixture
def project(checkout):
    checkout.promises(
        {PAY: ". outcomes/api/helpers/cart.sh", UNDO: "true", JOIN: "true", "api/cart/later": None}
    )
    files = {
        "outcomes/api/helpers/cart.sh": ". outcomes/api/helpers/http.sh\n",
        "outcomes/api/helpers/http.sh": "true\n",
        "outcomes/api/helpers/spare.sh": "true\n",
        "outcomes/api/.env": "PASSWORD=hunter2\nUSER=me\n",
        "CODEOWNERS": "/outcomes/ @org/qa\nCODEOWNERS @org/qa\n",
    }
    return checkout.write(files).commit()


def review(project, *arguments):
    ran = project.seal("outcomes", "review", *arguments)
    assert ran.code == 0, ran.err
    return ran.out


def reviews(project, *arguments):
    return json.loads(review(project, "--json", *arguments))["reviews"]


def settled(project):
    return {point["topic"]: (point["state"], point["text"]) for point in reviews(project, PAY)[0]["settled"]}


def test_piped_it_stacks_promise_test_helpers_and_what_is_settled(project):
    text = review(project, PAY)
    places = [
        text.index(part) for part in ("# pay", f"Translation: {HERE}/test.sh", "http.sh\ntrue", "@org/qa")
    ]
    assert places == sorted(places)
    assert "spare.sh" not in text


@pytest.mark.parametrize(("columns", "beside"), [("160", True), ("80", False)])
def test_a_wide_terminal_puts_them_side_by_side(project, columns, beside):
    reader, writer = pty.openpty()
    with project.start(
        "outcomes", "review", PAY, stdout=writer, env={"COLUMNS": columns, "TERM": "xterm"}
    ) as child:
        os.close(writer)
        screen = b""
        while b"Unchanged since" not in screen:
            screen += os.read(reader, 65536)
    os.close(reader)
    assert (child.returncode, b"\x1b[" in screen) == (0, True)
    [line] = [line for line in printable(screen.decode()).splitlines() if "Promise:" in line]
    assert ("Translation:" in line) is beside


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["api/cart/later"], "seal outcomes translate api/cart/later"),
        ([], "--touched, --json or --format markdown"),
        ([PAY, "-i"], "needs a terminal"),
        ([PAY, "--since", "nowhere"], "nowhere"),
        (["--json", "--format", "markdown"], "cannot be combined"),
    ],
)
def test_refusals(project, arguments, said):
    ran = project.seal("outcomes", "review", *arguments)
    assert (ran.code, said in ran.err) == (1, True)


def test_verdict_and_vet_count_only_for_the_test_that_they_saw(project):
    assert project.seal("outcomes", "run", "--all").code == 0
    with open_record(project.project, create=True) as record:
        digest = Digests(project.tree).of(project.tree.outcomes[PAY])
        record.save_vetting(Vetting(PAY, "cannot-fail", "It passed with no application."), digest)
    assert [state for state, _ in settled(project).values()] == ["good", "good", "good", "bad"]
    project.write({f"{HERE}/test.sh": "false\n", f"{HERE}/quarantine.md": "", "CODEOWNERS": "/src/ @dev\n"})
    now = settled(project)
    assert [state for state, _ in now.values()] == ["bad", "bad", "open", "open"]
    assert "needs a reason" in now["checks"][1]


def test_it_works_without_git_and_with_a_broken_config(checkout):
    checkout.promises({PAY: "true"}, retries=1)
    text = review(checkout, PAY)
    assert "no such field" in text
    assert "There is no diff" in text
    assert checkout.seal("outcomes", "review", "--touched").code == 1


def test_odd_files_show_harmlessly_and_secrets_never(project):
    odd = {
        "a.png": b"\x89PNG\0",
        "big.txt": "x" * 300_000,
        "b.sh": "\x1b]0;hidden()\x07\u202e",
        ".env": "K=swordfish",
    }
    project.write({f"{HERE}/{name}": content for name, content in odd.items()})
    project.write({"outcomes/api/.env": "PASSWORD=hunter3\nUSER=me\n", "outside.txt": "private"})
    (project.root / HERE / "link").symlink_to("../../.env")
    (project.root / HERE / "away").symlink_to("../../../../outside.txt")
    for form in ([], ["--json"], ["--format", "markdown"]):
        text = review(project, PAY, *form)
        for expected in ("binary", "over 256 KiB", "hidden()", "u202e", "keys that differ: PASSWORD"):
            assert expected in text
        assert not any(secret in text for secret in ("hunter", "swordfish", "private", "\x1b", "xxxx"))


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, {}),
        ({f"{PAY}/prompt.md": None, f"{PAY}/test.sh": None}, {PAY: ["promise deleted"]}),
        ({f"{PAY}/test.sh": None}, {PAY: ["test deleted"]}),
        (
            {f"{PAY}/prompt.md": "# less", f"{JOIN}/quarantine.md": "races"},
            {JOIN: ["newly quarantined"], PAY: ["promise changed"]},
        ),
        ({"api/cart/new/prompt.md": "# new"}, {"api/cart/new": ["new promise"]}),
        ({"api/helpers/http.sh": "false"}, {PAY: ["helpers changed"]}),
        ({"api/helpers/spare.sh": None}, {PAY: ["helpers changed"], UNDO: ["helpers changed"]}),
        ({"web/run": "#!/bin/true"}, {JOIN: ["runner changed"]}),
        (
            {"seal-test-config.json": {"runner": [{"name": "api", "runner_type": "tap"}]}},
            {JOIN: ["runner changed"]},
        ),
        ({"README.md": "hello"}, {REST_OF_TREE: ["files changed"]}),
    ],
)
def test_touched_lists_what_the_change_reaches_with_every_path(project, changes, expected):
    project.write({f"outcomes/{path}": content for path, content in changes.items()})
    found = reviews(project, "--touched")
    assert [(item["slug"], item["changes"]) for item in found] == list(expected.items())
    assert {diff["path"] for item in found for diff in item["diffs"]} == {
        f"outcomes/{path}" for path in changes
    }


def test_the_diff_starts_at_the_base_whatever_git_is_told_to_hide(project):
    project.git("switch", "--create", "work")
    project.write({".gitattributes": "* -diff\n", f"outcomes/{UNDO}/test.sh": "false\n"}).commit()
    assert "-true\n+false" in review(project, "--touched")
    assert "Nothing" in review(project, "--touched", "--since", "HEAD")


def test_the_digest_follows_the_files_that_a_reader_saw(project):
    def digests():
        return [item["digest"] for item in reviews(project)]

    before = digests()
    project.write({"outcomes/api/helpers/http.sh": "false\n"})
    assert [old == new for old, new in zip(before, digests(), strict=True)] == [False, True, True]
    edited = digests()
    project.commit()
    assert digests() == edited


def test_markdown_keeps_peoples_text_as_text(project):
    words = "<img src=x> **b** [a](b) | @team `c` ~~d~~"
    project.write(
        {f"{HERE}/prompt.md": f"# {words}\n```\n<hr>\n", f"{HERE}/quarantine.md": f"{words}\n# big"}
    )
    comment = review(project, "--touched", "--format", "markdown")
    html = MarkdownIt().enable(["table", "strikethrough"]).render(comment)
    assert not any(tag in html for tag in ("<img", "<hr", "<a ", "<h1", "<s>", "<strong>b"))
    row = html.partition("<tbody>")[2].partition("</tbody>")[0]
    assert (row.count("<td>"), "@team" in row, "not vetted" in row) == (4, False, True)


def test_markdown_fits_in_a_comment_and_says_what_it_left_out(project):
    project.write({f"outcomes/{slug}/test.sh": "echo something\n" * 3000 for slug in (PAY, UNDO)})
    comment = review(project, "--touched", "--format", "markdown")
    assert len(comment) < 65_536
    assert f"**Too long to show here:** {UNDO}" in comment


def test_a_file_that_no_snapshot_keeps_shows_no_value_either(checkout):
    checkout.promises({"g/e/it": "true"}).commit()
    checkout.write({"outcomes/g/e/it/.envrc": "export TOKEN=not-for-a-comment\n"})
    ran = checkout.seal("outcomes", "review", "--touched", "--format", "markdown")
    assert "TOKEN" in ran.out
    assert "not-for-a-comment" not in ran.out
