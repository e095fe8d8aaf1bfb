import pytest

from seal.engine.checks.codeowners import MOST_LINES, findings
from seal.engine.project import find_project
from seal.engine.tree.model import read_tree
from tests.projects import Checkout

FILE = ".github/CODEOWNERS"


@pytest.fixture
def project(checkout):
    return checkout.promises({"api/cart/pay": "true", "api/cart/undo": None})


def owned(text):
    return {FILE: f"{text}\n/{FILE} @qa\n" if isinstance(text, str) else text}


def codes(checkout, text):
    return [(finding.code, finding.line) for finding in findings(checkout.write(owned(text)).tree)]


def test_no_tree_needs_no_owner(checkout):
    assert findings(checkout.write({"Tiltfile": "", "services/web/x": ""}).tree) == []


@pytest.mark.parametrize("text", ["/outcomes/ @qa\n", "\ufeff/outcomes/\t@qa\r\n", "\n# Équipe\n*.md\n* @qa"])
def test_an_owned_tree_passes(project, text):
    assert codes(project, text) == []


def test_a_missing_file_is_named_with_the_line_to_write(project):
    [finding] = findings(project.write({"outcomes/CODEOWNERS": "* @qa"}).tree)
    assert (finding.code, finding.path) == ("codeowners-missing", FILE)
    assert "`/outcomes/ @your-team`" in finding.fix


def test_a_finding_names_the_line_that_won_and_the_file_that_is_not_read(project):
    project.write(owned("/outcomes/ @qa\n\n/outcomes/api/run") | {"CODEOWNERS": "* @qa"})
    [finding] = findings(project.tree)
    assert (finding.code, finding.line) == ("unowned", 3)
    assert "outcomes/api/run" in finding.message
    assert "does not read CODEOWNERS" in finding.message


def test_a_skipped_line_is_explained(project):
    [finding, *_] = findings(project.write({FILE: "/outcomes/ org/qa"}).tree)
    assert "`org/qa` is no @user" in finding.message


@pytest.mark.parametrize("hole", ["quarantine.md", "*.py", "fixtures/", "/outcomes/**/deep/*/x?.txt"])
def test_what_could_be_added_later_must_be_owned(project, hole):
    assert codes(project, f"/outcomes/ @qa\n{hole}\n") == [("unowned-addition", 2)]


def test_owning_only_todays_files_is_not_enough(project):
    assert codes(project, "*.md @qa\n*.sh @qa\n*.json @qa\nrun @qa\n") == [("unowned-addition", None)]


def test_owning_each_outcome_leaves_the_group_open(project):
    [finding] = findings(project.write(owned("/outcomes/api/cart/ @qa\n*.json @qa\nrun @qa")).tree)
    assert "such as outcomes/api/new:" in finding.message


def test_no_name_at_a_groups_root_is_free_to_add(project):
    for name in ("playwright.config.mjs", "conftest.py", ".npmrc", "sitecustomize.py", ".env", "helpers/"):
        assert codes(project, f"/outcomes/ @qa\n/outcomes/api/{name}") == [("unowned-addition", 2)], name


def test_a_custom_runners_build_is_owned_wherever_in_the_tree_it_is(project):
    build = {"dockerfile": "api.Dockerfile", "dockerfile_context": "api"}
    for change, free in [({}, "api.Dockerfile.dockerignore"), ({"dockerfile_context": "."}, ".dockerignore")]:
        runner = {"name": "api", "runner_type": "custom"} | build | change
        project.write({"outcomes/seal-test-config.json": {"runner": [runner]}})
        assert codes(project, f"/outcomes/ @qa\n/outcomes/{free}") == [("unowned-addition", 2)]
        assert codes(project, "/outcomes/ @qa") == []


@pytest.mark.parametrize(
    "places",
    [
        [FILE],
        [FILE, "CODEOWNERS"],
        [FILE, "CODEOWNERS", "docs/CODEOWNERS"],
        ["CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS"],
    ],
)
def test_the_file_owns_itself_and_each_place_that_is_read_before_it(project, places):
    text = "/outcomes/ @qa\n"
    for owned_so_far, place in enumerate(places):
        found = findings(project.write({places[-1]: text}).tree)
        assert [finding.code for finding in found] == ["codeowners-unowned"] * (len(places) - owned_so_far)
        assert f"`/{place} @your-team`" in found[0].fix
        text += f"/{place} @qa\n"
    assert findings(project.write({places[-1]: text}).tree) == []


def test_many_unowned_files_and_lines_are_folded(project):
    project.write({f"outcomes/api/helpers/{n}.sh": "" for n in range(60)})
    assert codes(project, "/src/ @dev\n") == [("unowned", None)]
    assert len(codes(project, "* @qa\n" + "".join(f"{n}.sh\n" for n in range(60)))) == MOST_LINES + 1


@pytest.mark.parametrize(
    "content", ["* @qa\n" + "#" * 3_000_000, "* @qa\n".encode("utf-16")], ids=["big", "utf16"]
)
def test_a_file_that_github_cannot_use_owns_nothing(project, content):
    assert codes(project, content) == [("codeowners-unusable", None)]


def test_a_linked_file_owns_nothing(project):
    (project.write({"owners.txt": "* @qa"}).root / "CODEOWNERS").symlink_to("owners.txt")
    assert [finding.code for finding in findings(project.tree)] == ["codeowners-unusable"]


def test_a_nested_project_is_matched_from_the_repository_top(checkout):
    nested = Checkout(checkout.root / "apps/my shop").promises({"api/cart/pay": "true"})
    checkout.write(owned("/outcomes/ @qa")).git("init")
    [finding] = findings(nested.tree)
    assert finding.path == f"../../{FILE}"
    assert "`/apps/my\\ shop/outcomes/ @your-team`" in finding.fix
    checkout.write(owned("/apps/my\\ shop/outcomes/ @qa"))
    assert findings(nested.tree) == []


def test_a_linked_tree_needs_both_the_link_and_its_target_owned(project):
    (project.root / "outcomes").rename(project.root / "real")
    (project.root / "outcomes").symlink_to("real")
    assert codes(project, "/outcomes @qa\n") == codes(project, "/real/ @qa\n") == [("unowned", None)]
    assert codes(project, "/outcomes @qa\n/real/ @qa\n") == []


@pytest.mark.parametrize("submodule", ["outcomes", "outcomes/api"])
def test_a_submodule_needs_its_pointer_owned(project, submodule):
    project.git("init")
    project.git("init", submodule)
    assert codes(project, "/outcomes/ @qa\n") == [("unowned", None)]
    assert codes(project, "/outcomes @qa\n/.gitmodules @qa\n") == []


def test_a_tree_outside_the_repository_cannot_be_owned(project, tmp_path):
    project.write({FILE: "* @qa\n"}).git("init")
    (project.root / "outcomes").rename(tmp_path / "elsewhere")
    tree = read_tree(find_project(start=project.root, outcomes_dir="../elsewhere"))
    assert [finding.code for finding in findings(tree)] == ["tree-outside-repository"]
