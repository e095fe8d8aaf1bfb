import uuid

import pytest
from helpers.shopper import Shopper


@pytest.fixture
def register(base_url):
    """Gives a new account each time, so that no test sees another's cart or orders."""

    def register():
        shopper = Shopper(base_url)
        account = {"email": f"{uuid.uuid4().hex}@example.com", "name": "Shopper", "password": "long enough"}
        shopper.call("POST", "/accounts", account, expect=201)
        return shopper

    return register


@pytest.fixture
def me(register):
    return register()
