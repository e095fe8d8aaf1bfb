def test_an_added_item_is_listed(me, title):
    item = me.add(title)
    assert {"id": item["id"], "title": title, "done": False} in me.items()
