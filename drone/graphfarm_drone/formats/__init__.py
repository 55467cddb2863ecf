"""Files in and out: `scan` turns a `read` into SQL, and a `write` is a `stage` followed by a `publish`."""

from graphfarm_drone.formats.publishing import publish
from graphfarm_drone.formats.reading import no_rejects, scan, try_share
from graphfarm_drone.formats.writing import stage

__all__ = ["no_rejects", "publish", "scan", "stage", "try_share"]
