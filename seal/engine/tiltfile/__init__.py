"""What `ext://seal` calls back for, so that no rule exists in both Starlark and Python."""
