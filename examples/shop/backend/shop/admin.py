from flask import Blueprint, abort, request

from . import fields, orders
from .accounts import signed_in
from .catalogue import product
from .database import execute, row, rows

routes = Blueprint("admin", __name__)


@routes.before_request
def require_admin():
    if not signed_in()["is_admin"]:
        abort(403, "Only an admin may do that.")


@routes.post("/admin/products")
def add_product():
    added = row(
        "INSERT INTO products (name, category, description, price, stock) VALUES (%s, %s, %s, %s, %s)"
        " ON CONFLICT DO NOTHING RETURNING *",
        fields.text("name"),
        fields.text("category"),
        str(request.json.get("description", "")),
        fields.number("price", least=1),
        fields.number("stock", least=0),
    )
    return added or abort(409, "A product already has that name."), 201


@routes.put("/admin/products/<int:product_id>")
def change_product(product_id):
    price, stock = fields.number("price", least=1), fields.number("stock", least=0)
    execute("UPDATE products SET price = %s, stock = %s WHERE id = %s", price, stock, product_id)
    return product(product_id)


@routes.get("/admin/orders")
def all_orders():
    return rows(
        "SELECT orders.*, email FROM orders JOIN accounts ON accounts.id = account_id ORDER BY 1 DESC"
    )


@routes.post("/admin/orders/<int:order_id>/ship")
def ship(order_id):
    return orders.close(order_id, "shipped")
