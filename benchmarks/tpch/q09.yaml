# TPC-H query 9: product type profit measure
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q09}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: part
      read: {path: "part.${format}"}
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: partsupp
      read: {path: "partsupp.${format}"}
    - name: orders
      read: {path: "orders.${format}"}
    - name: nation
      read: {path: "nation.${format}"}
    - name: green
      from: [part]
      filter:
        where: p_name LIKE '%green%'
    - name: stock
      from: [partsupp, green]
      join: {keys: [ps_partkey = p_partkey]}
    - name: items
      from: [lineitem, stock]
      join: {keys: [l_partkey = ps_partkey, l_suppkey = ps_suppkey]}
    - name: suppliers
      from: [supplier, nation]
      join: {keys: [s_nationkey = n_nationkey]}
    - name: supplied
      from: [items, suppliers]
      join: {keys: [l_suppkey = s_suppkey]}
    - name: dated
      from: [orders, supplied]
      join: {keys: [o_orderkey = l_orderkey]}
    - name: profit
      from: [dated]
      aggregate:
        by:
          - n_name AS nation
          - year(o_orderdate) AS o_year
        columns:
          - sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity) AS sum_profit
    - name: sorted
      from: [profit]
      sort: {by: [nation, o_year DESC]}
    - name: result
      from: [sorted]
      write: {path: out/q09.parquet}
