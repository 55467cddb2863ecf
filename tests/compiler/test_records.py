"""Pointers commit last, and announcements after what they announce."""

import pytest

from graphfarm.api.problems import ManifestError
from tests.compiler.manifests import plan, regions

NIGHT = """
nodes:
  - {name: drops, read: {path: in, incremental: true}}
  - {name: table, from: [drops], merge: {path: table, keys: [id]}}
  - {name: tell, from: [table], notify: {urlEnv: HOOK}}
  - {name: copy, from: [table], write: {path: copy.csv}}
"""


def test_one_decision_covers_sinks_then_announcements_then_pointers():
    [region] = plan(NIGHT).regions
    assert [sink.name for sink in region.sinks] == ["table", "copy", "tell", "drops:pointer", "table:pointer"]


def test_a_sink_that_is_after_an_announcement_stays_so():
    [region] = plan(NIGHT.replace("write:", "after: [tell], write:")).regions
    assert [sink.name for sink in region.sinks][:3] == ["table", "tell", "copy"]


def test_pointers_wait_for_every_independent_region():
    compiled = plan(NIGHT + "  - {name: apart, sql: {query: SELECT 1}}")
    assert regions(compiled)[-1] == "drops:pointer table:pointer"
    assert set(compiled.regions[-1].needs) == set(compiled.regions[:-1])


def test_runs_that_share_a_pointer_cannot_overlap():
    with pytest.raises(ManifestError, match=r"node 'drops'.*maxConcurrentRuns must be 1"):
        plan(NIGHT + "maxConcurrentRuns: 2")
