tables:
  january: |
    id: INTEGER | amount: DECIMAL(4,2) | code: INTEGER
    2 | 1.25 | 7
    1 | 2.50 | 8
  february: |
    note | CODE | amount: DECIMAL(9,3)
    late | 007 | 100000.125

cases:
  - case: columns match by name, numbers widen and text wins
    nodes:
      - {name: result, from: [january, february], union: {}}
    rows:
      result: |
        id | amount: DECIMAL(9,3) | code: VARCHAR | note
        2 | 1.250      | 7   | ~
        1 | 2.500      | 8   | ~
        ~ | 100000.125 | 007 | late

  - case: an input may come several times
    nodes:
      - {name: all, from: [january, february, january], union: {}}
      - {name: result, from: [all], select: {columns: [id]}}
    rows:
      result: |
        id
        2
        1
        ~
        2
        1

  - case: a number that no decimal can hold is not rounded
    nodes:
      - {name: wide, sql: {query: "SELECT 99999999999999999999999999999999999999::DECIMAL(38,0) AS amount"}}
      - {name: all, from: [january, wide], union: {}}
    fails: all
    says: ["99999999999999999999999999999999999999"]
