tables:
  orders: |
    id: BIGINT | amount: DECIMAL(9,2)
    2 | 10.50
    1 | 0.25
  payments: |
    id: BIGINT
    1

cases:
  - case: batches pass through with all their columns, whatever is used afterwards
    nodes:
      - {name: total, from: [orders], aggregate: {columns: [sum(id) AS ids, sum(amount) AS amount]}}
      - name: same
        from: [total]
        python:
          code: |
            def process(total):
                for batch in total:
                    yield batch.rename_columns(["count", "total"])
      - {name: result, from: [same], select: {columns: [total]}}
    rows:
      result: |
        total
        10.75

  - case: several inputs and outputs, parameters, and a port that is given nothing
    parameters: {state: paid, unused: x}
    nodes:
      - name: sorted
        from: [orders, payments]
        python:
          outputs: [paid, open, odd, unread]
          code: |
            def process(orders, payments, *, state, suffix="!"):
                paid = set(payments.read_all()["id"].to_pylist())
                for order in orders.read_all().to_pylist():
                    if order["id"] in paid:
                        yield {"paid": [order | {"state": state + suffix}], "unread": [order]}
                    else:
                        yield {"open": {"id": [order["id"]]}}
    rows:
      sorted: |
        id | amount | state
        1 | 0.25 | paid!
      sorted.open: |
        id
        2
      sorted.odd: "id: BIGINT | amount: DECIMAL(9,2)"

  - case: pandas and Polars frames, and a function in a file on the volume
    files:
      frames.py: |
        import pandas, polars

        def mixed():
            yield pandas.DataFrame({"shop": ["a", "a"], "units": [1, 2]}).groupby("shop").sum()
            yield pandas.DataFrame({"shop": [], "units": []})
            yield pandas.DataFrame({"shop": pandas.Categorical(["b", "c"]), "units": [4, 5]}).iloc[[1]]
            yield polars.DataFrame({"units": [6], "shop": ["d"]})
            yield pandas.DataFrame({"shop": ["e", "f"], "units": [None, 7]})
            yield polars.LazyFrame({"shop": ["g"]})
    nodes:
      - {name: result, python: {function: "frames:mixed"}}
    rows:
      result: |
        shop | units: BIGINT
        a | 3
        c | 5
        d | 6
        e | ~
        f | 7
        g | ~

  - case: the first rows do not decide the columns or their types
    nodes:
      - name: result
        python:
          code: |
            from decimal import Decimal

            def process():
                yield [{"count": 1, "note": None}, {"count": 2, "price": Decimal("1.5")}]
                yield []
                yield {"note": ["late"], "count": [2.5], "price": [Decimal("1000.25")], "extra": [True]}
    rows:
      result: |
        count | note | price | extra
        1.0 | ~    | ~       | ~
        2.0 | ~    | 1.50    | ~
        2.5 | late | 1000.25 | true

  - case: a buffer may be used again after it is yielded
    nodes:
      - name: result
        python:
          code: |
            import numpy

            def process():
                buffer = numpy.zeros(1, int)
                for number in (1, 2):
                    buffer[0] = number
                    yield {"number": buffer}
    rows:
      result: |
        number
        1
        2

  - case: a time is not cut off to fit among dates
    nodes:
      - name: mine
        python:
          code: |
            from datetime import date, datetime

            def process():
                return {"due": [date(2027, 1, 1), datetime(2027, 1, 1, 12)]}
    fails: mine
    says: ["the values of its column 'due' do not fit one type"]

  - case: an empty reader keeps its columns
    nodes:
      - name: result
        python:
          code: |
            import pyarrow as pa

            def process():
                return pa.RecordBatchReader.from_batches(pa.schema({"day": pa.date32()}), [])
    rows:
      result: "day: DATE"

  - case: it starts in the volume, and its classes behave as in a module
    files: {rate.txt: "7"}
    nodes:
      - name: result
        python:
          code: |
            import dataclasses, duckdb, pickle

            @dataclasses.dataclass
            class Rate:
                percent: int

            def process():
                rate = pickle.loads(pickle.dumps(Rate(int(open("rate.txt").read()))))
                return duckdb.sql(f"SELECT {rate.percent} AS percent")
    rows:
      result: |
        percent
        7

  - case: a later batch is never rounded to fit
    nodes:
      - name: mine
        python:
          code: |
            import duckdb

            def process():
                yield duckdb.sql("SELECT 0.5::FLOAT AS rate")
                yield duckdb.sql("SELECT 0.1::DOUBLE AS rate")
    fails: mine
    says: ["its column 'rate' is float in one batch and double in another"]

  - case: text does not become a number
    nodes:
      - name: mine
        python:
          code: |
            import duckdb

            def process():
                yield duckdb.sql("SELECT 7::BIGINT AS zip")
                yield duckdb.sql("SELECT '007' AS zip")
    fails: mine
    says: ["its column 'zip' is int64 in one batch and string in another"]

  - case: a later column is not dropped
    nodes:
      - name: mine
        python:
          code: |
            import duckdb

            def process():
                yield duckdb.sql("SELECT 1 AS id")
                yield duckdb.sql("SELECT 2 AS id, 'late' AS note")
    fails: mine
    says: ["a later batch has the column 'note'"]

  - case: an exception points at the user's line, not a library's
    nodes:
      - name: mine
        from: [orders]
        python:
          code: |
            import json

            def parse(text):
                return json.loads(text)

            def process(orders):
                yield from orders
                parse("{")
    fails: mine
    says: [JSONDecodeError, "at line 4: return json.loads(text)"]

  - case: a syntax error
    nodes:
      - {name: mine, python: {code: "x = 1\ndef process(:\n"}}
    fails: mine
    says: [SyntaxError, "at line 2: def process(:"]

  - case: leaving half-way is no success, even with code 0
    nodes:
      - {name: mine, from: [orders], python: {code: "import sys\ndef process(rows):\n  yield from rows\n  sys.exit(0)"}}
    fails: mine
    says: ["it called sys.exit(0)", at line 4]

  - case: a missing package
    nodes:
      - {name: mine, python: {function: "not_installed:run"}}
    fails: mine
    says: ["No module named 'not_installed'", drone.image]

  - case: too few arguments for its inputs
    nodes:
      - {name: mine, from: [orders, payments], python: {code: "def process(orders): pass"}}
    fails: mine
    says: ["takes (orders), but from lists 2 inputs"]

  - case: a misspelt parameter
    parameters: {day: "1"}
    nodes:
      - {name: mine, python: {code: "def process(*, days): pass"}}
    fails: mine
    says: ["unknown parameter 'days'; did you mean 'day'?"]

  - case: a misspelt output
    nodes:
      - {name: mine, python: {code: "def process(): return {'goood': []}", outputs: [good, bad]}}
    fails: mine
    says: ["unknown output 'goood'; did you mean 'good'?"]

  - case: a row in place of columns
    nodes:
      - {name: mine, python: {code: "def process(): yield {'name': 'ann'}"}}
    fails: mine
    says: ["give a single row as [row]"]

  - case: neither code nor function
    nodes:
      - {name: result, python: {}}
    refused: give either code or function

  - case: memory may be used again after a yield
    nodes:
      - name: result
        python:
          code: |
            import pyarrow as pa
            def process():
                memory = bytearray(1)
                for memory[0] in range(3):
                    yield pa.table({"value": pa.Array.from_buffers(pa.int8(), 1, [None, pa.py_buffer(memory)])})
    rows:
      result: "value\n0\n1\n2"
