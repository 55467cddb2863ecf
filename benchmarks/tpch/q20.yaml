# TPC-H query 20: potential part promotion
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q20}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: nation
      read: {path: "nation.${format}"}
    - name: partsupp
      read: {path: "partsupp.${format}"}
    - name: part
      read: {path: "part.${format}"}
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: forest
      from: [part]
      filter:
        where: p_name LIKE 'forest%'
    - name: year
      from: [lineitem]
      filter:
        where: l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
    - name: items
      from: [year, forest]
      join: {keys: [l_partkey = p_partkey], type: semi}
    - name: sold
      from: [items]
      aggregate:
        by: [l_partkey, l_suppkey]
        columns:
          - sum(l_quantity) AS quantity
    - name: excess
      from: [partsupp, sold]
      join:
        keys: [ps_partkey = l_partkey, ps_suppkey = l_suppkey]
        type: semi
        where: ps_availqty > 0.5 * quantity
    - name: canada
      from: [nation]
      filter:
        where: n_name = 'CANADA'
    - name: suppliers
      from: [supplier, canada]
      join: {keys: [s_nationkey = n_nationkey]}
    - name: candidates
      from: [suppliers, excess]
      join: {keys: [s_suppkey = ps_suppkey], type: semi}
    - name: report
      from: [candidates]
      select:
        columns: [s_name, s_address]
    - name: sorted
      from: [report]
      sort: {by: [s_name]}
    - name: result
      from: [sorted]
      write: {path: out/q20.parquet}
