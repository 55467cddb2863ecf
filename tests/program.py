"""The installed command."""

import sys
from pathlib import Path

GRAPHFARM = Path(sys.executable).with_name("graphfarm")
