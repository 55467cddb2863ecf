tables:
  scores: |
    name | points: INTEGER
    ann | 10
    bob | ~
    cy  | 9
    ~   | 10

cases:
  - case: nulls come last in both directions
    nodes:
      - {name: result, from: [scores], sort: {by: [points DESC, name]}}
    rows:
      result: |
        name | points
        ann | 10
        ~   | 10
        cy  | 9
        bob | ~

  - case: the order outlives its column
    nodes:
      - {name: sorted, from: [scores], sort: {by: ["2", name DESC]}}
      - {name: named, from: [sorted], filter: {where: name IS NOT NULL}}
      - {name: result, from: [named], select: {columns: [name]}}
    rows:
      result: |
        name
        cy
        ann
        bob

  - case: an item is one key
    nodes:
      - {name: result, from: [scores], sort: {by: [points LIMIT 1]}}
    refused: expected one sort key
