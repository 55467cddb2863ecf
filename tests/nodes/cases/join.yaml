tables:
  orders: |
    id: INTEGER | amount: INTEGER
    1 | 10
    2 | 20
    ~ | 30
  payments: |
    id: BIGINT | amount: INTEGER
    1 | 4
    1 | 6
    3 | 7
    ~ | 30

cases:
  - case: every type, in which null keys match nothing
    nodes:
      - {name: inner, from: [orders, payments], join: {keys: [id]}}
      - {name: left, from: [orders, payments], join: {keys: [id], type: left}}
      - {name: right, from: [orders, payments], join: {keys: [id], type: right}}
      - {name: full, from: [orders, payments], join: {keys: [id], type: full}}
      - {name: semi, from: [orders, payments], join: {keys: [id], type: semi}}
      - {name: anti, from: [orders, payments], join: {keys: [id], type: anti}}
    unordered:
      inner: |
        id | amount | amount_right
        1 | 10 | 4
        1 | 10 | 6
      left: |
        id | amount | amount_right
        1 | 10 | 4
        1 | 10 | 6
        2 | 20 | ~
        ~ | 30 | ~
      right: |
        id | amount | amount_right
        1 | 10 | 4
        1 | 10 | 6
        3 | ~  | 7
        ~ | ~  | 30
      full: |
        id | amount | amount_right
        1 | 10 | 4
        1 | 10 | 6
        2 | 20 | ~
        ~ | 30 | ~
        3 | ~  | 7
        ~ | ~  | 30
      semi: |
        id | amount
        1 | 10
      anti: |
        id | amount
        2 | 20
        ~ | 30

  - case: an input joined with itself, crosswise
    nodes:
      - {name: pairs, from: [orders, orders], join: {type: cross, where: amount < amount_right}}
      - {name: result, from: [pairs], select: {columns: [id, id_right]}}
    unordered:
      result: |
        id | id_right
        1 | 2
        1 | ~
        2 | ~

  - case: where decides what a pair is, and drops no row of an outer join
    nodes:
      - {name: result, from: [orders, payments], join: {keys: [id], type: left, where: amount_right > 100}}
    unordered:
      result: |
        id | amount | amount_right
        1 | 10 | ~
        2 | 20 | ~
        ~ | 30 | ~

  - case: text keys match as text, and keys of different names both come out
    tables:
      people: |
        zip | city | city_right
        02116 | Boston | x
        007   | London | x
      zones: |
        code | city
        7     | Seven
        02116 | Back Bay
    nodes:
      - {name: result, from: [people, zones], join: {keys: [zip = code]}}
    rows:
      result: |
        zip | city | city_right | code | city_right_right
        02116 | Boston | x | 02116 | Back Bay

  - case: a float matches only the integer that it is
    tables:
      exact: |
        id: BIGINT
        9007199254740992
        9007199254740993
      rounded: |
        number: DOUBLE
        9007199254740992
    nodes:
      - {name: result, from: [exact, rounded], join: {keys: [id = number], type: semi}}
    rows:
      result: |
        id
        9007199254740992

  - case: a text key against a number key
    tables:
      codes: |
        id
        1
    nodes:
      - {name: paid, from: [orders, codes], join: {keys: [id]}}
    fails: paid
    says: ["the key 'id' of 'orders' is number (INTEGER), but 'id' of 'codes' is text"]

  - case: a misspelt key
    nodes:
      - {name: paid, from: [orders, payments], join: {keys: [id = amuont]}}
    fails: paid
    says: ["'payments' has no column 'amuont'; did you mean 'amount'?"]

  - case: forgotten keys are not a cross join
    nodes:
      - {name: result, from: [orders, payments], join: {}}
    refused: a join needs keys or where
