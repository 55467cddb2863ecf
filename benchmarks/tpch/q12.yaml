# TPC-H query 12: shipping modes and order priority
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q12}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: orders
      read: {path: "orders.${format}"}
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: late
      from: [lineitem]
      filter:
        where: >-
          l_shipmode IN ('MAIL', 'SHIP') AND l_commitdate < l_receiptdate AND l_shipdate < l_commitdate
          AND l_receiptdate >= DATE '1994-01-01' AND l_receiptdate < DATE '1995-01-01'
    - name: items
      from: [orders, late]
      join: {keys: [o_orderkey = l_orderkey]}
    - name: ranked
      from: [items]
      derive:
        columns:
          - o_orderpriority IN ('1-URGENT', '2-HIGH') AS is_high
    - name: counts
      from: [ranked]
      aggregate:
        by: [l_shipmode]
        columns:
          - count(*) FILTER (is_high) AS high_line_count
          - count(*) FILTER (NOT is_high) AS low_line_count
    - name: sorted
      from: [counts]
      sort: {by: [l_shipmode]}
    - name: result
      from: [sorted]
      write: {path: out/q12.parquet}
