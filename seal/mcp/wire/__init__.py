"""Speaks MCP with the SDK's wire types and header rules, over transports of its own.

The SDK's own client will not send a wrong request, it drops or raises on a
wrong reply, and it reads without a bound. A grader needs the opposite of all three.
"""
