def test_a_customer_is_refused(me):
    mug = me.product("Stoneware mug")
    me.call("PUT", f"/admin/products/{mug['id']}", {"price": 1, "stock": 1}, expect=403)
    me.call("GET", "/admin/orders", expect=403)
    assert me.product("Stoneware mug") == mug
