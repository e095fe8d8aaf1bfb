from flask import Blueprint, abort
from pricing import totals

from . import fields
from .accounts import signed_in
from .catalogue import product
from .database import execute, row, rows

routes = Blueprint("cart", __name__)


@routes.get("/cart")
def show():
    account = signed_in()
    lines = rows(
        "SELECT product_id, name, price, quantity FROM cart_lines JOIN products ON id = product_id"
        " WHERE account_id = %s ORDER BY name",
        account["id"],
    )
    coupon = valid_coupon(account["cart_coupon"])
    return {"lines": lines, "coupon": coupon, **totals(lines, coupon["percent_off"] if coupon else 0)}


@routes.post("/cart/lines/<int:product_id>")
def add(product_id):
    held = sum(line["quantity"] for line in show()["lines"] if line["product_id"] == product_id)
    return set_quantity(product_id, held + fields.number("quantity", least=1))


@routes.put("/cart/lines/<int:product_id>")
def change(product_id):
    return set_quantity(product_id, fields.number("quantity", least=0))


@routes.put("/cart/coupon")
def apply_coupon():
    account = signed_in()
    coupon = valid_coupon(fields.text("code").upper()) or abort(400, "That coupon is not valid.")
    execute("UPDATE accounts SET cart_coupon = %s WHERE id = %s", coupon["code"], account["id"])
    return show()


def set_quantity(product_id, quantity):
    account, wanted = signed_in(), product(product_id)
    if quantity > wanted["stock"]:
        abort(409, f"Only {wanted['stock']} of {wanted['name']} in stock.")
    execute("DELETE FROM cart_lines WHERE account_id = %s AND product_id = %s", account["id"], product_id)
    if quantity:
        execute("INSERT INTO cart_lines VALUES (%s, %s, %s)", account["id"], product_id, quantity)
    return show()


def valid_coupon(code):
    return row(
        "SELECT code, percent_off FROM coupons WHERE code = %s AND (expires IS NULL OR expires >= current_date)",
        code,
    )
