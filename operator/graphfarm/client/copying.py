"""Copies a file or folder to or from a claim, as `cp -r` would, but whole or not at all."""

from pathlib import Path, PurePosixPath

from graphfarm.client import porter
from graphfarm.client.cluster import Cluster, ClusterError
from graphfarm.client.porter_calls import ordering


def upload(cluster: Cluster, source: str, claim: str, target: str) -> dict[str, int]:
    """Gives the number of `files` and of `bytes`."""
    if not Path(source).exists():
        raise ClusterError(f"there is no '{source}' on this machine")
    with ordering(cluster, claim, verb="put", path=f"./{target}", name=_name(source)) as channel:
        porter.pack(Path(source), channel)
        return dict(channel.hear())


def download(cluster: Cluster, claim: str, source: str, target: str) -> dict[str, int]:
    place = porter.destination(Path(target).resolve(), _name(source), is_folder=target.endswith("/"))
    with ordering(cluster, claim, verb="get", path=f"./{source}") as channel:
        return porter.unpack(channel, place)


def _name(source: str) -> str:
    """Empty for `folder/.` and the like, which stand for what is in a folder."""
    name = PurePosixPath(source).name
    return "" if name == ".." or source.endswith("/.") else name
