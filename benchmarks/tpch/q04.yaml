# TPC-H query 4: order priority checking
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q04}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: orders
      read: {path: "orders.${format}"}
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: quarter
      from: [orders]
      filter:
        where: o_orderdate >= DATE '1993-07-01' AND o_orderdate < DATE '1993-10-01'
    - name: late
      from: [lineitem]
      filter:
        where: l_commitdate < l_receiptdate
    - name: delayed
      from: [quarter, late]
      join: {keys: [o_orderkey = l_orderkey], type: semi}
    - name: counts
      from: [delayed]
      aggregate:
        by: [o_orderpriority]
        columns:
          - count(*) AS order_count
    - name: sorted
      from: [counts]
      sort: {by: [o_orderpriority]}
    - name: result
      from: [sorted]
      write: {path: out/q04.parquet}
