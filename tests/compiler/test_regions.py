from tests.compiler.manifests import plan, regions, stages

FAN_OUT = """
nodes:
  - {name: a, read: {path: a.csv}}
  - {name: first, from: [a], write: {path: first.csv}%s}
  - {name: second, from: [a], write: {path: second.csv}}
"""


def test_streams_join_stages_and_volumes_part_them() -> None:
    assert regions(plan(FAN_OUT % "")) == ["a first second"]

    parted = plan(FAN_OUT % "" + "transport: Volume")

    assert regions(parted) == ["a", "first", "second"]
    assert [[needed.name for needed in region.needs] for region in parted.regions] == [[], ["a"], ["a"]]


def test_after_orders_the_commits_of_one_region() -> None:
    [region] = plan(FAN_OUT % ", after: [second]").regions

    assert [sink.name for sink in region.sinks] == ["second", "first"]


def test_a_read_after_a_write_is_in_a_later_region() -> None:
    compiled = plan("""
        nodes:
          - {name: again, after: [saved], read: {path: saved.csv}}
          - {name: a, read: {path: a.csv}}
          - {name: saved, from: [a], write: {path: saved.csv}}
    """)

    assert regions(compiled) == ["saved", "again"]
    assert compiled.regions[1].needs == [compiled.regions[0]]


def test_waiting_for_a_commit_of_its_own_region_adds_a_volume_edge() -> None:
    compiled = plan("""
        nodes:
          - {name: a, read: {path: a.csv}}
          - {name: saved, from: [a], write: {path: saved.csv}}
          - {name: again, after: [saved], read: {path: saved.csv}}
          - {name: compared, from: [a, again], diff: {keys: [id]}}
    """)

    assert regions(compiled) == ["a saved", "compared"]
    assert {edge.step: edge.transport for edge in compiled.edges} == {"saved": "Stream", "compared": "Volume"}


def test_an_awaited_node_is_a_stage_of_its_own() -> None:
    compiled = plan("""
        nodes:
          - {name: a, read: {path: a.csv}}
          - {name: top, from: [a], head: {rows: 1}}
          - {name: later, after: [a], sql: {query: SELECT 1}}
    """)

    assert stages(compiled) == ["a", "top", "later"]
    assert compiled.by_name["later"].after == [compiled.by_name["a"]]


def test_regions_that_would_wait_for_each_other_are_one() -> None:
    compiled = plan("""
        nodes:
          - {name: a, read: {path: a.csv}}
          - {name: b, from: [a], head: {rows: 1}, transport: Volume}
          - {name: c, from: [b], head: {rows: 1}, transport: Volume}
          - {name: d, from: [a, c], union: {}}
    """)

    assert regions(compiled) == ["a b c d"]


def test_whatever_awaits_a_commit_ends_up_in_a_later_region() -> None:
    """Two streams, each with a sink that the other one's reader waits for."""
    compiled = plan("""
        nodes:
          - {name: a, read: {path: a.csv}}
          - {name: b, read: {path: b.csv}}
          - {name: save-a, from: [a], write: {path: a.parquet}}
          - {name: save-b, from: [b], write: {path: b.parquet}}
          - {name: after-a, from: [b], after: [save-a], head: {rows: 1}}
          - {name: after-b, from: [a], after: [save-b], head: {rows: 1}}
    """)

    for name in "ab":
        sink, waiting = compiled.by_name[f"save-{name}"], compiled.by_name[f"after-{name}"]
        assert compiled.regions.index(sink.region) < compiled.regions.index(waiting.region)
