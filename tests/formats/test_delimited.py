"""The layout of delimited text, and its bad rows."""

import csv
import gzip
import io
import random
import subprocess
import sys
from decimal import Decimal as D

import pytest

from graphfarm_nodes.demand import Demand
from graphfarm_nodes.errors import NodeError
from tests.formats.folder import PAST_ANY_SAMPLE

CLEAN = "id,name,amount\n1,Ann,2.50\n2,Zoë,3.00\n"
ROWS = [(1, "Ann", D("2.50")), (2, "Zoë", D("3.00"))]
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaced": CLEAN.replace(",", ", "),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CR LF": CLEAN.replace("\n", "\r\r\n"),
    "mixed line breaks": CLEAN.replace("\n", "\r\n", 2),
    "no last line break": CLEAN.strip(),
    "all quoted": '\ufeff"id","name","amount"\n"1","Ann","2.50"\n"2","Zoë","3.00"\n',
    "title": "Orders\n" + CLEAN,
    "padded title": "Orders of January,,\n,,\n" + CLEAN,
    "title with a comma": "Orders, January 2024\n" + CLEAN,
    "title of two lines": '"Orders\nof January",,\r\n' + CLEAN.replace("\n", "\r\n"),
    "notes": "Report,,\nExported:,2024-01-31,\nBy:,Ann,\n" + CLEAN,
    "notes that look like names": "Report,,\nBy,Ann,\n,,\n" + CLEAN,
    "comments": "# made by a, b, c, and d\n# today\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty lines": "\n\n" + CLEAN.replace("\n", "\n\n"),
    "empty rows": CLEAN.replace("\n", "\n,,\n") + "  \n , , \n",
    "a line of two quotes": CLEAN + '""\n',
    "delimiter at each end": CLEAN.replace("\n", ",\n"),
    "delimiter at the end of the header": CLEAN.replace("\n", ",\n", 1),
    "delimiter at the end of the rows": CLEAN.replace("0\n", "0,\n"),
    "empty first column": ",id,name,amount\n,1,Ann,2.50\n,2,Zoë,3.00\n",
    "padded names": CLEAN.replace("name", " name "),
    "two files joined": "\ufeffid,name,amount\n1,Ann,2.50\n\ufeffid,name,amount\n2,Zoë,3.00\n",
}


@pytest.mark.parametrize("way", SAVED)
def test_reads_like_the_clean_file(folder, way):
    result = folder.csv(SAVED[way])
    assert (result.names, result.rows) == (["id", "name", "amount"], ROWS)
    assert folder.csv(SAVED[way], Demand.of(["amount"])).column("amount") == [D("2.50"), D("3.00")]


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("name,2023,2024\nAnn,1,2\n", ["name", "2023", "2024"], [("Ann", 1, 2)]),
        ("Sales by year\nname,2023,2024\nAnn,1,2\n", ["name", "2023", "2024"], [("Ann", 1, 2)]),
        (",a,b\nx,N/A,y\nz,1,w\nv,2,u\n", ["column1", "a", "b"], [("x", "N/A", "y"), ("z", "1", "w"), ("v", "2", "u")]),
        (",a,b\n\nx,y,z\n", ["column1", "a", "b"], [("x", "y", "z")]),
        (",full name\nx,Ann\n", ["column1", "full name"], [("x", "Ann")]),
        ("#id,name\nx,y\nz,w\n", ["#id", "name"], [("x", "y"), ("z", "w")]),
        ("Report\nAccount:,12\n\nid,v\n1,2\n", ["id", "v"], [(1, 2)]),
        ("a,A,a\n1,2,3\n", ["a", "A_2", "a_3"], [(1, 2, 3)]),
        ("a,b\n#1,x\n", ["a", "b"], [("#1", "x")]),
        ("a,b\n", ["a", "b"], []),
        ("Orders of today\n\na,b\n", ["a", "b"], []),
        ("tags\na;b\nc;d\n", ["tags"], [("a;b",), ("c;d",)]),
        ("my note\nfoo bar\nthis; that\n", ["my note"], [("foo bar",), ("this; that",)]),
        ("id\n1\n\n2\n", ["id"], [(1,), (2,)]),
        ('"a\nb",c\r\n1,2\r\n', ["a\nb", "c"], [(1, 2)]),
        ('a,b\n5" disk,""\n', ["a", "b"], [('5" disk', "")]),
        ('"a","b"\n"x",""\n"",""\n', ["a", "b"], [("x", None)]),
        ('"id"\n"1"\n""\n\n', ["id"], [(1,), (None,)]),
        ('a,b\n1,""\n2,3\n', ["a", "b"], [(1, None), (2, 3)]),
        ("name;sum, in EUR\nAnn;1,5\n", ["name", "sum, in EUR"], [("Ann", D("1.5"))]),
    ],
)
def test_layouts(folder, text, names, rows):
    result = folder.csv(text)
    assert (result.names, result.rows) == (names, rows)


@pytest.mark.parametrize("last", ["", "ragged\n"], ids=["by DuckDB", "by Python"])
@pytest.mark.parametrize(
    ("line", "row"),
    [
        ('x, "a"', ("x", "a")),
        (' "x"  ,"a" ', ("x", "a")),
        ('x, "a, ""b"" \n"", "" c" ', ("x", 'a, "b" \n", " c')),
        ('x,  "a"', ("x", '  "a"')),
        ("x, a ", ("x", " a ")),
        ('x,"a" "b"', ("x", "a b")),
        ('x, ""', ("x", "")),
        (',""', (None, "")),
        ('"",""', ("", "")),
        ('"",', (None, None)),
    ],
)
def test_both_parsers_read_a_row_alike(folder, line, row, last):
    for demand in Demand(), Demand.of(["a"]):
        result = folder.csv(f"a,b\nu,v\n{line}\n,\n{last}", demand, maxRejects=1)
        assert result.column("a") == ["u", row[0]]
        assert not demand.uses("b") or result.column("b") == ["v", row[1]]


def test_a_missing_header_does_not_cost_a_row(folder):
    text = CLEAN.partition("\n")[2]
    with pytest.raises(NodeError, match=r"in.csv, line 1: .*set header"):
        folder.csv(text)
    result = folder.csv(text, header=False)
    assert (result.names, result.rows) == (["column1", "column2", "column3"], ROWS)
    assert folder.csv(text, header=True).names == ["1", "Ann", "2.50"]


def test_a_total_is_not_counted(folder):
    text = CLEAN + "Total:,,5.50\n,,\n\n"
    with pytest.raises(NodeError, match=r"in.csv, line 4: .*set footer"):
        folder.csv(text)
    assert folder.csv(text, footer=1).rows == folder.csv(text + "END OF FILE", footer=2).rows == ROWS
    assert folder.csv(text, footer=0).column("id") == ["1", "2", "Total:"]
    assert (folder.path / "in.csv").read_text() == text


def test_layout_settings(folder):
    assert folder.csv("x^y^z\n" + CLEAN.replace(",", "^"), skip=1, delimiter="^").rows == ROWS
    assert folder.csv(SAVED["tabs"], delimiter="\\t").rows == ROWS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2,3\n4,5,6\n", "line 2: expected 2 fields .* found 3"),
        ("a,b\nx,y,z\nu,v,w\n", "line 2: expected 2 fields"),
        ("amount\n1,5\n2,5\n", "line 2: expected 1 field "),
        ('a,b\n"x\ny",1\n' + "x,2\n" * PAST_ANY_SAMPLE + "x\n", f"line {PAST_ANY_SAMPLE + 4}: expected 2 fields"),
        ('a,b\n1,2\n3,"x\n4,y\n', "line 3: a quote is not closed"),
        ('a,b\n1,"say \\"hi\\""\n', "line 2: a quoted field"),
        ('"a"x,b\nu,v\n', "line 1: a quoted field"),
    ],
    ids=range(7),
)
def test_a_bad_row_is_named(folder, text, message):
    with pytest.raises(NodeError, match=f"^in.csv, {message}"):
        folder.csv(text, Demand.of([]))


def test_rejects(folder):
    text = "id,amount\n1,2.5\nx,oops\n2\n3,4,5\n4,1\n"
    result = folder.csv(text, types={"id": "INT"}, maxRejects=3)
    assert result.rows == [(1, D("2.5")), (4, 1)]
    assert [(file, line, column, raw) for file, line, column, _, raw in result.rejects] == [
        ("in.csv", 3, "id", "x,oops"),
        ("in.csv", 4, None, "2"),
        ("in.csv", 5, None, "3,4,5"),
    ]
    with pytest.raises(NodeError, match=r"maxRejects \(2\)"):
        folder.csv(text, types={"id": "INT"}, maxRejects=2)
    assert folder.csv(CLEAN, maxRejects=1).rejects == []


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_encodings(folder, encoding):
    assert folder.csv(CLEAN.encode(encoding), encoding=encoding).rows == ROWS
    with pytest.raises(NodeError, match=r"in.csv, line \d: .*set encoding"):
        folder.csv(CLEAN.encode(encoding))


def test_a_late_byte_of_another_encoding(folder):
    with pytest.raises(NodeError, match=f"line {PAST_ANY_SAMPLE + 2}: .*set encoding"):
        folder.csv(b"a,b\n" + b"1,some text\n" * PAST_ANY_SAMPLE + b"1,\xe9\n")


def test_compressed(folder):
    packed = gzip.compress(CLEAN.encode())
    assert folder.read(folder.save("a.CSV.gz", packed).name).rows == ROWS
    with pytest.raises(NodeError, match=r"b.csv.gz: cannot unpack"):
        folder.read(folder.save("b.csv.gz", packed[:-10]).name)


def test_a_huge_cell(folder):
    assert folder.csv(f"a,b\n1,{'x' * 10**7}\n").rows == [(1, "x" * 10**7)]


@pytest.mark.parametrize("line_break", ["\n", "\r\n"])
def test_quoted_line_breaks_across_blocks(folder, line_break):
    """The file is long enough for DuckDB to split it, and the quoted text looks like rows."""
    cell = line_break.join(["7,x"] * 200)
    count = 25_000
    result = folder.csv(f"id,note{line_break}" + "".join(f'{n},"{cell}"{line_break}' for n in range(count)))
    found = folder.workspace.db.execute(f"SELECT list(id), list(DISTINCT note) FROM ({result.select})").fetchall()
    assert [(sorted(ids), notes) for ids, notes in found] == [(list(range(count)), [cell])]


@pytest.mark.parametrize("seed", range(30))
def test_gives_the_rows_that_python_wrote(folder, seed):
    chance = random.Random(seed)
    pieces = ["a", "é", " ", ",", ";", "\t", '"', "\n", "\r\n", "\r", "#", "\\", "'"]
    width = chance.randint(2, 4)
    rows = [
        tuple("".join(chance.sample([*chance.choices(pieces, k=2), "x"], 3)) for _ in range(width))
        for _ in range(chance.randint(1, 20))
    ]
    text = io.StringIO()
    writer = csv.writer(
        text, delimiter=chance.choice(",;\t|"), quoting=chance.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    )
    writer.writerows([[f"c{n}" for n in range(width)], *rows])
    assert folder.csv(text.getvalue()).rows == rows


def test_unused_columns_keep_their_rows(folder):
    assert folder.csv("a,b,c\n,,x\n,,\n1,2,y\n", Demand.of(["b"])).column("b") == [None, 2]


def test_starts_without_the_slow_imports(folder):
    folder.save("in.csv", CLEAN + "ragged\n")
    script = f"""
import sys
from pathlib import Path
from tests.formats.folder import Folder
folder = Folder(Path({str(folder.path / "other")!r}))
folder.write("out.parquet", folder.read({str(folder.path / "in.csv")!r}, maxRejects=1).select)
folder.write("out.csv", folder.read("out.parquet").select)
print(*{{"numpy", "pandas", "pyarrow", "openpyxl"}} & sys.modules.keys())
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "\n"
