"""A run that fails after its append leaves the pointer where it was, so the next has the same rows again."""

from tests.nodes.graphs import failure
from tests.servers.webhook import webhook_server


def test_the_next_run_refuses_to_append_them_again_until_the_first_is_dealt_with(run_graph, postgres, tmp_path):
    postgres.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.csv").write_text("id\n1\n2\n")
    with webhook_server() as hook:
        write = {"database": {"urlEnv": "WAREHOUSE"}, "table": "t", "mode": "append"}
        nodes = [
            {"name": "drops", "read": {"path": "in", "incremental": True}},
            {"name": "load", "from": ["drops"], "write": write},
            {"name": "tell", "from": ["drops"], "notify": {"url": hook.url}},
        ]
        spec = {"nodes": nodes, "drone": {"env": [{"name": "WAREHOUSE", "value": postgres.url}]}}
        hook.status = 400
        assert failure(run_graph(spec, tmp_path))[0] == "tell"

        hook.status = 200
        node, message = failure(run_graph(spec, tmp_path))
        assert (node, message.partition(" to ")[0]) == ("load", "an earlier run appended 2 rows")
        assert postgres.sql("SELECT count(*) FROM t") == "2"

        postgres.sql("DELETE FROM t; DELETE FROM graphfarm_commits")
        assert run_graph(spec, tmp_path).phase == "Succeeded"
        (tmp_path / "in/b.csv").write_text("id\n3\n")
        assert run_graph(spec, tmp_path).phase == "Succeeded"
        assert postgres.sql("SELECT id FROM t ORDER BY id").split() == ["1", "2", "3"]
