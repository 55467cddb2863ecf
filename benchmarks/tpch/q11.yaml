# TPC-H query 11: important stock identification
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q11}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: partsupp
      read: {path: "partsupp.${format}"}
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: nation
      read: {path: "nation.${format}"}
    - name: germany
      from: [nation]
      filter:
        where: n_name = 'GERMANY'
    - name: suppliers
      from: [supplier, germany]
      join: {keys: [s_nationkey = n_nationkey]}
    - name: stock
      from: [partsupp, suppliers]
      join: {keys: [ps_suppkey = s_suppkey]}
    - name: parts
      from: [stock]
      aggregate:
        by: [ps_partkey]
        columns:
          - sum(ps_supplycost * ps_availqty) AS value
    - name: whole
      from: [parts]
      aggregate:
        columns:
          - sum(value) * 0.0001 AS threshold
    - name: important
      from: [parts, whole]
      join:
        type: semi
        where: value > threshold
    - name: sorted
      from: [important]
      sort: {by: [value DESC, ps_partkey]}
    - name: result
      from: [sorted]
      write: {path: out/q11.parquet}
