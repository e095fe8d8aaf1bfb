import os


def test_the_list_needs_a_login(stranger):
    status, _ = stranger.call("GET", "items")
    assert status == 401


def test_a_wrong_password_gives_no_login(stranger):
    status, reply = stranger.call("POST", "login", {"account": os.environ["ACCOUNT"], "password": "wrong"})
    assert status == 401
    assert "token" not in reply
