"""One module for each node type. `filter.py` defines `Filter`, which a manifest calls `filter`."""
