tables:
  payments: |
    id: INTEGER | amount: DECIMAL(9,2) | payer
    3 | 5.00  | ann
    1 | -1.00 | bob
    2 | ~     | ann

cases:
  - case: good rows pass in order
    nodes:
      - {name: result, from: [payments], check: {rules: [id > 0], unique: [payer, id], minRows: 3}}
    rows:
      result: |
        id | amount | payer
        3 | 5.00  | ann
        1 | -1.00 | bob
        2 | ~     | ann

  - case: false and null break a rule, and nothing in the region is published
    nodes:
      - {name: sane, from: [payments], check: {rules: [id > 0, amount > 0]}}
      - {name: first, from: [sane], head: {rows: 0}}
      - {name: ids, from: [first], select: {columns: [id]}}
      - {name: report, from: [ids], write: {path: out/report.csv}}
    fails: sane
    says:
      - |-
        'payments' has rows for which amount > 0 is not true:
          id = 1, amount = -1.00, payer = bob
          id = 2, amount = null, payer = ann

  - case: only the first offending rows are shown
    nodes:
      - {name: many, sql: {query: SELECT range AS id FROM range(100)}}
      - {name: sane, from: [many], check: {rules: [id < 10]}}
    fails: sane
    says: ["id = 14\n  and more"]

  - case: a repeated key
    nodes:
      - {name: sane, from: [payments], check: {unique: [payer]}}
    fails: sane
    says: ["more than one row for the same payer", "payer = ann, (rows) = 2"]

  - case: too few rows
    nodes:
      - {name: sane, from: [payments], check: {minRows: 4}}
    fails: sane
    says: ["fewer rows than minRows, 4", "rows = 3"]

  - case: it must check something
    nodes:
      - {name: result, from: [payments], check: {}}
    refused: give at least one of rules, unique and minRows
