tables:
  sales: |
    shop | amount: DECIMAL(18,2) | units: BIGINT
    a | 0.10 | 9223372036854775807
    ~ | 5.00 | 1
    a | 0.20 | 2
    ~ | ~    | 1

cases:
  - case: sums are exact, and null is a group
    nodes:
      - name: totals
        from: [sales]
        aggregate: {by: [upper(shop) AS shop], columns: [sum(amount) AS total, sum(units) AS units, count(amount) AS priced]}
      - {name: result, from: [totals], derive: {columns: ["units::VARCHAR AS units"]}}
    unordered:
      result: |
        shop | total | units | priced
        A | 0.30 | 9223372036854775809 | 2
        ~ | 5.00 | 2                   | 1

  - case: without groups, no rows give one row
    nodes:
      - {name: none, from: [sales], filter: {where: "false"}}
      - {name: result, from: [none], aggregate: {columns: [count(*) AS sales, sum(amount) AS total]}}
    rows:
      result: |
        sales | total
        0 | ~

  - case: rows are counted though no column is used
    nodes:
      - {name: result, from: [sales], aggregate: {columns: [count(*) AS sales]}}
    rows:
      result: |
        sales
        4

  - case: a column that is neither grouped nor aggregated
    nodes:
      - {name: totals, from: [sales], aggregate: {by: [shop], columns: [amount]}}
    fails: totals
    says: [amount, GROUP BY]

  - case: the sum of text points at the read's settings
    nodes:
      - {name: totals, from: [sales], aggregate: {columns: [sum(shop) AS total]}}
    fails: totals
    says: [sum(VARCHAR), "types, nulls, decimal or dateFormat"]
