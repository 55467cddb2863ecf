"""Three dependent submissions from Python, from composing the first until the last one's rows are here."""

import graphfarm as gf
from benchmarks.measuring import Scoreboard, verdict
from tests.cluster.python_api import place_of


def submit_three(place, farm):
    references = []
    for step in range(3):
        graph = gf.Graph(f"chain-{step}", volume={"claimName": "data"}, farm=farm)
        source = references[-1] if references else graph.sql(query="SELECT range AS id FROM range(1000)")
        references.extend(graph.submit(graph.derive(source, ["id + 1 AS id"]), to=place))
    return references


def chain(kubectl, rounds):
    board, place = Scoreboard("A chain of three submissions, from Python"), place_of(kubectl.space)
    kubectl.cool_down()
    farm = kubectl.keep_warm()
    for name in ("cold", *["warm"] * 3 * rounds):
        with board.timing(name):
            references = submit_three(place, farm)
            table = references[-1].resolve()
        assert table["id"].to_pylist() == list(range(3, 1003))
    kubectl.space.kubectl("delete", "graphs,graphruns", "--all")
    board.show()
    verdict("seconds, on a warm farm", board["warm"], at_most=1)
