import os
import uuid

import pytest
from helpers.client import Client


@pytest.fixture
def stranger(base_url):
    return Client(base_url)


@pytest.fixture
def me(base_url):
    client = Client(base_url)
    login = {"account": os.environ["ACCOUNT"], "password": os.environ["ACCOUNT_PASSWORD"]}
    status, session = client.call("POST", "login", login)
    assert status == 200, session
    client.token = session["token"]
    return client


@pytest.fixture
def title():
    """One that no other test uses, so that each owns the data it asserts on."""
    return f"item {uuid.uuid4().hex[:8]}"
