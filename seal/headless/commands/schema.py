import json
from typing import Annotated

import typer

from seal.headless import output


def command(
    name: Annotated[
        str | None,
        typer.Argument(help="test-config, credentials-config, output, or a command, as in outcomes-run."),
    ] = None,
) -> int:
    """Print the JSON Schema of a config file, or of a command's --json output.

    `output` fits every command. With no name, it prints one object that holds them all, by name.

    \b
    Examples:
      seal schema test-config > seal-test-config.schema.json
      seal schema credentials-config
      seal schema outcomes-run
    """
    from seal.headless.schemas import schema_names, schema_of

    schema = {each: schema_of(each) for each in schema_names()} if name is None else schema_of(name)
    output.say(json.dumps(schema, indent=2))
    return 0
