"""The fields of a request's JSON body."""

from flask import abort, request


def text(name):
    value = request.json.get(name)
    if not isinstance(value, str) or not value.strip():
        abort(400, f"The {name} is required.")
    return value.strip()


def number(name, least):
    value = request.json.get(name)
    if type(value) is not int or not least <= value <= 1_000_000:
        abort(400, f"The {name} must be a whole number from {least} to a million.")
    return value
