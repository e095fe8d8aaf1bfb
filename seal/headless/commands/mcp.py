def command() -> int:
    """Grade an MCP server, alone or as one of a project's promises."""
    # Only listed here: the grader reads its own arguments and has its own exit codes.
    raise AssertionError("`seal mcp` is dispatched by seal.headless.main")
