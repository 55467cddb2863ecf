"""The limit: one process, with DuckDB's defaults."""

import duckdb
from serve import COLUMNS, DATA, RESULT, serve, sql_of


def answer(query, extension):
    db = duckdb.connect()
    tables = ", ".join(f"{table} AS NOT MATERIALIZED (FROM '{DATA / table}.{extension}')" for table in COLUMNS[query])
    db.execute(f"COPY (WITH {tables} {sql_of(query)}\n) TO '{RESULT}'")


serve(answer)
