# TPC-H query 7: volume shipping
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q07}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: orders
      read: {path: "orders.${format}"}
    - name: customer
      read: {path: "customer.${format}"}
    - name: nation
      read: {path: "nation.${format}"}
    - name: pair
      from: [nation]
      filter:
        where: n_name IN ('FRANCE', 'GERMANY')
    - name: suppliers
      from: [supplier, pair]
      join: {keys: [s_nationkey = n_nationkey]}
    - name: customers
      from: [customer, pair]
      join: {keys: [c_nationkey = n_nationkey]}
    - name: shipped
      from: [lineitem]
      filter:
        where: l_shipdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
    - name: supplied
      from: [shipped, suppliers]
      join: {keys: [l_suppkey = s_suppkey]}
    - name: placed
      from: [orders, customers]
      join: {keys: [o_custkey = c_custkey]}
    - name: trade
      from: [supplied, placed]
      join:
        keys: [l_orderkey = o_orderkey]
        where: n_name <> n_name_right
    - name: revenue
      from: [trade]
      aggregate:
        by:
          - n_name AS supp_nation
          - n_name_right AS cust_nation
          - year(l_shipdate) AS l_year
        columns:
          - sum(l_extendedprice * (1 - l_discount)) AS revenue
    - name: sorted
      from: [revenue]
      sort: {by: [supp_nation, cust_nation, l_year]}
    - name: result
      from: [sorted]
      write: {path: out/q07.parquet}
