tables:
  calls: |
    id: INTEGER | seconds: INTEGER | tariff
    3 | 60 | day
    1 | 0  | night
    4 | ~  | day
    2 | 5  | it's

cases:
  - case: false and null are rejected, and both ports keep their order
    nodes:
      - {name: billable, from: [calls], filter: {where: "seconds > 0 -- free otherwise"}}
    rows:
      billable: |
        id: INTEGER | seconds | tariff
        3 | 60 | day
        2 | 5  | it's
      billable.rejects: |
        id | seconds | tariff
        1 | 0 | night
        4 | ~ | day

  - case: only the rejects are read, and only a column that the condition does not use
    nodes:
      - {name: billable, from: [calls], filter: {where: seconds > 0}}
      - {name: result, from: [billable.rejects], select: {columns: [id]}}
    rows:
      result: |
        id
        1
        4

  - case: a parameter is a value, never code
    parameters: {tariff: "it's", attack: "x' OR 'a' = 'a", least: "5"}
    nodes:
      - {name: result, from: [calls], filter: {where: "tariff IN ($tariff, $attack) AND seconds >= $least"}}
    rows:
      result: |
        id | seconds | tariff
        2 | 5 | it's

  - case: a window and a subquery keep the order
    nodes:
      - name: result
        from: [calls]
        filter: {where: "count(*) OVER (PARTITION BY tariff) = 2 OR id IN (SELECT unnest([1]))"}
    rows:
      result: |
        id | seconds | tariff
        3 | 60 | day
        1 | 0  | night
        4 | ~  | day

  - case: it protects a later cast from the rows that it drops
    tables:
      codes: |
        code
        7
        none
        2
    nodes:
      - {name: numeric, from: [codes], filter: {where: "regexp_full_match(code, '[0-9]+')"}}
      - {name: number, from: [numeric], select: {columns: ["code::INTEGER AS code"]}}
      - {name: result, from: [number], filter: {where: code > 3}}
    rows:
      result: |
        code
        7

  - case: a misspelt column names its node, in the middle of a chain
    nodes:
      - {name: first, from: [calls], filter: {where: id > 0}}
      - {name: second, from: [first], filter: {where: secnds > 0}}
      - {name: third, from: [second], filter: {where: id > 0}}
    fails: second
    says: ["no column 'secnds'; did you mean 'seconds'?"]

  - case: text against a number points at the read's settings
    nodes:
      - {name: dear, from: [calls], filter: {where: tariff > 3}}
    fails: dear
    says: [VARCHAR, "types, nulls, decimal or dateFormat"]

  - case: a condition cannot carry further clauses
    nodes:
      - {name: result, from: [calls], filter: {where: true FROM calls UNION SELECT 1}}
    refused: expected one expression

  - case: a column with its node's name before it
    nodes:
      - {name: billable, from: [calls], filter: {where: calls.seconds > 0}}
    fails: billable
    says: [name a column without its node]
