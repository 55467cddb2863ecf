tables:
  items: |
    id: BIGINT | price: DECIMAL(9,2) | name
    2 | 10.00 | nut
    1 | 0.05  | bolt
    3 | 1.00  | nut

cases:
  - case: later columns use earlier ones, and a replaced one keeps its place
    nodes:
      - {name: result, from: [items], derive: {columns: [price * 2 AS double_price, double_price + 1 AS PRICE, price + 1 AS more]}}
    rows:
      result: |
        id | PRICE | name | double_price | more
        2 | 21.00 | nut  | 20.00 | 22.00
        1 | 1.10  | bolt | 0.10  | 2.10
        3 | 3.00  | nut  | 2.00  | 4.00

  - case: a window keeps the order
    nodes:
      - {name: result, from: [items], derive: {columns: ["sum(price) OVER (PARTITION BY name ORDER BY id DESC) AS price"]}}
    rows:
      result: |
        id | price | name
        2 | 11.00 | nut
        1 | 0.05  | bolt
        3 | 1.00  | nut

  - case: an error without a position names its node, in the middle of a chain
    nodes:
      - {name: first, from: [items], derive: {columns: [id + 1 AS id]}}
      - {name: second, from: [first], derive: {columns: ["strptime(name, '%Y') AS made"]}}
      - {name: third, from: [second], derive: {columns: [year(made) AS year]}}
    fails: second
    says: ['Could not parse string "nut"']

  - case: a collation holds where it is written
    nodes:
      - {name: result, from: [items], derive: {columns: ["name COLLATE NOCASE = 'NUT' AS price"]}}
    rows:
      result: |
        id | price | name
        2 | true  | nut
        1 | false | bolt
        3 | true  | nut

  - case: a collation cannot be handed on, since no edge would carry it
    nodes:
      - {name: lenient, from: [items], derive: {columns: [name COLLATE NOCASE AS name]}}
    fails: lenient
    says: ["the column 'name' cannot take its COLLATE to other nodes"]

  - case: a column needs a name
    nodes:
      - {name: result, from: [items], derive: {columns: [price * 2]}}
    refused: write 'price * 2 AS name'

  - case: a parameter is not rounded to the type beside it
    parameters: {rate: "1.5", tolerance: "0.054", count: "-3"}
    nodes:
      - name: result
        from: [items]
        derive:
          columns:
            - id * $rate AS scaled
            - price -$count AS shifted
            - price >= $tolerance AS beyond
            - id BETWEEN $rate AND 2 OR id = $rate::DECIMAL(18, 1) AS within
            - concat(name, $rate) AS name
    rows:
      result: |
        id | price | name | scaled | shifted | beyond | within
        2 | 10.00 | nut1.5  | 3.0 | 13.00 | true  | true
        1 | 0.05  | bolt1.5 | 1.5 | 3.05  | false | false
        3 | 1.00  | nut1.5  | 4.5 | 4.00  | true  | false

  - case: a fraction that may be a number or text
    parameters: {wanted: "1.50"}
    nodes:
      - {name: result, from: [items], derive: {columns: [id = $wanted AS chosen]}}
    refused: here $wanted could be the number 1.50 or text; say which, with $wanted::DECIMAL(18, 2) or $wanted::VARCHAR
