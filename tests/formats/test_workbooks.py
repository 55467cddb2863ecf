import re
import zipfile
from datetime import date, datetime
from decimal import Decimal as D

import openpyxl
import pytest

from graphfarm_nodes.errors import NodeError
from tests.formats.folder import interpreting

HEADER = ["id", "code", "amount", "day"]
CELLS = [[1, "007", 0.1 + 0.2, date(2024, 1, 2)], [2, "12", 1234.56, date(2024, 2, 1)]]
ROWS = [(1, "007", D("0.3"), date(2024, 1, 2)), (2, "12", D("1234.56"), date(2024, 2, 1))]


def save(folder, rows, **other_sheets):
    book = openpyxl.Workbook()
    for sheet, content in (
        (book.active, rows),
        *((book.create_sheet(name), more) for name, more in other_sheets.items()),
    ):
        for row in content:
            sheet.append(row)
    book.save(folder.path / "in.xlsx")
    return "in.xlsx"


def edit_sheet(folder, pattern, replacement):
    with zipfile.ZipFile(folder.path / "in.xlsx") as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["xl/worksheets/sheet1.xml"], count = re.subn(pattern, replacement, parts["xl/worksheets/sheet1.xml"])
    assert count
    with zipfile.ZipFile(folder.path / "in.xlsx", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, *CELLS],
        [["Orders"], ["Exported:", date(2024, 3, 1)], [], HEADER, [], CELLS[0], [None, " "], CELLS[1]],
        [[], *([None, *row] for row in [HEADER, *CELLS])],
        [HEADER, CELLS[0], ["2", "12", "1234.56", "2024-02-01"]],
    ],
    ids=["clean", "title and empty rows", "from B2", "partly typed as text"],
)
def test_reads_like_the_clean_sheet(folder, rows):
    result = folder.read(save(folder, rows, Empty=[], Notes=[["Read me"], ["first"]]))
    assert (result.names, result.rows) == (HEADER, ROWS)


def test_text_stays_text_and_a_late_column_is_kept(folder):
    result = folder.read(save(folder, [["a", "b"], *[["1", 1 / 3]] * 1001, ["2", None, "late"]]))
    assert (result.rows[0], result.rows[-1]) == (("1", 1 / 3, None), ("2", None, "late"))


def test_a_wrong_range_loses_no_row(folder):
    save(folder, [HEADER, *CELLS])
    edit_sheet(folder, rb'<dimension ref="[^"]*"', b'<dimension ref="A1:B2"')
    assert folder.read("in.xlsx").rows == ROWS


def test_sheets(folder):
    path = save(folder, [HEADER], Orders=[HEADER, *CELLS])
    assert folder.read(path, sheet="orders").rows == ROWS
    with pytest.raises(NodeError, match="set sheet to one of Sheet, Orders"):
        folder.read(path)
    with pytest.raises(NodeError, match="did you mean 'Orders'"):
        folder.read(path, sheet="Order")


def test_a_total_is_not_counted(folder):
    path = save(folder, [HEADER, *CELLS, [], ["Total", None, 1234.86]])
    with pytest.raises(NodeError, match=r"line 5: .*set footer"):
        folder.read(path)
    assert folder.read(path, footer=1).rows == ROWS


def test_a_point_is_doubtful_beside_decimal_commas(folder):
    with pytest.raises(NodeError, match="set decimal"):
        folder.read(save(folder, [["price", "count"], ["2,50", "1.200"], ["1,00", 3]]), interpreting("count"))


def test_error_cells(folder):
    path = save(folder, [["a", "b"], [1, 2], [3, "#N/A"]])
    with pytest.raises(NodeError, match=r"in.xlsx, line 3, column 'b': .*#N/A"):
        folder.read(path)
    assert folder.read(path, maxRejects=1).rows == [(1, 2)]
    assert folder.read(path, nulls=["#N/A"]).rows == [(1, 2), (3, None)]


def test_formulas(folder):
    path = save(folder, [["a", "b"], [1, 2], [3, "=A3*2"]])
    with pytest.raises(NodeError, match=r"line 3, column 'b': .*without its result"):
        folder.read(path)
    edit_sheet(folder, rb"</f><v ?/>|</f><v></v>", b"</f><v>6</v>")
    assert folder.read(path).rows == [(1, 2), (3, 6)]


def test_not_a_workbook(folder):
    with pytest.raises(NodeError, match="not an xlsx workbook"):
        folder.read(folder.save("in.xlsx", "a,b\n").name)


def test_writes_what_excel_keeps(folder):
    cells = {
        "'=1+1'": "=1+1",
        "'#N/A'": "#N/A",
        "'007'": "007",
        "19.90": 19.9,
        "1234567890123456789": "1234567890123456789",
        "0.1::DOUBLE + 0.2::DOUBLE": 0.1 + 0.2,
        "'nan'::DOUBLE": "nan",
        "DATE '2024-01-02'": datetime(2024, 1, 2),
        "DATE '1850-01-02'": "1850-01-02",
        "TIMESTAMP '2024-01-02 03:04:05.000006'": "2024-01-02 03:04:05.000006",
        "NULL": None,
        "true": True,
    }
    select = f"SELECT {', '.join(f'{sql} AS c{number}' for number, sql in enumerate(cells))}"
    sheet = openpyxl.load_workbook(folder.write("out.xlsx", select, sheet="Report"))["Report"]
    assert [cell.value for cell in sheet[2]] == list(cells.values())
    assert {cell.data_type for cell in sheet[2][:3]} == {"s"}


def test_control_characters_survive(folder):
    folder.write("out.xlsx", "SELECT 'a' || chr(1) || chr(13) || chr(10) || '_x0041_ ' AS t")
    assert folder.read("out.xlsx").rows == [("a\x01\r\n_x0041_ ",)]


@pytest.mark.parametrize(
    ("select", "message"),
    [(f"FROM range({2**20})", "holds 1,048,575 rows"), ("SELECT repeat('x', 32768) AS t", "line 2, column 't'")],
)
def test_limits(folder, select, message):
    with pytest.raises(NodeError, match=message):
        folder.write("out.xlsx", select)
