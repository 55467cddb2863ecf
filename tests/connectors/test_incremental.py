"""An incremental read takes each version of each file, and takes it again until the Graph has succeeded with it."""

import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pyarrow.parquet as pq
import pytest

from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import ManifestError, validate
from graphfarm.compiler import compile_graph
from graphfarm_drone.formats import scan
from graphfarm_drone.incremental import selection_of
from graphfarm_drone.sinks import open_sink
from graphfarm_drone.site import Site
from graphfarm_drone.stage.reads import seal
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.demand import EVERYTHING, Demand
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.rounds.records import Pointer
from graphfarm_nodes.types.read import Read
from graphfarm_proto.control_pb2 import Step, Storage
from tests.formats.folder import Result


class Volume:
    def __init__(self, data):
        self.data, self.url = data, str(data)

    def save(self, name, content):
        (self.data / name).parent.mkdir(exist_ok=True, parents=True)
        (self.data / name).write_text(content)

    def remove(self, name):
        (self.data / name).unlink()


class Run:
    """The tasks of one run."""

    def __init__(self, place, name, path="in", retries="", **settings):
        self.settings = Read(path=f"{place.url}/{path}", incremental=True, **settings)
        self._data, self.pointer = place.data, place.data / "state/use%2Fdrops.files.json"
        self._storage = Storage(data=str(place.data), kept=f"kept/{name}", state="state")
        self._storage.kept_before = retries and f"kept/{retries}"

    def workspace(self):
        return Workspace.open(self._data, self._data, site=Site(self._storage, "run"))

    def seal(self):
        step = Step(name="use/drops", type="read", settings=self.settings.model_dump_json(exclude_unset=True))
        return seal([step], self.workspace())

    def read(self, demand=EVERYTHING):
        selection = selection_of("use/drops", self.settings, workspace := self.workspace())
        return Result(workspace, dict(scan(self.settings, demand, ["out"], workspace, selection=selection).ports))

    def commit(self):
        open_sink("use/drops", Pointer(of=self.settings), "", self.workspace()).commit()

    def succeed(self):
        numbers = self.read().column("n")
        self.commit()
        return numbers


@pytest.fixture
def volume(tmp_path):
    return Volume(tmp_path)


@pytest.fixture(params=["volume", "remote"])
def place(request):
    return request.getfixturevalue(request.param)


def test_new_and_changed_files_are_read_whatever_their_names(place):
    place.save("in/m.csv", "n\n1\n")
    assert Run(place, "failed").read().column("n") == Run(place, "first").succeed() == [1]
    place.save("in/a.csv", "n\n2\n")
    assert Run(place, "second").succeed() == [2]
    place.save("in/m.csv", "n\n30\n")
    third = Run(place, "third")
    assert third.succeed() == [30]
    pointer = third.pointer.read_bytes()
    third.commit()
    assert Run(place, "fourth").succeed() == []
    assert third.pointer.read_bytes() == pointer


def test_an_older_time_is_a_change_too(volume):
    volume.save("in/a.csv", "n\n1\n")
    Run(volume, "first").succeed()
    volume.save("in/a.csv", "n\n2\n")
    os.utime(volume.data / "in/a.csv", (0, 0))
    assert Run(volume, "second").succeed() == [2]


def test_what_comes_or_changes_after_the_freeze_is_left_to_the_next_run(place):
    place.save("in/a.csv", "n\n1\n")
    (run := Run(place, "first")).seal()
    place.save("in/b.csv", "n\n2\n")
    assert run.read().column("n") == [1]
    place.save("in/a.csv", "n\n1\n3\n")
    assert run.succeed() == [1, 3]
    assert Run(place, "second").succeed() == [1, 3, 2]


def test_tasks_that_freeze_at_once_agree(volume):
    barrier = Barrier(6)

    def freeze(number):
        selection = selection_of("drops", (run := Run(volume, "run")).settings, run.workspace())
        barrier.wait()
        volume.save(f"in/{number}.csv", "n\n1\n")
        return tuple(file.name for file in selection.files())

    Run(volume, "run").workspace()
    with ThreadPoolExecutor(barrier.parties) as pool:
        [names] = set(pool.map(freeze, range(barrier.parties)))
    assert names


def test_a_retry_takes_over_the_list_even_if_it_only_checks_it(place):
    place.save("in/a.csv", "n\n1\n")
    sealed = (first := Run(place, "first")).seal()
    first.read()
    place.save("in/b.csv", "n\n2\n")
    assert Run(place, "retry", retries="first").seal() == sealed
    shutil.rmtree(place.data / "kept/first")
    Run(place, "again", retries="retry").commit()
    assert Run(place, "none", "in/a.csv").read().types == {"n": "BIGINT"}
    assert Run(place, "after", retries="again").read().column("n") == [1]
    assert Run(place, "other", "in/*.csv", retries="again").read().column("n") == [2]
    place.save("in/a.csv", "n\n10\n")
    assert Run(place, "changed", retries="again").seal() != sealed
    place.remove("in/a.csv")
    with pytest.raises(NodeError, match=r"a\.csv' has been removed since the run listed it"):
        Run(place, "late", retries="again").read()


def test_the_pointer_keeps_the_files_of_other_paths_for_as_long_as_they_exist(volume):
    for day in range(20):
        volume.save(f"{day}/a.csv", f"n\n{day}\n")
        assert Run(volume, f"day{day}", str(day)).succeed() == [day]
        if day > 1:
            volume.remove(f"{day}/a.csv")
    run = Run(volume, "all", "*/a.csv")
    assert run.succeed() == []
    assert len(json.loads(run.pointer.read_text())["files"]) <= 4
    run.pointer.write_text('{"version": 2}')
    with pytest.raises(NodeError, match="later version"):
        Run(volume, "refused", "0").read()
    run.pointer.unlink()
    assert Run(volume, "reset", "*/a.csv").succeed() == [0, 1]


def test_without_a_file_the_columns_are_the_last_ones(place):
    with pytest.raises(NodeError, match="no file matches"):
        Run(place, "early").read()
    assert Run(place, "allowed", allowEmpty=True, types={"n": "DATE"}).succeed() == []
    place.save("in/day=2027-01-01/a.csv", "n,price,unused\n1,1.50,7\n")
    (run := Run(place, "first", filenameColumn="file")).read(Demand.of(["n", "price", "day", "file"]))
    run.commit()
    place.remove("in/day=2027-01-01/a.csv")
    place.save("in/empty.csv", "")
    types = {"n": "BIGINT", "price": "DECIMAL(18,2)", "unused": '"NULL"', "day": "DATE", "file": "VARCHAR"}
    for name in ("second", "third"):
        result = (run := Run(place, name, filenameColumn="file")).read()
        assert (result.rows, list(result.types.items())) == ([], list(types.items()))
        run.commit()


def test_a_graph_moves_its_pointer_only_when_all_of_it_succeeds(volume, run_graph):
    nodes = [
        {"name": "drops", "read": {"path": "in", "incremental": True}, "parallelism": 2},
        {"name": "names", "read": {"path": "names.csv"}},
        {"name": "joined", "from": ["drops", "names"], "join": {"keys": ["n"]}},
        {"name": "save", "from": ["joined"], "write": {"path": "out.parquet"}},
        {"name": "last", "after": ["save"], "read": {"path": "gate.csv"}},
    ]

    def night():
        return run_graph({"nodes": nodes}, volume.data).phase, pq.read_table(volume.data / "out.parquet")

    volume.save("names.csv", "n,name\n1,one\n2,two\n")
    volume.save("in/b.csv", "n,price\n1,1.50\n")
    phase, first = night()
    assert (phase, first["name"].to_pylist()) == ("Failed", ["one"])
    volume.save("gate.csv", "open\n1\n")
    volume.save("in/a.csv", "n,price\n2,2.50\n")
    phase, second = night()
    assert (phase, sorted(second["name"].to_pylist())) == ("Succeeded", ["one", "two"])
    shutil.rmtree(volume.data / "in")
    assert night() == ("Succeeded", first.slice(0, 0))


@pytest.mark.parametrize(
    ("read", "spec", "said"),
    [
        ({"path": "in"}, {"maxConcurrentRuns": 2}, "maxConcurrentRuns must be 1"),
        ({"run": "other", "output": "rows"}, {}, "incremental does not go with run"),
        ({"database": {"urlEnv": "URL"}, "query": "SELECT 1"}, {}, "incremental does not go with database"),
    ],
)
def test_settings_that_would_miss_rows_are_refused(read, spec, said):
    with pytest.raises(ManifestError, match=said):
        compile_graph(
            validate(GraphSpec, {"nodes": [{"name": "a", "read": read | {"incremental": True}}]} | spec), {}, {}
        )
