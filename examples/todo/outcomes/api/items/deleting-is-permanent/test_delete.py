def test_only_the_deleted_item_goes(me, title):
    kept, deleted = me.add(f"kept {title}"), me.add(f"deleted {title}")
    status, _ = me.call("DELETE", f"items/{deleted['id']}")
    assert status == 200
    left = [item["id"] for item in me.items()]
    assert deleted["id"] not in left
    assert kept["id"] in left
