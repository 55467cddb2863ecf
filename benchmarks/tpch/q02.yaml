# TPC-H query 2: minimum cost supplier
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q02}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: part
      read: {path: "part.${format}"}
    - name: partsupp
      read: {path: "partsupp.${format}"}
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: nation
      read: {path: "nation.${format}"}
    - name: region
      read: {path: "region.${format}"}
    - name: europe
      from: [region]
      filter:
        where: r_name = 'EUROPE'
    - name: nations
      from: [nation, europe]
      join: {keys: [n_regionkey = r_regionkey]}
    - name: suppliers
      from: [supplier, nations]
      join: {keys: [s_nationkey = n_nationkey]}
    - name: brass
      from: [part]
      filter:
        where: p_size = 15 AND p_type LIKE '%BRASS'
    - name: stock
      from: [partsupp, brass]
      join: {keys: [ps_partkey = p_partkey]}
    - name: offers
      from: [stock, suppliers]
      join: {keys: [ps_suppkey = s_suppkey]}
    - name: lowest
      from: [offers]
      aggregate:
        by: [p_partkey]
        columns:
          - min(ps_supplycost) AS ps_supplycost
    - name: cheapest
      from: [offers, lowest]
      join: {keys: [p_partkey, ps_supplycost], type: semi}
    - name: report
      from: [cheapest]
      select:
        columns: [s_acctbal, s_name, n_name, p_partkey, p_mfgr, s_address, s_phone, s_comment]
    - name: sorted
      from: [report]
      sort: {by: [s_acctbal DESC, n_name, s_name, p_partkey]}
    - name: top
      from: [sorted]
      head: {rows: 100}
    - name: result
      from: [top]
      write: {path: out/q02.parquet}
