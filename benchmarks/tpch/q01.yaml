# TPC-H query 1: pricing summary report
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: tpch-q01}
spec:
  volume: {claimName: data}
  parameters:
    - {name: format, default: parquet}
  nodes:
    - name: lineitem
      read: {path: "lineitem.${format}"}
    - name: shipped
      from: [lineitem]
      filter:
        where: l_shipdate <= DATE '1998-09-02'
    - name: summary
      from: [shipped]
      aggregate:
        by: [l_returnflag, l_linestatus]
        columns:
          - sum(l_quantity) AS sum_qty
          - sum(l_extendedprice) AS sum_base_price
          - sum(l_extendedprice * (1 - l_discount)) AS sum_disc_price
          - sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) AS sum_charge
          - avg(l_quantity) AS avg_qty
          - avg(l_extendedprice) AS avg_price
          - avg(l_discount) AS avg_disc
          - count(*) AS count_order
    - name: sorted
      from: [summary]
      sort: {by: [l_returnflag, l_linestatus]}
    - name: result
      from: [sorted]
      write: {path: out/q01.parquet}
