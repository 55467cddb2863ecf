"""One port of a node that has `keep`."""

import os
from contextlib import suppress

from graphfarm_drone.sinks.base import Sink
from graphfarm_drone.sinks.files import FileSink, require_whole
from graphfarm_nodes.query import Relation
from graphfarm_nodes.rounds.records import Keep
from graphfarm_nodes.types.write import Write


class KeptSink(Sink[Keep]):
    def stage(self, rows: Relation) -> int:
        return self._file.stage(rows)

    def commit(self) -> str:
        return self._file.commit()

    def inspect(self, receipt: str) -> None:
        """A retry that leaves the node out keeps the earlier run's file as its own."""
        assert self.site.kept_before
        require_whole(earlier := self.site.kept_before / self.settings.file, receipt)
        (own := self.site.kept / self.settings.file).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.link(earlier, own)

    @property
    def _file(self) -> FileSink:
        settings = Write.model_validate({"path": str(self.site.kept / self.settings.file)})
        return FileSink(self.node, settings, self.attempt, self.workspace)
