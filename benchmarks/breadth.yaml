# Each case is the nodes that lead to `result`, and a query that gives the same rows. `events`, `later` and `users` are
# there to be read. `to` is the file that both write, by default result.parquet.
filter:
  nodes: [{from: [events], filter: {where: "list_contains(tags, 'tag-3') AND note LIKE '%ab%'"}}]
  sql: FROM events WHERE list_contains(tags, 'tag-3') AND note LIKE '%ab%'
select:
  nodes: [{from: [events], select: {columns: [id, device.os AS os, "note[:20] AS start"]}}]
  sql: SELECT id, device.os AS os, note[:20] AS start FROM events
derive:
  nodes: [{from: [events], derive: {columns: [len(tags) AS tagged, amount * tagged AS score]}}]
  sql: SELECT *, len(tags) AS tagged, amount * tagged AS score FROM events
sort:
  nodes: [{from: [events], sort: {by: [user, id DESC]}}]
  sql: FROM events ORDER BY user, id DESC
aggregate:
  nodes: [{from: [events], aggregate: {by: [user], columns: [sum(amount) AS amount, max(note) AS note]}}]
  sql: SELECT user, sum(amount) AS amount, max(note) AS note FROM events GROUP BY user
join:
  nodes: [{from: [events, users], join: {keys: [user]}}]
  sql: FROM events JOIN users USING (user)
xref:
  nodes: [{name: both, from: [events, later], xref: {keys: [id]}}, {from: [both.left], select: {columns: [id, note]}}]
  sql: SELECT id, note FROM events ANTI JOIN later USING (id)
lookup:
  nodes: [{from: [events, users], lookup: {keys: [user]}}]
  sql: SELECT events.*, city FROM events LEFT JOIN users USING (user) ORDER BY id
diff:
  nodes: [{name: both, from: [events, later], diff: {keys: [id]}}, {from: [both.changed], select: {columns: [id]}}]
  sql: >
    SELECT id FROM events a JOIN later b USING (id)
    WHERE (a.user, a.amount, a.note, a.tags, a.device) IS DISTINCT FROM (b.user, b.amount, b.note, b.tags, b.device)
union:
  nodes: [{from: [events, users], union: {}}]
  sql: FROM events UNION ALL BY NAME FROM users
distinct:
  nodes: [{from: [events], distinct: {keys: [user], prefer: [id DESC]}}]
  sql: FROM events QUALIFY row_number() OVER (PARTITION BY user ORDER BY id DESC) = 1 ORDER BY id
head:
  nodes: [{from: [events], head: {rows: 100}}]
  sql: FROM events LIMIT 100
check:
  nodes: [{from: [events], check: {rules: [amount >= 0], unique: [id]}}]
  sql: FROM events WHERE (SELECT count(DISTINCT id) = count(*) AND min(amount) >= 0 FROM events)
sql:
  nodes: [{from: [events], sql: {query: "SELECT tag, count(*) AS n FROM events, unnest(tags) AS t(tag) GROUP BY tag"}}]
  sql: SELECT tag, count(*) AS n FROM events, unnest(tags) AS t(tag) GROUP BY tag
python:
  nodes: [{from: [events], python: {code: "def process(batches):\n    yield from batches"}}]
  sql: FROM events
exec:
  nodes: [{from: [events], exec: {command: [cat], format: arrow}}]
  sql: FROM events
keep:
  nodes: [{from: [events], filter: {where: id >= 0}, keep: true}]
  sql: FROM events
read wide CSV:
  nodes: [{read: {path: wide.csv}}]
  sql: FROM 'wide.csv'
read wide Parquet:
  nodes: [{read: {path: wide.parquet}}]
  sql: FROM 'wide.parquet'
read long CSV:
  nodes: [{read: {path: long.csv}}]
  sql: FROM 'long.csv'
read nested JSON Lines:
  nodes: [{name: all, read: {path: events.jsonl}}, {from: [all], select: {columns: [id, user, "device.os::VARCHAR AS os"]}}]
  sql: SELECT id, user, to_json(device.os)::VARCHAR AS os FROM 'events.jsonl'
read small CSV files:
  nodes: [{read: {path: small-csv}}]
  sql: FROM read_csv('small-csv/*/*.csv')
read small Parquet files:
  nodes: [{read: {path: small-parquet}}]
  sql: FROM read_parquet('small-parquet/*/*.parquet')
write CSV:
  nodes: [{from: [events], select: {columns: [id, user, amount, note]}}]
  sql: SELECT id, user, amount, note FROM events
  to: result.csv
write JSON Lines:
  nodes: [{from: [events], select: {columns: [id, user, tags, device]}}]
  sql: SELECT id, user, tags, device FROM events
  to: result.jsonl
