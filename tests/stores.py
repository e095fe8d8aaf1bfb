"""A secret store with a command line that answers in each of the four forms."""

from seal.engine.credentials.resolve import Credentials

CONFIG = "seal-credentials-config.json"

STORE = """#!/bin/sh
echo "$*" >> calls.log
form=$1; shift
case $form in
  get) cat "store/$1" ;;
  fetch) cd store; for item in "$1"/*; do echo "$item='$(cat "$item")'"; done ;;
  resolve) while IFS== read -r key item; do echo "$key='$(cat "store/$item")'"; done < "$1" ;;
  run) while IFS== read -r key item; do export "$key=$(cat "store/$item")"; done < "$1"; shift; "$@" ;;
esac
"""
ARGUMENTS = {
    "get": ["{item}"],
    "fetch": ["{folder}"],
    "resolve": ["{env_file}"],
    "run": ["{env_file}", "{command}"],
}


def provider(form="get", **fields):
    return {
        "scheme": "vault://",
        "cli": "./store.sh",
        "form": form,
        "reference": "{folder}/{item}",
        "command": ["./store.sh", form, *ARGUMENTS[form]],
        "environments": {"dev": {"folder": "shop-dev"}, "prod": {"folder": "shop-prod"}},
    } | fields


def with_store(checkout, env, form="get", script=STORE, **fields):
    """A project whose one service, `api`, has `env` as its .env."""
    return checkout.write(
        {
            "Tiltfile": "",
            "services/api/.env": env,
            "store.sh": script,
            "store/shop-dev/db": "dev-password\n",
            "store/shop-dev/token": "dev-token\n",
            "store/shop-prod/db": "prod-password\n",
            CONFIG: {"default_env": "dev", "provider": [provider(form, **fields)]},
        }
    )


def resolve(checkout, credentials=None):
    path = checkout.root / "services/api/.env"
    return (credentials or Credentials(checkout.project)).resolve([path])[path]


def calls(checkout):
    log = checkout.root / "calls.log"
    return log.read_text().splitlines() if log.exists() else []
