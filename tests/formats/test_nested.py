"""Declared lists, structs and times."""

from datetime import date, time
from decimal import Decimal as D

import pytest

from graphfarm_nodes.errors import NodeError


def read(folder, datatype, text):
    return folder.csv('id,v\n1,"' + text.replace('"', '""') + '"\n', types={"v": datatype}).column("v")[0]


@pytest.mark.parametrize(
    ("datatype", "text", "value"),
    [
        ("INT[]", "[1, 2.0, 1e2, null]", [1, 2, 100, None]),
        ("INT[][]", "[[], null, [-1]]", [[], None, [-1]]),
        ("INT[2]", "[1, 2]", (1, 2)),
        ("DECIMAL(38,20)[]", "[0.12345678901234567891]", [D("0.12345678901234567891")]),
        ("DOUBLE[]", "[0.1, 1e300]", [0.1, 1e300]),
        ("VARCHAR[]", r'[1.10, "a\"1", "2"]', ["1.10", 'a"1', "2"]),
        (
            "STRUCT(a DECIMAL(9,2), b DATE[])",
            '{"a": 1.250, "b": ["2024-01-31"]}',
            {"a": D("1.25"), "b": [date(2024, 1, 31)]},
        ),
        ("STRUCT(a INT, b BOOLEAN)", "{'a': 1, 'b': true}", {"a": 1, "b": True}),
        ("STRUCT(a INT, b JSON)", '{"a": 1, "b": {"c": 2}}', {"a": 1, "b": '{"c":2}'}),
        ("MAP(INT, INT)", '{"1": 2}', {1: 2}),
        ("TIME", "10:00:00.5", time(10, 0, 0, 500_000)),
    ],
)
def test_keeps_every_digit(folder, datatype, text, value):
    assert read(folder, datatype, text) == value


@pytest.mark.parametrize(
    ("datatype", "text"),
    [
        ("INT[]", "[1, 1.5]"),
        ("INT[][]", "[[1], [1e-1]]"),
        ("INT[2]", "[1, 1.5]"),
        ("BIGINT[]", "[1.00000000000000000001]"),
        ("FLOAT[]", "[1e300]"),
        ("STRUCT(a DECIMAL(9,2))", '{"a": 1.255}'),
        ("STRUCT(a DECIMAL(9,2))[]", "[{'a': 1.255}]"),
        ("MAP(INT, INT)", '{"1.5": 2}'),
        ("MAP(INT, INT)", '{"1": 2.5}'),
        ("VARCHAR[]", '[{"a": 1}]'),
        ("DATE[]", '["2024-01-31 10:00:00"]'),
        ("TIMESTAMP[]", '["2024-01-31 10:00:00.1234567"]'),
        ("TIME", "10:00:00.1234567"),
        ("TIME", "10:00:00+02"),
        ("TIME", "2024-01-31 10:00:00"),
        ("INTERVAL", "1.0000001 seconds"),
    ],
)
def test_rejects_what_would_be_changed(folder, datatype, text):
    with pytest.raises(NodeError, match=r"line 2, column 'v': .* without loss"):
        read(folder, datatype, text)
