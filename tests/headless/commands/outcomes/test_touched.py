import pytest

from tests.projects import Checkout

TEST = "outcomes/api/cart/pay/test.sh"


@pytest.fixture
def project(checkout):
    checkout.promises({"api/cart/pay": "true", "api/cart/undo": "true"}).commit()
    checkout.git("switch", "--create", "work")
    return checkout


def touched(checkout, *arguments, **options):
    ran = checkout.seal("outcomes", "touched", *arguments, **options)
    assert ran.code == (1 if ran.out else 0), ran.err
    return ran.out.splitlines()


def test_changes_elsewhere_and_leavings_touch_nothing(project):
    project.write({"app.py": "", "outcomes-old/x": "", "outcomes/api/helpers/__pycache__/x.pyc": ""})
    assert touched(project) == []


def test_every_kind_of_change_is_listed_unquoted_from_a_subdirectory(project):
    project.git("config", "diff.relative", "true")
    project.git("config", "status.showUntrackedFiles", "no")
    project.git("mv", TEST, "moved.sh")
    project.commit().git("mv", "outcomes/api/run", "outcomes/api/go")
    project.write({"outcomes/api/cart/undo/prompt.md": None, 'outcomes/api/helpers/é "x".sh': ""})
    expected = [TEST, "outcomes/api/cart/undo/prompt.md", "outcomes/api/go", 'outcomes/api/helpers/é "x".sh']
    assert touched(project, cwd="outcomes/api/cart") == [*expected, "outcomes/api/run"]
    ran = project.seal("outcomes", "touched", "--json")
    assert (ran.code, ran.json["ok"], ran.json["paths"][:4]) == (1, False, expected)
    assert "code owner" in ran.err


def test_a_commit_counts_even_when_the_disk_undoes_it(project):
    project.write({TEST: "false\n"}).commit().write({TEST: "true\n"})
    assert touched(project) == [TEST]


def test_it_measures_from_the_merge_base_on_a_detached_head_too(project):
    project.write({TEST: "false\n"}).commit().git("switch", "main")
    project.write({"outcomes/api/helpers/later.sh": ""}).commit().git("switch", "--detach", "work")
    assert touched(project) == touched(project, "--since", "main") == [TEST]
    assert touched(project, "--since", "HEAD") == []


def test_the_remote_default_branch_comes_before_the_local_one(project, tmp_path):
    project.git("switch", "main")
    project.git("clone", ".", str(tmp_path / "clone"))
    assert touched(Checkout(tmp_path / "clone").write({TEST: "false\n"}).commit()) == [TEST]


def test_a_linked_worktree(project, tmp_path):
    project.git("worktree", "add", str(tmp_path / "linked"))
    assert touched(Checkout(tmp_path / "linked").write({TEST: "false\n"})) == [TEST]


def test_a_nested_project_with_a_linked_tree(checkout):
    nested = Checkout(checkout.root / "apps/shop")
    checkout.promises({"api/cart/pay": "true"})
    (nested.root / "outcomes").symlink_to("../../outcomes")
    checkout.commit().write({TEST: "false\n"})
    assert touched(nested) == [f"../../{TEST}"]


def test_before_the_first_commit_everything_is_new(checkout):
    checkout.promises({"api/cart/pay": "true"}).git("init")
    assert TEST in touched(checkout)


def test_a_shallow_clone_says_what_to_fetch_and_that_works(project, tmp_path):
    project.write({TEST: "false\n"}).commit().git("switch", "main")
    project.git("clone", "--depth=1", "--branch=work", project.root.as_uri(), str(tmp_path / "shallow"))
    clone = Checkout(tmp_path / "shallow")
    error = clone.seal("outcomes", "touched", "--json").json["error"]
    assert "shallow" in error["message"]
    clone.git(*error["fix"].split("`")[1].replace("'", "").split()[1:])
    assert touched(clone) == [TEST]


@pytest.mark.parametrize("ref", ["nowhere", "--all"])
def test_an_unknown_ref_is_an_error(project, ref):
    error = project.seal("outcomes", "touched", f"--since={ref}", "--json").json["error"]
    assert (error["kind"], ref in error["message"]) == ("usage", True)


def test_without_a_default_branch_or_a_repository_it_never_says_untouched(checkout):
    assert "not in a git repository" in checkout.promises({"a/b/c": "true"}).seal("outcomes", "touched").err
    checkout.commit().git("branch", "--move", "trunk")
    ran = checkout.seal("outcomes", "touched")
    assert (ran.code, "--since" in ran.err) == (1, True)
