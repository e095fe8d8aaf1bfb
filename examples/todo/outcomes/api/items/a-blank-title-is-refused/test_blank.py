def test_a_title_of_spaces_is_refused(me):
    before = me.items()
    status, reply = me.call("POST", "items", {"title": "   "})
    assert status == 400
    assert "title" in reply["error"]
    assert me.items() == before
