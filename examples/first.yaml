# Needs no volume: it makes up a million calls, bills all but a few, and checks that it finds those few.
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: first}
spec:
  fuse: false # so that the status has a row count for each node
  nodes:
    - name: calls
      sql:
        query: SELECT range AS call_id, range % 600 AS seconds FROM range(1000000)
    - name: invoices
      from: [calls]
      filter: {where: call_id % 1000 <> 7}
    - name: match
      from: [calls, invoices]
      xref: {keys: [call_id]}
    - name: unbilled
      from: [match.left]
      check:
        rules: [call_id % 1000 = 7]
        minRows: 1000
