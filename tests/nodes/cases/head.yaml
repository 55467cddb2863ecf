tables:
  scores: |
    points: INTEGER
    2
    3
    1

cases:
  - case: the first rows of a file, of a sort, and of too few
    parameters: {most: "2"}
    nodes:
      - {name: first, from: [scores], head: {rows: "${most}"}}
      - {name: sorted, from: [scores], sort: {by: [points]}}
      - {name: lowest, from: [sorted], head: {rows: 1}}
      - {name: all, from: [scores], head: {rows: 9}}
    rows:
      first: |
        points
        2
        3
      lowest: |
        points
        1
      all: |
        points
        2
        3
        1

  - case: it leaves most of a long input unread
    nodes:
      - {name: many, sql: {query: FROM range(500000)}}
      - {name: result, from: [many], head: {rows: 1}}
    rows:
      result: |
        range
        0

  - case: a parameter that is no number
    parameters: {most: few}
    nodes:
      - {name: result, from: [scores], head: {rows: "${most}"}}
    refused: expected a whole number, but got 'few'
