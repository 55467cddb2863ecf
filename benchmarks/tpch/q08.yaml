# TPC-H query 8: national market share
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q08}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: part
      read: {path: "part.${format}"}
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
    - name: region
      read: {path: "region.${format}"}
    - name: america
      from: [region]
      filter:
        where: r_name = 'AMERICA'
    - name: nations
      from: [nation, america]
      join: {keys: [n_regionkey = r_regionkey], type: semi}
    - name: customers
      from: [customer, nations]
      join: {keys: [c_nationkey = n_nationkey], type: semi}
    - name: years
      from: [orders]
      filter:
        where: o_orderdate BETWEEN DATE '1995-01-01' AND DATE '1996-12-31'
    - name: placed
      from: [years, customers]
      join: {keys: [o_custkey = c_custkey]}
    - name: steel
      from: [part]
      filter:
        where: p_type = 'ECONOMY ANODIZED STEEL'
    - name: items
      from: [lineitem, steel]
      join: {keys: [l_partkey = p_partkey]}
    - name: market
      from: [items, placed]
      join: {keys: [l_orderkey = o_orderkey]}
    - name: suppliers
      from: [supplier, nation]
      join: {keys: [s_nationkey = n_nationkey]}
    - name: supplied
      from: [market, suppliers]
      join: {keys: [l_suppkey = s_suppkey]}
    - name: volumes
      from: [supplied]
      derive:
        columns:
          - l_extendedprice * (1 - l_discount) AS volume
    - name: share
      from: [volumes]
      aggregate:
        by:
          - year(o_orderdate) AS o_year
        columns:
          - sum(CASE WHEN n_name = 'BRAZIL' THEN volume ELSE 0 END) / sum(volume) AS mkt_share
    - name: sorted
      from: [share]
      sort: {by: [o_year]}
    - name: result
      from: [sorted]
      write: {path: out/q08.parquet}
