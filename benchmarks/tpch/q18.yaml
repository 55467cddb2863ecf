# TPC-H query 18: large volume customer
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q18}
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
    - name: quantities
      from: [lineitem]
      aggregate:
        by: [l_orderkey]
        columns:
          - sum(l_quantity) AS quantity
    - name: large
      from: [quantities]
      filter:
        where: quantity > 300
    - name: placed
      from: [orders, large]
      join: {keys: [o_orderkey = l_orderkey]}
    - name: customers
      from: [customer, placed]
      join: {keys: [c_custkey = o_custkey]}
    - name: report
      from: [customers]
      select:
        columns: [c_name, c_custkey, o_orderkey, o_orderdate, o_totalprice, quantity]
    - name: sorted
      from: [report]
      sort: {by: [o_totalprice DESC, o_orderdate]}
    - name: top
      from: [sorted]
      head: {rows: 100}
    - name: result
      from: [top]
      write: {path: out/q18.parquet}
