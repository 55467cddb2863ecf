"""`graphfarm ui`: a local page that draws manifests and runs. `page/` is its front end, served as it is."""

from graphfarm.ui.server import serve

__all__ = ["serve"]
