"""What counts as the application: beyond the project's root, behind links, ignored, and never output."""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from seal.engine.dashboard.following import Follower
from seal.engine.edits.waiting import Edits
from seal.engine.targets.address import AddressTarget
from tests.projects import Checkout
from tests.waiting import eventually

ONE, TWO = "g/e/one", "g/e/two"
IGNORED = "*.local.yaml\ngenerated*\nnode_modules/\nuploads/\n.next/\n*.log\n"


@pytest.fixture
def shop(checkout, monkeypatch):
    """A project in a monorepo, whose target is built from a library beside it and from ignored files."""
    shop = Checkout(checkout.root / "apps/shop").promises({ONE: "true", TWO: "true"})
    checkout.write(
        {".gitignore": IGNORED, "libs/price/a.py": "1", "libs/other/a.py": "1", "../vendor/a.py": "1"}
    )
    shop.write(
        {
            "api/main.py": "1",
            "api/.dockerignore": "\ufeff# Sent\r\n*\r\n!generated* \r\n!./main.py\r\n",
            "data/seed.csv": "1",
        }
    )
    checkout.commit()
    for name in (
        "values.local.yaml",
        "api/generated.json",
        "api/generated/a.py",
        "../../libs/price/generated.py",
    ):
        shop.write({name: "1"})
    shop.write(dict.fromkeys(("api/node_modules/a.js", "api/.next/a.js", "api/uploads/a", "api/a.log"), "1"))
    names = (
        "api",
        "values.local.yaml",
        "absent.local.yaml",
        "../../libs/price",
        "../../../vendor",
        "outcomes/g",
    )
    built_from(monkeypatch, shop, *names)
    return shop


def built_from(monkeypatch, project, *names):
    monkeypatch.setattr(AddressTarget, "sources", [(project.root / name).resolve() for name in names])


def run(project, *arguments):
    return project.seal("outcomes", "run", *arguments)


def stale_after(project, name):
    """Whether a reading turns stale when `name` is written. The file is put back."""
    path = project.root / name
    before = path.read_text() if path.exists() else None
    ran = run(project.write({name: "2"}))
    project.write({name: before})
    assert ran.code == ("PASS (stale)" in ran.out and path.name in ran.out)
    return bool(ran.code)


def test_what_a_target_is_built_from_counts_in_a_reading_without_it(shop, monkeypatch):
    assert run(shop, "--all").code == 0
    built_from(monkeypatch, shop)
    counted = [
        *("../../libs/price/a.py", "../../libs/price/new.json", "../../libs/price/generated.py"),
        *("../../../vendor/a.py", "../../../vendor/new.py", "values.local.yaml", "absent.local.yaml"),
        *("api/generated.json", "api/generated/a.py", "api/generated/new.py", "api/new.html"),
        *("saved", "dist/main.js", "api/dist/main.js"),
    ]
    left_out = [
        *("../../libs/other/a.py", "../../libs/price/out.json", "other.local.yaml", "out.json", "output"),
        *("api/node_modules/a.js", "api/.next/a.js", "api/uploads/a", "api/a.log", "api/dev.sqlite3"),
        *("api/build/reports/index.html", "shots/home.png", "notes.md", "api/main.py~", "tmp/a.json"),
    ]
    assert [name for name in counted + left_out if stale_after(shop, name)] == counted
    assert "values.local.yaml" in run(shop.write({"values.local.yaml": None})).out


def test_a_context_above_the_project(shop, monkeypatch):
    built_from(monkeypatch, shop, "../..")
    assert run(shop, "--all").code == 0
    names = [
        "../../libs/other/a.py",
        "../../new.py",
        "api/main.py",
        "../../out.json",
        "../../notes.md",
        "output",
    ]
    assert [name for name in names if stale_after(shop, name)] == names[:3]
    assert run(shop.write({f"outcomes/{ONE}/prompt.md": "# in other words\n"})).code == 0


def test_what_links_lead_to(shop, monkeypatch):
    built_from(monkeypatch, shop)
    links = {"api/libs": "../../../libs/other", "../../libs/other/far": "../../../vendor", "api/up": "."}
    links |= {"values.yaml": "values.local.yaml", "broken": "nowhere", "null": "/dev/null", "loop": "loop"}
    for name, target in links.items():
        (shop.root / name).symlink_to(target)
    assert run(shop, "--all").code == 0
    names = ["../../libs/other/a.py", "../../../vendor/a.py", "values.local.yaml", "../../libs/price/a.py"]
    assert [name for name in names if stale_after(shop, name)] == names[:3]


@pytest.mark.parametrize("name", ["../../libs/price/a.py", "values.local.yaml"])
def test_a_source_that_changes_back_voids_the_run(shop, name):
    ran = run(shop.promises({ONE: f"printf 2 >{name}", TWO: f"printf 1 >{name}"}), "--all")
    assert ran.code == 1 and f"{name} changed or was saved" in ran.out + ran.err


def test_what_tests_leave_voids_nothing_round_after_round(shop):
    leaves = (
        "date +%N >data/coverage.xml; echo same >data/results.csv; rm -rf made; mkdir made; echo 1 >made/a;"
        "date +%N >api/generated.json; echo 1 >scratch; rm scratch; rm $(mktemp -p data); echo 1 >>api/b.log;"
        "mkdir data/__pycache__; rmdir data/__pycache__; : >data/generated.py; rm data/generated.py"
    )
    shop.promises({ONE: leaves}).write({"data/saved.txt": ""})
    for arguments in (["--all"], ["--all"], [TWO], [ONE], [], [TWO]):
        assert run(shop, *arguments).code == run(shop).code == 0
    assert run(shop.write({"data/saved.txt": "a run's output", "data/coverage.xml": None})).code == 0


def test_the_loop_names_a_change_above_the_root_or_to_an_ignored_file(shop):
    run(shop.promises({ONE: "false"}), "--all")
    run(
        shop.write(dict.fromkeys(("../../libs/price/a.py", "values.local.yaml", "api/main.py"), "2")), "--all"
    )
    loop = shop.seal("outcomes", "loop", "--diff", "2", "--json").json
    assert loop["diff"]["unkept_files"] == ["../../libs/price/a.py", "values.local.yaml"]
    assert sorted(loop["rounds"][1]["changed_files"]) == [
        "../../libs/price/a.py",
        "api/main.py",
        "values.local.yaml",
    ]
    assert loop["diff"]["patch"].count("diff --git") == 1


@pytest.mark.parametrize("name", ["../../libs/price/a.py", "values.local.yaml"])
def test_an_open_board_and_a_watch_notice_a_source_that_a_later_run_names(shop, name):
    boards, edits = [], Edits(shop.project)
    follower = Follower(shop.project, boards.append, artifact=False)
    with ThreadPoolExecutor() as pool:
        pool.submit(follower.follow)
        try:
            run(shop, "--all")
            eventually(lambda: boards and boards[-1].standing == "green")
            edited = pool.submit(edits.wait)
            # Until the boards that the run itself caused have come.
            time.sleep(1.5)
            shop.write({name: "2"})
            eventually(lambda: boards[-1].standing == "stale")
            assert edited.result(10) == [name]
        finally:
            follower.stop()
            shop.write({"api/main.py": "ends the watch"})


def test_results_are_read_and_merged_in_a_clone_that_built_nothing(shop, checkout, tmp_path):
    shop.write({"install-tools.sh": "1"})
    for name, *arguments in (("1", "--shard", "1/2"), ("2", "--shard", "2/2"), ("whole", "--all")):
        assert run(shop, *arguments, "--results-dir", str(tmp_path / "kept" / name)).code == 0
    checkout.git("clone", "--quiet", ".", str(tmp_path / "far/away/clone"))
    clone = Checkout(tmp_path / "far/away/clone/apps/shop").write({"get-artifacts.py": "1"})
    shutil.copytree(tmp_path / "kept", clone.root / "got", ignore=shutil.ignore_patterns(".*"))
    assert run(clone, "--results-dir", "got/whole").code == 0
    assert clone.seal("outcomes", "merge", "got/1", "got/2").code == 0
    for name in ("../../libs/price/a.py", "values.local.yaml", "api/new.py"):
        merged = clone.write({name: "2"}).seal("outcomes", "merge", "got/1", "got/2")
        assert merged.code == 1 and name in merged.out + merged.err


def test_passes_of_another_deployment_do_not_make_up_a_suite(shop, monkeypatch):
    monkeypatch.setattr(AddressTarget, "variant", "--overlay dev")
    run(shop, "--all")
    monkeypatch.setattr(AddressTarget, "variant", "--overlay prod")
    assert run(shop, ONE).code == 0
    assert run(shop, "--json").verdicts == {ONE: "PASS", TWO: "no verdict"}
