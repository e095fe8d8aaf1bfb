"""One transaction a request. The PG* variables say where the database is."""

import psycopg
from flask import g
from psycopg.rows import dict_row


def execute(query, *values):
    if "database" not in g:
        g.database = psycopg.connect(row_factory=dict_row)
    return g.database.execute(query, values)


def rows(query, *values):
    return execute(query, *values).fetchall()


def row(query, *values):
    return execute(query, *values).fetchone()


def finish(response):
    if database := g.pop("database", None):
        if response.status_code < 400:
            database.commit()
        database.close()
    return response
