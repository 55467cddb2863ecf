# TPC-H query 16: parts and supplier relationship
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q16}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: partsupp
      read: {path: "partsupp.${format}"}
    - name: part
      read: {path: "part.${format}"}
    - name: supplier
      read: {path: "supplier.${format}"}
    - name: wanted
      from: [part]
      filter:
        where: >-
          p_brand <> 'Brand#45' AND p_type NOT LIKE 'MEDIUM POLISHED%'
          AND p_size IN (49, 14, 23, 45, 19, 3, 36, 9)
    - name: disliked
      from: [supplier]
      filter:
        where: s_comment LIKE '%Customer%Complaints%'
    - name: trusted
      from: [partsupp, disliked]
      join: {keys: [ps_suppkey = s_suppkey], type: anti}
    - name: stock
      from: [trusted, wanted]
      join: {keys: [ps_partkey = p_partkey]}
    - name: counts
      from: [stock]
      aggregate:
        by: [p_brand, p_type, p_size]
        columns:
          - count(DISTINCT ps_suppkey) AS supplier_cnt
    - name: sorted
      from: [counts]
      sort: {by: [supplier_cnt DESC, p_brand, p_type, p_size]}
    - name: result
      from: [sorted]
      write: {path: out/q16.parquet}
