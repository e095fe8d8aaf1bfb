import os
from typing import NoReturn

import typer

from seal.headless import output
from seal.headless.options import take_credentials_env


def command(ctx: typer.Context) -> NoReturn:
    """Resolve every service's credentials, then become `tilt up`.

    Seal's one flag is --credentials_env ENV, before any `--`. Everything else goes to Tilt as it is. After
    `--`, ext://seal takes --k8s_overlay, --build_type, --run_outcomes and --allowed_k8s_contexts.

    \b
    Examples:
      seal up
      seal up --stream --port 10360
      seal up --credentials_env staging -- --k8s_overlay staging
    """
    from seal.common import process
    from seal.engine.checks.outcome_tree import findings
    from seal.engine.project import find_project
    from seal.engine.tilt.launching import prepare_up, with_tiltfile
    from seal.engine.tree.model import read_tree

    credentials_env, arguments = take_credentials_env(ctx.args)
    project = find_project(needs_tilt=True)
    arguments = with_tiltfile(project, arguments)
    environment = prepare_up(project, arguments, credentials_env)
    for finding in findings(read_tree(project)):
        output.note(("warning: ", "yellow"), f"{finding.place}: {finding.message}")
    os.chdir(project.root)
    process.become(["tilt", "up", *arguments], {**os.environ, **environment})
