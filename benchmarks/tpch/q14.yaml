# TPC-H query 14: promotion effect
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q14}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: part
      read: {path: "part.${format}"}
    - name: month
      from: [lineitem]
      filter:
        where: l_shipdate >= DATE '1995-09-01' AND l_shipdate < DATE '1995-10-01'
    - name: items
      from: [month, part]
      join: {keys: [l_partkey = p_partkey]}
    - name: volumes
      from: [items]
      derive:
        columns:
          - l_extendedprice * (1 - l_discount) AS volume
    - name: share
      from: [volumes]
      aggregate:
        columns:
          - 100.00 * sum(CASE WHEN p_type LIKE 'PROMO%' THEN volume ELSE 0 END) / sum(volume) AS promo_revenue
    - name: result
      from: [share]
      write: {path: out/q14.parquet}
