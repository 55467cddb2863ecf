"""Which type a column of text gets, and that no value changes on the way."""

import csv
import io
import random
from datetime import date, datetime
from decimal import Decimal as D

import pytest

from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from tests.formats.folder import PAST_ANY_SAMPLE, interpreting

USED = interpreting("v")


def table(values, delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([("key", "v"), *(("k", value) for value in values)])
    return text.getvalue()


@pytest.mark.parametrize(
    ("values", "datatype", "expected"),
    [
        (["1", "-20", "", "9223372036854775807"], "BIGINT", [1, -20, None, 2**63 - 1]),
        (["12345678901234567890", "1"], "DECIMAL(38,0)", [12345678901234567890, 1]),
        (["19.90", "5", "-0.1"], "DECIMAL(18,2)", [D("19.90"), 5, D("-0.1")]),
        (["19,90", "1.234,5"], "DECIMAL(18,2)", [D("19.90"), D("1234.5")]),
        (["1,234.50", "12,34,567.00", "1'000", ".5"], "DECIMAL(18,2)", [D("1234.5"), 1234567, 1000, D("0.5")]),
        (["1\u202f234,50", "\u22122,00"], "DECIMAL(18,2)", [D("1234.5"), -2]),
        (["1,234,567", "1,234"], "BIGINT", [1234567, 1234]),
        (["(12.50)", "3.25-", "+1.00"], "DECIMAL(18,2)", [D("-12.5"), D("-3.25"), 1]),
        ([" 12 ", "  ", "3"], "BIGINT", [12, None, 3]),
        (["1.234", "2.500"], "DECIMAL(18,3)", [D("1.234"), D("2.5")]),
        (["1.5e-05", "2.5", "1E+3"], "DECIMAL(38,6)", [D("0.000015"), D("2.5"), 1000]),
        (["0.30000000000000004", "1e-300"], "DOUBLE", [0.1 + 0.2, 1e-300]),
        (["1.123456789012345678"], "DECIMAL(38,18)", [D("1.123456789012345678")]),
        (["true", "FALSE"], "BOOLEAN", [True, False]),
        (["2024-02-29", "2024-1-5"], "DATE", [date(2024, 2, 29), date(2024, 1, 5)]),
        (["01/02/2024", "13/02/2024"], "DATE", [date(2024, 2, 1), date(2024, 2, 13)]),
        (["1/2/2024", "2/13/2024"], "DATE", [date(2024, 1, 2), date(2024, 2, 13)]),
        (["31.01.2024", "2024-02-01"], "DATE", [date(2024, 1, 31), date(2024, 2, 1)]),
        (["5-JAN-2024", "March 7, 2024", "2024/01/02"], "DATE", [date(2024, 1, 5), date(2024, 3, 7), date(2024, 1, 2)]),
        (
            ["2024-01-05T09:30:01.5", "2024-01-06"],
            "TIMESTAMP",
            [datetime(2024, 1, 5, 9, 30, 1, 500000), datetime(2024, 1, 6)],
        ),
        (["1/13/2024 1:05 PM"], "TIMESTAMP", [datetime(2024, 1, 13, 13, 5)]),
        (["", ""], '"NULL"', [None, None]),
    ],
)
def test_typed(folder, values, datatype, expected):
    result = folder.csv(table(values))
    assert (result.types["v"], result.column("v")) == (datatype, expected)


@pytest.mark.parametrize(
    "values",
    [
        ["02116", "007", "7"], ["2E3", "1"], ["0x2B", "1"], ["no", "yes"], ["1_000"], ["9" * 40], ["+4930123456"],
        ["(12)", "3"], ["123 456"], ["192.168.100.200"], ["1,234", "5"], ["1.5", "2,5"], ["$5.00"], ["1", "N/A"],
        ["01/02/2024"], ["13/02/2024", "02/13/2024"], ["2024-02-30"], ["13/02/24"], [" padded ", "x"], ["\u0661\u0662"],
        ["2024-01-01 10:00:00+02:00", "2024-01-01 10:00:00"], ["1.5", "0." + "1234567890" * 4], [" 01/02/2024"],
    ],
)  # fmt: skip
def test_stays_as_written(folder, values):
    assert folder.csv(table(values)).column("v") == values


def test_keeps_nanoseconds_and_offsets(folder):
    result = folder.csv("a,b\n2024-01-01 10:00:00.123456789,2024-01-01T10:00:00+02:00\n")
    texts = folder.workspace.db.execute(f"SELECT a::TEXT, b::TEXT FROM ({result.select})").fetchall()
    assert texts == [("2024-01-01 10:00:00.123456789", "2024-01-01 08:00:00+00")]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2024"], "line 2, column 'v': '01/02/2024' may have the day or the month first; set dateFormat"),
        (["13/02/24"], "set dateFormat"),
        (["2024-02-01", "2024-02-30"], "line 3, column 'v': '2024-02-30' is not a date"),
        (["13/02/2024", "02/13/2024"], "dateFormat"),
        (["5", "1,234"], "line 3, column 'v': '1,234' may have a decimal mark or a thousands separator; set decimal"),
        (["1.5", "3.5", "2,5"], "line 4, .*decimal"),
        (["1.5", " N/A"], "line 3, .*nulls"),
        (["2024-01-01", "-"], "line 3, .*nulls"),
        (["$1.50", "€2.00"], "currency"),
        (["12%"], "percentage"),
        (["1.5", "2", "about 3"], "line 4, .*not spelt like the numbers"),
        (["\uff11.\uff15"], "not spelt like the numbers"),
        (["2024-01-01", "2024-01-02", "soon"], "line 4, .*not spelt like the dates"),
    ],
)
def test_a_doubtful_column_is_not_computed_with(folder, values, message):
    with pytest.raises(NodeError, match=message):
        folder.csv(table(values), USED)
    assert folder.csv(table(values), USED, types={"v": "VARCHAR"}).column("v") == values


@pytest.mark.parametrize("values", [["1", "A"], ["007", "8"], ["+4930123456"], ["NA", "-"], ["9" * 40]])
def test_codes_can_be_compared(folder, values):
    assert folder.csv(table(values), USED).column("v") == values


def test_a_point_is_doubtful_where_commas_are_likely(folder):
    for text in table(["1.234"], ";"), "price\tv\n2,50\t1.234\n":
        with pytest.raises(NodeError, match="set decimal"):
            folder.csv(text, USED)
        assert folder.csv(text, USED, decimal=",").column("v") == [1234]


@pytest.mark.parametrize(
    ("values", "settings", "expected"),
    [
        (["$1,200.50", "-$3.00", "($4.00)"], {}, [D("1200.5"), -3, -4]),
        (["1,234"], {"decimal": ","}, [D("1.234")]),
        (["1,234"], {"decimal": "."}, [1234]),
        (["1", "N/A"], {"nulls": ["N/A"]}, [1, None]),
        (["01/02/2024", "2024-03-04"], {"dateFormat": "%m/%d/%Y"}, [date(2024, 1, 2), date(2024, 3, 4)]),
        (["01/02/24 10:30"], {"dateFormat": "%d/%m/%y"}, [datetime(2024, 2, 1, 10, 30)]),
        (["20240105"], {"dateFormat": "%Y%m%d"}, [date(2024, 1, 5)]),
        (["20240105", "99999999"], {"dateFormat": "%Y%m%d"}, [20240105, 99999999]),
        (["007", "2E3", "1.0"], {"types": {"V": "int"}}, [7, 2000, 1]),
        (["1,50", "2"], {"types": {"v": "decimal(9,2)"}}, [D("1.5"), 2]),
        (["0.1", "inf"], {"types": {"v": "double"}}, [0.1, float("inf")]),
        (["yes", "0"], {"types": {"v": "boolean"}}, [True, False]),
        (["13.01.2024 00:00"], {"types": {"v": "date"}}, [date(2024, 1, 13)]),
        ([""], {"types": {"v": "date"}}, [None]),
    ],
)
def test_settings(folder, values, settings, expected):
    assert folder.csv(table(values), USED, **settings).column("v") == expected


@pytest.mark.parametrize(
    ("good", "bad", "datatype"),
    [
        ("1", "1.5", "BIGINT"), ("1", "A", "BIGINT"), ("1", "0x2B", "BIGINT"), ("1", "300", "TINYINT"),
        ("1.25", "1.255", "DECIMAL(9,2)"), ("1", "1,234", "DECIMAL(9,3)"), ("1", "1e999", "DOUBLE"),
        ("2024-01-01", "2024-01-01 10:00", "DATE"), ("2024-01-01", "01/02/2024", "DATE"), ("true", "maybe", "BOOLEAN"),
    ],
)  # fmt: skip
def test_a_declared_type_rounds_and_guesses_nothing(folder, good, bad, datatype):
    with pytest.raises(NodeError, match=f"^in.csv, line {PAST_ANY_SAMPLE + 2}, column 'v': '{bad}'"):
        folder.csv(table([good] * PAST_ANY_SAMPLE + [bad]), Demand.of([]), types={"v": datatype})


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"types": {"v": "MONEY"}}, "'MONEY' is not a type"),
        ({"types": {"keys": "INT"}}, "did you mean 'key'"),
        ({"dateFormat": "%Q"}, "dateFormat is wrong"),
        ({"dateFormat": "%d/%m/%Y"}, "'02/13/2024' is not a date in the dateFormat"),
    ],
)
def test_wrong_settings(folder, settings, message):
    with pytest.raises(NodeError, match=message):
        folder.csv(table(["02/13/2024"]), USED, **settings)


POOLS = [
    ["", "1", "-7", "00123", "1.5", "1.234", "1,234", "2,5", "1,234.50", "+5", "\u22125", "A", "N/A", " 3", "9" * 19],
    ["1", "0.1", "1e-07", "0.30000000000000004", "0.12345678901234567", "$5", "12345678901234567.89", "1.234.567"],
    ["", "2024-01-02", "01/02/2024", "13/02/2024", "02/13/2024", "2024-02-30", "2024-01-02 03:04", "5 Jan 2024", "-"],
]


@pytest.mark.parametrize("seed", range(45))
def test_a_late_value_counts_like_an_early_one(folder, seed):
    chance = random.Random(seed)
    common, *rare = chance.sample(POOLS[seed % 3], chance.choice([2, 3]))
    demand, delimiter = chance.choice([USED, interpreting()]), chance.choice(",;")

    def outcome(values):
        try:
            result = folder.csv(table(values, delimiter), demand)
        except NodeError:
            return "refused"
        return result.types, set(result.column("v"))

    assert outcome([common] * 2100 + rare) == outcome(rare + [common] * 2100)


@pytest.mark.parametrize(("common", "last", "expected"), [("", "123456", {None, 123456}), ("1", "A", {"1", "A"})])
def test_the_millionth_value(folder, common, last, expected):
    result = folder.csv("key,v\n" + f"k,{common}\n" * 10**6 + f"k,{last}\n")
    assert {
        v for (v,) in folder.workspace.db.execute(f"SELECT DISTINCT v FROM ({result.select})").fetchall()
    } == expected
