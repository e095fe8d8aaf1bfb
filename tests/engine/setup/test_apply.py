"""`seal init --apply`, with a Tilt that says nothing, so that the Tiltfile's text decides."""

import io
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from seal.common.signals import Signalled
from seal.engine.setup import init
from tests.adopting import deployment, files_of
from tests.projects import Checkout

APPLY = ("init", "--apply", "--yes")
SHOP = "k8s_yaml('shop.yaml')\nk8s_resource('shop', port_forwards=8000)\n"
REGISTERED = "register_outcome_runner(base_url='http://localhost:8000')"


@pytest.fixture
def shop(checkout, machine, monkeypatch):
    machine.tool("tilt", "echo {}")
    monkeypatch.setattr(init, "require_wired", lambda *_: None)
    return checkout.write({"Tiltfile": SHOP, "shop.yaml": deployment("shop")})


def contents(checkout):
    return {path: content for path, (content, _) in files_of(checkout).items()}


def text(checkout, path="Tiltfile"):
    return (checkout.root / path).read_text()


def test_files_keep_their_line_ends_mark_mode_and_links(shop):
    tiltfile = f"# Licence.\n\n{SHOP}docker_build('shop', '.')".replace("\n", "\r\n")
    shop.write({"Tiltfile": tiltfile, "CODEOWNERS": "\ufeff# Nobody yet.\r\n", "ignored": "a\r\nb\nc\r\n"})
    (shop.root / ".dockerignore").symlink_to("ignored")
    (shop.root / "Tiltfile").chmod(0o555)
    assert shop.commit().seal(*APPLY).code == 0
    assert shop.seal("check").code == 0
    edited = {name: (shop.root / name).read_bytes() for name in ("Tiltfile", "CODEOWNERS", "ignored")}
    assert edited["Tiltfile"].startswith(b"# Licence.\r\n\r\nv1alpha1.")
    assert edited["CODEOWNERS"].startswith("\ufeff# Nobody yet.\r\n/outcomes/ ".encode())
    assert [data.count(b"\n") - data.count(b"\r\n") for data in edited.values()] == [0, 0, 1]
    assert b"\r\noutcomes\r\n" in edited["ignored"]
    assert (shop.root / "Tiltfile").stat().st_mode & 0o777 == 0o555
    assert shop.git("status", "--short").split("\n") == [
        " M CODEOWNERS",
        " M Tiltfile",
        " M ignored",
        "?? outcomes/",
        "",
    ]
    before = files_of(shop)
    assert (shop.seal(*APPLY).code, files_of(shop)) == (0, before)


@pytest.mark.parametrize("codeowners", [None, "* @acme/all\n/outcomes/smoke/*.sh\n", "/docs/ @acme/docs"])
def test_one_run_gives_every_owner_that_is_needed(shop, codeowners):
    shop.write({"Tiltfile": f"load('tilt/lib.star', 'x')\n{SHOP}", "tilt/lib.star": "x = 1\n"})
    shop.write({".github/CODEOWNERS": codeowners} if codeowners else {}).commit().seal(*APPLY)
    assert shop.seal("check").code == 0
    again = shop.seal(*APPLY, "--json").json
    assert (again["paths"], again["edited"]) == ([], [])


@pytest.mark.parametrize(
    ("answers", "port"), [("9\n2\ny\n", 9000), ("\n\n", 8000), ("1\nn\n", None), ("", None)]
)
def test_it_asks_for_the_address_and_shows_the_diff_before_it_writes(shop, monkeypatch, answers, port):
    before = contents(shop.write({"Tiltfile": SHOP.replace("8000", "[8000, '9000:9000']")}))
    monkeypatch.setattr("sys.stdin", io.StringIO(answers))
    ran = shop.seal("init", "--apply")
    assert "2. http://localhost:9000 (shop)" in ran.err
    if port:
        assert f"\n+register_outcome_runner(base_url='http://localhost:{port}')" in ran.err
        assert f"localhost:{port}" in text(shop)
    else:
        assert (ran.code, contents(shop)) == (1, before)


def test_a_given_address_wins_over_a_proposed_and_a_registered_one(shop):
    for url in ("http://localhost:1234", "https://shop:8443/app"):
        assert shop.seal(*APPLY, "--base-url", f"{url}/").code == 0
        assert text(shop).endswith(f"8000)\n\nregister_outcome_runner(base_url='{url}')\n")


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), Signalled(15)])
def test_a_failure_at_any_write_leaves_every_file_as_it_was(shop, monkeypatch, failure):
    shop.write({"Tiltfile": f"{SHOP}docker_build('shop', '.')\n", ".dockerignore": "a\n", "CODEOWNERS": ""})
    before, left = contents(shop), 0

    def failing(real):
        def call(*arguments, **options):
            nonlocal left
            writes = real is not real_open or arguments[1] & os.O_CREAT
            if writes and (left := left - 1) == -1:
                raise failure
            return real(*arguments, **options)

        return call

    real_open = os.open
    for name in ("open", "mkdir", "replace", "chmod"):
        monkeypatch.setattr(os, name, failing(getattr(os, name)))
    for allowed in range(100):
        left = allowed
        try:
            if shop.seal(*APPLY).code == 0:
                break
        except Signalled:
            pass
        assert contents(shop) == before, allowed
    assert allowed > 12
    assert REGISTERED in text(shop)


@pytest.mark.parametrize(
    ("before", "order"),
    [
        ("config.parse()\nallow_k8s_contexts('lab')\n", ["allow", "load", "parse", "allow"]),
        ("c = config.parse()\nallow_k8s_contexts(c['context'])\n", ["parse", "allow", "load"]),
        ("allow_k8s_contexts(k8s_context())\ninclude('flags/Tiltfile')\n", ["allow", "load", "include"]),
    ],
)
def test_the_extension_loads_after_contexts_are_allowed_and_before_flags_are_parsed(shop, before, order):
    shop.write({"Tiltfile": before + SHOP, "flags/Tiltfile": "config.parse()\n"}).seal(*APPLY)
    lines = text(shop).splitlines()
    assert [word for line in lines for word in ("allow", "load", "parse", "include") if word in line] == order


def test_runners_are_registered_before_an_exit_that_follows_the_deployment(shop):
    guard = "if wrong:\n  exit('no')\n"
    shop.write({"Tiltfile": f"{guard}{SHOP}if small:\n\texit()\nif 'é': exit()\nexit()\n"}).seal(*APPLY)
    ending = f"if small:\n\t{REGISTERED}\n\texit()\nif 'é': {REGISTERED}; exit()\n{REGISTERED}\nexit()\n"
    assert text(shop).endswith(guard + SHOP + ending)


@pytest.mark.parametrize(
    ("build", "files", "edited"),
    [
        ("docker_build('shop', '.', only=['src'])", {}, None),
        ("docker_build('shop', 'src')", {}, None),
        ("docker_build('shop', '.')", {".dockerignore": "*\n!src\n"}, None),
        ("docker_build('shop', '.')", {".dockerignore": "*\n!outcomes/smoke\n"}, ".dockerignore"),
        ("docker_build('shop', '.', dockerfile='d/dev')", {"d/dev.dockerignore": ""}, "d/dev.dockerignore"),
        ("custom_build('shop', 'make', ['.'])", {}, ".dockerignore"),
    ],
)
def test_the_tests_are_kept_out_of_each_image_that_would_hold_them(shop, build, files, edited):
    ran = shop.write({"Tiltfile": f"{SHOP}{build}\n", **files}).seal(*APPLY, "--json").json
    assert [path for path in ran["paths"] + ran["edited"] if "dockerignore" in path] == [edited] * bool(
        edited
    )
    assert not edited or "outcomes" in text(shop, edited).splitlines()


@pytest.mark.parametrize(("cwd", "tree"), [(".", "outcomes"), ("dev", "dev/outcomes")])
def test_a_tiltfile_in_a_subdirectory_is_adopted_from_the_top_or_from_there(shop, cwd, tree):
    tiltfile = f"include('../api/Tiltfile')\n{SHOP}docker_build('shop', '..')\n"
    files = {"dev/Tiltfile": tiltfile, "api/Tiltfile": "", "examples/a/Tiltfile": "", "Tiltfile": None}
    assert shop.write(files).commit().seal(*APPLY, cwd=cwd).code == 0
    assert REGISTERED in text(shop, "dev/Tiltfile")
    assert Checkout(shop.root / cwd).project.tiltfile == shop.root / "dev/Tiltfile"
    assert text(shop, ".dockerignore").startswith(f"{tree}\n")
    assert shop.seal("check", cwd=cwd).code == 0


def test_from_a_directory_below_the_tiltfile_it_is_the_repository_that_is_adopted(shop):
    shop.write({"src/main.py": ""}).commit().seal(*APPLY, cwd="src")
    assert (REGISTERED in text(shop), os.listdir(shop.root / "src")) == (True, ["main.py"])


def test_the_first_promise_holds_for_any_healthy_server_and_for_no_other(shop, machine):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(statuses[self.path])
            self.send_header("Location", "/login")
            self.end_headers()

    def holds():
        check = shop.root / "outcomes/smoke/site/the-application-answers/check.sh"
        environment = {"PATH": machine.path, "SEAL_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
        return subprocess.run(["sh", "-e", check], env=environment, capture_output=True).returncode == 0

    shop.write({"Tiltfile": "local_resource('web', serve_cmd='web', links=['http://localhost:8000'])"}).seal(
        *APPLY
    )
    verdicts = []
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        for home, login in ((200, 0), (404, 0), (401, 0), (302, 200), (302, 500), (503, 0)):
            statuses = {"/": home, "/login": login}
            verdicts.append(holds())
        server.shutdown()
    assert [*verdicts, holds()] == [True, True, True, True, False, False, False]
