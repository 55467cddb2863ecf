tables:
  late-calls: |
    id: INTEGER | seconds: INTEGER
    1 | 10
    2 | 30

cases:
  - case: an input is named after its node and port, and may be scanned twice
    nodes:
      - {name: long-calls, from: [late-calls], filter: {where: seconds > 20}}
      - name: result
        from: [late-calls, long-calls.rejects]
        sql:
          query: |
            SELECT a.id, b.id AS other, nullif((SELECT max(seconds) FROM long_calls_rejects), 0) AS short
            FROM late_calls a JOIN late_calls b ON a.id < b.id; -- the end
    rows:
      result: |
        id | other | short
        1 | 2 | 10

  - case: its own CTE may hide an input
    nodes:
      - name: result
        from: [late-calls]
        sql:
          query: >-
            WITH late_calls AS (SELECT seconds * 2 AS seconds FROM late_calls)
            SELECT seconds FROM late_calls UNION ALL SELECT -seconds FROM late_calls ORDER BY 1
    rows:
      result: |
        seconds
        -60
        -20
        20
        60

  - case: without inputs, with a parameter, and with a path that starts at the volume
    parameters: {day: "2027-01-02"}
    files: {shifts.csv: "days\n1\n"}
    nodes:
      - {name: result, sql: {query: "SELECT $day::DATE + days::INTEGER AS due FROM 'shifts.csv'"}}
    rows:
      result: |
        due: DATE
        2027-01-03

  - case: two columns of one name
    nodes:
      - {name: pairs, from: [late-calls], sql: {query: "SELECT a.id, b.id FROM late_calls a, late_calls b"}}
    fails: pairs
    says: ["2 columns named 'id'"]

  - case: a table that is not among its inputs
    nodes:
      - {name: long, from: [late-calls], filter: {where: seconds > 20}}
      - {name: counted, from: [long], sql: {query: SELECT count(*) FROM late_calls}}
    refused: there is no table 'late_calls'; choose from long

  - case: only a SELECT
    nodes:
      - {name: result, sql: {query: "SELECT 1; COPY (SELECT 1) TO 'x.csv'"}}
    refused: expected one SELECT query
