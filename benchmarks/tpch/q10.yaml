# TPC-H query 10: returned item reporting
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q10}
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
    - name: nation
      read: {path: "nation.${format}"}
    - name: quarter
      from: [orders]
      filter:
        where: o_orderdate >= DATE '1993-10-01' AND o_orderdate < DATE '1994-01-01'
    - name: returned
      from: [lineitem]
      filter:
        where: l_returnflag = 'R'
    - name: items
      from: [returned, quarter]
      join: {keys: [l_orderkey = o_orderkey]}
    - name: lost
      from: [items]
      aggregate:
        by: [o_custkey]
        columns:
          - sum(l_extendedprice * (1 - l_discount)) AS revenue
    - name: customers
      from: [customer, lost]
      join: {keys: [c_custkey = o_custkey]}
    - name: located
      from: [customers, nation]
      join: {keys: [c_nationkey = n_nationkey]}
    - name: report
      from: [located]
      select:
        columns: [c_custkey, c_name, revenue, c_acctbal, n_name, c_address, c_phone, c_comment]
    - name: sorted
      from: [report]
      sort: {by: [revenue DESC]}
    - name: top
      from: [sorted]
      head: {rows: 20}
    - name: result
      from: [top]
      write: {path: out/q10.parquet}
