"""The to-do list, in SQLite. `python store.py reset` empties it."""

import contextlib
import os
import sqlite3
import sys
from collections.abc import Iterator

Item = dict[str, object]


@contextlib.contextmanager
def database() -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(os.environ["DATABASE"])) as connection, connection:
        connection.execute("PRAGMA synchronous = OFF")
        connection.execute(
            "CREATE TABLE IF NOT EXISTS items"
            " (id INTEGER PRIMARY KEY AUTOINCREMENT, title TEXT NOT NULL, done INTEGER NOT NULL DEFAULT 0)"
        )
        yield connection


def items() -> list[Item]:
    with database() as sql:
        rows = sql.execute("SELECT id, title, done FROM items ORDER BY id").fetchall()
    return [{"id": number, "title": title, "done": bool(done)} for number, title, done in rows]


def add(title: str) -> Item:
    title = title.strip()
    if not title:
        raise ValueError("An item needs a title.")
    with database() as sql:
        number = sql.execute("INSERT INTO items (title) VALUES (?)", (title,)).lastrowid
    return {"id": number, "title": title, "done": False}


def mark(number: int, done: bool) -> None:
    with database() as sql:
        sql.execute("UPDATE items SET done = ? WHERE id = ?", (done, number))


def delete(number: int) -> None:
    with database() as sql:
        sql.execute("DELETE FROM items WHERE id = ?", (number,))


if __name__ == "__main__" and sys.argv[1:] == ["reset"]:
    with database() as sql:
        sql.execute("DELETE FROM items")
