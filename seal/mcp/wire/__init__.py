"""Speaks MCP with the SDK's wire types and header rules, over transports that hide nothing.

The SDK's own client is made to be well behaved: it will not send a wrong request, it drops or raises on a
wrong reply, and it reads without a bound. A grader needs the opposite of all three.
"""
