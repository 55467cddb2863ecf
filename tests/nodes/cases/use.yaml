tables:
  orders: |
    id: INTEGER | amount: INTEGER
    1 | 10
    2 | 30
    3 | 50

composites: &library
  at-least:
    inputs: [rows]
    parameters: [{name: amount}]
    outputs: [{name: large, from: split}, {name: small, from: split.rejects}]
    nodes:
      - {name: split, from: [rows], filter: {where: amount >= $amount}}
  between:
    inputs: [rows]
    parameters: [{name: low}, {name: high, default: "40"}]
    outputs: [{name: out, from: upper.small}]
    nodes:
      - {name: lower, from: [rows], use: {graph: at-least, parameters: {amount: "${low}"}}}
      - {name: upper, from: [lower], use: {graph: at-least, parameters: {amount: "${high}"}}}
  counted:
    inputs: [rows]
    outputs: [{name: out, from: count}]
    nodes:
      - {name: count, from: [rows], sql: {query: SELECT count(*) AS total FROM rows}}
  endless:
    inputs: [rows]
    nodes:
      - {name: again, from: [rows], use: {graph: endless}}

cases:
  - case: its outputs are ports, and inner SQL knows its input by the inner name
    library: *library
    nodes:
      - {name: sized, from: [orders], use: {graph: at-least, parameters: {amount: "30"}}}
      - {name: large, from: [sized], use: {graph: counted}}
    rows:
      large: |
        total
        2
      sized.small: |
        id | amount
        1 | 10

  - case: composites nest, and pass parameters on
    library: *library
    parameters: {least: "20"}
    nodes:
      - {name: result, from: [orders], use: {graph: between, parameters: {low: "${least}"}}}
    rows:
      result: |
        id | amount
        2 | 30

  - case: a failure names the path to the inner node
    library: *library
    nodes:
      - {name: ids, from: [orders], select: {columns: [id]}}
      - {name: middle, from: [ids], use: {graph: between, parameters: {low: "20"}}}
    fails: middle/lower/split
    says: ["no column 'amount'"]

  - case: recursion
    library: *library
    nodes:
      - {name: result, from: [orders], use: {graph: endless}}
    refused: "a composite cannot use itself: endless -> endless"
