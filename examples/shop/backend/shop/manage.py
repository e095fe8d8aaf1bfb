"""python -m shop.manage STEP...: drop, migrate or seed, all in one transaction."""

import contextlib
import sys
import time
from pathlib import Path

import psycopg
from werkzeug.security import generate_password_hash

BACKEND = Path(__file__).parent.parent
SAMPLE_PASSWORD = "sample-password"


def drop(database):
    database.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")


def migrate(database):
    database.execute("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
    applied = {name for (name,) in database.execute("SELECT name FROM migrations")}
    for path in sorted(BACKEND.glob("migrations/*.sql")):
        if path.name not in applied:
            print(f"Applying {path.name}")
            database.execute(path.read_text())
            database.execute("INSERT INTO migrations VALUES (%s)", [path.name])


def seed(database):
    if database.execute("SELECT 1 FROM accounts").fetchone():
        return
    database.execute((BACKEND / "seed.sql").read_text())
    for name in ("Customer", "Admin"):
        database.execute(
            "INSERT INTO accounts (email, name, password_hash, is_admin) VALUES (%s, %s, %s, %s)",
            [f"{name.lower()}@example.com", name, generate_password_hash(SAMPLE_PASSWORD), name == "Admin"],
        )


def connect():
    """A new database's Service takes a moment to lead to it."""
    for _ in range(30):
        with contextlib.suppress(psycopg.OperationalError):
            return psycopg.connect(connect_timeout=2)
        time.sleep(1)
    return psycopg.connect()


if __name__ == "__main__":
    with connect() as database:
        for step in sys.argv[1:]:
            {"drop": drop, "migrate": migrate, "seed": seed}[step](database)
