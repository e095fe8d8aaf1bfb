"""A Tilt project's groups that run on this machine, with no session to say which code answers."""

import pytest


@pytest.mark.parametrize(
    ("line", "green"),
    [
        ("SEAL_BASE_URL=http://shop.test:8080", False),
        ("API=localhost:8000", False),
        ("CACHE=10.0.0.7", False),
        ("DB_HOST=db", False),
        ("PGPORT=5432", False),
        ("OPENS_AT=09:30", True),
        ("EMAIL_ADDRESS=customer@example.com", True),
        ("LOG_LEVEL=debug", True),
    ],
)
def test_an_address_in_a_groups_env_is_not_green(checkout, line, green):
    checkout.promises({"g/e/a": "true"}).write({"outcomes/g/.env": f"{line}\n"}).commit()
    assert checkout.seal("outcomes", "run", "--all").code == 0
    checkout.write({"Tiltfile": "k8s_yaml('shop.yaml')\n"}).commit()
    assert checkout.seal("outcomes", "run", "--all").code == int(not green)
    assert checkout.seal("outcomes", "run").code == int(not green)
