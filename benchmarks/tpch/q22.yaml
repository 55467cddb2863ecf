# TPC-H query 22: global sales opportunity
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q22}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: customer
      read: {path: "customer.${format}"}
    - name: orders
      read: {path: "orders.${format}"}
    - name: coded
      from: [customer]
      derive:
        columns:
          - substring(c_phone, 1, 2) AS cntrycode
    - name: chosen
      from: [coded]
      filter:
        where: cntrycode IN ('13', '31', '23', '29', '30', '18', '17')
    - name: usual
      from: [chosen]
      aggregate:
        columns:
          - avg(c_acctbal) FILTER (c_acctbal > 0) AS threshold
    - name: wealthy
      from: [chosen, usual]
      join:
        type: semi
        where: c_acctbal > threshold
    - name: idle
      from: [wealthy, orders]
      join: {keys: [c_custkey = o_custkey], type: anti}
    - name: totals
      from: [idle]
      aggregate:
        by: [cntrycode]
        columns:
          - count(*) AS numcust
          - sum(c_acctbal) AS totacctbal
    - name: sorted
      from: [totals]
      sort: {by: [cntrycode]}
    - name: result
      from: [sorted]
      write: {path: out/q22.parquet}
