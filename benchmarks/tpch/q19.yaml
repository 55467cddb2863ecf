# TPC-H query 19: discounted revenue
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q19}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: part
      read: {path: "part.${format}"}
    - name: flown
      from: [lineitem]
      filter:
        where: l_shipmode IN ('AIR', 'AIR REG') AND l_shipinstruct = 'DELIVER IN PERSON'
    - name: items
      from: [flown, part]
      join: {keys: [l_partkey = p_partkey]}
    - name: chosen
      from: [items]
      filter:
        where: >-
          (p_brand = 'Brand#12' AND p_container IN ('SM CASE', 'SM BOX', 'SM PACK', 'SM PKG')
          AND l_quantity BETWEEN 1 AND 11 AND p_size BETWEEN 1 AND 5)
          OR (p_brand = 'Brand#23' AND p_container IN ('MED BAG', 'MED BOX', 'MED PKG', 'MED PACK')
          AND l_quantity BETWEEN 10 AND 20 AND p_size BETWEEN 1 AND 10)
          OR (p_brand = 'Brand#34' AND p_container IN ('LG CASE', 'LG BOX', 'LG PACK', 'LG PKG')
          AND l_quantity BETWEEN 20 AND 30 AND p_size BETWEEN 1 AND 15)
    - name: revenue
      from: [chosen]
      aggregate:
        columns:
          - sum(l_extendedprice * (1 - l_discount)) AS revenue
    - name: result
      from: [revenue]
      write: {path: out/q19.parquet}
