# Generated from operator/graphfarm/api by `make generate`.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: graphs.graphfarm.dev
spec:
  group: graphfarm.dev
  scope: Namespaced
  names:
    kind: Graph
    singular: graph
    plural: graphs
    categories:
    - graphfarm
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources:
      status: {}
    additionalPrinterColumns:
    - name: Phase
      type: string
      jsonPath: .status.phase
    - name: Last run
      type: string
      jsonPath: .status.lastRun
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    - name: Message
      type: string
      jsonPath: .status.message
    schema:
      openAPIV3Schema:
        type: object
        description: Applying a Graph starts a run. Applying it again starts another if its nodes, parameters or volume changed.
        required:
        - spec
        properties:
          spec:
            properties:
              nodes:
                description: The steps, in any order.
                items:
                  properties:
                    name:
                      description: Letters, digits, `-` and `_`.
                      maxLength: 128
                      pattern: ^[A-Za-z0-9_-]+$
                      type: string
                    from:
                      description: 'Its inputs: `node` or `node.port` each.'
                      items:
                        type: string
                      type: array
                    after:
                      description: Nodes that must finish first. A sink has finished once it has committed.
                      items:
                        type: string
                      type: array
                    transport:
                      enum:
                      - Stream
                      - Volume
                      type: string
                      description: For its outputs, in place of the Graph's.
                    drone:
                      properties:
                        image:
                          type: string
                          description: graphfarm's image, or one built on it.
                        resources:
                          properties:
                            requests:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: What a server must have free, as in a pod.
                              type: object
                            limits:
                              additionalProperties:
                                x-kubernetes-preserve-unknown-fields: true
                              description: The most a drone may use. Queries spill to stay within it.
                              type: object
                          type: object
                          description: CPU and memory of each drone.
                          x-kubernetes-preserve-unknown-fields: true
                        spoolLimit:
                          description: The most that a drone holds on its disk for its readers.
                          x-kubernetes-preserve-unknown-fields: true
                        env:
                          description: Environment variables, as in a pod.
                          items:
                            properties:
                              name:
                                description: The variable's name.
                                minLength: 1
                                type: string
                              value:
                                type: string
                                description: Its value, as in a pod.
                              valueFrom:
                                properties:
                                  secretKeyRef:
                                    properties:
                                      name:
                                        description: Its name, in the Graph's namespace.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        type: boolean
                                        description: Whether the drone may start without it.
                                      key:
                                        description: The key that holds the value.
                                        type: string
                                    type: object
                                    description: A key of a Secret.
                                    x-kubernetes-preserve-unknown-fields: true
                                  configMapKeyRef:
                                    properties:
                                      name:
                                        description: Its name, in the Graph's namespace.
                                        maxLength: 253
                                        pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                        type: string
                                      optional:
                                        type: boolean
                                        description: Whether the drone may start without it.
                                      key:
                                        description: The key that holds the value.
                                        type: string
                                    type: object
                                    description: A key of a ConfigMap.
                                    x-kubernetes-preserve-unknown-fields: true
                                type: object
                                description: Where its value comes from.
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        envFrom:
                          description: Secrets and ConfigMaps to take variables from, as in a pod.
                          items:
                            properties:
                              prefix:
                                type: string
                                description: Put before each name.
                              secretRef:
                                properties:
                                  name:
                                    description: Its name, in the Graph's namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    type: boolean
                                    description: Whether the drone may start without it.
                                type: object
                                description: A Secret whose keys become variables.
                                x-kubernetes-preserve-unknown-fields: true
                              configMapRef:
                                properties:
                                  name:
                                    description: Its name, in the Graph's namespace.
                                    maxLength: 253
                                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                    type: string
                                  optional:
                                    type: boolean
                                    description: Whether the drone may start without it.
                                type: object
                                description: A ConfigMap whose keys become variables.
                                x-kubernetes-preserve-unknown-fields: true
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        serviceAccountName:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                          description: Its API token is never mounted.
                        imagePullSecrets:
                          description: Secrets for pulling the images.
                          items:
                            properties:
                              name:
                                description: Its name, in the Graph's namespace.
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        tolerations:
                          description: Taints of servers that drones may run on.
                          items:
                            properties:
                              key:
                                type: string
                                description: The taint's key; none matches all.
                              operator:
                                description: 'Whether the value must match too. Default: Equal.'
                                enum: &id001
                                - Equal
                                - Exists
                                type: string
                              value:
                                type: string
                                description: The taint's value.
                              effect:
                                enum: &id002
                                - NoSchedule
                                - PreferNoSchedule
                                - NoExecute
                                type: string
                                description: None matches all.
                              tolerationSeconds:
                                type: integer
                                description: How long a NoExecute taint is tolerated.
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                        nodeSelector:
                          additionalProperties:
                            type: string
                          description: Labels that a server must have.
                          type: object
                        mounts:
                          description: Further claims, ConfigMaps and Secrets.
                          items:
                            properties:
                              path:
                                description: 'Where it appears in the drone: an absolute path.'
                                pattern: ^/.+
                                type: string
                              claimName:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                                description: A PersistentVolumeClaim to mount.
                              configMap:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                                description: A ConfigMap to mount.
                              secret:
                                maxLength: 253
                                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                type: string
                                description: A Secret to mount.
                              readOnly:
                                description: Whether a claim is mounted read-only.
                                type: boolean
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                          type: array
                      type: object
                      description: Merged over the Graph's.
                      x-kubernetes-preserve-unknown-fields: true
                    retries:
                      maximum: 100
                      minimum: 0
                      type: integer
                      description: In place of the Graph's.
                    timeout:
                      type: string
                      description: In place of the Graph's.
                    parallelism:
                      maximum: 64
                      minimum: 1
                      type: integer
                      description: How many partitions it runs as, each a task for one drone.
                    partitionBy:
                      description: 'For `python` and `exec` with `parallelism`: rows that agree in these columns stay together.'
                      items:
                        type: string
                      type: array
                    keep:
                      description: Stores its outputs on the volume for as long as the run exists.
                      type: boolean
                    aggregate:
                      description: Gives one row for each group, in no particular order. Without `by`, it gives one row for
                        the whole input.
                      properties:
                        by:
                          description: 'What to group by: a column name or `expression AS name` each.'
                          items:
                            type: string
                          type: array
                        columns:
                          description: '`aggregate AS name` each.'
                          items:
                            type: string
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    check:
                      description: Passes on its input unchanged, once all of it has proved to be as expected.
                      properties:
                        rules:
                          description: SQL conditions that must be true, not false or null, for each row.
                          items:
                            type: string
                          type: array
                        unique:
                          description: Columns in which no two rows may all agree. Two nulls agree.
                          items:
                            type: string
                          type: array
                        minRows:
                          description: The fewest rows that it accepts.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    derive:
                      description: Adds columns to each row. One that has the name of an existing column replaces it, in its
                        place.
                      properties:
                        columns:
                          description: '`expression AS name` each. Later ones may use earlier ones.'
                          items:
                            type: string
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    diff:
                      description: Compares two inputs field by field, in no particular order. A key that either has twice
                        is an error.
                      properties:
                        keys:
                          description: 'Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.'
                          items:
                            type: string
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    distinct:
                      description: Keeps one row for each key, and sends the others to `duplicates`. Both keep their order.
                        Two nulls are equal.
                      properties:
                        keys:
                          description: The columns that make two rows the same. By default, all.
                          items:
                            type: string
                          type: array
                        prefer:
                          description: A sort order that puts the row to keep first. By default, and in a tie, the earliest
                            is kept.
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    exec:
                      description: Runs any program, without a shell. A non-zero exit fails the node and shows the end of
                        its standard error.
                      properties:
                        command:
                          description: The program and its arguments.
                          items:
                            type: string
                          minItems: 1
                          type: array
                        format:
                          description: 'Of the records in both directions. `csv` has commas and a header; `arrow` is IPC.
                            Default: csv. One of: csv, jsonl, arrow.'
                          type: string
                        types:
                          additionalProperties:
                            type: string
                          description: DuckDB types by column name, for the program's result.
                          type: object
                        image:
                          description: A container image that has the program.
                          type: string
                        runAsUser:
                          description: The user that runs it in `image`. It cannot be root.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    filter:
                      description: Passes on the rows for which a condition is true. Those for which it is false or null go
                        to `rejects`.
                      properties:
                        where:
                          description: A SQL condition.
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    head:
                      description: Passes on the first rows. After a `sort`, that is a top-N query, which does not sort the
                        rest.
                      properties:
                        rows:
                          description: How many.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    join:
                      description: Pairs the rows of two inputs, in no particular order.
                      properties:
                        keys:
                          description: 'Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.'
                          items:
                            type: string
                          type: array
                        broadcast:
                          description: 'With `parallelism`: each partition gets all of the second input, and the first is
                            not shuffled. For a second input that is small.'
                          x-kubernetes-preserve-unknown-fields: true
                        type:
                          description: '`semi` and `anti` give the rows of the first input that have a partner, or have none.
                            Default: inner. One of: inner, left, right, full, semi, anti, cross.'
                          type: string
                        where:
                          description: A further condition for two rows to be a pair, written with the names of the result.
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    lookup:
                      description: Adds the columns of the second input to each row of the first, or nulls where it has no
                        such key.
                      properties:
                        keys:
                          description: 'Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.'
                          items:
                            type: string
                          minItems: 1
                          type: array
                        broadcast:
                          description: 'With `parallelism`: each partition gets all of the second input, and the first is
                            not shuffled. For a second input that is small.'
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    merge:
                      description: Upserts its input into a Delta Lake table, which it creates if there is none.
                      properties:
                        path:
                          description: The table's folder, on the volume or as `s3://bucket/folder`.
                          type: string
                        keys:
                          description: The columns that identify a row.
                          items:
                            type: string
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    notify:
                      description: Posts its input rows, if there are any, as JSON, once the other sinks of its region have
                        committed.
                      properties:
                        url:
                          description: Where to post. The value of a parameter is percent-encoded.
                          type: string
                        urlEnv:
                          description: The environment variable that holds the URL, in place of it.
                          type: string
                        headers:
                          additionalProperties:
                            type: string
                          description: Further headers, by name.
                          type: object
                        headersEnv:
                          additionalProperties:
                            pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                            type: string
                          description: Further headers, each with the environment variable that holds its value.
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    python:
                      description: Runs a Python function over Arrow batches.
                      properties:
                        code:
                          description: Source code that defines `process`.
                          type: string
                        function:
                          description: '`module:name` of a function in the drone''s image, or in a file at the top of the
                            volume.'
                          type: string
                        outputs:
                          description: Names of its ports, if it has several.
                          items:
                            pattern: ^[A-Za-z0-9_-]+$
                            type: string
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    read:
                      description: Reads a file, a folder or the files that match a glob, in the order of their names.
                      properties:
                        path:
                          description: A relative path starts at the Graph's volume. `s3://bucket/key` is in S3.
                          type: string
                        format:
                          description: 'By default, the extension says. Text files that end in `.gz` or `.zst` are compressed.
                            One of: csv, jsonl, parquet, arrow, xlsx.'
                          type: string
                        delimiter:
                          description: What separates the fields of delimited text; `\t` is a tab. By default, `read` finds
                            a comma, semicolon, tab or bar, and `write` goes by the extension.
                          type: string
                        header:
                          description: Whether a row holds the column names; without one, they are `column1`, `column2` and
                            so on. By default there is one, and `read` fails if it looks like data.
                          x-kubernetes-preserve-unknown-fields: true
                        encoding:
                          description: 'Of text files: any that Python knows, such as `cp1252` or `utf-16`. Default: utf-8.'
                          type: string
                        dateFormat:
                          description: How dates are spelt as text, such as `%d/%m/%Y`.
                          type: string
                        decimal:
                          description: 'The decimal mark of numbers as text. By default, `read` finds it, and `write` uses
                            a point. One of: ., ,.'
                          type: string
                        nulls:
                          description: Texts that `read` takes as null, besides an empty field. `write` spells null as the
                            first.
                          items:
                            type: string
                          type: array
                        sheet:
                          description: The name of a sheet in a workbook.
                          type: string
                        types:
                          additionalProperties:
                            type: string
                          description: DuckDB types by column name, in place of those that are found. No value is rounded
                            to fit.
                          type: object
                        skip:
                          description: The number of lines above the header. By default, titles are found and skipped.
                          x-kubernetes-preserve-unknown-fields: true
                        footer:
                          description: The number of lines below the data, not counting empty ones. By default there are none,
                            and a last row that looks like a total is an error.
                          x-kubernetes-preserve-unknown-fields: true
                        filenameColumn:
                          description: The name of a further column, which holds the path of each row's file.
                          type: string
                        allowEmpty:
                          description: Whether to give no rows, rather than fail, if no file matches or all are empty. The
                            columns are then those under `types` and those that the graph names; before a `join`, `xref`,
                            `lookup` or `diff`, only those under `types`.
                          x-kubernetes-preserve-unknown-fields: true
                        maxRejects:
                          description: How many rows may go to `rejects` before the run fails.
                          x-kubernetes-preserve-unknown-fields: true
                        incremental:
                          description: Whether to read only the files that are new or changed since the Graph last succeeded.
                          x-kubernetes-preserve-unknown-fields: true
                        version:
                          description: 'For a Delta table: the version to read, if not the latest.'
                          x-kubernetes-preserve-unknown-fields: true
                        database:
                          properties:
                            urlEnv:
                              description: The environment variable that holds its URL, such as `postgresql://user:password@host/name`.
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                              type: string
                          type: object
                          description: A PostgreSQL database, in place of `path`.
                          x-kubernetes-preserve-unknown-fields: true
                        query:
                          description: For `database`, in its own dialect. `$name` is a bound parameter.
                          type: string
                        run:
                          description: A GraphRun on the same volume, in place of `path`. It is waited for.
                          type: string
                        output:
                          description: 'For `run`: the `node` or `node.port` that it has kept.'
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    select:
                      description: Replaces the columns of each row by those listed.
                      properties:
                        columns:
                          description: A column name or `expression AS name` each.
                          items:
                            type: string
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    sort:
                      description: Orders the rows, with nulls last. The order survives row-by-row nodes and reaches `write`.
                      properties:
                        by:
                          description: '`expression` or `expression DESC` each.'
                          items:
                            type: string
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    sql:
                      description: 'Runs a DuckDB query. Each input is a table named after its node: `late-calls.left` is
                        `late_calls_left`.'
                      properties:
                        query:
                          description: One SELECT query.
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    union:
                      description: Gives the rows of each input in turn, matching columns by name. A column that an input
                        lacks is null there.
                      properties: {}
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    use:
                      description: Stands for the nodes of another Graph, a composite, which the compiler puts in its place.
                      properties:
                        graph:
                          description: A Graph in the same namespace or, without a cluster, in one of the given files.
                          type: string
                        parameters:
                          additionalProperties:
                            type: string
                          description: Values for the composite's parameters.
                          type: object
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    write:
                      description: Writes its input, in order, to a file that appears whole when the node's region has succeeded.
                      properties:
                        path:
                          description: A relative path starts at the Graph's volume. `s3://bucket/key` is in S3.
                          type: string
                        format:
                          description: 'By default, the extension says. Text files that end in `.gz` or `.zst` are compressed.
                            One of: csv, jsonl, parquet, arrow, xlsx.'
                          type: string
                        delimiter:
                          description: What separates the fields of delimited text; `\t` is a tab. By default, `read` finds
                            a comma, semicolon, tab or bar, and `write` goes by the extension.
                          type: string
                        header:
                          description: Whether a row holds the column names; without one, they are `column1`, `column2` and
                            so on. By default there is one, and `read` fails if it looks like data.
                          x-kubernetes-preserve-unknown-fields: true
                        encoding:
                          description: 'Of text files: any that Python knows, such as `cp1252` or `utf-16`. Default: utf-8.'
                          type: string
                        dateFormat:
                          description: How dates are spelt as text, such as `%d/%m/%Y`.
                          type: string
                        decimal:
                          description: 'The decimal mark of numbers as text. By default, `read` finds it, and `write` uses
                            a point. One of: ., ,.'
                          type: string
                        nulls:
                          description: Texts that `read` takes as null, besides an empty field. `write` spells null as the
                            first.
                          items:
                            type: string
                          type: array
                        sheet:
                          description: The name of a sheet in a workbook.
                          type: string
                        partitionBy:
                          description: Columns whose values become folders, such as `day=2027-01-01`, with one file in each.
                          items:
                            type: string
                          type: array
                        database:
                          properties:
                            urlEnv:
                              description: The environment variable that holds its URL, such as `postgresql://user:password@host/name`.
                              pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                              type: string
                          type: object
                          description: A PostgreSQL database, in place of `path`.
                          x-kubernetes-preserve-unknown-fields: true
                        table:
                          description: 'For `database`: `name` or `schema.name`. A missing one is created.'
                          type: string
                        mode:
                          description: 'For `database`: what becomes of the rows that the table has. One of: append, replace,
                            upsert.'
                          type: string
                        keys:
                          description: 'For `upsert`: the columns that identify a row. By default, the primary key.'
                          items:
                            type: string
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    xref:
                      description: Cross-references two inputs in one pass.
                      properties:
                        keys:
                          description: 'Columns to match on: `id`, or `left_column = right_column`. A null key matches nothing.'
                          items:
                            type: string
                          minItems: 1
                          type: array
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                maxItems: 2000
                minItems: 1
                type: array
              parameters:
                description: Strings that a run can set.
                items:
                  properties:
                    name:
                      description: '`$name` in SQL, `${name}` in other settings.'
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type: string
                    default:
                      type: string
                      description: Without a default, each run must give a value.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
              volume:
                properties:
                  claimName:
                    description: A PersistentVolumeClaim in the Graph's namespace.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                type: object
                description: Where relative paths start.
                x-kubernetes-preserve-unknown-fields: true
              trigger:
                description: '`Manual` runs only through a GraphRun. Default: OnApply.'
                enum:
                - OnApply
                - Manual
                type: string
              schedule:
                properties:
                  cron:
                    description: Minute, hour, day, month and weekday, such as `30 2 * * *`.
                    type: string
                  timeZone:
                    description: 'Of `cron` and the parameters, such as `Europe/Berlin`. Default: UTC.'
                    type: string
                  suspend:
                    description: Skips ticks. They are not made up afterwards.
                    type: boolean
                  parameters:
                    description: Values taken from the date of each tick.
                    items:
                      properties:
                        name:
                          description: One of the Graph's parameters.
                          type: string
                        daysBefore:
                          description: 'Calendar days before the tick: 1 is yesterday.'
                          maximum: 3660
                          minimum: -3660
                          type: integer
                        format:
                          description: 'How it is spelt, as for `strftime`. Default: %Y-%m-%d.'
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                description: Starts one run at each tick, and none on apply.
                x-kubernetes-preserve-unknown-fields: true
              farm:
                description: 'The Farm that it runs on. Default: default.'
                maxLength: 253
                pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                type: string
              threads:
                minimum: 1
                type: integer
                description: The most drones at once. The Farm's cap applies too.
              priority:
                description: Higher goes first. A run gains one for each minute that it waits.
                maximum: 1000
                minimum: -1000
                type: integer
              transport:
                description: '`Stream` passes records over gRPC and needs no shared storage. `Volume` passes them as files
                  on the volume, each stage finishing before the next starts, which makes each a checkpoint. Default: Stream.'
                enum:
                - Stream
                - Volume
                type: string
              fuse:
                description: '`false` makes every node a stage of its own, with its own row count. Default: true.'
                type: boolean
              drone:
                properties:
                  image:
                    type: string
                    description: graphfarm's image, or one built on it.
                  resources:
                    properties:
                      requests:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: What a server must have free, as in a pod.
                        type: object
                      limits:
                        additionalProperties:
                          x-kubernetes-preserve-unknown-fields: true
                        description: The most a drone may use. Queries spill to stay within it.
                        type: object
                    type: object
                    description: CPU and memory of each drone.
                    x-kubernetes-preserve-unknown-fields: true
                  spoolLimit:
                    description: The most that a drone holds on its disk for its readers.
                    x-kubernetes-preserve-unknown-fields: true
                  env:
                    description: Environment variables, as in a pod.
                    items:
                      properties:
                        name:
                          description: The variable's name.
                          minLength: 1
                          type: string
                        value:
                          type: string
                          description: Its value, as in a pod.
                        valueFrom:
                          properties:
                            secretKeyRef:
                              properties:
                                name:
                                  description: Its name, in the Graph's namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  type: boolean
                                  description: Whether the drone may start without it.
                                key:
                                  description: The key that holds the value.
                                  type: string
                              type: object
                              description: A key of a Secret.
                              x-kubernetes-preserve-unknown-fields: true
                            configMapKeyRef:
                              properties:
                                name:
                                  description: Its name, in the Graph's namespace.
                                  maxLength: 253
                                  pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                                  type: string
                                optional:
                                  type: boolean
                                  description: Whether the drone may start without it.
                                key:
                                  description: The key that holds the value.
                                  type: string
                              type: object
                              description: A key of a ConfigMap.
                              x-kubernetes-preserve-unknown-fields: true
                          type: object
                          description: Where its value comes from.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  envFrom:
                    description: Secrets and ConfigMaps to take variables from, as in a pod.
                    items:
                      properties:
                        prefix:
                          type: string
                          description: Put before each name.
                        secretRef:
                          properties:
                            name:
                              description: Its name, in the Graph's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            optional:
                              type: boolean
                              description: Whether the drone may start without it.
                          type: object
                          description: A Secret whose keys become variables.
                          x-kubernetes-preserve-unknown-fields: true
                        configMapRef:
                          properties:
                            name:
                              description: Its name, in the Graph's namespace.
                              maxLength: 253
                              pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                              type: string
                            optional:
                              type: boolean
                              description: Whether the drone may start without it.
                          type: object
                          description: A ConfigMap whose keys become variables.
                          x-kubernetes-preserve-unknown-fields: true
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  serviceAccountName:
                    maxLength: 253
                    pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                    type: string
                    description: Its API token is never mounted.
                  imagePullSecrets:
                    description: Secrets for pulling the images.
                    items:
                      properties:
                        name:
                          description: Its name, in the Graph's namespace.
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  tolerations:
                    description: Taints of servers that drones may run on.
                    items:
                      properties:
                        key:
                          type: string
                          description: The taint's key; none matches all.
                        operator:
                          description: 'Whether the value must match too. Default: Equal.'
                          enum: *id001
                          type: string
                        value:
                          type: string
                          description: The taint's value.
                        effect:
                          enum: *id002
                          type: string
                          description: None matches all.
                        tolerationSeconds:
                          type: integer
                          description: How long a NoExecute taint is tolerated.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                  nodeSelector:
                    additionalProperties:
                      type: string
                    description: Labels that a server must have.
                    type: object
                  mounts:
                    description: Further claims, ConfigMaps and Secrets.
                    items:
                      properties:
                        path:
                          description: 'Where it appears in the drone: an absolute path.'
                          pattern: ^/.+
                          type: string
                        claimName:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                          description: A PersistentVolumeClaim to mount.
                        configMap:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                          description: A ConfigMap to mount.
                        secret:
                          maxLength: 253
                          pattern: ^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$
                          type: string
                          description: A Secret to mount.
                        readOnly:
                          description: Whether a claim is mounted read-only.
                          type: boolean
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    type: array
                type: object
                description: Merged over the chart's.
                x-kubernetes-preserve-unknown-fields: true
              retries:
                description: Further attempts after a node's own failure. Lost pods are retried apart from this.
                maximum: 100
                minimum: 0
                type: integer
              timeout:
                type: string
                description: How long one attempt at a stage may take, such as `30m`.
              onFailure:
                description: '`Continue` lets regions that do not depend on the failed one finish. Default: Stop.'
                enum:
                - Stop
                - Continue
                type: string
              maxConcurrentRuns:
                description: 'Further runs of this Graph queue in order. Default: 1.'
                minimum: 1
                type: integer
              history:
                properties:
                  succeeded:
                    description: 'Runs that succeeded. Default: 3.'
                    minimum: 0
                    type: integer
                  failed:
                    description: 'Runs that failed or were cancelled. Default: 3.'
                    minimum: 0
                    type: integer
                type: object
                description: How many finished runs it keeps of those that it started.
                x-kubernetes-preserve-unknown-fields: true
              inputs:
                description: 'Makes it a composite for `use`: names that its nodes can read from.'
                items:
                  maxLength: 128
                  pattern: ^[A-Za-z0-9_-]+$
                  type: string
                type: array
              outputs:
                description: The ports of a node that uses it. The first is the default.
                items:
                  properties:
                    name:
                      description: The port's name.
                      maxLength: 128
                      pattern: ^[A-Za-z0-9_-]+$
                      type: string
                    from:
                      description: '`node` or `node.port`.'
                      type: string
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                type: array
            type: object
            x-kubernetes-preserve-unknown-fields: true
          status:
            properties:
              message:
                description: What it waits for, why it failed, or what it did.
                type: string
              observedGeneration:
                type: integer
                description: The generation of the spec that this describes.
              conditions:
                description: For `kubectl wait` and GitOps tools.
                items:
                  properties:
                    type:
                      description: Succeeded, Finished, Reconciling, Stalled or, for a Graph or Farm, Valid.
                      type: string
                    status:
                      description: Whether it holds.
                      enum:
                      - 'True'
                      - 'False'
                      - Unknown
                      type: string
                    reason:
                      description: Why, in a word.
                      type: string
                    message:
                      description: Why, in a sentence.
                      type: string
                    lastTransitionTime:
                      description: When its status last changed.
                      type: string
                    observedGeneration:
                      description: The generation of the spec that it describes.
                      type: integer
                  required:
                  - type
                  - status
                  - reason
                  - lastTransitionTime
                  - observedGeneration
                  type: object
                type: array
              phase:
                type: string
                description: That of its last run; `Ready` if it has none; or `Invalid`.
              lastRun:
                type: string
                description: Its newest GraphRun.
              lastRunAt:
                type: string
                description: When that was made.
              porter:
                type: object
                description: The chart's settings for a pod that reaches the volume.
                x-kubernetes-preserve-unknown-fields: true
              lastSuccessAt:
                type: string
                description: When a run of it last succeeded.
              lastTick:
                type: string
                description: The last tick of its schedule that started a run.
              nextTick:
                type: string
                description: When its schedule next starts a run.
              owedSince:
                type: string
                description: The first tick of its schedule since a run last succeeded.
              applied:
                type: string
                description: A digest of the nodes, parameters and volume that last started a run.
            type: object
