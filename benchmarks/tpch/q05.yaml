# TPC-H query 5: local supplier volume
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q05}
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
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: nation
      read: {path: "nation.${format}"}
    - name: region
      read: {path: "region.${format}"}
    - name: asia
      from: [region]
      filter:
        where: r_name = 'ASIA'
    - name: nations
      from: [nation, asia]
      join: {keys: [n_regionkey = r_regionkey]}
    - name: customers
      from: [customer, nations]
      join: {keys: [c_nationkey = n_nationkey]}
    - name: year
      from: [orders]
      filter:
        where: o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
    - name: placed
      from: [year, customers]
      join: {keys: [o_custkey = c_custkey]}
    - name: items
      from: [lineitem, placed]
      join: {keys: [l_orderkey = o_orderkey]}
    - name: local
      from: [items, supplier]
      join: {keys: [l_suppkey = s_suppkey, c_nationkey = s_nationkey]}
    - name: revenue
      from: [local]
      aggregate:
        by: [n_name]
        columns:
          - sum(l_extendedprice * (1 - l_discount)) AS revenue
    - name: sorted
      from: [revenue]
      sort: {by: [revenue DESC]}
    - name: result
      from: [sorted]
      write: {path: out/q05.parquet}
