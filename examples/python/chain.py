"""Two graphs, of which the second reads the first's output before it is ready. Run it with `python chain.py`."""

import pyarrow.compute as pc

import graphfarm as gf

MINUTE = 60


def round_up(calls):
    for batch in calls:
        yield batch.append_column("minutes", pc.divide(pc.add(batch["seconds"], MINUTE - 1), MINUTE))


place = gf.Local()  # or gf.Cluster(), whose namespace has a claim `data`

rating = gf.Graph("rating", volume={"claimName": "data"})
calls = rating.sql(query="SELECT range % 3 AS customer, range AS seconds FROM range(1000)")
[rated] = rating.submit(rating.python(calls, function=round_up), to=place)

billing = gf.Graph("billing", volume={"claimName": "data"})
totals = billing.aggregate(rated, by=["customer"], columns=["sum(minutes) AS minutes"])
[bill] = billing.submit(billing.sort(totals, ["customer"]))

for row in bill.resolve().to_pylist():
    print(f"customer {row['customer']}: {row['minutes']} minutes")
