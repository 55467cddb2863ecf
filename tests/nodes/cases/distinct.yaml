tables:
  events: |
    id | version: INTEGER | note
    b | 1 | first
    a | 1 | first
    b | 2 | second
    ~ | 1 | first
    a | 1 | first
    b | 2 | third
    ~ | ~ | second

cases:
  - case: the earliest row of each key is kept
    nodes:
      - {name: once, from: [events], distinct: {keys: [id]}}
    rows:
      once: |
        id | version | note
        b | 1 | first
        a | 1 | first
        ~ | 1 | first
      once.duplicates: |
        id | version | note
        b | 2 | second
        a | 1 | first
        b | 2 | third
        ~ | ~ | second

  - case: prefer chooses, and the earliest wins a tie
    nodes:
      - {name: newest, from: [events], distinct: {keys: [id], prefer: [version DESC]}}
      - {name: result, from: [newest], select: {columns: [id, note]}}
    rows:
      result: |
        id | note
        a | first
        b | second
        ~ | first

  - case: without keys, all columns count, even those that nobody uses
    nodes:
      - {name: once, from: [events], distinct: {}}
      - {name: result, from: [once.duplicates], select: {columns: [id]}}
    rows:
      result: |
        id
        a

  - case: prefer without keys
    nodes:
      - {name: result, from: [events], distinct: {prefer: [version]}}
    refused: prefer needs keys

  - case: prefer by place
    nodes:
      - {name: result, from: [events], distinct: {keys: [id], prefer: [2 DESC]}}
    refused: prefer takes columns by name

  - case: a column that would be taken for the order of the rows
    nodes:
      - {name: named, from: [events], derive: {columns: [version AS _GF_position]}}
      - {name: once, from: [named], distinct: {}}
    fails: once
    says: ["cannot take the column '_GF_position'"]
