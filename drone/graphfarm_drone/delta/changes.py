"""Finds the rows by which an input differs from one version of a table."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import duckdb
import pyarrow as pa
from deltalake import DeltaTable

from graphfarm_drone.delta import scans
from graphfarm_drone.delta.columns import fit, roomy
from graphfarm_drone.delta.table import Table
from graphfarm_drone.formats.publishing import flush
from graphfarm_drone.stage.wording import refuse_rows, show_row
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.datatypes import NULL, family, is_float
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import HIDDEN, Guard, Relation, literal, quote, quote_all, unique_guard
from graphfarm_nodes.types.merge import CHANGE

ROWS = "rows.arrow"  # the input, with the table's names and types
CHANGES = "changes.arrow"  # whole rows, as the table is to have them
UPDATED = f"{HIDDEN}updated"  # a column of both
_MISFIT = f"{HIDDEN}misfit"
_RANGED = ("BIGINT", "INTEGER", "DATE", "VARCHAR")  # the types whose bounds Delta's statistics give exactly


def find(
    rows: Relation, table: Table, base: DeltaTable | None, keys: Sequence[str], folder: Path, workspace: Workspace
) -> int:
    """Reads `rows` once, leaves ROWS and CHANGES in `folder`, and returns the number of rows."""
    stored = table.rows(base) if base else None
    select = _fitted(rows, stored or Relation("", "", {}), keys, workspace)
    count = scans.save(select, folder / ROWS, workspace, _refuse_misfits)
    fitted = scans.load(folder / ROWS, rows.label, workspace)
    if count:  # an empty input may not know its columns
        _check(rows, fitted, stored, keys, workspace)
    if base and count:
        nearby = table.rows(base, key_range(fitted, keys, workspace))
        scans.save(_differing(fitted, nearby, keys), folder / CHANGES, workspace)
        _refuse(unique_guard(scans.load(folder / CHANGES, table.path, workspace), keys), workspace)
    else:
        os.link(folder / ROWS, folder / CHANGES)
    flush(folder)
    return count


def same_key(keys: Sequence[str], first: str, second: str) -> str:
    return " AND ".join(f"{first}.{quote(key)} = {second}.{quote(key)}" for key in keys)


def key_range(rows: Relation, keys: Sequence[str], workspace: Workspace) -> str | None:
    """A condition for deltalake that all rows meet. It neither reads nor rewrites the files that lie outside it."""
    bounds = []
    for key in map(rows.column, keys):
        if (datatype := rows.columns[key]) in _RANGED:
            select = f"SELECT min({quote(key)})::VARCHAR, max({quote(key)})::VARCHAR FROM {rows.table}"
            [ends] = workspace.db.execute(select).fetchall()
            if all(end.isprintable() and not set(end) & set("'\\") for end in ends):  # two dialects need not agree
                low, high = (f"CAST({literal(end)} AS {datatype})" for end in ends)
                bounds.append(f"{quote(key)} >= {low} AND {quote(key)} <= {high}")
    return " AND ".join(bounds) or None


def _fitted(rows: Relation, stored: Relation, keys: Sequence[str], workspace: Workspace) -> str:
    """A new column that holds no value has no type yet, and waits for a night that gives it one."""
    items, cases = [], []
    for name in rows.visible:
        source, own = rows.columns[name], stored.find(name)
        if source == NULL and not own and name not in map(rows.find, keys):
            continue
        target = stored.columns[own] if own else roomy(source)
        value, misfit = fit(quote(name), source, target)
        problem = f"the column '{name}' is {source} here and {target} in the table, which cannot hold exactly"
        try:
            workspace.columns(f"SELECT {value}, {misfit or 'NULL'} FROM (SELECT NULL::{source} AS {quote(name)})")
        except duckdb.Error:
            raise NodeError(f"{problem} its values; convert it before the merge") from None
        items.append(f"{value} AS {quote(own or name)}")
        if misfit:
            cases.append(f"WHEN {misfit} THEN [{literal(problem)}, CAST({quote(name)} AS VARCHAR)]")
    misfits = f"CASE {' '.join(cases)} END" if cases else "NULL::BOOLEAN"
    return f"SELECT {', '.join([*items, f'false AS {UPDATED}', f'{misfits} AS {_MISFIT}'])} FROM {rows.table}"


def _refuse_misfits(batch: pa.RecordBatch) -> None:
    if (misfits := batch[_MISFIT]).null_count < len(misfits):
        problem, value = next(filter(None, misfits.to_pylist()))
        raise NodeError(
            f"{problem} the {show_row(['value'], [value])}; convert it or, for another type, set types on the read and "
            "merge all the data into a new path (an incremental read takes all files again once it is renamed)"
        )


def _check(
    rows: Relation, fitted: Relation, stored: Relation | None, keys: Sequence[str], workspace: Workspace
) -> None:
    for relation in filter(None, (rows, stored)):
        if relation.find(CHANGE):
            raise NodeError(f"'{relation.label}' has a column '{CHANGE}', which `changes` needs; rename or drop it")
        for key in keys:
            relation.column(key)
    for key in map(fitted.column, keys):
        if is_float(datatype := fitted.columns[key]) or family(datatype) == "nested":
            raise NodeError(f"the key '{key}' is a {datatype}; cast it to an exact number or to text")
    columns, any_null = quote_all(fitted.visible), " OR ".join(f"{quote(key)} IS NULL" for key in keys)
    if workspace.db.execute(f"SELECT true FROM {fitted.table} WHERE {any_null} LIMIT 1").fetchall():
        problem = f"'{rows.label}' has rows whose {' or '.join(keys)} is null"
        _refuse(Guard(problem, f"SELECT {columns} FROM {fitted.table} WHERE {any_null}"), workspace)
    keyed = f"SELECT row({quote_all(keys)}) AS key FROM {fitted.table}"
    if workspace.db.execute(f"FROM ({keyed}) QUALIFY key <= lag(key) OVER () LIMIT 1").fetchall():
        guard = unique_guard(fitted, keys)  # keys that only ascend have been spared its hash table
        _refuse(replace(guard, problem=f"{guard.problem} (a distinct node can choose one)"), workspace)


def _refuse(guard: Guard, workspace: Workspace) -> None:
    refuse_rows(guard.problem, guard.sql, workspace.db)


def _differing(given: Relation, stored: Relation, keys: Sequence[str]) -> str:
    """A column that the input lacks keeps its stored value."""
    names = dict.fromkeys([*stored.columns, *given.visible])
    items = ", ".join(f"{'given' if name in given.columns else 'stored'}.{quote(name)}" for name in names)
    is_stored = f"stored.{quote(keys[0])} IS NOT NULL"
    differs = "".join(
        f" OR given.{quote(name)} IS DISTINCT FROM {f'stored.{quote(name)}' if name in stored.columns else 'NULL'}"
        for name in given.visible
    )
    return (
        f"SELECT {items}, {is_stored} AS {UPDATED} FROM {given.table} AS given LEFT JOIN {stored.table} AS stored "
        f"ON {same_key(keys, 'given', 'stored')} WHERE NOT {is_stored}{differs}"
    )
