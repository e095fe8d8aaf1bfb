"""What an order costs. Every amount is in cents."""

TAX_PERCENT = 8
SHIPPING = 500
FREE_SHIPPING_FROM = 5000


def totals(lines, percent_off=0):
    """Tax is due on the goods after their discount, and not on shipping."""
    subtotal = sum(line["price"] * line["quantity"] for line in lines)
    discount = percent_of(subtotal, percent_off)
    goods = subtotal - discount
    shipping = SHIPPING if lines and goods < FREE_SHIPPING_FROM else 0
    tax = percent_of(goods, TAX_PERCENT)
    total = goods + shipping + tax
    return {"subtotal": subtotal, "discount": discount, "shipping": shipping, "tax": tax, "total": total}


def percent_of(amount, percent):
    """Half a cent rounds up."""
    return (amount * percent + 50) // 100
