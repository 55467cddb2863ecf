# TPC-H query 13: customer distribution
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q13}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: customer
      read: {path: "customer.${format}"}
    - name: orders
      read: {path: "orders.${format}"}
    - name: ordinary
      from: [orders]
      filter:
        where: o_comment NOT LIKE '%special%requests%'
    - name: placed
      from: [customer, ordinary]
      join: {keys: [c_custkey = o_custkey], type: left}
    - name: customers
      from: [placed]
      aggregate:
        by: [c_custkey]
        columns:
          - count(o_orderkey) AS c_count
    - name: distribution
      from: [customers]
      aggregate:
        by: [c_count]
        columns:
          - count(*) AS custdist
    - name: sorted
      from: [distribution]
      sort: {by: [custdist DESC, c_count DESC]}
    - name: result
      from: [sorted]
      write: {path: out/q13.parquet}
