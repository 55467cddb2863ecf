tables:
  calls: |
    id: INTEGER | price: DECIMAL(9,2)
    1 | 0.50
    2 | 0.70
    ~ | 0.90
  invoices: |
    price: DECIMAL(9,2) | ID: BIGINT
    0.55 | 1
    0.60 | 3
    ~    | ~

cases:
  - case: each row comes out once, and orphans have their own columns
    nodes:
      - {name: billed, from: [calls, invoices], xref: {keys: [id]}}
    unordered:
      billed: |
        id | price | price_right
        1 | 0.50 | 0.55
      billed.left: |
        id | price
        2 | 0.70
        ~ | 0.90
      billed.right: |
        price | ID: BIGINT
        0.60 | 3
        ~    | ~

  - case: only the left orphans are read
    nodes:
      - {name: billed, from: [calls, invoices], xref: {keys: [id]}}
    unordered:
      billed.left: |
        id | price
        2 | 0.70
        ~ | 0.90

  - case: each port's reader uses other columns
    nodes:
      - {name: billed, from: [calls, invoices], xref: {keys: [id]}}
      - {name: charged, from: [billed.match], select: {columns: [price_right]}}
      - {name: surplus, from: [billed.right], aggregate: {columns: [count(*) AS invoices]}}
    rows:
      charged: |
        price_right
        0.55
      surplus: |
        invoices
        2

  - case: an empty side
    nodes:
      - {name: none, from: [calls], head: {rows: 0}}
      - {name: billed, from: [none, invoices], xref: {keys: [id]}}
    unordered:
      billed.left: id | price
      billed.right: |
        price | ID
        0.55 | 1
        0.60 | 3
        ~    | ~
