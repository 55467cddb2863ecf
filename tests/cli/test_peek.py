import json

KEPT = r"""
  nodes:
    - name: odd
      keep: true
      sql:
        query: |
          SELECT range AS id, chr(27) || '[2J' || chr(10) || '日本' AS "te\x", 12345678901234567890.10 AS money,
            'nan'::DOUBLE AS ratio, '2027-01-02 03:04:05.123456789'::TIMESTAMP_NS AS at, '12000-01-01'::DATE AS far,
            '\x00\xFF'::BLOB AS raw, [{'on': DATE '2027-01-02'}, NULL] AS nested, MAP {'a': 1} AS pairs, NULL AS nothing
          FROM range(3000)
    - name: talk
      python: {code: "def process():\n  print('\\x1b]0;title\\x07')\n  raise ValueError('\\x1b[2J')"}
      after: [odd]
"""


def test_a_local_run_can_be_peeked_at_and_nothing_steers_the_terminal(graphfarm, manifest):
    ran = graphfarm("run", manifest(KEPT))
    assert "Kept 3,000 rows of odd.out" in ran.stdout
    assert r"[talk] \x1b]0;title\x07" in ran.stdout and r"ValueError: \x1b[2J" in ran.stderr

    shown = json.loads(graphfarm("peek", "--data", ".", "job", "odd", "--rows=1", "-o", "json").stdout)
    assert (shown["rowCount"], shown["schema"][0]) == (3000, {"name": "id", "type": "int64"})
    assert list(shown["rows"][0].values()) == [
        *(0, "\x1b[2J\n日本", "12345678901234567890.10", "nan", "2027-01-02 03:04:05.123456789", "12000-01-01"),
        *("0x00ff", [{"on": "2027-01-02"}, None], [{"key": "a", "value": 1}], None),
    ]
    lines = graphfarm("peek", "--data", ".", "job", "odd").stdout.splitlines()
    assert (len(lines), lines[2].split()[:2], lines[-1]) == (14, ["0", r"\x1b[2J\n日本"], "10 of 3,000 rows in odd.out")

    wrong = graphfarm("peek", "--data", ".", "job", "od")
    assert (wrong.returncode, "kept no output 'od'" in wrong.stderr) == (2, True)
