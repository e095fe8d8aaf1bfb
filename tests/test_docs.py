"""The manual's links lead somewhere, and its examples run."""

import json
import os
import re
import shlex
import threading

import pytest
from pydantic import TypeAdapter

from seal.engine.credentials.config import CONFIG_NAME, CredentialsConfig
from seal.engine.tilt.flags import parse_flags, tiltfile_arguments
from seal.engine.tree.config import TreeConfig
from seal.headless.app import COMMANDS, OUTCOME_COMMANDS
from seal.mcp.cli import main as grader
from tests.mcp.server import Server
from tests.mcp.server_http import HttpServer
from tests.projects import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
SLUG = re.compile(r"(?<![\w/.])(?:ui|api)/[a-z-]+/[a-z-]+(?![\w/.])")
# These need a cluster, a terminal or a server. Other tests run them: here their flags are only parsed.
ELSEWHERE = {"up", "ci", "tui", "demo", "credentials", "doctor", "debug", "merge", "--watch"}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.M | re.S)


def commands(page):
    lines = "".join(blocks(page, "(?:sh|console)")).replace("\\\n", " ").splitlines()
    found = (re.match(r"(?:\$ )?(?:[A-Z_]+=\S+ )*seal (.*?)(?: [|>&#].*)?$", line) for line in lines)
    return [shlex.split(match[1]) for match in found if match]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings}, (
                target
            )


def without_run(page):
    """`seal run` becomes its command, so it has a test of its own."""
    return [words for words in commands(page) if words[0] != "run"]


@pytest.mark.parametrize("page", list(filter(without_run, PAGES)), ids=lambda page: page.name)
def test_each_command_runs(checkout, page, capsys):
    examples = without_run(page)
    new = {words[2] for words in examples if words[:2] == ["outcomes", "new"]}
    slugs = {slug for words in examples for slug in SLUG.findall(" ".join(words))}
    checkout.promises({"api/list/there": "true"} | dict.fromkeys(slugs - new, "true"))
    checkout.write(
        {".github/CODEOWNERS": "* @example/owners\n", "promises/.gitkeep": "", "deploy/.gitkeep": ""}
    ).commit().seal("outcomes", "run", "--all")
    for example in examples:
        words = ["tests-results" if word.startswith(("/tmp/", "~/")) else word for word in example]
        if words[0] == "mcp":
            assert grader([*words[1:], "--help"]) == 0, (example, capsys.readouterr().err)
            continue
        if words[0] in ("up", "ci"):
            # Their flags are Tilt's.
            parse_flags(tiltfile_arguments(words[1:]))
            words = words[:1]
        if ELSEWHERE & {*words[:2]} or "--watch" in words:
            words.insert(words.index("--") if "--" in words else len(words), "--help")
        elif words == ["init"] or words[:2] == ["init", "--owner"]:
            words.append("--yes")
        elif words[:2] == ["outcomes", "translate"] and "--rewrite" not in words:
            checkout.write({f"outcomes/{words[-1]}/test.sh": None})
        ran = checkout.seal(*words)
        assert "\nfix: " not in ran.err, (example, ran.err)
        if words[:2] in (["outcomes", "new"], ["outcomes", "translate"]):
            checkout.promises({words[2] if words[1] == "new" else words[-1]: "true"})


def test_the_credentials_page_gives_its_commands_the_values_that_it_says(checkout):
    page = REPOSITORY / "docs/credentials.md"
    shows = '#!/bin/sh\necho "$DB_PASSWORD $LOG_LEVEL ${DB_HOST-unset}"\n'
    files = {"bin/vaultctl": '#!/bin/sh\necho "$1:$2"\n', "bin/python": shows, "Tiltfile": ""}
    checkout.write(files | {CONFIG_NAME: blocks(page, "json")[0], "services/api/.env": blocks(page, "sh")[0]})
    path = {"PATH": f"{checkout.root / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    assert [checkout.spawn(*words, cwd="services/api", env=path).out for words in commands(page)] == [
        "read:shop-dev/db-password info unset\n",
        "read:shop-prod/db-password info unset\n",
    ]


def test_the_mcp_page_leads_from_nothing_to_a_grade(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    examples = commands(REPOSITORY / "docs/mcp.md")
    first_run = next(number for number, words in enumerate(examples) if words[1] == "run")
    with HttpServer(Server((), None), auth=None) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        try:
            for words in examples[: first_run + 1]:
                capsys.readouterr()
                code = grader([server.url if word.startswith("http") else word for word in words[1:]])
                assert code == 0, (words, capsys.readouterr())
        finally:
            server.shutdown()
    assert re.search(r"(?i)grade:? [A-F]\b", capsys.readouterr().out)


def test_each_config_example_is_valid():
    examples = [text for page in PAGES for text in blocks(page, "json")]
    for key, model in (("runner", TreeConfig), ("provider", CredentialsConfig)):
        configs = [json.loads(text) for text in examples if f'"{key}": [' in text]
        assert configs
        for config in configs:
            config.pop("$schema", None)
            TypeAdapter(model).validate_json(json.dumps(config))


def test_the_reference_names_every_command():
    reference = (REPOSITORY / "docs/cli.md").read_text()
    assert [name for name in COMMANDS if f"`seal {name}" not in reference] == []
    assert [
        name for name in OUTCOME_COMMANDS if not re.search(rf"`(seal outcomes )?{name}\b", reference)
    ] == []
