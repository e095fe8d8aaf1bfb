"""Grades an MCP server against the specification and its security guidance."""
