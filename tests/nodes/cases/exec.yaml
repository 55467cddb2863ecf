tables:
  people: |
    id: INTEGER | zip | name
    2 | 02116 | ann, "the first"
    1 | 007   | bob

cases:
  - case: records pass through standard input and output in each format
    nodes:
      - {name: csv, from: [people], exec: {command: [sed, s/bob/rob/]}}
      - {name: jsonl, from: [csv], exec: {command: [cat], format: jsonl}}
      - {name: arrow, from: [jsonl], exec: {command: [cat], format: arrow}}
    rows:
      arrow: |
        id | zip | name
        2 | 02116 | ann, "the first"
        1 | 007   | rob

  - case: files in place of the standard streams, with declared types
    nodes:
      - {name: result, from: [people], exec: {command: [cp, "${input}", "${output}"], types: {id: VARCHAR}}}
    rows:
      result: |
        id: VARCHAR | zip | name
        2 | 02116 | ann, "the first"
        1 | 007   | bob

  - case: without an input, and with arguments that stay text
    parameters: {word: "$(id) * ${output}"}
    nodes:
      - {name: result, exec: {command: [printf, 'word\n%s\n%s\n', "${word}", "$${input}"]}}
    rows:
      result: |
        word
        $(id) * ${output}
        ${input}

  - case: it starts in the volume, and without a cluster an image is left aside
    files: {notes.txt: "note\nhello\n"}
    nodes:
      - {name: result, exec: {command: [cat, notes.txt], image: busybox, runAsUser: 1000}}
    rows:
      result: |
        note
        hello

  - case: no output has the columns of the input
    nodes:
      - {name: result, from: [people], exec: {command: ["true"]}}
    rows:
      result: "id: INTEGER | zip | name"

  - case: a row of nulls passes in the other formats
    nodes:
      - {name: ids, from: [people], select: {columns: ["nullif(id, 1) AS id"]}}
      - {name: jsonl, from: [ids], exec: {command: [cat], format: jsonl}}
      - {name: arrow, from: [jsonl], exec: {command: [cat], format: arrow}}
    rows:
      arrow: |
        id
        2
        ~

  - case: a non-zero exit shows the end of standard error
    nodes:
      - {name: tool, from: [people], exec: {command: [sh, -c, "cat; seq 5000 >&2; echo no licence >&2; exit 3"]}}
    fails: tool
    says: ["'sh' exited with code 3", "5000\n  no licence"]

  - case: a signal
    nodes:
      - {name: tool, exec: {command: [sh, -c, kill -9 $$]}}
    fails: tool
    says: ["ended by a signal: Killed"]

  - case: a command line is not split
    nodes:
      - {name: tool, exec: {command: [echo hello]}}
    fails: tool
    says: ["cannot run 'echo hello'", there is no shell]

  - case: a result that cannot be read
    nodes:
      - {name: tool, exec: {command: [printf, 'a,b\n1,2\n3\n4,5\n']}}
    fails: tool
    says: ["result cannot be read: output, line 3"]

  - case: a row of nulls is not lost in CSV
    nodes:
      - {name: ids, from: [people], select: {columns: ["nullif(id, 1) AS id"]}}
      - {name: tool, from: [ids], exec: {command: [cat]}}
    fails: tool
    says: [set format to jsonl or arrow]

  - case: a user without an image
    nodes:
      - {name: result, exec: {command: [id], runAsUser: 1000}}
    refused: runAsUser needs image
