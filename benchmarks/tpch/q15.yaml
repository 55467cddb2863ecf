# TPC-H query 15: top supplier
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q15}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: quarter
      from: [lineitem]
      filter:
        where: l_shipdate >= DATE '1996-01-01' AND l_shipdate < DATE '1996-04-01'
    - name: revenue
      from: [quarter]
      aggregate:
        by: [l_suppkey]
        columns:
          - sum(l_extendedprice * (1 - l_discount)) AS total_revenue
    - name: highest
      from: [revenue]
      aggregate:
        columns:
          - max(total_revenue) AS total_revenue
    - name: best
      from: [revenue, highest]
      join: {keys: [total_revenue], type: semi}
    - name: suppliers
      from: [supplier, best]
      join: {keys: [s_suppkey = l_suppkey]}
    - name: report
      from: [suppliers]
      select:
        columns: [s_suppkey, s_name, s_address, s_phone, total_revenue]
    - name: sorted
      from: [report]
      sort: {by: [s_suppkey]}
    - name: result
      from: [sorted]
      write: {path: out/q15.parquet}
