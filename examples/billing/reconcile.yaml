# Finds the calls that were never billed, and those that were billed at the wrong price.
apiVersion: graphfarm.dev/v1alpha1
kind: Graph
metadata: {name: reconcile}
spec:
  volume: {claimName: data}
  parameters:
    - {name: day, default: "2027-01-01"}
  nodes:
    - name: calls
      read: {path: "out/calls/${day}.csv"}
    - name: tariffs
      read: {path: tariffs.csv} # as a spreadsheet saved it: a title, semicolons and decimal commas
    - name: invoices
      read: {path: out/invoices.parquet}

    - name: billable
      from: [calls]
      filter: {where: seconds > 0}
    - name: rated
      from: [billable, tariffs]
      lookup: {keys: [zone]}
    - name: priced
      from: [rated]
      derive: {columns: [seconds * per_second AS due]}
    - name: match
      from: [priced, invoices]
      xref: {keys: [call_id]}

    - name: mispriced
      from: [match]
      filter: {where: amount <> due}
    - name: save-mispriced
      from: [mispriced]
      write: {path: out/mispriced.csv}

    - name: unbilled
      from: [match.left]
      aggregate:
        by: [customer]
        columns:
          - count(*) AS calls
          - sum(due) AS due
    - name: ranked
      from: [unbilled]
      sort: {by: [due DESC]}
    - name: save-unbilled
      from: [ranked]
      write: {path: out/unbilled.csv}

    - name: announce
      from: [ranked]
      drone: # settings of its own give it a drone of its own
        env: [{name: CURRENCY, value: EUR}]
      python:
        code: |
          import os

          def process(ranked, *, day):
              table = ranked.read_all()
              print(f"Unbilled on {day}: {sum(table['due'].to_pylist()):.2f} {os.environ['CURRENCY']}")
              for row in table.slice(0, 3).to_pylist():
                  print(f"  customer {row['customer']}: {row['calls']} calls, {row['due']:.2f}")
              return table
