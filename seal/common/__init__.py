"""Plumbing that the engine and the MCP grader share."""
