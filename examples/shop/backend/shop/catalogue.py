from flask import Blueprint, abort, request

from .database import row, rows

routes = Blueprint("catalogue", __name__)
SORTS = {"name": "name", "cheapest": "price, name", "dearest": "price DESC, name"}


@routes.get("/products")
def search():
    order = SORTS.get(request.args.get("sort", "name")) or abort(400, "There is no such sort order.")
    return rows(
        "SELECT * FROM products WHERE strpos(lower(name || ' ' || description), lower(%s)) > 0"
        f" AND %s IN ('', category) ORDER BY {order}",
        request.args.get("q", "").strip(),
        request.args.get("category", ""),
    )


@routes.get("/products/<int:product_id>")
def product(product_id):
    return row("SELECT * FROM products WHERE id = %s", product_id) or abort(404, "There is no such product.")


@routes.get("/categories")
def categories():
    return [found["category"] for found in rows("SELECT DISTINCT category FROM products ORDER BY category")]
