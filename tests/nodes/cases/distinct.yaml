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
