"""One module a command. Each has a function `command`, and a `Document` if it takes `--json`."""
