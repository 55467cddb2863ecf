"""How a column of text becomes a column of numbers, dates or booleans without loss.

Python looks at a few of a column's values, the witnesses, and proposes a `Reading`. DuckDB holds every value against
it, and those that do not fit become further witnesses. A value that fits never changes the proposal, so the result does
not depend on where in a file a value stands.
"""
