"""Plans, jobs and farms in a few words."""

from graphfarm.api.farm import FarmSpec
from graphfarm.api.graph import GraphSpec
from graphfarm.api.problems import validate
from graphfarm.compiler import compile_graph
from graphfarm.scheduler.facts import Job, Pool


def node(name, *inputs, kind=None, **settings):
    """A source, or a node that passes its inputs on. Nodes of different `kind` need different drones."""
    if kind:
        settings["drone"] = {"image": kind}
    if not settings.keys() & {"read", "write", "merge", "notify"}:
        settings |= (
            {"union": {}} if len(inputs) > 1 else {"head": {"rows": 1}} if inputs else {"read": {"path": "a.csv"}}
        )
    return {"name": name, **({"from": list(inputs)} if inputs else {}), **settings}


def sink(name, source, path=None, **settings):
    return node(name, source, write={"path": path or f"{name}.csv"}, **settings)


def plan(*nodes, **settings):
    """Each node is a stage of its own."""
    spec = {"volume": {"claimName": "data"}, "fuse": False, "nodes": list(nodes), **settings}
    return compile_graph(validate(GraphSpec, spec), {}, {})


def parallel(count, **settings):
    return plan(*(node(f"n{index}") for index in range(count)), **settings)


def job(name, plan, *, namespace="team", farm="default", graph=None, claim=None, created_at=0.0, **settings):
    """`claim` names a volume that only one server can mount at a time."""
    claims = frozenset([f"{namespace}/{claim}"] if claim else [])
    pools = {key: Pool(f"{namespace}/{farm}/{claim}/{key}", kind.drone, claims) for key, kind in plan.kinds.items()}
    return Job(name, namespace, name, graph or name, plan, pools, farm, created_at, claim or "data", **settings)


def farm(threads, **settings):
    """`threads` is a number for every server, a number for each by name, or a list of rules."""
    if isinstance(threads, int):
        threads = [{"selector": {}, "threads": threads}]
    elif isinstance(threads, dict):
        threads = [{"name": name, "threads": count} for name, count in threads.items()]
    return validate(FarmSpec, {"servers": threads, **settings})


def chain(count, **settings):
    return plan(node("n0"), *(node(f"n{index}", f"n{index - 1}") for index in range(1, count)), **settings)


def of_kinds(count):
    """A chain in which each node needs its own kind of drone."""
    return plan(*(node(f"n{i}", *[f"n{i - 1}"][:i], kind=f"kind{i}") for i in range(count)))
