# Makes up a day of a phone company: two million calls, and invoices that miss a few and misprice a few others.
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: sample-data}
spec:
  volume: {claimName: data}
  nodes:
    - name: traffic
      sql:
        query: |
          SELECT range AS call_id,
                 lpad((range * 7 % 12 + 1)::VARCHAR, 5, '0') AS customer,
                 ['local', 'mobile', 'abroad'][range % 3 + 1] AS zone,
                 range * 31 % 900 AS seconds
          FROM range(2000000)
    - name: calls
      from: [traffic]
      write: {path: out/calls/2027-01-01.csv}
    - name: billed
      from: [traffic]
      sql:
        query: |
          SELECT call_id,
                 seconds * CASE zone WHEN 'local' THEN 0.0010 WHEN 'mobile' THEN 0.0025 ELSE 0.0090 END
                   + if(call_id % 250007 = 11, 0.5, 0) AS amount
          FROM traffic
          WHERE seconds > 0 AND call_id % 4999 <> 3
    - name: invoices
      from: [billed]
      write: {path: out/invoices.parquet}
