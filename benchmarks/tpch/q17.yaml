# TPC-H query 17: small-quantity-order revenue
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q17}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: part
      read: {path: "part.${format}"}
    - name: boxes
      from: [part]
      filter:
        where: p_brand = 'Brand#23' AND p_container = 'MED BOX'
    - name: items
      from: [lineitem, boxes]
      join: {keys: [l_partkey = p_partkey]}
    - name: usual
      from: [items]
      aggregate:
        by: [p_partkey]
        columns:
          - 0.2 * avg(l_quantity) AS threshold
    - name: small
      from: [items, usual]
      join:
        keys: [p_partkey]
        where: l_quantity < threshold
    - name: loss
      from: [small]
      aggregate:
        columns:
          - sum(l_extendedprice) / 7.0 AS avg_yearly
    - name: result
      from: [loss]
      write: {path: out/q17.parquet}
