import secrets

from flask import Blueprint, abort, jsonify, request
from werkzeug.security import check_password_hash, generate_password_hash

from . import fields
from .database import execute, row

routes = Blueprint("accounts", __name__)


def signed_in():
    account = row(
        "SELECT accounts.* FROM sessions JOIN accounts ON id = account_id WHERE token = %s AND expires > now()",
        request.cookies.get("session"),
    )
    return account or abort(401, "Sign in first.")


@routes.post("/accounts")
def register():
    email, name, password = fields.text("email").lower(), fields.text("name"), fields.text("password")
    if "@" not in email:
        abort(400, "That is not an email address.")
    if len(password) < 8:
        abort(400, "The password needs at least 8 characters.")
    account = row(
        "INSERT INTO accounts (email, name, password_hash) VALUES (%s, %s, %s) ON CONFLICT DO NOTHING RETURNING *",
        email,
        name,
        generate_password_hash(password),
    )
    return start_session(account or abort(409, "That email address already has an account.")), 201


@routes.post("/session")
def sign_in():
    account = row("SELECT * FROM accounts WHERE email = %s", fields.text("email").lower())
    if not account or not check_password_hash(account["password_hash"], fields.text("password")):
        abort(401, "Wrong email address or password.")
    return start_session(account)


@routes.get("/session")
def who_am_i():
    return profile(signed_in()) if "session" in request.cookies else jsonify(None)


@routes.delete("/session")
def sign_out():
    execute("DELETE FROM sessions WHERE token = %s", request.cookies.get("session"))
    response = jsonify(None)
    response.delete_cookie("session")
    return response


def start_session(account):
    token = secrets.token_urlsafe()
    execute("INSERT INTO sessions (token, account_id) VALUES (%s, %s)", token, account["id"])
    response = profile(account)
    response.set_cookie("session", token, httponly=True, samesite="Lax")
    return response


def profile(account):
    return jsonify({key: account[key] for key in ("email", "name", "is_admin")})
