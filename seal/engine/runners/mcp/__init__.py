"""The `mcp` runner."""
