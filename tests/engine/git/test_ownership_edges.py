"""Which platform's rules apply, and additions that only an unusual line leaves unowned."""

import pytest

from seal.engine.checks.codeowners import findings
from seal.engine.git.codeowners import GITHUB_MAX_BYTES, read_codeowners
from tests.projects import Checkout

GITHUB, GITLAB = ".github/CODEOWNERS", ".gitlab/CODEOWNERS"


def owners_by(checkout, file, text):
    return read_codeowners(checkout.write({file: text}).root)


def test_gitlabs_file_is_read_by_gitlabs_rules(checkout):
    owners = owners_by(checkout, GITLAB, "/a @qa\n[Needed]\n/b/ @qa\n^[Optional]\n/b/ @docs\n")
    assert owners.ownership("a/file").owners == ()
    assert (owners.ownership("b/file").owners, owners.ownership("b/file").rule.line) == (("@qa",), 3)


@pytest.mark.parametrize(
    "remotes",
    [
        {"origin": "git@github.com:a/b.git", "mirror": "git@gitlab.com:a/b.git"},
        {"origin": "https://acme.ghe.com/a/b.git"},
    ],
)
def test_a_repository_on_github_is_not_judged_by_a_file_for_gitlab(checkout, remotes):
    checkout.write({GITLAB: "* @qa"}).commit()
    for name, address in remotes.items():
        checkout.git("remote", "add", name, address)
    owners = read_codeowners(checkout.root)
    assert (owners.platform, owners.path) == ("GitHub", None)


OWN_SERVER = "git@git.example.com:a/b.git"
ON_GITLAB_CI = {"GITLAB_CI": "true"}


@pytest.mark.parametrize(
    ("origin", "files", "env", "platform"),
    [
        (OWN_SERVER, [".gitlab-ci.yml"], {}, "GitLab"),
        (OWN_SERVER, [], ON_GITLAB_CI, "GitLab"),
        (OWN_SERVER, [], ON_GITLAB_CI | {"CI_PROJECT_DIR": "/builds/another"}, "GitHub"),
        (OWN_SERVER, [".gitlab-ci.yml", ".github/workflows/ci.yml"], {}, "GitHub"),
        (OWN_SERVER, [".gitlab-ci.yml"], {"GITHUB_ACTIONS": "true"}, "GitHub"),
        ("git@github.com:a/b.git", [".gitlab-ci.yml"], ON_GITLAB_CI, "GitHub"),
        ("git@gitlab.com:a/b.git", [], ON_GITLAB_CI | {"CI_EXTERNAL_PULL_REQUEST_IID": "7"}, "GitHub"),
    ],
)
def test_a_platform_is_known_by_its_job_or_its_files(checkout, monkeypatch, origin, files, env, platform):
    checkout.write(dict.fromkeys([GITHUB, *files], "")).git("init")
    checkout.git("remote", "add", "origin", origin)
    for name in ("GITLAB_CI", "CI_PROJECT_DIR", "GITHUB_ACTIONS", "GITHUB_WORKSPACE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    assert read_codeowners(checkout.root).platform == platform


@pytest.mark.parametrize(("file", "ignored"), [(GITHUB, True), (GITLAB, False)])
def test_a_file_of_exactly_3_mb(checkout, file, ignored):
    assert bool(owners_by(checkout, file, "#" * GITHUB_MAX_BYTES).unusable) is ignored


def test_a_dangling_link_hides_the_file_that_comes_after_it(checkout):
    checkout.write({"CODEOWNERS": "* @qa", ".github/other": ""})
    (checkout.root / GITHUB).symlink_to("nowhere")
    assert "symbolic link" in read_codeowners(checkout.root).unusable


@pytest.mark.parametrize(
    ("file", "text", "example"),
    [
        (GITHUB, "/a/ @qa\n*.snap", "a/new.snap"),
        (GITLAB, "/a/ @qa\n/a/[qr].md", "a/q.md"),
        (GITHUB, "/a/* @qa", "a/new/new"),
        (GITHUB, "/a/* @qa\n/a/*/* @qa\n/a/*/*/* @qa", "a/" + "new/" * 8 + "new"),
    ],
)
def test_an_unowned_addition_has_an_example(checkout, file, text, example):
    assert [path for path, _ in owners_by(checkout, file, text).unowned_additions("a")] == [example]


def test_two_stars_own_what_is_in_a_directory_and_not_a_file_of_its_name(checkout):
    assert owners_by(checkout, GITHUB, "/a/** @qa").ownership("a").owners == ()


@pytest.mark.parametrize(
    ("text", "why"), [("* @qa\n!*.md", "excludes it"), ("^[Tests]\n* @qa", "its section is optional")]
)
def test_a_finding_on_gitlab_says_why_and_asks_for_a_section(checkout, text, why):
    [finding, *_] = findings(checkout.promises({"g/e/it": "true"}).write({GITLAB: text}).tree)
    assert finding.path == GITLAB and why in finding.message and "[Seal]" in finding.fix


def test_a_tree_in_a_submodule_needs_an_owner_for_where_the_submodule_comes_from(checkout):
    checkout.promises({"g/e/it": "true"}).write({GITHUB: "/outcomes @qa\n/.github/ @qa"})
    Checkout(checkout.root / "outcomes").commit()
    [finding] = findings(checkout.commit().tree)
    assert ".gitmodules" in finding.message
