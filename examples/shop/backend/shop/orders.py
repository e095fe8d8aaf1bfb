from flask import Blueprint, abort

from . import cart, fields
from .accounts import signed_in
from .database import execute, row, rows

routes = Blueprint("orders", __name__)


@routes.post("/orders")
def check_out():
    account, address, bought = signed_in(), fields.text("address"), cart.show()
    if not bought["lines"]:
        abort(409, "Your cart is empty.")
    order = row(
        "INSERT INTO orders (account_id, address, subtotal, discount, shipping, tax, total)"
        " VALUES (%s, %s, %s, %s, %s, %s, %s) RETURNING *",
        account["id"],
        address,
        *(bought[key] for key in ("subtotal", "discount", "shipping", "tax", "total")),
    )
    for line in bought["lines"]:
        product_id, name, quantity = line["product_id"], line["name"], line["quantity"]
        take = "UPDATE products SET stock = stock - %s WHERE id = %s AND stock >= %s RETURNING id"
        if not row(take, quantity, product_id, quantity):
            abort(409, f"There is no longer enough of {name} in stock.")
        keep = "INSERT INTO order_lines VALUES (%s, %s, %s, %s, %s)"
        execute(keep, order["id"], product_id, name, line["price"], quantity)
    execute("DELETE FROM cart_lines WHERE account_id = %s", account["id"])
    execute("UPDATE accounts SET cart_coupon = NULL WHERE id = %s", account["id"])
    return with_lines(order), 201


@routes.get("/orders")
def history():
    return rows("SELECT * FROM orders WHERE account_id = %s ORDER BY id DESC", signed_in()["id"])


@routes.get("/orders/<int:order_id>")
def show(order_id):
    order = row("SELECT * FROM orders WHERE id = %s AND account_id = %s", order_id, signed_in()["id"])
    return with_lines(order or abort(404, "There is no such order."))


@routes.post("/orders/<int:order_id>/cancel")
def cancel(order_id):
    for line in show(order_id)["lines"]:
        execute("UPDATE products SET stock = stock + %s WHERE id = %s", line["quantity"], line["product_id"])
    return close(order_id, "cancelled")


def close(order_id, status):
    order = row(
        "UPDATE orders SET status = %s WHERE id = %s AND status = 'placed' RETURNING *", status, order_id
    )
    return with_lines(order or abort(409, f"That order can no longer be {status}."))


def with_lines(order):
    return {
        **order,
        "lines": rows("SELECT * FROM order_lines WHERE order_id = %s ORDER BY name", order["id"]),
    }
