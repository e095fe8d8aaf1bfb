"""Noticing edits to the checkout, between runs and during one."""
