# TPC-H query 6: forecasting revenue change
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q06}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: discounted
      from: [lineitem]
      filter:
        where: >-
          l_shipdate >= DATE '1994-01-01' AND l_shipdate < DATE '1995-01-01'
          AND l_discount BETWEEN 0.05 AND 0.07 AND l_quantity < 24
    - name: revenue
      from: [discounted]
      aggregate:
        columns:
          - sum(l_extendedprice * l_discount) AS revenue
    - name: result
      from: [revenue]
      write: {path: out/q06.parquet}
