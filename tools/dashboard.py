"""Writes the chart's Grafana dashboard, with Grafana's own SDK. Run it with `make generate`."""

import json
from pathlib import Path
from string import ascii_uppercase

from grafana_foundation_sdk.builders import common, dashboard, prometheus, stat, timeseries
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models import common as looks
from grafana_foundation_sdk.models import dashboard as models

FILE = Path(__file__).parent.parent / "charts/graphfarm/files/dashboard.json"

SOURCE = models.DataSourceRef("prometheus", "${datasource}")
CHOSEN = 'graph_namespace=~"$namespace", graph=~"$graph"'
GRAPH, GRAPH_NAME = "graph_namespace, graph", "{{graph_namespace}}/{{graph}}"
NODE, NODE_NAME = f"{GRAPH}, graph_node", f"{GRAPH_NAME}: {{{{graph_node}}}}"
MOST_LINES = 20

Panel = stat.Panel | timeseries.Panel


def now(metric: str, by: str) -> str:
    return f"sum by ({by}) (graphfarm_{metric}{{{CHOSEN}}})"


def growth(metric: str, by: str) -> str:
    return f"sum by ({by}) (increase(graphfarm_{metric}{{{CHOSEN}}}[$__rate_interval]))"


def mean(metric: str, by: str) -> str:
    return f"{growth(f'{metric}_sum', by)} / ({growth(f'{metric}_count', by)} > 0)"


def top(query: str) -> str:
    return f"topk({MOST_LINES}, {query})"


def figure(title: str, text: str, query: str, legend: str = "", *, unit: str = "none", bad: str = "") -> stat.Panel:
    """`bad` says which values are red: `zero`, or `any` other."""
    colours = {"": ("text", "text"), "zero": ("red", "green"), "any": ("green", "red")}[bad]
    steps = [models.Threshold(None, colours[0]), models.Threshold(1, colours[1])]
    return (
        _panel(stat.Panel(), title, text, unit)
        .height(5)
        .graph_mode(looks.BigValueGraphMode.NONE)
        .text_mode(looks.BigValueTextMode.VALUE_AND_NAME if legend else looks.BigValueTextMode.VALUE)
        .reduce_options(common.ReduceDataOptions().calcs(["lastNotNull"]))
        .thresholds(dashboard.ThresholdsConfig().mode(models.ThresholdsMode.ABSOLUTE).steps(steps))
        .with_target(prometheus.Dataquery().ref_id("A").expr(query).legend_format(legend).instant())
    )


def chart(title: str, text: str, unit: str, queries: dict[str, str], *, is_sparse: bool = False) -> timeseries.Panel:
    """`queries` is by legend. What happens only when a run ends is drawn as points."""
    legend = common.VizLegendOptions().show_legend(True).display_mode(looks.LegendDisplayMode.LIST)
    panel = (
        _panel(timeseries.Panel(), title, text, unit)
        .height(8)
        .min(0)
        .draw_style(looks.GraphDrawStyle.POINTS if is_sparse else looks.GraphDrawStyle.LINE)
        .fill_opacity(10)
        .legend(legend.placement(looks.LegendPlacement.BOTTOM))
    )
    for letter, (name, query) in zip(ascii_uppercase, queries.items(), strict=False):
        panel.with_target(prometheus.Dataquery().ref_id(letter).expr(query).legend_format(name).range())
    return panel


def outcome(title: str, text: str, unit: str, legend: str, query: str) -> timeseries.Panel:
    return chart(title, text, unit, {legend: top(f"{query} > 0")}, is_sparse=True)


def total(title: str, text: str, metric: str) -> stat.Panel:
    text = f"{text} Exact, since the active operator took over."
    return figure(title, text, top(now(metric, NODE)), NODE_NAME, unit="locale").height(8)


def _panel(panel: Panel, title: str, text: str, unit: str) -> Panel:
    return panel.title(title).description(text).unit(unit).datasource(SOURCE)


def rows() -> dict[str, list[list[Panel]]]:
    failed = f"max by ({GRAPH}) (graphfarm_last_run_failed{{{CHOSEN}}})"
    success = f"time() - max by ({GRAPH}) (graphfarm_last_success_timestamp_seconds{{{CHOSEN}}})"
    threads = {
        f"{{{{farm}}}} on {{{{server}}}}: {kind}": f"max by (farm, server) (graphfarm_threads_{kind})"
        for kind in ("used", "allowed")
    }
    waiting = {"{{farm}}": "max by (farm) (graphfarm_waiting_runs)"}
    spooled = {
        f"{NODE_NAME} {kind}": top(f"{growth(f'node_{kind}_bytes_total', NODE)} > 0") for kind in ("written", "fetched")
    }
    turns = "sum by (le) (rate(graphfarm_reconcile_duration_seconds_bucket[$__rate_interval]))"
    troubles = {
        "code {{code}}": "sum by (code) (rate(graphfarm_api_errors_total[$__rate_interval]))",
        "dropped Events": "sum(rate(graphfarm_dropped_events_total[$__rate_interval]))",
    }
    ended = growth("runs_total", f"{GRAPH}, outcome")
    return {
        "Now": [
            [
                figure("Failed", "Graphs whose newest run failed.", f"{failed} == 1", GRAPH_NAME, bad="any").no_value(
                    "None"
                ),
                figure("Unfinished runs", "By phase.", now("active_runs", "phase"), "{{phase}}"),
                figure("Since the last success", "The longest first.", top(success), GRAPH_NAME, unit="s"),
                figure("Active operators", "There must be one.", "sum(graphfarm_leader) or vector(0)", bad="zero"),
            ]
        ],
        "Farms": [
            [
                chart("Load per server", "Live drones, and their quota.", "none", threads),
                chart("Queue", "Runs that wait for a free thread.", "none", waiting),
            ]
        ],
        "Runs": [
            [
                outcome("Finished", "By outcome.", "short", f"{GRAPH_NAME} {{{{outcome}}}}", f"round({ended})"),
                outcome("Duration", "From first task to end.", "s", GRAPH_NAME, mean("run_duration_seconds", GRAPH)),
                outcome("Queue wait", "Until the first task.", "s", GRAPH_NAME, mean("run_queue_wait_seconds", GRAPH)),
            ]
        ],
        "Nodes": [
            [
                chart(
                    "Throughput",
                    "Rows that leave a node for other stages, while it runs.",
                    "rowsps",
                    {NODE_NAME: top(now("node_rows_per_second", NODE))},
                ),
                chart(
                    "Back-pressure",
                    "What a node has yet to read. The last node with a lasting backlog is the bottleneck.",
                    "bytes",
                    {NODE_NAME: top(now("node_backlog_bytes", NODE))},
                ),
            ],
            [
                outcome("Node duration", "Of its stage.", "s", NODE_NAME, mean("node_duration_seconds", NODE)),
                chart("Bytes between stages", "As each task ends.", "bytes", spooled, is_sparse=True),
                outcome("Retries", "As each run ends.", "short", NODE_NAME, growth("node_retries_total", NODE)),
            ],
            [
                total("Rows", "Those that left each node in finished runs.", "node_rows_total"),
                total("Rejects", "Rows that reads set aside in finished runs.", "node_rejects_total"),
            ],
        ],
        "Operator": [
            [
                chart("Scheduler turn", "99th percentile.", "s", {"turn": f"histogram_quantile(0.99, {turns})"}),
                chart("API errors", "Calls that were repeated. Code 0 is no answer.", "ops", troubles),
                chart("Leadership", "1 on the active operator.", "none", {"{{instance}}": "graphfarm_leader"}),
            ]
        ],
    }


def variable(name: str, series: str, label: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(name.capitalize())
        .datasource(SOURCE)
        .query(f"label_values({series}, {label})")
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
        .multi(True)
        .include_all(True)
        .all_value(".*")
        .current(models.VariableOption(True, "All", "$__all"))
    )


def generated() -> str:
    board = (
        dashboard.Dashboard("graphfarm")
        .uid("graphfarm")
        .tags(["graphfarm"])
        .time("now-6h", "now")
        .refresh("30s")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(variable("namespace", "graphfarm_active_runs", "graph_namespace"))
        .with_variable(variable("graph", 'graphfarm_active_runs{graph_namespace=~"$namespace"}', "graph"))
    )
    for title, lines in rows().items():
        board.with_row(dashboard.Row(title))
        for line in lines:
            for panel in line:
                board.with_panel(panel.span(24 // len(line)))
    built = board.build()
    for number, panel in enumerate(built.panels, 1):
        panel.id_val = number
    return json.dumps(built, cls=JSONEncoder, indent=1, sort_keys=True) + "\n"


if __name__ == "__main__":
    FILE.write_text(generated())
