def amounts(cart):
    return [cart[key] for key in ("subtotal", "discount", "shipping", "tax", "total")]


def test_a_small_order_pays_for_shipping(me):
    assert amounts(me.add("Sencha tea", 2)) == [2398, 0, 500, 192, 3090]


def test_a_large_order_with_a_coupon_ships_free(me):
    me.add("Glass teapot", 2)
    assert amounts(me.call("PUT", "/cart/coupon", {"code": "WELCOME10"})) == [5998, 600, 0, 432, 5830]
