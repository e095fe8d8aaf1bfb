"""The files that steer the gate: who is asked to own them, and how a review shows a change to one."""

import shutil
from pathlib import Path

import pytest

from seal.engine.checks.codeowners import findings
from seal.engine.git.codeowners import read_codeowners
from seal.engine.project import Project
from seal.engine.setup.ownership import first_codeowners, suggest_owners
from seal.engine.setup.suggestions import Draft
from tests.projects import Checkout

CONFIG = "outcomes/seal-test-config.json"
RUNNERS = [{"name": "api", "runner_type": "pytest"}, {"name": "ui", "runner_type": "playwright"}]
WORKFLOW = """\
jobs:
  gate: {steps: [{uses: ./ci/tools}, {run: bash ci/gate.sh}]}
  ship: {steps: [{run: ./ci/ship.sh}]}
"""
STEERING = {
    ".github/workflows/ci.yml": WORKFLOW,
    "ci/tools/action.yml": "runs: {using: composite}\n",
    "ci/gate.sh": "seal ci\n",
    "dev/Tiltfile": "load('lib.star', 'x')\ninclude('../api/Tiltfile')\nlocal('./prepare.sh')\n",
    "dev/lib.star": "SCRIPT = 'wipe.sh'\nseal_reset('db', SCRIPT)\nx = read_json('settings.json')\n",
    "dev/wipe.sh": "true\n",
    "dev/settings.json": "{}\n",
    "dev/prepare.sh": "true\n",
    "api/Tiltfile": "seal_service('api', reset='my reset')\nlocal_resource('a', serve_cmd='./serve.sh')\n",
    "api/my reset": '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\nkubectl exec api -- python app.py <seed.sql\n',
    "api/lib.sh": "true\n",
    "api/seed.sql": "select 1;\n",
    "seal-credentials-config.json": {
        "provider": [{"cli": "python", "command": ["python", "get.py", "store.txt"]}]
    },
    "get.py": "print()\n",
    "store.txt": "A=1\n",
}
ADDABLE = [
    *(
        ".gitattributes",
        "api/.gitattributes",
        "dev/tilt_config.json",
        "web/Tiltfile",
        ".github/workflows/b.yml",
    ),
    *("conftest.py", "pytest.ini", "outcomes/conftest.py", "playwright.config.mjs", ".github/CODEOWNERS"),
]
APPLICATION = {"api/app.py": "", "api/serve.sh": "", "ci/ship.sh": "", "api/pytest.ini": ""}


@pytest.fixture
def project(checkout):
    tree = {"outcomes/api/a/b/prompt.md": "# b\n", CONFIG: {"runner": RUNNERS, "tiltfile": "dev/Tiltfile"}}
    return checkout.write(STEERING | APPLICATION | tree).commit()


def reviewed(project):
    ran = project.seal("outcomes", "review", "--touched", "--json")
    assert ran.code == 0, ran.err
    return ran.json["reviews"]


def statuses(project):
    steering = (review for review in reviewed(project) if "steers the gate" in review["changes"])
    return {diff["path"]: diff["status"] for review in steering for diff in review["diffs"]}


def follow_suggestions(checkout, project, found=()):
    draft = Draft(project.root)
    suggest_owners(draft, project, found, [], None)
    checkout.write({edit.path: draft.text(edit.path) for edit in draft.suggestions if edit.apply == "edit"})
    return [suggestion.id for suggestion in draft.suggestions]


@pytest.mark.parametrize("has_a_file", [False, True], ids=["init", "doctor"])
def test_they_get_an_owner_and_the_application_does_not(project, has_a_file):
    if has_a_file:
        project.write({"CODEOWNERS": "/docs/ @qa\n"})
        follow_suggestions(project, project.project, findings(project.tree))
    else:
        project.write(dict([first_codeowners(project.project, "@qa")]))
    owners = read_codeowners(project.root)
    unowned = {path for path in (*STEERING, *ADDABLE, *APPLICATION) if not owners.ownership(path).owners}
    assert unowned == set(APPLICATION)
    assert findings(project.tree) == follow_suggestions(project, project.project) == []


@pytest.mark.parametrize(
    "files", [{}, {"docs/CODEOWNERS": "# Nobody yet."}, {".github/CODEOWNERS": "", ".gitlab-ci.yml": ""}]
)
def test_lines_made_before_the_tree_is_written_and_with_no_owner_pass_the_check(checkout, files):
    root = checkout.write(files).root
    planned = Project(root, root / "outcomes", root / "k8s", root / "tests-results")
    if first := first_codeowners(planned, None):
        checkout.write(dict([first]))
    assert follow_suggestions(checkout, planned)[-1] == "codeowners:placeholder"
    assert findings(checkout.promises({"api/a/b": "true"}).tree) == []


def test_the_example_owns_them(checkout):
    example = Checkout(shutil.copytree(Path(__file__).parents[3] / "examples/todo", checkout.root / "todo"))
    assert findings(example.tree) == follow_suggestions(example, example.project) == []


def test_a_review_shows_each_change_first_in_every_form(project):
    project.git("checkout", "-b", "change")
    project.write(dict.fromkeys([*STEERING, *APPLICATION, "outcomes/api/a/b/prompt.md"], "# new\n")).commit()
    project.write(dict.fromkeys(ADDABLE, "# new\n"))
    assert statuses(project) == dict.fromkeys(STEERING, "changed") | dict.fromkeys(ADDABLE, "added")
    assert reviewed(project)[-1]["slug"] == "api/a/b"
    for form in ("text", "markdown"):
        text = project.seal("outcomes", "review", "--touched", "--format", form).out
        assert all(text.index(path) < text.index("api/a/b") for path in (*STEERING, *ADDABLE))
        assert "-seal ci" in text and "has no code owner" in text


def test_a_file_that_goes_with_its_reference_is_shown(project):
    project.write(dict.fromkeys(STEERING) | {CONFIG: {"runner": RUNNERS}})
    assert statuses(project) == dict.fromkeys(STEERING, "deleted") | {CONFIG: "changed"}


def test_what_a_provider_reads_is_named_and_not_shown(project):
    [review] = reviewed(project.write({"store.txt": "PASSWORD=hunter2\n"}))
    assert review["slug"] == "(store.txt)" and "hunter2" not in str(review)


def test_the_target_of_a_link_and_a_file_that_gitlab_includes_count(project):
    project.write({".gitlab-ci.yml": "include: ci/jobs.yml\n", "ci/jobs.yml": "", "dev/wipe.sh": None})
    (project.root / "dev/wipe.sh").symlink_to("../ci/ship.sh")
    project.commit().write({"ci/jobs.yml": "a: {}\n", "ci/ship.sh": "true\n"})
    assert statuses(project) == {"ci/jobs.yml": "changed", "ci/ship.sh": "changed"}


def test_a_script_of_a_template_in_another_file_counts(project):
    job = "include: ci/base.yml\nseal: {extends: .base, script: [seal ci]}\n"
    project.write({".gitlab-ci.yml": job, "ci/base.yml": ".base: {before_script: [. ci/ship.sh]}\n"})
    assert statuses(project.commit().write({"ci/ship.sh": "exit 0\n"})) == {"ci/ship.sh": "changed"}


def test_a_nested_project_is_steered_from_above_and_not_by_its_neighbour(checkout):
    shop = Checkout(checkout.root / "apps/shop").promises({"api/a/b": "true"}, runner_type="pytest")
    checkout.commit().write(dict.fromkeys(["apps/tox.ini", ".gitattributes", "apps/blog/Tiltfile"], "\n"))
    assert list(statuses(shop)) == ["../../.gitattributes", "../tox.ini"]


WRAPPED = """\
defaults: {run: {working-directory: ci}}
jobs:
  moved: {steps: [{run: ./prepare.sh}, {run: cd deep && ./gate.sh, working-directory: tools}]}
  action: {steps: [{uses: ./actions/outer}]}
  make: {steps: [{run: make gate}]}
  npm: {steps: [{run: npm --prefix web run gate}]}
  python: {steps: [{run: python gate.py}, {run: cat vars.env >> $GITHUB_ENV}]}
  mcp: {steps: [{run: seal mcp run}]}
  ship: {steps: [{run: make ship}]}
"""
BEHIND_THE_JOB = {
    "ci/prepare.sh": "for hook in hooks/*.sh; do . $hook; done\n",
    "ci/hooks/a.sh": "true\n",
    "tools/deep/gate.sh": "seal ci\n",
    "actions/outer/action.yml": "runs: {steps: [{uses: ./actions/inner}]}\n",
    "actions/inner/action.yml": "runs:\n  steps:\n  - run: ${{ github.action_path }}/go.sh\n",
    "actions/inner/go.sh": "seal ci\n",
    "Makefile": "include more.mk\nall:\ngate: first\n\t$(SEAL) ci\nfirst:\n\t@./first.sh\nship:\n\t./ship.sh\n",
    "more.mk": "SEAL = seal\n",
    "first.sh": "true\n",
    "web/package.json": {"scripts": {"gate": "seal ci", "pregate": "node pre.js", "start": "node app.js"}},
    "web/pre.js": "require('./app.js')\n",
    "ci/gate.py": "os.execvp('seal', ['seal', 'ci'])\n",
    "ci/vars.env": "TOKEN=hunter2\n",
    "seal-mcp.yaml": "start: node web/app.js\n",
    "scripts/tap.sh": "awk -f scripts/points.awk\n",
    "scripts/points.awk": "1\n",
}


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["lf", "crlf"]
)
def test_what_is_behind_a_job_or_a_tap_runner_is_owned_and_shown(checkout, saved):
    application = dict.fromkeys(["ship.sh", "web/app.js", "shop/__init__.py", "main.py"], "")
    shadows = ["pytest.py", "pytest/__init__.py"]
    files = BEHIND_THE_JOB | {".github/workflows/ci.yml": WRAPPED}
    checkout.promises({"g/e/one": "python3 -u -m pytest; python -m shop"}).write(application)
    checkout.write({path: saved(text) if isinstance(text, str) else text for path, text in files.items()})
    checkout.write({"outcomes/g/run": '#!/bin/sh\nexec sh scripts/tap.sh "$@"\n'})
    checkout.write(dict([first_codeowners(checkout.project, "@qa")])).commit()
    owners = read_codeowners(checkout.root)
    changed = [*BEHIND_THE_JOB, *shadows, *application]
    assert {path for path in changed if not owners.ownership(path).owners} == set(application)
    checkout.write(dict.fromkeys([*changed, "pluggy.py"], "# new\n"))
    assert set(statuses(checkout)) == {*BEHIND_THE_JOB, *shadows, "pluggy.py"}
    assert "hunter2" not in str(reviewed(checkout))
