"""Dask DataFrame on a local cluster with one worker for each core. Money is a float, which pandas is fast with."""

import datetime
import os

import dask.dataframe as dd
from distributed import Client
from serve import COLUMNS, DATA, MONEY, Q3_COLUMNS, Q18_COLUMNS, RESULT, serve


def read(table, columns, extension):
    floats = [name for name in columns if name in MONEY]
    dates = {name: "date32[pyarrow]" for name in columns if name.endswith("date")}
    if extension == "csv":
        kinds = dict.fromkeys(floats, "float64") | dates
        return dd.read_csv(f"{DATA / table}.csv", usecols=columns, dtype=kinds, engine="pyarrow")
    frame = dd.read_parquet(f"{DATA / table}.parquet", columns=columns, filesystem="arrow", dtype_backend="pyarrow")
    return frame.astype(dict.fromkeys(floats, "float64[pyarrow]") | dates)


def q01(lineitem):
    items = lineitem[lineitem.l_shipdate <= datetime.date(1998, 9, 2)]
    items = items.assign(net=items.l_extendedprice * (1 - items.l_discount))
    items = items.assign(charge=items.net * (1 + items.l_tax))
    sums = {f"sum_{name}": (name, "sum") for name in ("l_quantity", "l_extendedprice", "net", "charge")}
    means = {f"avg_{name}": (name, "mean") for name in ("l_quantity", "l_extendedprice", "l_discount")}
    groups = items.groupby(["l_returnflag", "l_linestatus"])
    return groups.agg(**sums, **means, count=("l_tax", "count")).compute().sort_index().reset_index()


def q03(customer, orders, lineitem):
    day = datetime.date(1995, 3, 15)
    building = customer[customer.c_mktsegment == "BUILDING"]
    placed = orders[orders.o_orderdate < day].merge(building, left_on="o_custkey", right_on="c_custkey")
    items = lineitem[lineitem.l_shipdate > day].merge(placed, left_on="l_orderkey", right_on="o_orderkey")
    items = items.assign(revenue=items.l_extendedprice * (1 - items.l_discount))
    totals = items.groupby(["l_orderkey", "o_orderdate", "o_shippriority"]).revenue.sum().reset_index()
    return totals.nlargest(10, "revenue").compute()[Q3_COLUMNS]


def q09(part, supplier, lineitem, partsupp, orders, nation):
    stock = partsupp.merge(part[part.p_name.str.contains("green")], left_on="ps_partkey", right_on="p_partkey")
    items = lineitem.merge(stock, left_on=["l_partkey", "l_suppkey"], right_on=["ps_partkey", "ps_suppkey"])
    suppliers = supplier.merge(nation, left_on="s_nationkey", right_on="n_nationkey")
    items = items.merge(suppliers, left_on="l_suppkey", right_on="s_suppkey")
    items = items.merge(orders, left_on="l_orderkey", right_on="o_orderkey")
    profit = items.l_extendedprice * (1 - items.l_discount) - items.ps_supplycost * items.l_quantity
    totals = items.assign(profit=profit, year=items.o_orderdate.dt.year).groupby(["n_name", "year"]).profit.sum()
    return totals.compute().reset_index().sort_values(["n_name", "year"], ascending=[True, False])


def q18(customer, orders, lineitem):
    totals = lineitem.groupby("l_orderkey").l_quantity.sum().rename("quantity").reset_index()
    large = orders.merge(totals[totals.quantity > 300], left_on="o_orderkey", right_on="l_orderkey")
    report = customer.merge(large, left_on="c_custkey", right_on="o_custkey")[Q18_COLUMNS].compute()
    return report.sort_values(["o_totalprice", "o_orderdate"], ascending=[False, True]).head(100)


def answer(query, extension):
    tables = {table: read(table, columns.split(), extension) for table, columns in COLUMNS[query].items()}
    globals()[query](**tables).to_parquet(RESULT, index=False)


if __name__ == "__main__":
    with Client(n_workers=os.cpu_count(), threads_per_worker=1, dashboard_address=None, host="127.0.0.1"):
        serve(answer)
