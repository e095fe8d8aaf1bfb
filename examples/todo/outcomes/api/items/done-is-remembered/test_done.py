def test_done_is_remembered(me, title):
    item = me.add(title)
    status, _ = me.call("PATCH", f"items/{item['id']}", {"done": True})
    assert status == 200
    assert {**item, "done": True} in me.items()
