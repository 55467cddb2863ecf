tables:
  ledger: |
    id: INTEGER | amount: DECIMAL(9,2) | note | branch
    1 | 1.50 | ~    | x
    2 | 2.00 | old  | x
    3 | 3.00 | ~    | x
    4 | 4.00 | gone | x
    ~ | 5.00 | ~    | x
  bank: |
    ref: BIGINT | Note | amount: DECIMAL(9,3)
    1 | ~     | 1.500
    2 | new   | 2.001
    3 | given | 3.000
    6 | extra | 6.000
    ~ | ~     | 5.000

cases:
  - case: every port
    nodes:
      - {name: compared, from: [ledger, bank], diff: {keys: [id = ref]}}
    unordered:
      compared: |
        id | field | left_value | right_value
        2 | amount | 2.00 | 2.001
        2 | note   | old  | new
        3 | note   | ~    | given
      compared.same: |
        id | amount | note | branch
        1 | 1.50 | ~ | x
      compared.left: |
        id | amount | note | branch
        4 | 4.00 | gone | x
        ~ | 5.00 | ~    | x
      compared.right: |
        ref | Note | amount
        6 | extra | 6.000
        ~ | ~     | 5.000

  - case: it compares the columns that nobody uses afterwards
    nodes:
      - {name: compared, from: [ledger, bank], diff: {keys: [id = ref]}}
      - {name: result, from: [compared.same], select: {columns: [id]}}
    rows:
      result: |
        id
        1

  - case: text against a number, and a float against a large integer
    tables:
      before: |
        id | code | count: BIGINT
        a | 007 | 9007199254740993
        b | 7   | ~
      after: |
        id | code: INTEGER | count: DOUBLE
        a | 7 | 9007199254740992
        b | 7 | ~
    nodes:
      - {name: result, from: [before, after], diff: {keys: [id]}}
    unordered:
      result: |
        id | field | left_value | right_value
        a | code  | 007              | 7
        a | count | 9007199254740993 | 9007199254740992.0

  - case: inputs that have nothing but keys
    nodes:
      - {name: ids, from: [ledger], select: {columns: [id]}}
      - {name: result, from: [ids, ids], diff: {keys: [id]}}
    rows:
      result: id | field | left_value | right_value

  - case: a duplicate key
    nodes:
      - {name: compared, from: [ledger, bank], diff: {keys: [branch = note]}}
    fails: compared
    says: ["'ledger' has more than one row for the same branch", "branch = x, (rows) = 5"]

  - case: no column in common does not mean that all is the same
    nodes:
      - {name: renamed, from: [bank], select: {columns: [ref AS id, amount AS total]}}
      - {name: compared, from: [ledger, renamed], diff: {keys: [id]}}
    fails: compared
    says: [share no column besides the keys]
