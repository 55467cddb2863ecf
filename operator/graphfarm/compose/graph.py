"""A Graph under construction."""

import os
import secrets
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from typing import Any, Unpack

from graphfarm.api.graph import MOST_NODES, GraphSpec
from graphfarm.api.problems import validate
from graphfarm.api.run import GraphRunSpec
from graphfarm.compiler import compile_graph
from graphfarm.compiler.expansion import MissingGraphError
from graphfarm.compiler.snapshots import Library
from graphfarm.compose.checks import Object, check_fields, check_node
from graphfarm.compose.dumping import dump, manifest
from graphfarm.compose.errors import GraphError, in_python_terms
from graphfarm.compose.functions import code_of
from graphfarm.compose.methods import by_alias, plain, require_known
from graphfarm.compose.outputs import Node, Output
from graphfarm.compose.runs import Place, Reference, Run, Submission
from graphfarm.compose.signatures import GraphFields, NodeMethods
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.types.python import Python
from graphfarm_nodes.types.use import Use


class Graph(NodeMethods):
    """Has a method for each node type, which adds a node and returns its output. A call that raises adds nothing."""

    def __init__(
        self,
        name: str | None = None,
        *,
        parameters: Mapping[str, str | None] | None = None,
        **fields: Unpack[GraphFields],
    ) -> None:
        """`parameters` maps each name to its default, or to None if every run must give a value."""
        require_known("Graph", fields, ["name", "parameters", *GraphFields.__annotations__])
        self.name, self._is_named = name or f"graph-{secrets.token_hex(5)}", bool(name)
        self._fields = by_alias(fields, GraphSpec.model_fields)
        if parameters:
            self._fields["parameters"] = [{"name": key, "default": value} for key, value in _dict(parameters).items()]
        self._fields = plain(self._fields)
        with in_python_terms():
            validate(GraphRunSpec, {"graph": self.name})
            self._checked = check_fields(self._fields)
        if self._checked.schedule and not name:
            raise GraphError("a Graph with a schedule needs a name")
        self._nodes: list[Object] = []
        self._names: set[str] = set()  # in lower case
        self._counts = Counter[str]()  # of the names that were made up
        self._kept: list[Output] = []
        self._composites: dict[str, Object] = {}
        self._taken: dict[Reference, Output] = {}

    def __repr__(self) -> str:
        return f"<Graph '{self.name}' of {len(self._nodes)} nodes>"

    def take(self, reference: Reference, name: str | None = None) -> Output:
        """Adds a `read` of another run's output. Passing a reference to a node does the same."""
        if not isinstance(reference, Reference):
            raise GraphError(f"take needs a reference, such as run[output], not a {type(reference).__name__}")
        if reference not in self._taken or name:
            self._taken[reference] = self.read(run=reference.run.name, output=reference.output, name=name)
        return self._taken[reference]

    def input(self, name: str) -> Output:
        """Makes it a composite, which `use` gives its inputs in this order."""
        self._require_free(name)
        self._declare("inputs", name)
        self._names.add(name.lower())
        return Output(self, name, ("out",))

    def output(self, name: str, source: Output) -> None:
        """Gives a port to the node that uses it. The first is the default."""
        self._declare("outputs", {"name": name, "from": self._own(source).label})

    def manifest(self) -> dict[str, Any]:
        """The Graph resource."""
        specs = self._specs()
        with in_python_terms(), suppress(MissingGraphError):  # it may be on the cluster
            compile_graph((library := Library(specs))[self.name], None, library)
        return manifest(self.name, specs[self.name])

    def to_yaml(self) -> str:
        """For `kubectl apply` or `graphfarm run`: the composites that it uses, and itself."""
        return dump([*(manifest(name, spec) for name, spec in self._composites.items()), self.manifest()])

    def run(
        self, *outputs: Output, parameters: Mapping[str, str] | None = None, data: str | os.PathLike[str] | None = None
    ) -> Run:
        """Runs it on this machine, and waits. `data` is by default that of the runs it reads, or else this folder."""
        from graphfarm.compose.here import Local  # composing needs neither gRPC nor Kubernetes

        read = next((each.run.place for each in self._taken if isinstance(each.run.place, Local)), None)
        run = self.submit(*outputs, parameters=parameters, to=Local(data) if data else read or Local())
        try:
            return run.wait()
        except KeyboardInterrupt:
            run.delete()
            raise

    def submit(self, *outputs: Output, parameters: Mapping[str, str] | None = None, to: Place | None = None) -> Run:
        """Starts a run that keeps `outputs`, and returns. `to` is by default where the runs it reads are."""
        if self._fields.get("inputs"):
            raise GraphError(f"Graph '{self.name}' has inputs, so only a use node can run it")
        specs, asked = self._specs(), {self._own(output).name for output in outputs}
        for node in specs[self.name]["nodes"]:
            if node["name"] in asked:
                node["keep"] = True
        sources = list(dict.fromkeys(reference.run for reference in self._taken))
        place = _place_for(sources, to)
        with in_python_terms():
            values = validate(GraphRunSpec, {"graph": self.name, "parameters": _dict(parameters or {})}).parameters
            return place._start(Submission(self.name, specs, values, outputs, [*outputs, *self._kept]), sources)

    def _add(
        self, model: type[NodeType], inputs: Sequence[object], settings: Object, fields: Object, handle: type[Node]
    ) -> Node:
        before = len(self._nodes), self._counts.copy()
        try:
            return self._add_node(model, inputs, settings, fields, handle)
        except GraphError:  # the reads of its references go too
            self._names -= {node["name"].lower() for node in self._nodes[before[0] :]}
            self._taken = {key: read for key, read in self._taken.items() if read.name.lower() in self._names}
            self._nodes, self._counts = self._nodes[: before[0]], before[1]
            raise

    def _add_node(
        self, model: type[NodeType], inputs: Sequence[object], settings: Object, fields: Object, handle: type[Node]
    ) -> Node:
        sources = [self.take(each) if isinstance(each, Reference) else self._own(each) for each in inputs]
        if len(self._nodes) >= MOST_NODES:
            raise GraphError(f"a Graph has at most {MOST_NODES:,} nodes")
        name = fields.pop("name") if "name" in fields else self._make_up_name(model.type_name())
        self._require_free(name)
        if "after" in fields:
            fields["after"] = self._names_of(fields["after"])
        if model is Python and not isinstance(settings.get("function", ""), str) and "code" not in settings:
            settings["code"] = code_of(settings.pop("function"), len(sources))
        composites = self._composites
        if model is Use and isinstance(composite := settings.get("graph"), Graph):
            composites, settings["graph"] = self._with_composite(composite), composite.name
        links = {"from": [source.label for source in sources]} if sources else {}
        node = plain({"name": name} | links) | {model.type_name(): plain(settings)} | plain(fields)
        with in_python_terms():
            checked = check_node(node, self._checked, composites)
        if checked.has_pointer and not self._is_named:
            raise GraphError(f"node '{name}' remembers its progress under the Graph's name, so the Graph needs one")
        self._nodes.append(node)
        self._names.add(name.lower())
        self._composites = composites
        if (ports := self._ports(checked)) == () or not issubclass(handle, Output):
            return Node(self, name)
        output = handle(self, name, ports)
        if node.get("keep"):
            self._kept.append(output)
        return output

    def _ports(self, settings: NodeType) -> tuple[str, ...] | None:
        if not isinstance(settings, Use):
            return tuple(settings.ports)
        spec = self._composites.get(settings.graph)
        return tuple(output["name"] for output in spec.get("outputs", ())) if spec else None

    def _with_composite(self, composite: "Graph") -> dict[str, Object]:
        specs = composite._specs()
        for name, spec in specs.items():
            if name == self.name or self._composites.get(name, spec) != spec:
                raise GraphError(f"there would be two different Graphs named '{name}'")
        return self._composites | specs

    def _specs(self) -> dict[str, Object]:
        if not self._nodes:
            raise GraphError(f"Graph '{self.name}' has no nodes")
        # Spelt out, since `kubectl apply` would not remove the `Manual` that submitting sets.
        trigger = {} if self._fields.get("inputs") else {"trigger": self._checked.trigger}
        return deepcopy(self._composites | {self.name: trigger | self._fields | {"nodes": self._nodes}})

    def _declare(self, key: str, item: object) -> None:
        fields = self._fields | plain({key: [*self._fields.get(key, ()), item]})
        with in_python_terms():
            check_fields(fields)
        self._fields = fields

    def _make_up_name(self, kind: str) -> str:
        while True:
            self._counts[kind] += 1
            if (name := f"{kind}-{self._counts[kind]}") not in self._names:
                return name

    def _require_free(self, name: object) -> None:
        if str(name).lower() in self._names:
            raise GraphError(f"the name '{name}' is already taken")

    def _names_of(self, nodes: object) -> list[str]:
        if not isinstance(nodes, list | tuple) or not all(isinstance(node, Node) for node in nodes):
            raise GraphError("after takes a list of nodes, as the Graph's methods return them")
        for node in nodes:
            self._require_own(node)
        return [node.name for node in nodes]

    def _own(self, source: object) -> Output:
        if isinstance(source, Run):
            raise GraphError("expected an output, not a whole run; run[output] gives a reference to one")
        if not isinstance(source, Node):
            hint = "; give settings by keyword" if isinstance(source, str) or callable(source) else ""
            raise GraphError(f"expected the output of a node, not a {type(source).__name__}{hint}")
        self._require_own(source)
        if not isinstance(source, Output):
            raise GraphError(f"node '{source.name}' has no output; to wait for it, list it under after")
        return source

    def _require_own(self, node: Node) -> None:
        if node._graph is not self:
            raise GraphError(f"node '{node.name}' is in another Graph; run or submit that, and pass its reference")


def _dict(parameters: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(parameters, Mapping):
        raise GraphError("parameters takes a dict from name to value")
    return dict(parameters)


def _place_for(sources: Sequence[Run], place: Place | None) -> Place:
    if place is None and not sources:
        from graphfarm.compose.remote import Cluster  # composing needs neither gRPC nor Kubernetes

        return Cluster()
    place = place or sources[0].place
    if not isinstance(place, Place):
        raise GraphError(f"to takes a Cluster or a Local, not a {type(place).__name__}")
    for source in sources:
        source._require_present()
        if source.place != place:
            raise GraphError(f"it reads run '{source.name}' on {source.place}, and so cannot run on {place}")
    return place
