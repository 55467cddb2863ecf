"""Generated from the models by `make generate`."""
# mypy: disable-error-code="empty-body"

from collections.abc import Callable, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Required, TypedDict

from graphfarm.compose.methods import Placeholder, adds_node
from graphfarm.compose.outputs import Node, Output
from graphfarm.compose.runs import Reference

if TYPE_CHECKING:
    from graphfarm.compose.graph import Graph

Input = Output | Reference


class ResourcesDict(TypedDict, total=False):
    requests: dict[str, str | int | float]
    """What a server must have free, as in a pod."""
    limits: dict[str, str | int | float]
    """The most a drone may use. Queries spill to stay within it."""


class KeySourceDict(TypedDict, total=False):
    name: Required[str]
    """Its name, in the Graph's namespace."""
    optional: bool
    """Whether the drone may start without it."""
    key: Required[str]
    """The key that holds the value."""


class ValueSourceDict(TypedDict, total=False):
    secretKeyRef: KeySourceDict
    """A key of a Secret."""
    configMapKeyRef: KeySourceDict
    """A key of a ConfigMap."""


class VariableDict(TypedDict, total=False):
    name: Required[str]
    """The variable's name."""
    value: str
    """Its value, as in a pod."""
    valueFrom: ValueSourceDict
    """Where its value comes from."""


class SourceDict(TypedDict, total=False):
    name: Required[str]
    """Its name, in the Graph's namespace."""
    optional: bool
    """Whether the drone may start without it."""


class VariablesDict(TypedDict, total=False):
    prefix: str
    """Put before each name."""
    secretRef: SourceDict
    """A Secret whose keys become variables."""
    configMapRef: SourceDict
    """A ConfigMap whose keys become variables."""


class ReferenceDict(TypedDict, total=False):
    name: Required[str]
    """Its name, in the Graph's namespace."""


class TolerationDict(TypedDict, total=False):
    key: str
    """The taint's key; none matches all."""
    operator: Literal["Equal", "Exists"]
    """Whether the value must match too."""
    value: str
    """The taint's value."""
    effect: Literal["NoSchedule", "PreferNoSchedule", "NoExecute"]
    """None matches all."""
    tolerationSeconds: int
    """How long a NoExecute taint is tolerated."""


class MountDict(TypedDict, total=False):
    path: Required[str]
    """Where it appears in the drone: an absolute path."""
    claimName: str
    """A PersistentVolumeClaim to mount."""
    configMap: str
    """A ConfigMap to mount."""
    secret: str
    """A Secret to mount."""
    readOnly: bool
    """Whether a claim is mounted read-only."""


class DroneDict(TypedDict, total=False):
    image: str
    """graphfarm's image, or one built on it."""
    resources: ResourcesDict
    """CPU and memory of each drone."""
    spoolLimit: str | int | float
    """The most that a drone holds on its disk for its readers."""
    env: list[VariableDict]
    """Environment variables, as in a pod."""
    envFrom: list[VariablesDict]
    """Secrets and ConfigMaps to take variables from, as in a pod."""
    serviceAccountName: str
    """Its API token is never mounted."""
    imagePullSecrets: list[ReferenceDict]
    """Secrets for pulling the images."""
    tolerations: list[TolerationDict]
    """Taints of servers that drones may run on."""
    nodeSelector: dict[str, str]
    """Labels that a server must have."""
    mounts: list[MountDict]
    """Further claims, ConfigMaps and Secrets."""


class DiffPorts(Output):
    changed: Output
    same: Output
    left: Output
    right: Output


class DistinctPorts(Output):
    out: Output
    duplicates: Output


class FilterPorts(Output):
    out: Output
    rejects: Output


class MergePorts(Output):
    changes: Output


class DatabaseDict(TypedDict, total=False):
    urlEnv: Required[str]
    """The environment variable that holds its URL, such as `postgresql://user:password@host/name`."""


class ReadPorts(Output):
    out: Output
    rejects: Output


class XrefPorts(Output):
    match: Output
    left: Output
    right: Output


class VolumeDict(TypedDict, total=False):
    claimName: Required[str]
    """A PersistentVolumeClaim in the Graph's namespace."""


class TickParameterDict(TypedDict, total=False):
    name: Required[str]
    """One of the Graph's parameters."""
    daysBefore: int
    """Calendar days before the tick: 1 is yesterday."""
    format: str
    """How it is spelt, as for `strftime`."""


class ScheduleDict(TypedDict, total=False):
    cron: Required[str]
    """Minute, hour, day, month and weekday, such as `30 2 * * *`."""
    timeZone: str
    """Of `cron` and the parameters, such as `Europe/Berlin`."""
    suspend: bool
    """Skips ticks. They are not made up afterwards."""
    parameters: list[TickParameterDict]
    """Values taken from the date of each tick."""


class HistoryDict(TypedDict, total=False):
    succeeded: int
    """Runs that succeeded."""
    failed: int
    """Runs that failed or were cancelled."""


class GraphFields(TypedDict, total=False):
    volume: VolumeDict
    """Where relative paths start."""
    trigger: Literal["OnApply", "Manual"]
    """`Manual` runs only through a GraphRun."""
    schedule: ScheduleDict
    """Starts one run at each tick, and none on apply."""
    farm: str
    """The Farm that it runs on."""
    threads: int
    """The most drones at once. The Farm's cap applies too."""
    priority: int
    """Higher goes first. A run gains one for each minute that it waits."""
    transport: Literal["Stream", "Volume"]
    """`Stream` passes records over gRPC and needs no shared storage. `Volume` passes them as files on the
    volume, each stage finishing before the next starts, which makes each a checkpoint.
    """
    fuse: bool
    """`false` makes every node a stage of its own, with its own row count."""
    drone: DroneDict
    """Merged over the chart's."""
    retries: int
    """Further attempts after a node's own failure. Lost pods are retried apart from this."""
    timeout: str
    """How long one attempt at a stage may take, such as `30m`."""
    on_failure: Literal["Stop", "Continue"]
    """`Continue` lets regions that do not depend on the failed one finish."""
    max_concurrent_runs: int
    """Further runs of this Graph queue in order."""
    history: HistoryDict
    """How many finished runs it keeps of those that it started."""


class NodeMethods:
    @adds_node
    def aggregate(
        self,
        source: Input,
        /,
        by: list[str] | None = None,
        *,
        columns: list[str],
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Gives one row for each group, in no particular order. Without `by`, it gives one row for the whole input.

        by: What to group by: a column name or `expression AS name` each.
        columns: `aggregate AS name` each.
        """

    @adds_node
    def check(
        self,
        source: Input,
        /,
        rules: list[str] | None = None,
        *,
        unique: list[str] | None = None,
        min_rows: int | Placeholder | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Passes on its input unchanged, once all of it has proved to be as expected.

        Otherwise it shows the first offending rows and fails its region, so that nothing in the region is
        published.

        rules: SQL conditions that must be true, not false or null, for each row.
        unique: Columns in which no two rows may all agree. Two nulls agree.
        min_rows: The fewest rows that it accepts.
        """

    @adds_node
    def derive(
        self,
        source: Input,
        /,
        columns: list[str],
        *,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Adds columns to each row. One that has the name of an existing column replaces it, in its place.

        columns: `expression AS name` each. Later ones may use earlier ones.
        """

    @adds_node
    def diff(
        self,
        left: Input,
        right: Input,
        /,
        keys: list[str],
        *,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> DiffPorts:
        """Compares two inputs field by field, in no particular order. A key that either has twice is an error.

        It compares the columns that both inputs have. Two nulls are the same, and so are `1.5` and `1.50`; text
        against a number or date is compared as text. `changed` has one row for each field that differs: the
        keys, `field`, and `left_value` and `right_value` as text. `same` has the rows of the first input that
        agree with their partner. `left` and `right` have the rows of each input that found none.

        keys: Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.
        """

    @adds_node
    def distinct(
        self,
        source: Input,
        /,
        keys: list[str] | None = None,
        *,
        prefer: list[str] | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> DistinctPorts:
        """Keeps one row for each key, and sends the others to `duplicates`. Both keep their order. Two nulls are
        equal.

        keys: The columns that make two rows the same. By default, all.
        prefer: A sort order that puts the row to keep first. By default, and in a tie, the earliest is kept.
        """

    @adds_node
    def exec(
        self,
        *inputs: Input,
        command: list[str],
        format: Literal["csv", "jsonl", "arrow"] | Placeholder | None = None,
        types: dict[str, str] | None = None,
        image: str | None = None,
        run_as_user: int | Placeholder | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        partition_by: list[str] | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Runs any program, without a shell. A non-zero exit fails the node and shows the end of its standard
        error.

        The program gets its input on standard input and gives its records on standard output. If `command` has
        `${input}` or `${output}`, that is the path of a file to use instead. The records pass through files on
        the drone's disk either way, and the result is read as by `read`. If it is empty, it has the columns of
        the input.

        With `image`, the program runs in a second container of the drone's pod, which needs neither Python nor a
        shell. `graphfarm run` has no containers, and runs the command on the host.

        command: The program and its arguments.
        format: Of the records in both directions. `csv` has commas and a header; `arrow` is IPC.
        types: DuckDB types by column name, for the program's result.
        image: A container image that has the program.
        run_as_user: The user that runs it in `image`. It cannot be root.
        """

    @adds_node
    def filter(
        self,
        source: Input,
        /,
        where: str,
        *,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> FilterPorts:
        """Passes on the rows for which a condition is true. Those for which it is false or null go to `rejects`.

        where: A SQL condition.
        """

    @adds_node
    def head(
        self,
        source: Input,
        /,
        rows: int | Placeholder,
        *,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Passes on the first rows. After a `sort`, that is a top-N query, which does not sort the rest.

        rows: How many.
        """

    @adds_node
    def join(
        self,
        left: Input,
        right: Input,
        /,
        keys: list[str] | None = None,
        *,
        broadcast: bool | Placeholder | None = None,
        type: Literal["inner", "left", "right", "full", "semi", "anti", "cross"] | Placeholder | None = None,
        where: str | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Pairs the rows of two inputs, in no particular order.

        A key that has the same name on both sides comes out once. Any other column of the second input whose
        name is taken gets the suffix `_right`. A text key against a number key is an error. If both inputs are
        large and come from other stages, list the smaller one second: that one is held in memory, or on disk
        past the drone's limit.

        keys: Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.
        broadcast: With `parallelism`: each partition gets all of the second input, and the first is not
            shuffled. For a second input that is small.
        type: `semi` and `anti` give the rows of the first input that have a partner, or have none.
        where: A further condition for two rows to be a pair, written with the names of the result.
        """

    @adds_node
    def lookup(
        self,
        left: Input,
        right: Input,
        /,
        keys: list[str],
        *,
        broadcast: bool | Placeholder | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Adds the columns of the second input to each row of the first, or nulls where it has no such key.

        Exactly one row comes out for each row of the first input, in its order. A key that the second input has
        twice is an error. Columns are named as by `join`.

        keys: Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.
        broadcast: With `parallelism`: each partition gets all of the second input, and the first is not
            shuffled. For a second input that is small.
        """

    @adds_node
    def merge(
        self,
        source: Input,
        /,
        path: str | PathLike[str],
        *,
        keys: list[str],
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> MergePorts:
        """Upserts its input into a Delta Lake table, which it creates if there is none.

        A row that equals the stored one is no change, and a run with no change makes no version. A key that is
        null or comes twice is an error, and so is a value that its column cannot hold exactly. New columns are
        added.

        `changes` has the changed rows in the order of their keys, with `inserted` or `updated` in the column
        `_change`. Those of a run that fails after its commit come again in the next. See [merge.md](merge.md).

        path: The table's folder, on the volume or as `s3://bucket/folder`.
        keys: The columns that identify a row.
        """

    @adds_node
    def notify(
        self,
        source: Input,
        /,
        url: str | None = None,
        *,
        url_env: str | None = None,
        headers: dict[str, str] | None = None,
        headers_env: dict[str, str] | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Node:
        """Posts its input rows, if there are any, as JSON, once the other sinks of its region have committed.

        A request has at most 1,000 rows and 1 MiB of them. It may arrive more than once, with the same
        `Idempotency-Key`. See [notify.md](notify.md).

        url: Where to post. The value of a parameter is percent-encoded.
        url_env: The environment variable that holds the URL, in place of it.
        headers: Further headers, by name.
        headers_env: Further headers, each with the environment variable that holds its value.
        """

    @adds_node
    def python(
        self,
        *inputs: Input,
        code: str | None = None,
        function: Callable[..., Any] | str | None = None,
        outputs: list[str] | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        partition_by: list[str] | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Runs a Python function over Arrow batches.

        `process(*inputs)` gets one `pyarrow.RecordBatchReader` for each input, and those of the Graph's
        parameters that it names as keyword-only arguments. It returns or yields Arrow tables or batches, pandas
        or Polars frames, dictionaries of columns or lists of rows. With `outputs`, it returns or yields
        dictionaries from port to such data. A port that is given nothing has no rows, and the columns of the
        first input.

        code: Source code that defines `process`.
        function: `module:name` of a function in the drone's image, or in a file at the top of the volume.
        outputs: Names of its ports, if it has several.
        """

    @adds_node
    def read(
        self,
        path: str | PathLike[str] | None = None,
        *,
        format: Literal["csv", "jsonl", "parquet", "arrow", "xlsx"] | Placeholder | None = None,
        delimiter: str | None = None,
        header: bool | Placeholder | None = None,
        encoding: str | None = None,
        date_format: str | None = None,
        decimal: Literal[".", ","] | Placeholder | None = None,
        nulls: list[str] | None = None,
        sheet: str | None = None,
        types: dict[str, str] | None = None,
        skip: int | Placeholder | None = None,
        footer: int | Placeholder | None = None,
        filename_column: str | None = None,
        allow_empty: bool | Placeholder | None = None,
        max_rejects: int | Placeholder | None = None,
        incremental: bool | Placeholder | None = None,
        version: int | Placeholder | None = None,
        database: DatabaseDict | None = None,
        query: str | None = None,
        run: str | None = None,
        output: str | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> ReadPorts:
        """Reads a file, a folder or the files that match a glob, in the order of their names.

        Delimited text, JSON Lines, Parquet, Arrow and xlsx are told apart by their extensions. The separator and
        the header are found, and a title above the header and empty rows are skipped. Columns of several files
        are matched by name.

        A column gets a type only if every one of its values fits without loss: `007` stays text and `19.90` is
        an exact decimal. A row that cannot be read fails the run, with its file and line, or goes to `rejects`
        within `maxRejects`.

        path: A relative path starts at the Graph's volume. `s3://bucket/key` is in S3.
        format: By default, the extension says. Text files that end in `.gz` or `.zst` are compressed.
        delimiter: What separates the fields of delimited text; `\\t` is a tab. By default, `read` finds a comma,
            semicolon, tab or bar, and `write` goes by the extension.
        header: Whether a row holds the column names; without one, they are `column1`, `column2` and so on. By
            default there is one, and `read` fails if it looks like data.
        encoding: Of text files: any that Python knows, such as `cp1252` or `utf-16`.
        date_format: How dates are spelt as text, such as `%d/%m/%Y`.
        decimal: The decimal mark of numbers as text. By default, `read` finds it, and `write` uses a point.
        nulls: Texts that `read` takes as null, besides an empty field. `write` spells null as the first.
        sheet: The name of a sheet in a workbook.
        types: DuckDB types by column name, in place of those that are found. No value is rounded to fit.
        skip: The number of lines above the header. By default, titles are found and skipped.
        footer: The number of lines below the data, not counting empty ones. By default there are none, and a
            last row that looks like a total is an error.
        filename_column: The name of a further column, which holds the path of each row's file.
        allow_empty: Whether to give no rows, rather than fail, if no file matches or all are empty. The columns
            are then those under `types` and those that the graph names; before a `join`, `xref`, `lookup` or
            `diff`, only those under `types`.
        max_rejects: How many rows may go to `rejects` before the run fails.
        incremental: Whether to read only the files that are new or changed since the Graph last succeeded.
        version: For a Delta table: the version to read, if not the latest.
        database: A PostgreSQL database, in place of `path`.
        query: For `database`, in its own dialect. `$name` is a bound parameter.
        run: A GraphRun on the same volume, in place of `path`. It is waited for.
        output: For `run`: the `node` or `node.port` that it has kept.
        """

    @adds_node
    def select(
        self,
        source: Input,
        /,
        columns: list[str],
        *,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Replaces the columns of each row by those listed.

        columns: A column name or `expression AS name` each.
        """

    @adds_node
    def sort(
        self,
        source: Input,
        /,
        by: list[str],
        *,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Orders the rows, with nulls last. The order survives row-by-row nodes and reaches `write`.

        by: `expression` or `expression DESC` each.
        """

    @adds_node
    def sql(
        self,
        *inputs: Input,
        query: str,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Runs a DuckDB query. Each input is a table named after its node: `late-calls.left` is `late_calls_left`.

        query: One SELECT query.
        """

    @adds_node
    def union(
        self,
        *inputs: Input,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Gives the rows of each input in turn, matching columns by name. A column that an input lacks is null
        there.

        Numbers of different types widen. A column that is text in one input and a number or date in another
        becomes text.
        """

    @adds_node
    def use(
        self,
        *inputs: Input,
        graph: "Graph | str",
        parameters: dict[str, str] | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Output:
        """Stands for the nodes of another Graph, a composite, which the compiler puts in its place.

        Its inputs become the composite's `inputs`, in order, and the composite's `outputs` become its ports.
        Inner nodes are named `outer/inner`, and inherit this node's `after`, `transport`, `drone`, `retries` and
        `timeout`.

        graph: A Graph in the same namespace or, without a cluster, in one of the given files.
        parameters: Values for the composite's parameters.
        """

    @adds_node
    def write(
        self,
        source: Input,
        /,
        path: str | PathLike[str] | None = None,
        *,
        format: Literal["csv", "jsonl", "parquet", "arrow", "xlsx"] | Placeholder | None = None,
        delimiter: str | None = None,
        header: bool | Placeholder | None = None,
        encoding: str | None = None,
        date_format: str | None = None,
        decimal: Literal[".", ","] | Placeholder | None = None,
        nulls: list[str] | None = None,
        sheet: str | None = None,
        partition_by: list[str] | None = None,
        database: DatabaseDict | None = None,
        table: str | None = None,
        mode: Literal["append", "replace", "upsert"] | Placeholder | None = None,
        keys: list[str] | None = None,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> Node:
        """Writes its input, in order, to a file that appears whole when the node's region has succeeded.

        The extension chooses among delimited text, JSON Lines, Parquet, Arrow and xlsx. No number is rounded on
        the way. In a workbook, text is never a formula, and a number with more digits than Excel keeps is
        written as text.

        With `partitionBy`, the path is a folder, in which each write replaces the files of the one before.

        With `database`, the rows go to a PostgreSQL table in one transaction. See [PostgreSQL](postgresql.md).

        path: A relative path starts at the Graph's volume. `s3://bucket/key` is in S3.
        format: By default, the extension says. Text files that end in `.gz` or `.zst` are compressed.
        delimiter: What separates the fields of delimited text; `\\t` is a tab. By default, `read` finds a comma,
            semicolon, tab or bar, and `write` goes by the extension.
        header: Whether a row holds the column names; without one, they are `column1`, `column2` and so on. By
            default there is one, and `read` fails if it looks like data.
        encoding: Of text files: any that Python knows, such as `cp1252` or `utf-16`.
        date_format: How dates are spelt as text, such as `%d/%m/%Y`.
        decimal: The decimal mark of numbers as text. By default, `read` finds it, and `write` uses a point.
        nulls: Texts that `read` takes as null, besides an empty field. `write` spells null as the first.
        sheet: The name of a sheet in a workbook.
        partition_by: Columns whose values become folders, such as `day=2027-01-01`, with one file in each.
        database: A PostgreSQL database, in place of `path`.
        table: For `database`: `name` or `schema.name`. A missing one is created.
        mode: For `database`: what becomes of the rows that the table has.
        keys: For `upsert`: the columns that identify a row. By default, the primary key.
        """

    @adds_node
    def xref(
        self,
        left: Input,
        right: Input,
        /,
        keys: list[str],
        *,
        name: str | None = None,
        after: Sequence[Node] | None = None,
        transport: Literal["Stream", "Volume"] | None = None,
        drone: DroneDict | None = None,
        retries: int | None = None,
        timeout: str | None = None,
        parallelism: int | None = None,
        keep: bool | None = None,
    ) -> XrefPorts:
        """Cross-references two inputs in one pass.

        `match` has the pairs, as an inner `join` gives them. `left` and `right` have the rows of each input that
        found no partner, with their own columns.

        keys: Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.
        """
