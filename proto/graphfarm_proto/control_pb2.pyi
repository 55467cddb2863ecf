from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Report(_message.Message):
    __slots__ = ("hello", "heartbeat", "result")
    HELLO_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_FIELD_NUMBER: _ClassVar[int]
    RESULT_FIELD_NUMBER: _ClassVar[int]
    hello: Hello
    heartbeat: Heartbeat
    result: Result
    def __init__(self, hello: _Optional[_Union[Hello, _Mapping]] = ..., heartbeat: _Optional[_Union[Heartbeat, _Mapping]] = ..., result: _Optional[_Union[Result, _Mapping]] = ...) -> None: ...

class Order(_message.Message):
    __slots__ = ("welcome", "task", "abort", "discard", "rest", "stop")
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    TASK_FIELD_NUMBER: _ClassVar[int]
    ABORT_FIELD_NUMBER: _ClassVar[int]
    DISCARD_FIELD_NUMBER: _ClassVar[int]
    REST_FIELD_NUMBER: _ClassVar[int]
    STOP_FIELD_NUMBER: _ClassVar[int]
    welcome: Welcome
    task: Task
    abort: TaskId
    discard: Discard
    rest: Rest
    stop: Stop
    def __init__(self, welcome: _Optional[_Union[Welcome, _Mapping]] = ..., task: _Optional[_Union[Task, _Mapping]] = ..., abort: _Optional[_Union[TaskId, _Mapping]] = ..., discard: _Optional[_Union[Discard, _Mapping]] = ..., rest: _Optional[_Union[Rest, _Mapping]] = ..., stop: _Optional[_Union[Stop, _Mapping]] = ...) -> None: ...

class Hello(_message.Message):
    __slots__ = ("protocol", "drone", "token", "address", "running", "results", "run", "ticket")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    DRONE_FIELD_NUMBER: _ClassVar[int]
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    RESULTS_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    drone: str
    token: str
    address: str
    running: TaskId
    results: _containers.RepeatedCompositeFieldContainer[Result]
    run: str
    ticket: bytes
    def __init__(self, protocol: _Optional[int] = ..., drone: _Optional[str] = ..., token: _Optional[str] = ..., address: _Optional[str] = ..., running: _Optional[_Union[TaskId, _Mapping]] = ..., results: _Optional[_Iterable[_Union[Result, _Mapping]]] = ..., run: _Optional[str] = ..., ticket: _Optional[bytes] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("run", "ticket", "credentials", "storage", "secrets", "memory_limit", "spool_limit", "environment")
    class EnvironmentEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    RUN_FIELD_NUMBER: _ClassVar[int]
    TICKET_FIELD_NUMBER: _ClassVar[int]
    CREDENTIALS_FIELD_NUMBER: _ClassVar[int]
    STORAGE_FIELD_NUMBER: _ClassVar[int]
    SECRETS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_LIMIT_FIELD_NUMBER: _ClassVar[int]
    SPOOL_LIMIT_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    run: str
    ticket: bytes
    credentials: Credentials
    storage: Storage
    secrets: Secrets
    memory_limit: int
    spool_limit: int
    environment: _containers.ScalarMap[str, str]
    def __init__(self, run: _Optional[str] = ..., ticket: _Optional[bytes] = ..., credentials: _Optional[_Union[Credentials, _Mapping]] = ..., storage: _Optional[_Union[Storage, _Mapping]] = ..., secrets: _Optional[_Union[Secrets, _Mapping]] = ..., memory_limit: _Optional[int] = ..., spool_limit: _Optional[int] = ..., environment: _Optional[_Mapping[str, str]] = ...) -> None: ...

class Credentials(_message.Message):
    __slots__ = ("authority", "certificate", "key")
    AUTHORITY_FIELD_NUMBER: _ClassVar[int]
    CERTIFICATE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    authority: bytes
    certificate: bytes
    key: bytes
    def __init__(self, authority: _Optional[bytes] = ..., certificate: _Optional[bytes] = ..., key: _Optional[bytes] = ...) -> None: ...

class Storage(_message.Message):
    __slots__ = ("data", "owner", "is_local", "durable", "kept", "kept_before", "state", "origin", "is_overtaken")
    DATA_FIELD_NUMBER: _ClassVar[int]
    OWNER_FIELD_NUMBER: _ClassVar[int]
    IS_LOCAL_FIELD_NUMBER: _ClassVar[int]
    DURABLE_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    KEPT_BEFORE_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ORIGIN_FIELD_NUMBER: _ClassVar[int]
    IS_OVERTAKEN_FIELD_NUMBER: _ClassVar[int]
    data: str
    owner: str
    is_local: bool
    durable: _containers.RepeatedScalarFieldContainer[str]
    kept: str
    kept_before: str
    state: str
    origin: str
    is_overtaken: bool
    def __init__(self, data: _Optional[str] = ..., owner: _Optional[str] = ..., is_local: _Optional[bool] = ..., durable: _Optional[_Iterable[str]] = ..., kept: _Optional[str] = ..., kept_before: _Optional[str] = ..., state: _Optional[str] = ..., origin: _Optional[str] = ..., is_overtaken: _Optional[bool] = ...) -> None: ...

class Secrets(_message.Message):
    __slots__ = ("variables", "in_any_variable", "folders")
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    IN_ANY_VARIABLE_FIELD_NUMBER: _ClassVar[int]
    FOLDERS_FIELD_NUMBER: _ClassVar[int]
    variables: _containers.RepeatedScalarFieldContainer[str]
    in_any_variable: bool
    folders: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, variables: _Optional[_Iterable[str]] = ..., in_any_variable: _Optional[bool] = ..., folders: _Optional[_Iterable[str]] = ...) -> None: ...

class Heartbeat(_message.Message):
    __slots__ = ("rows", "traffic")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    TRAFFIC_FIELD_NUMBER: _ClassVar[int]
    rows: int
    traffic: Traffic
    def __init__(self, rows: _Optional[int] = ..., traffic: _Optional[_Union[Traffic, _Mapping]] = ...) -> None: ...

class Traffic(_message.Message):
    __slots__ = ("written", "read", "bytes")
    class WrittenEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: Flow
        def __init__(self, key: _Optional[str] = ..., value: _Optional[_Union[Flow, _Mapping]] = ...) -> None: ...
    class ReadEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    WRITTEN_FIELD_NUMBER: _ClassVar[int]
    READ_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    written: _containers.MessageMap[str, Flow]
    read: _containers.ScalarMap[str, int]
    bytes: int
    def __init__(self, written: _Optional[_Mapping[str, Flow]] = ..., read: _Optional[_Mapping[str, int]] = ..., bytes: _Optional[int] = ...) -> None: ...

class Flow(_message.Message):
    __slots__ = ("rows", "bytes", "unread", "rows_per_second")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    BYTES_FIELD_NUMBER: _ClassVar[int]
    UNREAD_FIELD_NUMBER: _ClassVar[int]
    ROWS_PER_SECOND_FIELD_NUMBER: _ClassVar[int]
    rows: int
    bytes: int
    unread: int
    rows_per_second: float
    def __init__(self, rows: _Optional[int] = ..., bytes: _Optional[int] = ..., unread: _Optional[int] = ..., rows_per_second: _Optional[float] = ...) -> None: ...

class Rest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Stop(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class TaskId(_message.Message):
    __slots__ = ("verb", "stage", "attempt")
    class Verb(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        RUN: _ClassVar[TaskId.Verb]
        COMMIT: _ClassVar[TaskId.Verb]
        SWEEP: _ClassVar[TaskId.Verb]
        CHECK: _ClassVar[TaskId.Verb]
    RUN: TaskId.Verb
    COMMIT: TaskId.Verb
    SWEEP: TaskId.Verb
    CHECK: TaskId.Verb
    VERB_FIELD_NUMBER: _ClassVar[int]
    STAGE_FIELD_NUMBER: _ClassVar[int]
    ATTEMPT_FIELD_NUMBER: _ClassVar[int]
    verb: TaskId.Verb
    stage: str
    attempt: int
    def __init__(self, verb: _Optional[_Union[TaskId.Verb, str]] = ..., stage: _Optional[str] = ..., attempt: _Optional[int] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("id", "steps", "outputs", "staged", "dead_runs", "receipt", "follows_pointer")
    ID_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    STAGED_FIELD_NUMBER: _ClassVar[int]
    DEAD_RUNS_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    FOLLOWS_POINTER_FIELD_NUMBER: _ClassVar[int]
    id: TaskId
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    outputs: _containers.RepeatedCompositeFieldContainer[Output]
    staged: str
    dead_runs: _containers.RepeatedScalarFieldContainer[str]
    receipt: str
    follows_pointer: bool
    def __init__(self, id: _Optional[_Union[TaskId, _Mapping]] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[Output, _Mapping]]] = ..., staged: _Optional[str] = ..., dead_runs: _Optional[_Iterable[str]] = ..., receipt: _Optional[str] = ..., follows_pointer: _Optional[bool] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ("name", "type", "settings", "inputs", "demand", "parameters", "partition")
    class ParametersEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: str
        def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...
    NAME_FIELD_NUMBER: _ClassVar[int]
    TYPE_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    INPUTS_FIELD_NUMBER: _ClassVar[int]
    DEMAND_FIELD_NUMBER: _ClassVar[int]
    PARAMETERS_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    name: str
    type: str
    settings: str
    inputs: _containers.RepeatedCompositeFieldContainer[Input]
    demand: Demand
    parameters: _containers.ScalarMap[str, str]
    partition: Partition
    def __init__(self, name: _Optional[str] = ..., type: _Optional[str] = ..., settings: _Optional[str] = ..., inputs: _Optional[_Iterable[_Union[Input, _Mapping]]] = ..., demand: _Optional[_Union[Demand, _Mapping]] = ..., parameters: _Optional[_Mapping[str, str]] = ..., partition: _Optional[_Union[Partition, _Mapping]] = ...) -> None: ...

class Partition(_message.Message):
    __slots__ = ("number", "count")
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    number: int
    count: int
    def __init__(self, number: _Optional[int] = ..., count: _Optional[int] = ...) -> None: ...

class Demand(_message.Message):
    __slots__ = ("all", "columns", "interpreted")
    ALL_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    INTERPRETED_FIELD_NUMBER: _ClassVar[int]
    all: bool
    columns: _containers.RepeatedScalarFieldContainer[str]
    interpreted: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, all: _Optional[bool] = ..., columns: _Optional[_Iterable[str]] = ..., interpreted: _Optional[_Iterable[str]] = ...) -> None: ...

class Input(_message.Message):
    __slots__ = ("label", "node", "port", "spools", "any_order")
    LABEL_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    SPOOLS_FIELD_NUMBER: _ClassVar[int]
    ANY_ORDER_FIELD_NUMBER: _ClassVar[int]
    label: str
    node: str
    port: str
    spools: _containers.RepeatedCompositeFieldContainer[Spool]
    any_order: bool
    def __init__(self, label: _Optional[str] = ..., node: _Optional[str] = ..., port: _Optional[str] = ..., spools: _Optional[_Iterable[_Union[Spool, _Mapping]]] = ..., any_order: _Optional[bool] = ...) -> None: ...

class Output(_message.Message):
    __slots__ = ("port", "spools", "routing")
    PORT_FIELD_NUMBER: _ClassVar[int]
    SPOOLS_FIELD_NUMBER: _ClassVar[int]
    ROUTING_FIELD_NUMBER: _ClassVar[int]
    port: str
    spools: _containers.RepeatedCompositeFieldContainer[Spool]
    routing: Routing
    def __init__(self, port: _Optional[str] = ..., spools: _Optional[_Iterable[_Union[Spool, _Mapping]]] = ..., routing: _Optional[_Union[Routing, _Mapping]] = ...) -> None: ...

class Routing(_message.Message):
    __slots__ = ("way", "keys", "are_expressions", "reader", "label")
    class Way(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        ALL: _ClassVar[Routing.Way]
        NONE: _ClassVar[Routing.Way]
        DEAL: _ClassVar[Routing.Way]
        CUT: _ClassVar[Routing.Way]
        HASH: _ClassVar[Routing.Way]
        COLUMN: _ClassVar[Routing.Way]
    ALL: Routing.Way
    NONE: Routing.Way
    DEAL: Routing.Way
    CUT: Routing.Way
    HASH: Routing.Way
    COLUMN: Routing.Way
    WAY_FIELD_NUMBER: _ClassVar[int]
    KEYS_FIELD_NUMBER: _ClassVar[int]
    ARE_EXPRESSIONS_FIELD_NUMBER: _ClassVar[int]
    READER_FIELD_NUMBER: _ClassVar[int]
    LABEL_FIELD_NUMBER: _ClassVar[int]
    way: Routing.Way
    keys: _containers.RepeatedScalarFieldContainer[str]
    are_expressions: bool
    reader: str
    label: str
    def __init__(self, way: _Optional[_Union[Routing.Way, str]] = ..., keys: _Optional[_Iterable[str]] = ..., are_expressions: _Optional[bool] = ..., reader: _Optional[str] = ..., label: _Optional[str] = ...) -> None: ...

class Spool(_message.Message):
    __slots__ = ("name", "on_volume", "address")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ON_VOLUME_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    name: str
    on_volume: bool
    address: str
    def __init__(self, name: _Optional[str] = ..., on_volume: _Optional[bool] = ..., address: _Optional[str] = ...) -> None: ...

class Discard(_message.Message):
    __slots__ = ("spools",)
    SPOOLS_FIELD_NUMBER: _ClassVar[int]
    spools: _containers.RepeatedCompositeFieldContainer[Spool]
    def __init__(self, spools: _Optional[_Iterable[_Union[Spool, _Mapping]]] = ...) -> None: ...

class Result(_message.Message):
    __slots__ = ("id", "outcome", "node", "message", "log", "rows", "seconds", "fetched_bytes", "traffic", "rejects", "scratch_runs", "seal", "receipt")
    class Outcome(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
        __slots__ = ()
        DONE: _ClassVar[Result.Outcome]
        FAILED: _ClassVar[Result.Outcome]
        LOST: _ClassVar[Result.Outcome]
        ABORTED: _ClassVar[Result.Outcome]
    DONE: Result.Outcome
    FAILED: Result.Outcome
    LOST: Result.Outcome
    ABORTED: Result.Outcome
    class RejectsEntry(_message.Message):
        __slots__ = ("key", "value")
        KEY_FIELD_NUMBER: _ClassVar[int]
        VALUE_FIELD_NUMBER: _ClassVar[int]
        key: str
        value: int
        def __init__(self, key: _Optional[str] = ..., value: _Optional[int] = ...) -> None: ...
    ID_FIELD_NUMBER: _ClassVar[int]
    OUTCOME_FIELD_NUMBER: _ClassVar[int]
    NODE_FIELD_NUMBER: _ClassVar[int]
    MESSAGE_FIELD_NUMBER: _ClassVar[int]
    LOG_FIELD_NUMBER: _ClassVar[int]
    ROWS_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    FETCHED_BYTES_FIELD_NUMBER: _ClassVar[int]
    TRAFFIC_FIELD_NUMBER: _ClassVar[int]
    REJECTS_FIELD_NUMBER: _ClassVar[int]
    SCRATCH_RUNS_FIELD_NUMBER: _ClassVar[int]
    SEAL_FIELD_NUMBER: _ClassVar[int]
    RECEIPT_FIELD_NUMBER: _ClassVar[int]
    id: TaskId
    outcome: Result.Outcome
    node: str
    message: str
    log: str
    rows: int
    seconds: float
    fetched_bytes: int
    traffic: Traffic
    rejects: _containers.ScalarMap[str, int]
    scratch_runs: _containers.RepeatedScalarFieldContainer[str]
    seal: int
    receipt: str
    def __init__(self, id: _Optional[_Union[TaskId, _Mapping]] = ..., outcome: _Optional[_Union[Result.Outcome, str]] = ..., node: _Optional[str] = ..., message: _Optional[str] = ..., log: _Optional[str] = ..., rows: _Optional[int] = ..., seconds: _Optional[float] = ..., fetched_bytes: _Optional[int] = ..., traffic: _Optional[_Union[Traffic, _Mapping]] = ..., rejects: _Optional[_Mapping[str, int]] = ..., scratch_runs: _Optional[_Iterable[str]] = ..., seal: _Optional[int] = ..., receipt: _Optional[str] = ...) -> None: ...
