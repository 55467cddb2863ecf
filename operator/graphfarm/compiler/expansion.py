"""Resolves every name in a Graph, and replaces composites by their nodes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from posixpath import normpath

from graphfarm.api.graph import MOST_NODES, GraphSpec, Node
from graphfarm.api.problems import ManifestError, Place, Problem
from graphfarm.compiler import parameters
from graphfarm.compiler.ordering import CycleError, dependencies_first
from graphfarm.compiler.plan import Overrides, Source, Step
from graphfarm_nodes.base import NodeType
from graphfarm_nodes.demand import EVERYTHING
from graphfarm_nodes.errors import NodeError, did_you_mean
from graphfarm_nodes.rounds.records import Keep
from graphfarm_nodes.types.use import Use
from graphfarm_nodes.types.write import Write

Library = Mapping[str, GraphSpec]
Ports = dict[str, tuple[str, str]]  # a node's ports, each as a step and its port

_DEEPEST_NESTING = 32


class MissingGraphError(ManifestError):
    """A composite is not in the library. On a cluster, it may yet be applied."""


def expand(graph: GraphSpec, values: Mapping[str, str], library: Library) -> list[Step]:
    """A composite that is checked by itself gets made-up inputs, which name no step."""
    scope = _Scope(graph, values, library)
    scope.expand([Source("", "out", name) for name in graph.inputs])
    return scope.steps


@dataclass
class _Scope:
    """One Graph: the outermost, or a composite at one place where it is used."""

    graph: GraphSpec
    values: Mapping[str, str]
    library: Library
    steps: list[Step] = field(default_factory=list)  # shared by all scopes
    targets: dict[str, str] = field(default_factory=dict)  # shared by all scopes: who writes each path
    trail: tuple[str, ...] = ()  # the composites around this one, and itself
    prefix: str = ""
    after: frozenset[str] = frozenset()
    overrides: Overrides = field(default_factory=Overrides)
    ports: dict[str, Ports] = field(init=False, default_factory=dict)
    members: dict[str, list[str]] = field(init=False, default_factory=dict)  # the steps that each node became

    def expand(self, inputs: Sequence[Source]) -> Ports:
        for name, source in zip(self.graph.inputs, inputs, strict=True):
            self.ports[name] = {"out": (source.node, source.port)}
        for index in self._order():
            node, first = self.graph.nodes[index], len(self.steps)
            try:
                self.ports[node.name] = self._expand_node(node, ("spec", "nodes", index))
                if node.keep:
                    self._keep(node, ("spec", "nodes", index, "keep"))
            except ManifestError as error:
                located = (problem if problem.node else self._locate(problem, node) for problem in error.problems)
                raise type(error)(*located) from None
            self.members[node.name] = [step.name for step in self.steps[first:]]
        outputs: Ports = {}
        for index, output in enumerate(self.graph.outputs):
            if output.name in outputs:
                raise _error(("spec", "outputs", index), f"there is already an output '{output.name}'")
            source = self._source(output.from_, ("spec", "outputs", index, "from"))
            outputs[output.name] = (source.node, source.port)
        return outputs

    def _locate(self, problem: Problem, node: Node) -> Problem:
        return replace(problem, node=self.prefix + node.name, graph=problem.graph or next(reversed(self.trail), None))

    def _order(self) -> list[int]:
        nodes, indexes = self.graph.nodes, dict[str, int]()
        taken = {name.lower() for name in self.graph.inputs}

        def error(index: int, place: Place, message: str) -> ManifestError:
            return ManifestError(self._locate(Problem(("spec", "nodes", index, *place), message), nodes[index]))

        for index, node in enumerate(nodes):
            if node.name.lower() in taken:
                raise error(index, ("name",), f"the name '{node.name}' is already taken")
            taken.add(node.name.lower())
            indexes[node.name] = index

        def dependencies(index: int) -> Iterator[int]:
            for key, references in (("from", nodes[index].from_), ("after", nodes[index].after)):
                for position, reference in enumerate(references):
                    name = reference.partition(".")[0] if key == "from" else reference
                    if name in indexes:
                        yield indexes[name]
                    elif key == "after" or name not in self.graph.inputs:
                        others = [*(indexes.keys() - {nodes[index].name}), *self.graph.inputs]
                        raise error(
                            index, (key, position), f"unknown node '{name}'{did_you_mean(name, sorted(others))}"
                        )

        try:
            return dependencies_first(range(len(nodes)), dependencies)
        except CycleError as cycle:
            names = " -> ".join(nodes[index].name for index in reversed(cycle.members))
            raise error(cycle.members[0], (), f"these nodes wait for each other in a cycle: {names}") from None

    def _expand_node(self, node: Node, place: Place) -> Ports:
        type_place = (*place, node.type.type_name())
        settings = parameters.fill(node.type, self.values, type_place)
        inputs = [self._source(reference, (*place, "from", at)) for at, reference in enumerate(node.from_)]
        after = self.after.union(*(self.members[name] for name in node.after))
        overrides = _inherit(Overrides(node.transport, node.drone, node.retries, node.timeout), self.overrides)
        name = self.prefix + node.name
        _check_parallelism(node, settings, place)
        if isinstance(settings, Use):
            inner = self._enter(settings, type_place, name, after, overrides)
            _require_inputs(f"'{settings.graph}'", (len(inner.graph.inputs),) * 2, len(inputs), place)
            return inner.expand(inputs)
        _require_inputs(settings.type_name(), settings.inputs, len(inputs), place)
        self._check(name, settings, node.from_, type_place)
        partitioning = node.parallelism or 1, tuple(node.partition_by)
        self.steps.append(Step(name, settings, tuple(inputs), after, overrides, self.values, *partitioning))
        return {port: (name, port) for port in settings.ports}

    def _keep(self, node: Node, place: Place) -> None:
        if not self.ports[node.name]:
            raise _error(place, "it has no output to keep")
        overrides = _inherit(Overrides(drone=node.drone), self.overrides)
        for name, (step, port) in self.ports[node.name].items():
            keep, source = Keep(output=f"{self.prefix}{node.name}.{name}"), Source(step, port, node.name)
            if step:  # a composite that is checked by itself may pass on a made-up input
                self.steps.append(Step(f"{step}:keep:{keep.output}", keep, (source,), frozenset(), overrides, {}))

    def _check(self, name: str, settings: NodeType, labels: Sequence[str], place: Place) -> None:
        if len(self.steps) >= MOST_NODES:
            raise _error(place, f"with its composites expanded, the graph has more than {MOST_NODES:,} nodes")
        try:
            settings.needs(EVERYTHING)
            settings.check_inputs(labels)
        except NodeError as error:
            raise _error(place, str(error)) from None
        path = getattr(settings, "path", "") if settings.is_sink else ""
        if path and (other := self.targets.setdefault(normpath(path), name)) != name:
            raise _error((*place, "path"), f"node '{other}' also writes '{path}'; one would replace the other")

    def _enter(self, use: Use, place: Place, name: str, after: frozenset[str], overrides: Overrides) -> "_Scope":
        trail = (*self.trail, use.graph)
        if use.graph in self.trail:
            raise _error(place, f"a composite cannot use itself: {' -> '.join(trail)}")
        if len(trail) > _DEEPEST_NESTING:
            raise _error(place, f"composites nest more than {_DEEPEST_NESTING} deep")
        if use.graph not in self.library:
            message = f"unknown Graph '{use.graph}'{did_you_mean(use.graph, self.library)}"
            raise MissingGraphError(Problem((*place, "graph"), message))
        graph = self.library[use.graph]
        unknowns = [value for value in self.values.values() if isinstance(value, parameters.Unknown)]
        given = {
            key: parameters.Unknown(value) if any(unknown in value for unknown in unknowns) else value
            for key, value in use.parameters.items()
        }
        if "drone" in graph.model_fields_set:
            overrides = _inherit(overrides, Overrides(drone=graph.drone))
        values = parameters.resolve(graph, given, (*place, "parameters"))
        return replace(
            self, graph=graph, values=values, trail=trail, prefix=f"{name}/", after=after, overrides=overrides
        )

    def _source(self, reference: str, place: Place) -> Source:
        name, dot, port = reference.partition(".")
        if name not in self.ports:
            raise _error(place, f"unknown node '{name}'{did_you_mean(name, self.ports)}")
        if not (ports := self.ports[name]):
            raise _error(place, f"'{name}' has no output to read; to wait for it, list it under after")
        if dot and port not in ports:
            raise _error(place, f"'{name}' has no port '{port}'{did_you_mean(port, ports)}")
        return Source(*ports[port or next(iter(ports))], label=reference)


def _error(place: Place, message: str) -> ManifestError:
    return ManifestError(Problem(place, message))


def _check_parallelism(node: Node, settings: NodeType, place: Place) -> None:
    if node.partition_by and not settings.is_custom:
        hint = "; to write a folder for each value, put it under write" if isinstance(settings, Write) else ""
        raise _error((*place, "partitionBy"), f"partitionBy is for python and exec nodes{hint}")
    if node.partition_by and not node.parallelism:
        raise _error((*place, "partitionBy"), "partitionBy needs parallelism")
    try:
        if not node.parallelism:
            settings.check_whole()
        elif settings.is_custom and not node.from_:
            raise NodeError("it has no input to share out, so each partition would give the same rows")
        else:
            settings.split()
    except NodeError as error:
        if node.parallelism:
            raise _error((*place, "parallelism"), f"it cannot run in partitions: {error}") from None
        raise _error((*place, settings.type_name()), str(error)) from None


def _inherit(own: Overrides, outer: Overrides) -> Overrides:
    return Overrides(
        transport=own.transport or outer.transport,
        drone=own.drone.over(outer.drone) if own.drone and outer.drone else own.drone or outer.drone,
        retries=outer.retries if own.retries is None else own.retries,
        timeout=own.timeout or outer.timeout,
    )


def _require_inputs(what: str, bounds: tuple[int, int | None], count: int, place: Place) -> None:
    fewest, most = bounds
    if count < fewest or (most is not None and count > most):
        wanted = f"at least {fewest}" if most is None else f"{fewest}" if fewest == most else f"at most {most}"
        noun = "input" if (most or fewest) == 1 else "inputs"
        raise _error((*place, "from"), f"{what} takes {wanted} {noun}, but from lists {count}")
