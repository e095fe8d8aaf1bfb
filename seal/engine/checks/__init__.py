"""The rules of `seal check`, one module a rule."""
