"""Turns steps into views. Each is bound by itself, so that an error names its node even inside a fused stage."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

import duckdb

from graphfarm_drone import formats
from graphfarm_drone.ports import Inlet
from graphfarm_drone.stage import edges
from graphfarm_drone.stage.reads import scan
from graphfarm_drone.stage.steps import Step, StepError, on_behalf_of
from graphfarm_drone.stage.surveys import Verdicts, survey
from graphfarm_drone.stage.views import Columns, View, used
from graphfarm_drone.stage.wording import explain
from graphfarm_drone.workspace import Workspace
from graphfarm_nodes.base import SqlNode
from graphfarm_nodes.errors import NodeError
from graphfarm_nodes.query import HIDDEN, SHARED, Query, Relation, quote
from graphfarm_nodes.rounds.base import Context, SqlRound
from graphfarm_nodes.rounds.sources import Survey
from graphfarm_nodes.splitting import node_of
from graphfarm_nodes.types.read import Read

_MAY_COLLATE = re.compile(r"\bcollate\b", re.IGNORECASE)
_RARE = "wae"  # a collation that clashes with any other


@dataclass(frozen=True)
class Store:
    """Fills a temporary table."""

    node: str
    table: str
    rows: View


@dataclass(frozen=True)
class Refuse:
    """Fails a node if there are offending rows."""

    node: str
    problem: str
    rows: View


@dataclass(frozen=True)
class Ports:
    views: Mapping[str, View]
    shared: View | None = None  # if so, the views select from SHARED, which is not among their sources


class Binder:
    """Reads no records, but for those that a `read` must see to know its columns."""

    def __init__(self, steps: Sequence[Step], inlets: Mapping[tuple[str, int], Inlet], workspace: Workspace) -> None:
        self.preparations: list[Store | Refuse] = []  # to carry out in order, before any view is read
        self.rejects: dict[str, View] = {}
        self.streams: list[edges.Stream] = []
        self.verdicts: list[Verdicts] = []
        self.has_joins = False
        self._inlets, self._workspace = inlets, workspace
        self._numbers = count()
        self._bound: dict[str, View] = {}
        self._unordered = {source.node for step in steps if step.type.ignores_order for source in step.inputs}
        port_read = {source.node: source.port for step in steps for source in step.inputs}
        for step in steps[:-1]:
            [self._bound[step.name]] = self.ports(step, [port_read[step.name]]).views.values()

    def inputs(self, step: Step) -> list[View]:
        return [
            self._receive(step, position) if (step.name, position) in self._inlets else self._bound[source.node]
            for position, source in enumerate(step.inputs)
        ]

    def ports(self, step: Step, ports: Sequence[str]) -> Ports:
        inputs = self._surveyed(step, step.type) if isinstance(step.type, Read) else self.inputs(step)
        with on_behalf_of(step.name):
            return self.bind(step, self._query(step, inputs, ports), inputs, ports)

    def bind(self, step: Step, query: Query, inputs: Sequence[View], ports: Sequence[str]) -> Ports:
        self.has_joins |= len(inputs) > 1 and not query.in_turn
        to_store = {relation.table for relation in query.stored}
        if query.in_turn and step.name not in self._unordered:
            to_store |= {view.name for view in inputs if not view.is_stream}
        sources = [self._store(step, view) if view.name in to_store else view for view in inputs]
        stored = [view for view in sources if view.name in to_store]
        for guard in query.guards:
            self.preparations.append(Refuse(step.name, guard.problem, self._view(step, guard.sql, stored)))
        bound = self._bind_ports(step, query, sources, ports)
        if query.names:
            names = View(step.name, self._name(), query.names, {}, tuple(sources)).on_stand_ins()
            require_distinct(name for (name,) in self._workspace.db.execute(names).fetchall())
        return bound

    def _bind_ports(self, step: Step, query: Query, sources: Sequence[View], ports: Sequence[str]) -> Ports:
        if query.shared is None:
            return Ports({port: self._view(step, query.ports[port], sources) for port in ports})
        if len(ports) == 1:
            select = f"WITH {SHARED} AS NOT MATERIALIZED (\n{query.shared}\n)\n{query.ports[ports[0]]}"
            return Ports({ports[0]: self._view(step, f"FROM (\n{select}\n)", sources)})
        # DuckDB cannot see past the shared query, to leave out the columns that no port needs.
        shared = replace(self._view(step, query.shared, [self._pruned(step, view) for view in sources]), name=SHARED)
        views = {port: replace(self._view(step, query.ports[port], [shared]), sources=()) for port in ports}
        return Ports(views, shared)

    def _surveyed(self, step: Step, settings: Read) -> list[View]:
        """The rows that the survey of a partitioned read has for it, if every survey has its rows."""
        if not step.inputs:
            return []
        self.verdicts.append(Verdicts(step.name, settings, self._inlets[step.name, 0]))
        return [self._receive(step, 1)] if self.verdicts[-1].all_fit else []

    def _query(self, step: Step, inputs: Sequence[View], ports: Sequence[str]) -> Query:
        if isinstance(step.type, Read):
            if inputs:  # what its survey has read
                query = Query({"out": f"FROM {inputs[0].name}", "rejects": formats.no_rejects(self._workspace)})
            else:
                query, streams = scan(step, step.type, ports, self._workspace)
                self.streams += streams
            if "rejects" in query.ports:
                self.rejects[step.name] = View(step.name, self._name(), query.ports["rejects"], {})
            return query
        if isinstance(step.type, Survey):
            return survey(step, step.type.of, ports, self._workspace)
        foreign = (view for view, source in zip(inputs, step.inputs, strict=True) if _is_foreign(source.node, step))
        for name in (name for view in foreign for name in view.columns if name.lower().startswith(HIDDEN)):
            raise NodeError(f"it cannot take the column '{name}': names that start with {HIDDEN} are graphfarm's own")
        labels = [source.label for source in step.inputs]
        relations = [Relation(label, view.name, view.columns) for label, view in zip(labels, inputs, strict=True)]
        if isinstance(step.type, SqlRound):
            context = Context(step.partition.number, lambda select: self._view(step, select, inputs).columns)
            return Query({"out": step.type.select(relations, context)})
        assert isinstance(step.type, SqlNode)
        return step.type.query(relations, ports)

    def _view(self, step: Step, sql: str, sources: Sequence[View]) -> View:
        view = View(step.name, self._name(), sql, {}, tuple(sources))
        known = [name for source in sources for name in source.columns]
        view = replace(view, columns=describe(self._workspace.db, view.on_stand_ins(), known))
        if _MAY_COLLATE.search(sql):
            self._refuse_collations(view)
        return view

    def _refuse_collations(self, view: View) -> None:
        """Neither its type nor Arrow shows a column's collation, so it would reach only nodes of the same stage."""
        for name in (name for name, datatype in view.columns.items() if datatype == "VARCHAR"):
            try:
                self._workspace.db.sql(f"SELECT {quote(name)} = ('' COLLATE {_RARE}) FROM ({view.on_stand_ins()}\n)")
            except duckdb.BinderException:
                raise NodeError(
                    f"the column '{name}' cannot take its COLLATE to other nodes; write that where text is compared "
                    "or sorted, or use lower() or strip_accents()"
                ) from None

    def _receive(self, step: Step, position: int) -> View:
        reader, table = self._inlets[step.name, position].open(), self._name()
        self.streams.append(edges.Stream(reader.schema, reader, 0 if isinstance(step.type, Read) else position))
        try:
            self._workspace.db.register(table, self.streams[-1])
            columns = edges.declared_columns(reader.schema) or self._workspace.columns(f"FROM {table}")
        except duckdb.Error as error:
            types = ", ".join(f"{field.name}: {field.type}" for field in reader.schema)
            label = step.inputs[position].label
            raise StepError(step.name, f"'{label}' gives a type that SQL lacks: {explain(error)}, in {types}") from None
        select = f"SELECT {edges.unpacking(columns, reader.schema)} FROM {table}"
        return View(None, self._name(), select, columns, is_stream=True)

    def _store(self, step: Step, view: View) -> View:
        table = self._name()
        self.preparations.append(Store(step.name, table, self._pruned(step, view)))
        return View(None, view.name, f"FROM {table}", view.columns)

    def _pruned(self, step: Step, view: View) -> View:
        """Stands in for an input of `step`, under the same name."""
        whole = replace(view, name=self._name())
        select = f"SELECT {used(view.columns, step.type.needs(step.demand))} FROM {whole.name}"
        return View(None, view.name, select, view.columns, (whole,))

    def _name(self) -> str:
        return f"{HIDDEN}{next(self._numbers)}"


def describe(db: duckdb.DuckDBPyConnection, select: str, known: Iterable[str]) -> Columns:
    """The columns of a user's SELECT. `known` are those that it could have meant."""
    try:
        relation = db.sql(select)
    except duckdb.BinderException as error:
        raise NodeError(explain(error, known)) from None
    require_distinct(relation.columns)
    return dict(zip(relation.columns, map(str, relation.types), strict=True))


def _is_foreign(producer: str, step: Step) -> bool:
    """Only the rounds of one node may hand each other hidden columns."""
    return node_of(producer) != node_of(step.name)


def require_distinct(names: Iterable[str]) -> None:
    """DuckDB would rename the second of two, and letter case does not tell them apart."""
    for name, times in Counter(name.lower() for name in names).items():
        if times > 1:
            raise NodeError(f"its result has {times} columns named '{name}'; give each a name of its own")
