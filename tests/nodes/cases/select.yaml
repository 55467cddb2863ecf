tables:
  items: |
    id: INTEGER | Unit Price: DECIMAL(9,2) | name
    2 | 0.10 | nut
    1 | 9.99 | bolt
    3 | 5.00 | nut

cases:
  - case: it renames, computes and drops
    nodes:
      - {name: result, from: [items], select: {columns: [name AS article, '"unit price" * 3 AS total', ID]}}
    rows:
      result: |
        article | total | id
        nut  | 0.30  | 2
        bolt | 29.97 | 1
        nut  | 15.00 | 3

  - case: a star beside a window keeps the order and gains no column
    nodes:
      - {name: result, from: [items], select: {columns: ['* EXCLUDE ("Unit Price")', "rank() OVER (ORDER BY id) AS place"]}}
    rows:
      result: |
        id | name | place
        2 | nut  | 2
        1 | bolt | 1
        3 | nut  | 3

  - case: every type crosses an edge unchanged
    nodes:
      - name: typed
        sql:
          query: >-
            SELECT 170141183460469231731687303715884105727 AS huge, 340282366920938463463374607431768211455 AS huger,
            '00000000-0000-0000-0000-00000000000a'::UUID AS id, '{"a": 1}'::JSON AS doc, 'lo'::ENUM('lo', 'hi') AS level,
            '10:00:00+02'::TIMETZ AS clock, '0101'::BIT AS bits, NULL AS nothing, INTERVAL 14 MONTH AS span,
            {'DEBIT': 1, 'mask': ['01'::BIT]} AS nested, MAP {'k': 1::HUGEINT} AS pairs, 12::BIGNUM AS big,
            ('1'::BIT, to_hours(90000000)) AS pair
      - {name: both, from: [typed], filter: {where: level = 'lo'}}
      - {name: result, from: [both], select: {columns: ["concat(typeof(COLUMNS(*)), ' ', coalesce(COLUMNS(*)::VARCHAR, '~')) AS '\\0'"]}}
      - {name: none, from: [both.rejects], select: {columns: [id]}}
      - {name: listed, from: [result], sql: {query: "SELECT unnest([*COLUMNS(*)]) AS found FROM result"}}
    rows:
      listed: |
        found
        HUGEINT 170141183460469231731687303715884105727
        UHUGEINT 340282366920938463463374607431768211455
        UUID 00000000-0000-0000-0000-00000000000a
        JSON {"a": 1}
        ENUM('lo', 'hi') lo
        TIME WITH TIME ZONE 10:00:00+02
        BIT 0101
        "NULL" ~
        INTERVAL 1 year 2 months
        STRUCT(DEBIT INTEGER, mask BIT[]) {'DEBIT': 1, 'mask': [01]}
        MAP(VARCHAR, HUGEINT) {k=1}
        BIGNUM 12
        TUPLE(BIT, INTERVAL) (1, '90000000:00:00')

  - case: two columns of one name
    nodes:
      - {name: twice, from: [items], select: {columns: [id, name AS ID]}}
      - {name: last, from: [twice], head: {rows: 1}}
    fails: twice
    says: ["2 columns named 'id'"]

  - case: a value that cannot be cast names its node
    nodes:
      - {name: cast, from: [items], select: {columns: ["name::INTEGER AS number"]}}
      - {name: last, from: [cast], sort: {by: [number]}}
    fails: cast
    says: ["Could not convert string 'nut'"]

  - case: a comma inside brackets splits the item
    nodes:
      - {name: result, from: [items], select: {columns: [round(id, 2) AS id]}}
    refused: YAML splits an item at each comma
