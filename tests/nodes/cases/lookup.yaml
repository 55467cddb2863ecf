tables:
  calls: |
    id: INTEGER | tariff
    9 | night
    3 | day
    5 | ~
    1 | free
    2 | night
  tariffs: |
    tariff | rate: DECIMAL(4,2)
    day   | 0.30
    night | 0.10
    ~     | 1.00
    ~     | 2.00

cases:
  - case: one row for each row, in order
    nodes:
      - {name: result, from: [calls, tariffs], lookup: {keys: [tariff]}}
    rows:
      result: |
        id | tariff | rate
        9 | night | 0.10
        3 | day   | 0.30
        5 | ~     | ~
        1 | free  | ~
        2 | night | 0.10

  - case: an input feeds it both directly and through an aggregate
    nodes:
      - {name: usage, from: [calls], aggregate: {by: [tariff], columns: [count(*) AS calls]}}
      - {name: result, from: [calls, usage], lookup: {keys: [tariff]}}
    rows:
      result: |
        id | tariff | calls
        9 | night | 2
        3 | day   | 1
        5 | ~     | ~
        1 | free  | 1
        2 | night | 2

  - case: a duplicate key is an error, even if no column of the table is used
    nodes:
      - {name: rated, from: [tariffs, calls], lookup: {keys: [tariff]}}
      - {name: last, from: [rated], select: {columns: [rate]}}
    fails: rated
    says: ["'calls' has more than one row for the same tariff", "tariff = night, (rows) = 2"]

  - case: an error on the way to the table names its own node
    nodes:
      - {name: parsed, from: [tariffs], derive: {columns: ["strptime(tariff, '%Y') AS since"]}}
      - {name: rated, from: [calls, parsed], lookup: {keys: [tariff]}}
    fails: parsed
    says: ['Could not parse string "day"']
