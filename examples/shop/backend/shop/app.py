from flask import Flask
from werkzeug.exceptions import HTTPException

from . import accounts, admin, cart, catalogue, database, orders

app = Flask(__name__)
app.after_request(database.finish)
for module in (accounts, admin, cart, catalogue, orders):
    app.register_blueprint(module.routes, url_prefix="/api")


@app.get("/api/health")
def health():
    return {}


@app.errorhandler(HTTPException)
def as_json(error):
    return {"error": error.description}, error.code
