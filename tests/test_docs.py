"""The manual's links lead somewhere, and its examples run."""

import json
import re
import shlex

import pytest

from seal.engine.credentials.config import CredentialsConfig
from seal.engine.tree.config import TreeConfig
from seal.headless.app import COMMANDS, OUTCOME_COMMANDS
from tests.projects import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
SLUG = re.compile(r"(?<![\w/.])(?:ui|api)/[a-z-]+/[a-z-]+(?![\w/.])")
# These need a cluster, a terminal or a server. Other tests run them: here their flags are only parsed.
ELSEWHERE = {"up", "ci", "run", "tui", "demo", "mcp", "credentials", "doctor", "debug", "merge", "--watch"}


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


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_each_command_runs(checkout, page):
    examples = commands(page)
    new = {words[2] for words in examples if words[:2] == ["outcomes", "new"]}
    slugs = {slug for words in examples for slug in SLUG.findall(" ".join(words))}
    checkout.promises({"api/list/there": "true"} | dict.fromkeys(slugs - new, "true"))
    checkout.write(
        {".github/CODEOWNERS": "* @example/owners\n", "promises/.gitkeep": "", "deploy/.gitkeep": ""}
    ).commit().seal("outcomes", "run", "--all")
    for example in examples:
        words = ["tests-results" if word.startswith(("/tmp/", "~/")) else word for word in example]
        if words[0] in ("up", "ci", "run", "mcp"):
            continue
        if ELSEWHERE & {words[0], *words[1:2]} - {"run"} or "--watch" in words:
            words.insert(words.index("--") if "--" in words else len(words), "--help")
        elif words == ["init"] or words[:2] == ["init", "--owner"]:
            words.append("--yes")
        elif words[:2] == ["outcomes", "translate"] and "--rewrite" not in words:
            checkout.write({f"outcomes/{words[-1]}/test.sh": None})
        ran = checkout.seal(*words)
        assert "\nfix: " not in ran.err, (example, ran.err)
        if words[:2] in (["outcomes", "new"], ["outcomes", "translate"]):
            checkout.promises({words[2] if words[1] == "new" else words[-1]: "true"})


def test_each_config_example_is_valid():
    examples = [text for page in PAGES for text in blocks(page, "json")]
    for key, model in (("runner", TreeConfig), ("provider", CredentialsConfig)):
        configs = [json.loads(text) for text in examples if f'"{key}": [' in text]
        assert configs
        for config in configs:
            model.model_validate({name: value for name, value in config.items() if name != "$schema"})


def test_the_reference_names_every_command():
    reference = (REPOSITORY / "docs/cli.md").read_text()
    assert [name for name in COMMANDS if f"`seal {name}" not in reference] == []
    assert [
        name for name in OUTCOME_COMMANDS if not re.search(rf"`(seal outcomes )?{name}\b", reference)
    ] == []
