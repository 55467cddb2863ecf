# TPC-H query 3: shipping priority
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q03}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: customer
      read: {path: "customer.${format}"}
    - name: orders
      read: {path: "orders.${format}"}
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: building
      from: [customer]
      filter:
        where: c_mktsegment = 'BUILDING'
    - name: early
      from: [orders]
      filter:
        where: o_orderdate < DATE '1995-03-15'
    - name: unshipped
      from: [lineitem]
      filter:
        where: l_shipdate > DATE '1995-03-15'
    - name: placed
      from: [early, building]
      join: {keys: [o_custkey = c_custkey]}
    - name: items
      from: [unshipped, placed]
      join: {keys: [l_orderkey = o_orderkey]}
    - name: revenue
      from: [items]
      aggregate:
        by: [l_orderkey, o_orderdate, o_shippriority]
        columns:
          - sum(l_extendedprice * (1 - l_discount)) AS revenue
    - name: report
      from: [revenue]
      select:
        columns: [l_orderkey, revenue, o_orderdate, o_shippriority]
    - name: sorted
      from: [report]
      sort: {by: [revenue DESC, o_orderdate]}
    - name: top
      from: [sorted]
      head: {rows: 10}
    - name: result
      from: [top]
      write: {path: out/q03.parquet}
