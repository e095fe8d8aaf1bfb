"""Rendering the CI jobs that Seal prints. What they have in common is in `templates/steps.yml.j2`."""

import json
import shlex

import jinja2
import yaml

from seal import install
from seal.common.text import one_line


def render_job(package: str, platform: str, extra: str | None, **values: object) -> tuple[str, list[str]]:
    """`package`'s job for `platform`, which installs Seal with `extra`, and what its reader still has to do."""
    command = install.command(extra)
    source_unknown = install.UNKNOWN_SOURCE in command
    shared = {"install": command, "source_unknown": source_unknown}
    text = templates(package, **shared).get_template(f"{platform}.yml.j2").render(values)
    return text, [f"Replace {install.UNKNOWN_SOURCE} with where you install Seal from."] * source_unknown


def templates(package: str, **shared: object) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package), jinja2.PackageLoader("seal.common")]),
        # GitHub has the usual `{{ }}` for itself.
        variable_start_string="<<<",
        variable_end_string=">>>",
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= shared
    environment.filters["quoted"] = lambda text: json.dumps(text, ensure_ascii=False)
    environment.filters["remark"] = one_line
    environment.filters["shell"] = shlex.quote
    environment.filters["script"] = _script
    return environment


def _script(text: str) -> str:
    """Lines of shell as a YAML value: a block, unless they hold a character that needs an escape."""
    style = "|" if text.replace("\n", "").isprintable() else '"'
    return yaml.safe_dump(text, default_style=style, allow_unicode=True, width=1000).rstrip("\n")
