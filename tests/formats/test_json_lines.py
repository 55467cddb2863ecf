import json
from datetime import date
from decimal import Decimal as D

import pytest

from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from tests.formats.folder import PAST_ANY_SAMPLE, interpreting


def read(folder, text, *demand, **settings):
    return folder.read(folder.save("in.jsonl", text).name, *demand, **settings)


def test_values_are_exact(folder):
    line = (
        '{"a": 19.90, "b": 0.12345678901234567890, "c": 123456789012345678901, "d": "12", "e": "", "f": true, "g": 2E3}'
    )
    assert read(folder, line).rows == [
        (D("19.90"), D("0.12345678901234567890"), 123456789012345678901, "12", "", True, 2000)
    ]


def test_quoted_numbers_can_be_computed_with(folder):
    result = read(folder, '{"a": "1.50", "day": "2024-01-31"}\n{"a": "", "day": null}\n', interpreting("a"))
    assert result.rows == [(D("1.50"), date(2024, 1, 31)), (None, None)]


def test_keys_may_come_late_in_any_order_and_case(folder):
    result = read(folder, '\ufeff{"a": 1}\r\n\r\n' + '{"a": 1}\n' * PAST_ANY_SAMPLE + '{}\n{"b": "x", "A": 2.5}')
    assert result.names == ["a", "b"]
    assert result.rows == [(1, None)] * (PAST_ANY_SAMPLE + 1) + [(None, None), (D("2.5"), "x")]


@pytest.mark.parametrize(
    "line",
    [
        '{"n": 0.12345678901234567890, "s": "\\"n\\": 5.5,"}',
        '{"s": "\\u00e9", "n" : 19.900 }',
        '{"n": 123456789012345678901234}',
        '{"n": 2E3, "s": 1.50}',
        '{"n": 1.5e-7, "s": null}',
        '{"n": "7", "S": "x"}',
        '{"other": {"n": 7.5}, "n": 8.5}',
        '{"n": [1.10]}',
        "{}",
    ],
)
def test_a_late_line_counts_like_an_early_one(folder, line):
    usual = ['{"n": 1.5, "s": "x", "other": null}'] * 1100
    late = read(folder, "\n".join([*usual, line]), Demand.of("ns"))
    early = read(folder, "\n".join(["a bad line, so that Python parses", line, *usual]), Demand.of("ns"), maxRejects=1)
    assert [repr(late.column(name)[-1]) for name in "ns"] == [repr(early.column(name)[0]) for name in "ns"]


def test_nested_values_pass_through(folder):
    lines = ['{"id":1,"tags":["a","é"],"price":{"net":0.12345678901234567890}}', '{"id":2,"tags":[],"price":null}']
    written = folder.write("out.jsonl", read(folder, "\n".join(lines)).select).read_text().splitlines()
    assert [json.loads(line, parse_float=D) for line in written] == [json.loads(line, parse_float=D) for line in lines]


def test_nested_values_take_a_declared_type(folder):
    line = '{"tags": ["a\\nb", "NULL"], "price": {"net": 1.10}}'
    result = read(folder, line, types={"tags": "VARCHAR[]", "price": "STRUCT(net DECIMAL(9,2))"})
    assert result.rows == [(["a\nb", "NULL"], {"net": D("1.10")})]
    with pytest.raises(NodeError, match="column 'tags'"):
        read(folder, line, types={"tags": "INT[]"})


def test_nested_and_plain_values_meet_as_text(folder):
    assert read(folder, '{"a": [1]}\n{"a": "12"}').rows == [("[1]",), ("12",)]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"a": 2', ": expected one whole JSON object"),
        ("[1]", ": .*found an array"),
        ('{"a": 1, "a": 2}', ", column 'a': the key comes twice"),
        ('{"a": "\\ud800"}', ": .*half a character"),
        ('{"a": 1.5}', ", column 'a': '1.5' cannot be read as BIGINT"),
    ],
)
def test_bad_lines(folder, line, message):
    text = f'{{"a": 1}}\n\n{line}\n{{"a": 3}}\n'
    with pytest.raises(NodeError, match=f"^in.jsonl, line 3{message}"):
        read(folder, text, types={"a": "BIGINT"})
    result = read(folder, text, types={"a": "BIGINT"}, maxRejects=1)
    assert (result.rows, [(reject[1], reject[4]) for reject in result.rejects]) == ([(1,), (3,)], [(3, line)])


def test_nested_values_keep_every_number_as_it_is_written(folder, monkeypatch):
    values = [
        '{"a":[1,-2,true,null],"b":"1.50, \\"2E3\\" ü"}',
        '[19.90,1e400,2E3,0.12345678901234567890,{"k":123456789012345678901234,"k":-0.0}]',
        '[-0,"Info"]',
        "{}",
    ]
    spaced = [value.replace('":', '" : ') for value in values]
    monkeypatch.setattr("graphfarm_drone.formats.loading.spool", None)  # so that DuckDB alone must do it
    result = read(folder, "".join(f'{{"id": 1.10, "v": {value}}}\n' for value in [*values, *spaced, "null"]))
    assert (result.types["v"], result.column("v")) == ("JSON", [*values, *values, None])
