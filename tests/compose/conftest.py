import pytest

from tests.compose.samples import ORDERS


@pytest.fixture
def data(tmp_path, monkeypatch):
    """The current folder, with orders.csv in it."""
    (tmp_path / "orders.csv").write_text(ORDERS)
    monkeypatch.chdir(tmp_path)
    return tmp_path
