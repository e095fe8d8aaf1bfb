def test_stock_follows_an_order(me):
    stock = me.product("Hand grinder")["stock"]
    me.add("Hand grinder", stock + 1, expect=409)
    me.add("Hand grinder", 2)
    order = me.check_out()
    assert me.product("Hand grinder")["stock"] == stock - 2
    me.call("POST", f"/orders/{order['id']}/cancel")
    assert me.product("Hand grinder")["stock"] == stock
