"""The brief for translating one promise: all that a newcomer or a coding agent needs to write its test."""

import json
import shlex
from pathlib import Path

import jinja2

from seal.common.errors import SealError
from seal.common.text import printable
from seal.engine.credentials.env_file import ENV_NAME, read_env_file
from seal.engine.fences import fenced
from seal.engine.review.files import ShownFile, helper_files, runner_files, show_file
from seal.engine.tree.editing import runner_needed
from seal.engine.tree.model import PROMPT, QUARANTINE, Outcome, Tree
from seal.engine.tree.source import LOCK_FILES

MOST_QUOTED_CHARACTERS = 24_000
"""Of helpers, of runner files and of the neighbour, each. Files past it are named."""


def translation_brief(tree: Tree, outcome: Outcome, rewrite: bool = False) -> str:
    """The brief, as Markdown. Replacing a translation must be asked for with `rewrite`."""
    project, group, slug = tree.project, tree.groups[outcome.group], outcome.slug
    directory = project.relative(outcome.directory)
    if outcome.translated and not rewrite:
        fix = f"Read it with `seal outcomes review {slug}`, or pass --rewrite to replace it."
        raise SealError("usage", f"{slug} already has a translation.", fix)
    prompt = show_file(tree, f"{slug}/{PROMPT}")
    if prompt.withheld or not outcome.headline:
        fix = f"Make {directory}/{PROMPT} UTF-8 text that opens with `# ` and the promise."
        raise SealError("config", f"The prompt of {slug} is {prompt.withheld or 'without a headline'}.", fix)
    runner = tree.runner(group.name)
    if runner is None:
        message = f"The group `{group.name}` has no runner, and the runner decides what a test looks like."
        raise SealError("config", message, runner_needed(tree, group.name))

    def quoted(paths: list[str]) -> list[ShownFile]:
        return _within_budget([show_file(tree, path) for path in paths])

    own = [path for path in runner_files(group) if not path.endswith((*LOCK_FILES, f"/{ENV_NAME}"))]
    if runner.has_own_image and runner.dockerfile_path not in own:
        own.append(runner.dockerfile_path)
    neighbour, tree_name = _neighbour(tree, outcome), project.relative(tree.directory)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parents[1] / "runners"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    templates.filters["fenced"] = fenced
    brief = templates.get_template("brief.md.j2").render(
        outcome=outcome,
        prompt=prompt.text.strip(),
        title=json.dumps(outcome.headline, ensure_ascii=False),
        directory=directory,
        group_directory=project.relative(group.directory),
        stem=slug.rpartition("/")[2],
        runner=runner,
        flag="" if tree_name == "outcomes" else f" --outcomes-dir {shlex.quote(tree_name)}",
        env_keys=list(read_env_file(project, group.directory / ENV_NAME).entries),
        runner_files=quoted(own),
        helpers=quoted(helper_files(group)),
        neighbour=neighbour and quoted([f"{neighbour.slug}/{file}" for file in (PROMPT, *neighbour.files)]),
        quarantine=outcome.quarantined and show_file(tree, f"{slug}/{QUARANTINE}").text,
        replaced=[show_file(tree, f"{slug}/{file}") for file in outcome.files],
    )
    return printable(brief).strip() + "\n"


def _neighbour(tree: Tree, outcome: Outcome) -> Outcome | None:
    """A translation to imitate: from the same epic if there is one, and never a quarantined one."""
    epic = outcome.slug.rpartition("/")[0]
    others = [o for o in tree.groups[outcome.group].outcomes if o.slug != outcome.slug]
    sound = [other for other in others if other.translated and other.headline and not other.quarantined]
    return min(sound, key=lambda other: not other.slug.startswith(f"{epic}/"), default=None)


def _within_budget(files: list[ShownFile]) -> list[ShownFile]:
    kept, left = [], MOST_QUOTED_CHARACTERS
    for file in files:
        fits = len(file.text) <= left
        left -= len(file.text) if fits else 0
        kept.append(file if fits else ShownFile(file.path, "", "too long to quote; read it there"))
    return kept
