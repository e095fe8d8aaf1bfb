import subprocess
import sys

import pytest

from seal.engine.cluster.logs import ending_of
from seal.engine.cluster.tracebacks import Frame
from seal.engine.project import find_project
from seal.engine.tilt.dockerfile import read_dockerfile
from seal.engine.tilt.layout import Layout, Origin, load_layout
from seal.engine.tilt.layout_reading import read_layout
from seal.engine.tilt.locating import Locator
from tests.projects import Checkout

FILES = [
    *("api/main.py", "api/cart/views.py", "api/dist/main.js", "api/node_modules/x/index.js", "api/.env"),
    *("libs/money/pyproject.toml", "libs/money/src/money/tax.py"),
    *("worker/main.py", "go/main.go", "go/cmd/tool/main.go", "web/src/app.js"),
]
STAGES = """ARG BASE=python
FROM $BASE AS build
WORKDIR /src
COPY api .
FROM build AS worker
COPY worker/main.py .
FROM python
COPY --from=build /src/cart /srv/cart
COPY --from=0 /src/main.py /srv/
"""
AS_TYPED = "\ufeff# syntax=docker/dockerfile:1\r\nfrom python\r\nenv HOME /srv\r\n  workdir ${HOME}/app\r\n"
AS_TYPED += "copy --chown=1:1 \\ \r\n  # the code\r\n\r\n\t api  ./\r\n"
GO = "FROM golang AS build\nCOPY go /src\nFROM scratch\nCOPY --from=build /out/server /src/\n"


@pytest.fixture(scope="module")
def monorepo(tmp_path_factory):
    """The project is in dev/, below the code."""
    checkout = Checkout(tmp_path_factory.mktemp("monorepo"))
    checkout.write({name: f"first\n{name}\n" for name in FILES})
    return checkout.write({"dev/Tiltfile": "", "dev/outcomes/seal-test-config.json": "{}"}).commit().root


def locate(monorepo, origins, path, code=""):
    line = Locator(find_project(start=monorepo / "dev")).locate(origins, Frame(path, 2, code))
    assert line is None or line.path == f"../{line.code}"
    return line and line.code


def built(monorepo, dockerfile, target=""):
    stage = read_dockerfile(dockerfile, str(monorepo), target, {"PART": "worker"}, lambda _: None)
    roots = [local for _, local in stage.copies + stage.built_from if local]
    return Origin(roots, stage.workdir, stage.copies, stage.built_from)


@pytest.mark.parametrize(
    ("dockerfile", "path", "expected"),
    [
        ("FROM x\nWORKDIR /app\nCOPY . .", "/app/worker/main.py", "worker/main.py"),
        ("FROM x\nWORKDIR /app\nCOPY api .", "cart/views.py", "api/cart/views.py"),
        ("FROM x\nCOPY api /app\nCOPY worker /app", "/app/main.py", "worker/main.py"),
        ("FROM x\nCOPY api /app\nCOPY worker /app", "file:///app/cart/views.py", "api/cart/views.py"),
        ('FROM x\nCOPY ["worker/main.py", "/bin/run.py"]', "/bin/run.py", "worker/main.py"),
        ("FROM x\nADD api/*.py /app/", "/app/main.py", "api/main.py"),
        ("FROM x\nCOPY --parents worker/main.py /app/", "/app/worker/main.py", "worker/main.py"),
        ("FROM x\nARG PART=api\nCOPY $PART /app", "/app/main.py", "worker/main.py"),
        ("FROM x\nCOPY api /app\nRUN cat <<END\nCOPY worker /app\nEND\n", "/app/main.py", "api/main.py"),
        ("FROM has-a-workdir\nCOPY api .", "/home/node/cart/views.py", "api/cart/views.py"),
        ("FROM x\nCOPY api /usr/local/lib/api", "/usr/local/lib/api/main.py", "api/main.py"),
        ("FROM x\nCOPY libs /libs", "/venv/site-packages/money/tax.py", "libs/money/src/money/tax.py"),
        ("FROM x\nWORKDIR /app\nCOPY web .", "http://localhost:5173/src/app.js?t=17", "web/src/app.js"),
        ("FROM x\nCOPY web /web\nWORKDIR /ui", "http://localhost:5173/@fs/web/src/app.js", "web/src/app.js"),
        ("FROM nginx\nCOPY web/src /usr/share/nginx/html", "http://web/app.js", "web/src/app.js"),
        (AS_TYPED, "/srv/app/main.py", "api/main.py"),
        (STAGES, "/srv/cart/views.py", "api/cart/views.py"),
        (STAGES, "/srv/main.py", "api/main.py"),
        (GO, "/src/main.go", "go/main.go"),
        (GO, "example.com/shop/cmd/tool/main.go", "go/cmd/tool/main.go"),
        ("FROM x\nCOPY api /app", "/app/views.py", None),
        ("FROM x\nCOPY api /app", "/app/dist/main.js", None),
        ("FROM x\nCOPY api/dist /app", "/app/main.js", None),
        ("FROM x\nCOPY api /app", "/app/node_modules/x/index.js", None),
        ("FROM x\nCOPY api /app", "/app/.env", None),
        ("FROM x\nCOPY api /app", "/venv/site-packages/cart/views.py", None),
        ("FROM x AS b\nCOPY web /web\nFROM x\nCOPY --from=b /web/out /app", "/app/src/app.js", None),
    ],
)
def test_a_dockerfile_leads_from_a_container_to_the_checkout(monorepo, dockerfile, path, expected):
    assert locate(monorepo, [built(monorepo, dockerfile)], path) == expected


def test_the_stage_that_was_built_decides(monorepo):
    assert locate(monorepo, [built(monorepo, STAGES, "build")], "/src/main.py") == "api/main.py"
    assert locate(monorepo, [built(monorepo, STAGES, "worker")], "/src/main.py") == "worker/main.py"


def test_a_program_that_was_compiled_on_this_machine_leads_to_the_deps_of_its_build(monorepo):
    objects = {
        "uiresources": [{"metadata": {"name": "api"}, "status": {"specs": [{"id": "image:api"}]}}],
        "filewatches": [
            {
                "metadata": {"annotations": {"tilt.dev/target-id": target}},
                "spec": {"watchedPaths": [str(path)]},
            }
            for target, path in {"image:api": monorepo / "bin", "local:compile": monorepo}.items()
        ],
    }
    origins = read_layout(lambda kind: objects.get(kind, [])).origins["api"]
    assert locate(monorepo, origins, f"{monorepo}/go/main.go") == "go/main.go"
    assert locate(monorepo, origins, "/app/worker/main.py") is None


def test_only_a_lines_text_can_choose_between_two_images(monorepo):
    both = [built(monorepo, f"FROM x\nCOPY {name} /app") for name in ("api", "worker")]
    assert locate(monorepo, both, "/app/main.py") is None
    assert locate(monorepo, both, "/app/main.py", code="worker/main.py") == "worker/main.py"
    assert locate(monorepo, [both[0], Origin([str(monorepo / "worker")])], "/app/main.py") is None


def test_a_saved_layout_serves_another_checkout_and_leads_nowhere_outside_it(monorepo, tmp_path):
    (tmp_path / "main.py").write_text("private\nwords\n")
    saved = Layout({"api": [Origin([], "/", [("/app", "/ci/api")])]}, {80: "api"}).dump("/ci/dev").decode()
    layout = load_layout(saved, str(monorepo / "dev"))
    assert locate(monorepo, layout.origins["api"], "/app/main.py") == "api/main.py"
    assert layout.resource_at("http://localhost/app.js") == "api"
    elsewhere = load_layout(saved.replace("../api", str(tmp_path)), str(monorepo / "dev"))
    assert locate(monorepo, elsewhere.origins["api"], "/app/main.py") is None
    for damaged in ("", "[]", saved[:-9], saved.replace('"../api"', "7"), saved.replace("copies", "x")):
        assert load_layout(damaged, str(monorepo)) is None


def test_a_crash_leads_with_its_exception_and_the_projects_own_frames(checkout):
    program = (
        "import urllib.request\ndef migrate():\n    urllib.request.urlopen('file:///absent')\nmigrate()\n"
    )
    checkout.write({"jobs/migrate.py": program, "outcomes/seal-test-config.json": "{}"})
    log = subprocess.run(
        [sys.executable, checkout.root / "jobs/migrate.py"], capture_output=True, text=True
    ).stderr
    log = log.replace(f"{checkout.root}/jobs", "/app")
    assert "migrate.py" not in "".join(log.splitlines()[-12:])
    locator, origins = Locator(checkout.project), [Origin([], "/", [("/app", f"{checkout.root}/jobs")])]
    lines = ending_of(log, lambda frame: locator.locate(origins, frame)).splitlines()
    assert lines[0].startswith("urllib.error.URLError") and lines[-1].strip() == lines[0]
    assert lines[1:3] == [
        "  jobs/migrate.py:3  urllib.request.urlopen('file:///absent')",
        "  jobs/migrate.py:4  migrate()",
    ]
    assert ending_of(log).splitlines()[2] == "  /app/migrate.py:4  migrate()"
    assert ending_of("starting\nno such table\n") == "starting\nno such table"
