# Each night: read the payments that are new in S3, hold them against the invoices in PostgreSQL, merge the result into
# a Delta Lake table, copy what changed to the database, and report the changes that need somebody's attention.
#
# It needs a claim `data`, a table `invoices (invoice_id, customer, due, issued)`, and a Secret `nightly` with
# DATABASE_URL, WEBHOOK_URL and the AWS_* variables.
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: nightly}
spec:
  volume: {claimName: data}
  drone:
    envFrom:
      - secretRef: {name: nightly}
  schedule:
    cron: "30 2 * * *"
    timeZone: Europe/Berlin
    parameters:
      - {name: day, daysBefore: 1}
  parameters:
    - {name: day}
    - {name: bucket, default: billing}
  nodes:
    - name: drops
      read: {path: "s3://${bucket}/drops", incremental: true, filenameColumn: file}
    - name: payments # a later drop may correct an earlier one
      from: [drops]
      distinct: {keys: [payment_id], prefer: [file DESC]}
    - name: invoices
      read:
        database: {urlEnv: DATABASE_URL}
        query: SELECT invoice_id, customer, due FROM invoices WHERE issued <= $day
    - name: matched
      from: [payments, invoices]
      lookup: {keys: [invoice_id]}
    - name: judged
      from: [matched]
      select:
        columns:
          - payment_id
          - customer
          - amount
          - CASE WHEN due IS NULL THEN 'unknown' WHEN amount = due THEN 'paid' ELSE 'differs' END AS verdict
    - name: ledger
      from: [judged]
      merge: {path: "s3://${bucket}/ledger", keys: [payment_id]}
    - name: changed
      from: [ledger.changes]
      select: {columns: [payment_id, amount, verdict]}
    - name: verdicts
      from: [changed]
      write:
        database: {urlEnv: DATABASE_URL}
        table: verdicts
        mode: upsert
        keys: [payment_id]
    - name: suspect
      from: [ledger.changes]
      filter: {where: verdict <> 'paid'}
    - name: report
      from: [suspect]
      notify: {urlEnv: WEBHOOK_URL}
