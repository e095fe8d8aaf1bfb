import os

import typer

from seal.common.errors import SealError
from seal.headless.options import CREDENTIALS_FLAG, take_credentials_env

_USAGE = f"Write `seal run [{CREDENTIALS_FLAG} ENV] -- COMMAND [ARGS]...`."


def command(ctx: typer.Context) -> int:
    """Run a command with the current service's .env in its environment.

    Run it anywhere inside services/<name>/, or inside an outcome group. The .env wins over the shell's
    variables, and its k8s:// keys are left out. Seal becomes the command, so the exit status is the
    command's own. --credentials_env ENV, before the command, selects the credentials environment.

    \b
    Examples:
      seal run -- python manage.py migrate
      seal run --credentials_env stag -- pytest tests/
    """
    from pathlib import Path

    from seal.common.process import become
    from seal.engine.credentials.env_file import env_path_around
    from seal.engine.credentials.resolve import Credentials
    from seal.engine.project import find_project

    environment, words = _split(ctx.args)
    project = find_project()
    env_file = env_path_around(project, Path.cwd())
    credentials = Credentials(project, environment)
    values = credentials.resolve([env_file])[env_file]
    if credentials.known:
        from seal.engine.credentials.hearing import tell_the_run

        tell_the_run(credentials.known.values())
    become(words, {**os.environ, **values})


def _split(arguments: list[str]) -> tuple[str | None, list[str]]:
    """Seal's flag, and the command. Whatever follows the command's first word is the command's."""
    start = 0
    while start < len(arguments) and arguments[start].partition("=")[0] == CREDENTIALS_FLAG:
        start += 2 if arguments[start] == CREDENTIALS_FLAG else 1
    environment, _ = take_credentials_env(arguments[:start])
    words = arguments[start:]
    if words[:1] == ["--"]:
        words = words[1:]
    elif words and words[0].startswith("-"):
        raise SealError("usage", f"`seal run` has no option {words[0]}.", _USAGE)
    if not words or not words[0]:
        raise SealError("usage", "There is no command to run.", _USAGE)
    return environment, words
