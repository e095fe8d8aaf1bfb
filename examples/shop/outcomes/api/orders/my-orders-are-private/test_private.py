def test_another_customer_finds_nothing(me, register):
    me.add("Assam tea")
    order, other = me.check_out(), register()
    assert other.call("GET", "/orders") == []
    other.call("GET", f"/orders/{order['id']}", expect=404)
    other.call("POST", f"/orders/{order['id']}/cancel", expect=404)
    assert [mine["id"] for mine in me.call("GET", "/orders")] == [order["id"]]
