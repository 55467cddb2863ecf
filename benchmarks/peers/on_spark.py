"""Spark SQL in local mode. CSV files get their schema, which saves Spark a pass."""

import os

import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema
from serve import COLUMNS, DATA, RESULT, serve, sql_of

settings = {"spark.ui.enabled": "false", "spark.driver.memory": "8g", "spark.sql.shuffle.partitions": os.cpu_count()}
spark = SparkSession.builder.master("local[*]").config(map=settings | {"spark.driver.host": "127.0.0.1"}).getOrCreate()


def answer(query, extension):
    for table in COLUMNS[query]:
        path = f"{DATA / table}.{extension}"
        schema = from_arrow_schema(pq.read_schema(f"{DATA / table}.parquet"))
        frame = spark.read.csv(path, schema, header=True) if extension == "csv" else spark.read.parquet(path)
        frame.createOrReplaceTempView(table)
    pq.write_table(spark.sql(sql_of(query)).toArrow(), RESULT)


serve(answer)
