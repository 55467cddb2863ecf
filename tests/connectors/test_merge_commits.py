"""The tasks of a `merge`, in orders that only crashes and other writers bring about."""

import shutil

import polars as pl
import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from graphfarm_drone.delta import writing
from graphfarm_drone.delta.places import place_of
from graphfarm_drone.sinks import open_sink
from graphfarm_drone.site import Site
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import Relation
from graphfarm_nodes.rounds.records import Pointer
from graphfarm_nodes.types.merge import Merge
from graphfarm_proto.control_pb2 import Storage


class Run:
    """Has staged its rows. Each task gets a sink of its own, as on a drone."""

    def __init__(self, data, path, name, rows):
        self._settings = Merge.model_validate({"path": path, "keys": ["id"]})
        self._site = Site(Storage(data=str(data), owner="tests", is_local=True, state="state/space/graph"), name)
        sink = self.sink()
        select = f"(FROM (VALUES {', '.join(map(str, rows))}) AS rows(id, v))"
        sink.stage(Relation("rows", select, sink.workspace.columns(f"FROM {select}")))
        self.changes = sink.workspace.db.sql(sink.ports()["changes"]).fetchall()

    def sink(self, settings=None):
        workspace = Workspace.open(self._site.data, self._site.data, site=self._site)
        return open_sink("stored", settings or self._settings, "1", workspace)

    def commit(self):
        return self.sink().commit()

    def succeed(self):
        receipt = self.commit()
        self.sink(Pointer(of=self._settings)).commit()
        return receipt


class Scene:
    def __init__(self, data, path, options):
        self._data, self.path, self._options, self._runs = data, path, options, 0

    def stage(self, *rows):
        self._runs += 1
        return Run(self._data, self.path, f"run-{self._runs}", rows)

    def overwrite(self, *rows):
        """As another writer."""
        table = pa.table(list(zip(*rows, strict=True)), names=["id", "v"])
        write_deltalake(self.path, table, mode="overwrite", storage_options=self._options)

    def state(self):
        table = DeltaTable(self.path, storage_options=self._options)
        return table.version(), sorted(pl.DataFrame(table.scan()).rows())


@pytest.fixture
def scene(request, tmp_path, monkeypatch):
    if getattr(request, "param", "volume") == "volume":
        return Scene(tmp_path, str(tmp_path / "table"), {})
    s3 = request.getfixturevalue("s3")
    for name, value in s3.env.items():
        monkeypatch.setenv(name, value)
    return Scene(tmp_path, s3.new_folder(), s3.env | {"AWS_ALLOW_HTTP": "true"})


anywhere = pytest.mark.parametrize("scene", ["volume", "s3"], indirect=True)


def before_the_write(monkeypatch, event):
    """Once, when a commit has looked at the table and is about to make its version."""
    write = writing.write_deltalake

    def interrupted(*arguments, **options):
        monkeypatch.setattr(writing, "write_deltalake", write)
        event()
        write(*arguments, **options)

    monkeypatch.setattr(writing, "write_deltalake", interrupted)


def die():
    raise SystemExit


def test_a_repeated_commit_adds_nothing(scene):
    run = scene.stage((1, "a"))
    receipt = run.succeed()
    scene.overwrite((1, "theirs"))

    assert run.commit() == receipt
    assert scene.state() == (1, [(1, "theirs")])


@anywhere
def test_two_commits_of_one_attempt_make_one_version(scene, monkeypatch):
    for version, rows in enumerate([[(1, "a")], [(1, "a"), (2, "a")], [(1, "b"), (2, "a")]]):
        run, receipts = scene.stage(*rows), []
        before_the_write(monkeypatch, lambda run=run, receipts=receipts: receipts.append(run.commit()))

        assert [run.commit()] == receipts
        assert scene.state() == (version, rows)


@anywhere
def test_a_commit_that_is_cut_off_announces_nothing(scene, monkeypatch):
    before_the_write(monkeypatch, die)
    with pytest.raises(SystemExit):
        (lost := scene.stage((1, "lost"))).commit()
    assert place_of(scene.path, lost.sink().workspace).has_log()

    scene.stage((2, "b")).succeed()

    assert scene.stage((2, "b")).changes == []
    assert scene.state() == (0, [(2, "b")])


def test_a_zombie_does_not_undo_a_later_run(scene, monkeypatch):
    scene.stage((1, "a")).succeed()
    zombie = scene.stage((1, "old"))
    before_the_write(monkeypatch, lambda: scene.stage((1, "new")).succeed())

    with pytest.raises(NodeError, match="a later run has merged"):
        zombie.commit()

    assert scene.state() == (1, [(1, "new")])
    assert scene.stage((1, "new")).changes == []


def test_what_a_zombie_lands_meanwhile_is_announced_later(scene):
    zombie, run = scene.stage((1, "a")), scene.stage((2, "b"))
    zombie.commit()
    run.succeed()

    assert scene.stage((2, "b")).changes == [(1, "a", "inserted")]


def test_it_builds_on_another_writers_version(scene, monkeypatch):
    scene.stage((1, "a"), (2, "a")).succeed()
    run = scene.stage((1, "a"), (2, "b"), (3, "b"))
    before_the_write(monkeypatch, lambda: scene.overwrite((1, "theirs"), (3, "theirs"), (4, "theirs")))

    assert run.succeed().startswith("version 2: 1 inserted, 2 updated")

    assert scene.state() == (2, [(1, "a"), (2, "b"), (3, "b"), (4, "theirs")])
    assert [row[0] for row in run.changes] == [2, 3]
    assert (1, "a", "updated") in scene.stage((1, "a")).changes


def test_another_writers_other_rows_cause_no_second_announcement(scene):
    run = scene.stage((1, "a"))
    scene.overwrite((2, "theirs"))
    run.succeed()

    assert scene.state() == (1, [(1, "a"), (2, "theirs")])
    assert scene.stage((1, "a")).changes == []


def test_inspect_finds_damage(scene, tmp_path):
    receipt = (run := scene.stage((1, "a"))).succeed()
    [file] = tmp_path.glob("table/*.parquet")
    scene.stage((1, "b")).succeed()
    run.sink().inspect(receipt)

    file.write_bytes(file.read_bytes()[::-1])
    with pytest.raises(NodeError, match="version 0 are damaged"):
        run.sink().inspect(receipt)
    file.unlink()
    with pytest.raises(NodeError, match=f"{file.name} of version 0 .* is missing"):
        run.sink().inspect(receipt)
    shutil.rmtree(file.parent)
    with pytest.raises(NodeError, match="is missing, or has no version yet"):
        run.sink().inspect(receipt)


def test_a_file_that_cannot_be_read_fails_the_commit(scene, tmp_path):
    scene.stage((1, "a"), (2, "a"), (3, "a")).succeed()
    run = scene.stage((1, "b"), (3, "b"))
    [file] = tmp_path.glob("table/*.parquet")
    file.rename(away := tmp_path / "away")

    with pytest.raises(NodeError, match=r"^cannot write the table(?!.*Traceback)"):
        run.commit()

    away.rename(file)
    run.commit()
    assert scene.state() == (1, [(1, "b"), (2, "a"), (3, "b")])
