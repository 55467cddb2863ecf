# TPC-H query 21: suppliers who kept orders waiting
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q21}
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
    - name: nation
      read: {path: "nation.${format}"}
    - name: late
      from: [lineitem]
      filter:
        where: l_receiptdate > l_commitdate
    - name: saudi
      from: [nation]
      filter:
        where: n_name = 'SAUDI ARABIA'
    - name: suppliers
      from: [supplier, saudi]
      join: {keys: [s_nationkey = n_nationkey]}
    - name: supplied
      from: [late, suppliers]
      join: {keys: [l_suppkey = s_suppkey]}
    - name: finished
      from: [orders]
      filter:
        where: o_orderstatus = 'F'
    - name: waiting
      from: [supplied, finished]
      join: {keys: [l_orderkey = o_orderkey], type: semi}
    - name: joint
      from: [waiting, lineitem]
      join:
        keys: [l_orderkey]
        type: semi
        where: l_suppkey <> l_suppkey_right
    - name: alone
      from: [joint, late]
      join:
        keys: [l_orderkey]
        type: anti
        where: l_suppkey <> l_suppkey_right
    - name: counts
      from: [alone]
      aggregate:
        by: [s_name]
        columns:
          - count(*) AS numwait
    - name: sorted
      from: [counts]
      sort: {by: [numwait DESC, s_name]}
    - name: top
      from: [sorted]
      head: {rows: 100}
    - name: result
      from: [top]
      write: {path: out/q21.parquet}
