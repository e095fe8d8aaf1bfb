"""The options and arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

from seal.common.errors import SealError

if TYPE_CHECKING:
    from seal.engine.tree.model import Outcome, Tree

CREDENTIALS_FLAG = "--credentials_env"


def open_tree(outcomes_dir: str | None, results_dir: str | None = None) -> "Tree":
    from seal.engine.project import find_project
    from seal.engine.tree.model import read_tree

    return read_tree(find_project(outcomes_dir=outcomes_dir, results_dir=results_dir))


def open_outcome(slug: str, outcomes_dir: str | None) -> "tuple[Tree, Outcome]":
    from seal.engine.tree.selection import find_outcome

    tree = open_tree(outcomes_dir)
    return tree, find_outcome(tree, slug)


def complete_slug(ctx: typer.Context, incomplete: str) -> list[str]:
    try:
        tree = open_tree(ctx.params.get("outcomes_dir"))
    except SealError:
        return []
    return [slug for slug in tree.outcomes if slug.startswith(incomplete)]


def _directory(flag: str, what: str, variable: str, default: str) -> typer.models.OptionInfo:
    text = f"{what}, from the project root. Default: ${variable}, or {default}."
    option: typer.models.OptionInfo = typer.Option(flag, metavar="DIR", help=text)
    return option


OutcomesDir = Annotated[
    str | None, _directory("--outcomes-dir", "The outcome tree", "SEAL_OUTCOMES_DIR", "outcomes")
]
K8sDir = Annotated[str | None, _directory("--k8s-dir", "The overlays", "SEAL_K8S_DIR", "k8s")]
ResultsDir = Annotated[
    str | None, _directory("--results-dir", "The results", "SEAL_RESULTS_DIR", "tests-results")
]
CredentialsEnv = Annotated[
    str | None,
    typer.Option(
        CREDENTIALS_FLAG,
        metavar="ENV",
        help="The credentials environment. Default: $SEAL_CREDENTIALS_ENV, or the project's default_env.",
    ),
]
Owner = Annotated[
    str | None,
    typer.Option(
        metavar="@TEAM",
        help="Who owns the promises. Default: the usual owner in CODEOWNERS, or your email in git.",
    ),
]
Since = Annotated[
    str | None,
    typer.Option(
        "--since", metavar="REF", help="Measure from where HEAD left REF. Default: the default branch."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object instead of text.")]
Slug = Annotated[str, typer.Argument(help="<group>/<epic>/<outcome>", autocompletion=complete_slug)]
Slugs = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SLUG]...", help="Outcomes, epics or groups.", autocompletion=complete_slug),
]


def take_credentials_env(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Seal's one flag out of the words before the first `--`, and every other word untouched."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    environment, kept = None, []
    words = iter(arguments[:end])
    for word in words:
        flag, equals, value = word.partition("=")
        if flag != CREDENTIALS_FLAG:
            kept.append(word)
            continue
        environment = value if equals else next(words, "")
        if not environment or environment.startswith("-"):
            raise SealError("usage", f"{CREDENTIALS_FLAG} needs a value.", f"Write `{CREDENTIALS_FLAG} ENV`.")
    return environment, kept + arguments[end:]
