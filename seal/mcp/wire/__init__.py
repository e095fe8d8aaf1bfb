"""Speaks MCP with the SDK's wire types and header rules, over transports of its own.

The SDK's own client will not send a wrong request, drops or raises on a wrong reply, and reads without a
limit. A grader needs the opposite of all three.
"""
