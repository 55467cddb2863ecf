"""Ray Data over Arrow batches. Small sides of joins are broadcast through the object store, as Ray advises."""

import datetime
import logging
import shutil

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
import ray
from serve import COLUMNS, DATA, MONEY, Q3_COLUMNS, Q18_COLUMNS, RESULT, serve

field = pc.field


def read(table, columns, extension):
    if extension == "csv":
        options = pyarrow.csv.ConvertOptions(include_columns=columns)
        return ray.data.read_csv(f"{DATA / table}.csv", convert_options=options)
    floats = frozenset(MONEY)

    def to_floats(batch):
        return pa.table({name: batch[name].cast("float64") if name in floats else batch[name] for name in columns})

    return each(ray.data.read_parquet(f"{DATA / table}.parquet").select_columns(columns), to_floats)


def each(dataset, function):
    return dataset.map_batches(function, batch_format="pyarrow", batch_size=None, zero_copy_batch=True)


def collect(dataset, function=lambda batch: batch):
    return pa.concat_tables(block for block in ray.get(each(dataset, function).to_arrow_refs()) if len(block))


def net(batch):
    return pc.multiply(batch["l_extendedprice"], pc.subtract(1, batch["l_discount"]))


def sums(table, keys, values):
    summed = table.group_by(keys).aggregate([(value, "sum") for value in values])
    return summed.rename_columns({f"{value}_sum": value for value in values})


def q01(lineitem):
    keys, values = (
        ["l_returnflag", "l_linestatus"],
        ["l_quantity", "l_extendedprice", "net", "charge", "l_discount", "n"],
    )

    def partial(batch):
        batch = batch.filter(field("l_shipdate") <= datetime.date(1998, 9, 2))
        batch = batch.append_column("net", net(batch)).append_column("n", pa.repeat(1, len(batch)))
        return sums(batch.append_column("charge", pc.multiply(batch["net"], pc.add(1, batch["l_tax"]))), keys, values)

    total = sums(collect(lineitem, partial), keys, values).sort_by([(key, "ascending") for key in keys])
    means = {f"avg_{name}": pc.divide(total[name].cast("float64"), total["n"]) for name in (*values[:2], "l_discount")}
    return pa.table({name: total[name] for name in keys + values[:4]} | means | {"n": total["n"]})


def q03(customer, orders, lineitem):
    day, keys = datetime.date(1995, 3, 15), ["l_orderkey", "o_orderdate", "o_shippriority"]
    building = ray.put(collect(customer, lambda batch: batch.filter(field("c_mktsegment") == "BUILDING")))

    def early(batch):
        return batch.filter(field("o_orderdate") < day).join(ray.get(building), "o_custkey", "c_custkey", "left semi")

    placed = ray.put(collect(orders, early))

    def partial(batch):
        batch = batch.filter(field("l_shipdate") > day).join(ray.get(placed), "l_orderkey", "o_orderkey", "inner")
        return sums(batch.append_column("revenue", net(batch)), keys, ["revenue"])

    total = sums(collect(lineitem, partial), keys, ["revenue"])
    return total.sort_by([("revenue", "descending"), ("o_orderdate", "ascending")])[:10].select(Q3_COLUMNS)


def q09(part, supplier, lineitem, partsupp, orders, nation):
    green = collect(part, lambda batch: batch.filter(pc.match_substring(batch["p_name"], "green")))
    suppliers = collect(supplier).join(collect(nation), "s_nationkey", "n_nationkey", "inner")
    stock = collect(partsupp).join(green, "ps_partkey", "p_partkey", "left semi")
    stock = ray.put(stock.join(suppliers, "ps_suppkey", "s_suppkey", "inner"))

    def profits(batch):
        batch = batch.join(ray.get(stock), ["l_partkey", "l_suppkey"], ["ps_partkey", "ps_suppkey"], "inner")
        profit = pc.subtract(net(batch), pc.multiply(batch["ps_supplycost"], batch["l_quantity"]))
        return batch.select(["l_orderkey", "n_name"]).append_column("profit", profit)

    items = ray.put(collect(lineitem, profits))

    def partial(batch):
        batch = batch.join(ray.get(items), "o_orderkey", "l_orderkey", "inner")
        return sums(batch.append_column("year", pc.year(batch["o_orderdate"])), ["n_name", "year"], ["profit"])

    total = sums(collect(orders, partial), ["n_name", "year"], ["profit"])
    return total.sort_by([("n_name", "ascending"), ("year", "descending")])


def q18(customer, orders, lineitem):
    def partial(batch):
        return sums(batch, ["l_orderkey"], ["l_quantity"])

    total = partial(collect(lineitem, partial)).rename_columns({"l_quantity": "quantity"})
    large = total.filter(field("quantity") > 300)
    placed = collect(orders, lambda batch: batch.join(large, "o_orderkey", "l_orderkey", "inner"))
    report = collect(customer, lambda batch: batch.join(placed, "c_custkey", "o_custkey", "inner"))
    return report.sort_by([("o_totalprice", "descending"), ("o_orderdate", "ascending")])[:100].select(Q18_COLUMNS)


def python_node():
    def process(batch):
        return pa.table({"key": batch["l_orderkey"], "loud": pc.utf8_upper(batch["l_comment"])})

    shutil.rmtree(DATA / "out/python", ignore_errors=True)
    items = ray.data.read_parquet(str(DATA / "lineitem.parquet")).select_columns(["l_orderkey", "l_comment"])
    each(items, process).write_parquet(str(DATA / "out/python"))


def answer(query, extension):
    if query == "python":
        return python_node()
    tables = {table: read(table, columns.split(), extension) for table, columns in COLUMNS[query].items()}
    return pq.write_table(globals()[query](**tables), RESULT)


ray.init(include_dashboard=False, logging_level=logging.ERROR, _node_ip_address="127.0.0.1")
ray.data.DataContext.get_current().enable_progress_bars = False
serve(answer)
