import fnmatch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seal.engine.git.codeowners import CodeOwners, read_codeowners
from seal.engine.git.codeowners_globs import Progress
from seal.engine.git.codeowners_syntax import github_rules, gitlab_rules

PATH = "promises/web/cart/pay/prompt.md"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=120)


def parsed(platform, text):
    rules = github_rules(text) if platform == "GitHub" else gitlab_rules(text)
    return CodeOwners(None, platform, "CODEOWNERS", tuple(rules))


@pytest.mark.parametrize(
    ("text", "on_github", "on_gitlab"),
    [
        ("* @qa", True, True),
        ("/promises/ @qa", True, True),
        ("promises/ @qa", True, True),
        ("cart/ @qa", True, True),
        ("/promises/**/* @qa", True, True),
        ("/promises/*/ @qa", True, True),
        ("*.md @qa", True, True),
        ("prompt.?d @qa", True, True),
        ("/promises/ qa@example.com", True, True),
        ("\t/promises/\t@org/qa  ", True, True),
        ("/promises @qa", True, False),
        ("/promises/** @qa", True, False),
        ("**/cart @qa", True, False),
        ("/promises/* @qa", False, False),
        ("/* @qa", False, False),
        ("/ @qa", False, True),
        ("/Promises/ @qa", False, False),
        ("/promises/web/cart/pay/prompt.md/ @qa", False, False),
        ("/promise\\*/ @qa", False, False),
        ("web/cart/ @qa", False, True),
        ("/promise[st]/ @qa", False, True),
        ("/promise[^s]/ @qa", False, False),
        ("/promises/ org/qa", False, False),
        ("/promises/ @qa nobody", False, True),
        ("/promises/ @@developers", False, True),
        ("/promises/ @@guest", False, False),
        ("/promises/ @org/sub/qa", False, True),
        ("# /promises/ @qa", False, False),
        ("/promises/ @qa # the gate", True, True),
        ("* @dev\n/promises/ # once @qa", False, True),
        ("/promises/ @qa\n/promises/web/", False, False),
        ("/promises/web/\n* @dev", True, True),
        ("/promises/ @qa\n!/promises/web/", True, False),
        ("!prompt.md\n/promises/ @qa", True, False),
        ("[A]\n!prompt.md\n[B]\n/promises/ @qa", True, True),
        ("/promises/ @qa\n[Text]\n*.md", False, True),
        ("[Gate]\n/promises/ @qa\n[GATE]\n*.md", False, False),
        ("[Gate keepers][2] @qa\n/promises/", False, True),
        ("[Gate] @qa\n/promises/ # ours", False, False),
        ("[Gate] @qa\n[Other]\n/promises/", False, False),
        ("^[Gate]\n/promises/ @qa", True, False),
        ("^[Gate]\n/promises/ @qa\n[gate]\n/src/ @dev", True, True),
        ("^[Gate]\n/promises/ @qa\n[Gate]", True, False),
        ("^[Gate]\n[Broken\n/promises/ @qa", True, False),
    ],
)
def test_each_platform_reads_a_file_its_own_way(text, on_github, on_gitlab):
    assert bool(parsed("GitHub", text).ownership(PATH).owners) is on_github
    assert bool(parsed("GitLab", text).ownership(PATH).owners) is on_gitlab


@pytest.mark.parametrize("platform", ["GitHub", "GitLab"])
def test_a_backslash_keeps_a_space_in_the_pattern(platform):
    assert parsed(platform, "/my\\ café/ @qa").ownership("my café/x").owners == ("@qa",)


@pytest.mark.parametrize(
    ("remotes", "files", "platform", "read"),
    [
        ({}, ["CODEOWNERS", ".github/CODEOWNERS"], "GitHub", ".github/CODEOWNERS"),
        ({}, ["docs/CODEOWNERS", "outcomes/CODEOWNERS"], "GitHub", "docs/CODEOWNERS"),
        ({}, [".gitlab/CODEOWNERS"], "GitLab", ".gitlab/CODEOWNERS"),
        (
            {"origin": "git@gitlab.example.com:a/b"},
            [".gitlab/CODEOWNERS", "CODEOWNERS"],
            "GitLab",
            "CODEOWNERS",
        ),
        ({"origin": "https://ci:x@gitlab.example.com/a/github"}, [".github/CODEOWNERS"], "GitLab", None),
        ({"origin": "https://github.example.com/gitlab/b"}, [".gitlab/CODEOWNERS"], "GitHub", None),
        ({"fork": "git@github.example.com:a/b"}, [".gitlab/CODEOWNERS"], "GitHub", None),
    ],
)
def test_the_platform_decides_which_file_counts(checkout, remotes, files, platform, read):
    checkout.write(dict.fromkeys(files, "* @qa\n")).git("init")
    for name, url in remotes.items():
        checkout.git("remote", "add", name, url)
    owners = read_codeowners(checkout.root)
    assert (owners.platform, owners.path) == (platform, read)


@pytest.mark.parametrize("platform", ["GitHub", "GitLab"])
def test_patterns_that_make_a_regular_expression_backtrack_are_answered(platform):
    owners = parsed(platform, f"/{'**/a/' * 40}b @x\n{'*a' * 60}b @y\n")
    assert owners.ownership("/".join(["a"] * 80 + ["a" * 200])).owners == ()
    assert owners.ownership("a" * 200 + "b").owners == ("@y",)


names = st.sampled_from(["a", "b", "ab", "x.md"])
parts = st.lists(st.sampled_from(["a", "b", "*", "**", "a*", "?", "*.md"]), min_size=1, max_size=4)
paths = st.lists(names, min_size=1, max_size=5)
lines = st.builds(
    lambda lead, middle, end, owner: f"{lead}{'/'.join(middle)}{end} {owner}",
    *(st.sampled_from(["", "/"]), parts, st.sampled_from(["", "/"]), st.sampled_from(["", "@qa"])),
)
platforms = st.sampled_from(["GitHub", "GitLab"])


def matches_by_brute_force(pattern, path):
    if not pattern:
        return not path
    if pattern[0] == "**":
        return any(matches_by_brute_force(pattern[1:], path[skip:]) for skip in range(len(path) + 1))
    return (
        bool(path)
        and fnmatch.fnmatchcase(path[0], pattern[0])
        and matches_by_brute_force(pattern[1:], path[1:])
    )


@seeded
@given(st.lists(parts, max_size=5), st.lists(paths, min_size=1, max_size=4))
def test_the_matcher_agrees_with_brute_force(patterns, asked):
    start = Progress.start([tuple(pattern) for pattern in patterns])
    for path in asked:
        expected = [index for index, pattern in enumerate(patterns) if matches_by_brute_force(pattern, path)]
        assert start.follow("/".join(path)).matched == expected


@seeded
@given(platforms, st.lists(lines, max_size=5), paths)
def test_a_last_line_for_the_directory_owns_all_below_it(platform, before, path):
    owners = parsed(platform, "\n".join([*before, "/a/ @last"]))
    assert owners.ownership("/".join(["a", *path])).owners == ("@last",)
    assert not list(owners.unowned_additions("a"))


@seeded
@given(platforms, st.lists(lines, max_size=4), st.lists(paths, min_size=1, max_size=8))
def test_an_unowned_addition_is_found_whenever_there_is_one(platform, after, additions):
    owners = parsed(platform, "\n".join(["/a/ @qa", *after]))
    found = [path for path, _ in owners.unowned_additions("a")]
    assert not any(owners.ownership(path).owners for path in found)
    assert found or all(owners.ownership("/".join(["a", *path])).owners for path in additions)
