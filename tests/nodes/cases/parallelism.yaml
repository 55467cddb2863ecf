tables:
  digits: |
    id: INTEGER | kind | amount: DECIMAL(18,2) | day: DATE
    5 | b | 0.10 | 2027-01-01
    3 | a | 0.20 | 2027-01-03
    8 | ~ | -0.30 | ~
    1 | b | ~ | 2027-01-03
    9 | a | 7.00 | 2027-01-05
    2 | b | 1.50 | 2027-01-05
    7 | ~ | 0.30 | ~
  exact: |
    key: DECIMAL(38,20) | stamp: DATE | name
    -1 | 2027-01-01 | minus
    0 | 2027-01-02 | zero
    0.1 | 2027-01-03 | tenth
    123456.789 | 2027-01-04 | long
    ~ | ~ | none
    7 | 2027-01-06 | seven
  floats: |
    key: DOUBLE | stamp: TIMESTAMP_NS | tiny: TINYINT | short: DECIMAL(9,3)
    -1 | 2027-01-01 | -1 | -1
    -0.0 | 2027-01-02 | 0 | 0
    0.1 | 2027-01-03 | ~ | 0.1
    123456.789 | 2027-01-04 00:00:00.000000001 | 3 | 123456.789
    ~ | ~ | ~ | ~
    nan | 2027-01-06 | 7 | 7.001

cases:
  - case: keys of different types meet
    nodes:
      - {name: names, from: [exact], select: {columns: [key, stamp, name]}}
      - {name: a, from: [names, floats], parallelism: 3, join: {keys: [key], type: semi}}
      - {name: b, from: [a, floats], parallelism: 3, join: {keys: [key = short], type: semi}}
      - {name: c, from: [names, floats], parallelism: 3, join: {keys: [key = tiny, stamp], type: semi}}
      - {name: floating, from: [b], select: {columns: [name]}}
      - {name: whole, from: [c], select: {columns: [name]}}
    unordered:
      floating: "name\nminus\nzero\ntenth\nlong"
      whole: "name\nminus\nzero\nseven"

  - case: zero and minus zero are one group, and so are equal intervals and lists
    nodes:
      - name: rows
        sql:
          query: >
            SELECT if(range % 2, '-0.0', '0.0')::DOUBLE AS zero, [range % 2] AS list,
            if(range % 3, INTERVAL 1 DAY, INTERVAL 24 HOURS) AS span FROM range(12)
      - name: groups
        from: [rows]
        parallelism: 3
        aggregate: {by: [zero, span, list], columns: [count(DISTINCT zero) AS zeros, count(*) AS rows]}
      - {name: result, from: [groups], select: {columns: [list, zeros, rows]}}
    unordered:
      result: "list | zeros | rows\n[0] | 1 | 6\n[1] | 1 | 6"

  - case: subtotals keep their types, and every digit
    nodes:
      - name: result
        from: [digits]
        parallelism: 3
        aggregate:
          by: [kind]
          columns:
            - count(*) AS rows
            - sum(amount) * 2 AS twice
            - avg(amount) AS mean
            - avg(day) AS midway
            - count(amount) FILTER (id > 2) AS late
            - max(id) - min(id) AS spread -- of the ids
    unordered:
      result: |
        kind | rows: BIGINT | twice: DECIMAL(38,2) | mean: DOUBLE | midway | late: BIGINT | spread: INTEGER
        a | 2 | 14.40 | 3.6 | 2027-01-04 00:00:00 | 2 | 6
        b | 3 | 3.20 | 0.8 | 2027-01-03 00:00:00 | 1 | 4
        ~ | 2 | 0.00 | 0.0 | ~ | 2 | 1

  - case: a group without subtotals has all its rows
    nodes:
      - {name: kept, from: [digits], parallelism: 2, filter: {where: id > 0}}
      - {name: result, from: [kept], parallelism: 3, aggregate: {by: [upper(kind) AS kind], columns: [list(id ORDER BY id) AS ids]}}
    unordered:
      result: "kind | ids\nA | [3, 9]\nB | [1, 2, 5]\n~ | [7, 8]"

  - case: order survives a change in the number of partitions
    nodes:
      - {name: two, from: [digits], parallelism: 2, derive: {columns: [id * 10 AS id]}}
      - {name: three, from: [two], parallelism: 3, filter: {where: id <> 10}}
      - {name: result, from: [three], parallelism: 2, select: {columns: [id]}}
    rows:
      result: "id\n50\n30\n80\n90\n20\n70"

  - case: a sort is in order across partitions
    nodes:
      - {name: sorted, from: [digits], parallelism: 3, sort: {by: [kind DESC NULLS FIRST, "[-id]"]}}
      - {name: result, from: [sorted], parallelism: 3, select: {columns: [id]}}
    rows:
      result: "id\n8\n7\n5\n2\n1\n9\n3"

  - case: a broadcast lookup keeps order, and a join without keys is a broadcast
    nodes:
      - {name: named, from: [digits, exact], parallelism: 2, lookup: {keys: [id = key], broadcast: true}}
      - {name: result, from: [named], parallelism: 2, select: {columns: [id, name]}}
      - {name: above, from: [digits, exact], parallelism: 2, join: {type: anti, where: "key > id AND key < 100"}}
      - {name: ids, from: [above], select: {columns: [id]}}
    rows:
      result: "id | name\n5 | ~\n3 | ~\n8 | ~\n1 | ~\n9 | ~\n2 | ~\n7 | seven"
    unordered:
      ids: "id\n7\n8\n9"

  - case: python keeps order, and its partitions agree on types
    nodes:
      - name: halves
        from: [digits]
        parallelism: 4
        python:
          code: |
            def process(rows):
                ids = rows.read_all()["id"].to_pylist()
                if 5 not in ids:
                    yield {"half": [id / 2 if id == 7 else id // 2 for id in ids]}
      - {name: result, from: [halves], parallelism: 4, select: {columns: [half::VARCHAR AS half]}}
    rows:
      result: "half\n1.0\n4.0\n0.0\n4.0\n1.0\n3.5"

  - case: python has all rows of a key
    nodes:
      - name: result
        from: [digits]
        parallelism: 3
        partitionBy: [kind]
        python:
          code: |
            from collections import Counter
            def process(rows):
                counts = Counter(rows.read_all()["kind"].to_pylist())
                return [{"kind": kind, "rows": count} for kind, count in counts.items()]
    unordered:
      result: "kind | rows\na | 2\nb | 3\n~ | 2"

  - case: python partitions whose types clash
    nodes:
      - name: clash
        from: [digits]
        parallelism: 2
        python:
          code: |
            def process(rows):
                return {"value": ["text" if 5 in rows.read_all()["id"].to_pylist() else 1]}
      - {name: result, from: [clash], head: {rows: 9}}
    fails: clash
    says: ["'value' is string in one batch and int64 in another"]

  - case: any partition of an exec decides a type
    nodes:
      - {name: ids, from: [digits], select: {columns: [id]}}
      - {name: result, from: [ids], parallelism: 2, exec: {command: [sed, s/7/007/]}}
    rows:
      result: "id: VARCHAR\n5\n3\n8\n1\n9\n2\n007"

  - case: an unknown column under partitionBy
    nodes:
      - {name: copy, from: [digits], parallelism: 2, partitionBy: [knid], exec: {command: [cat]}}
    fails: copy
    says: ["'digits' has no column 'knid'; did you mean 'kind'?"]

  - case: a rule is checked in every partition
    nodes:
      - {name: checked, from: [digits], parallelism: 2, check: {rules: [id <> 7]}}
    fails: checked
    says: [id = 7]

  - case: views of text, and types that SQL lacks, are shuffled between python nodes
    nodes:
      - name: source
        python:
          code: |
            import pyarrow as pa
            def process():
                keys = [f"a key that is too long to stand in its view: {number % 5}" for number in range(20)]
                views = pa.array(keys, pa.string_view())
                return pa.table({
                    "key": views,
                    "list": pa.array([[{"key": key}] for key in keys], pa.list_(pa.struct({"key": views.type}))),
                    "map": pa.array([[(key, 1)] for key in keys], pa.map_(views.type, pa.int8())),
                    "half": pa.array([1.0] * 20).cast(pa.float16()),
                })
      - name: counts
        from: [source]
        parallelism: 2
        partitionBy: [key]
        python:
          code: |
            def process(rows):
                found = {(row["key"], row["list"][0]["key"], row["map"][0][0]) for row in rows.read_all().to_pylist()}
                return [{"keys": "".join(key[-1] for key in keys)} for keys in found]
    unordered:
      counts: "keys\n000\n111\n222\n333\n444"
