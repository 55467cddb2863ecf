"""Shared with the cluster's tests."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
BLOCKS = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
ORDERS = "id,customer,amount\n1,ann,10\n2,bob,25\n3,ann,40\n"
AWKWARD_TEXTS = [
    *["y", "N", "on", "No", "true", "~", "null", "", "<<", "=", "010", "08", "1e3", "0o7", "1_000", "-.5", ".inf"],
    *["2027-01-01", "1:30", " a ", "a: b", "#", "a\n---\nb\n", " a\n\n", "a \nb", "a\tb", "a\x85b", "a\u2028b", "é😀"],
]
