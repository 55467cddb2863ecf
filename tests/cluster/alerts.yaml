# For `promtool test rules`. Time starts at 0, with a sample each minute.
rule_files: [../../charts/graphfarm/files/alerts.yaml]
tests:
  - name: a failure stands until the next run, and one that was followed at once is still told
    interval: 1m
    input_series:
      - {series: 'graphfarm_last_run_failed{graph_namespace="a", graph="daily"}', values: 0x4 1x55 0x60}
      - {series: 'graphfarm_last_run_failed{graph_namespace="a", graph="often"}', values: 0x120}
      - {series: 'graphfarm_runs_total{graph_namespace="a", graph="often", outcome="Failed"}', values: _x70 0 1x50}
      - {series: 'graphfarm_runs_total{graph_namespace="a", graph="often", outcome="Succeeded"}', values: 0+1x120}
    alert_rule_test:
      - {alertname: GraphfarmRunFailed, eval_time: 3m}
      - alertname: GraphfarmRunFailed
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: warning, namespace: a, graph_namespace: a, graph: daily}
            exp_annotations:
              summary: A run of Graph a/daily has failed
              description: "`kubectl get graphruns -n a` names the node and the cause."
    promql_expr_test:
      - {expr: &firing 'count by (alertname, graph, farm) (ALERTS{alertstate="firing", severity="warning"})', eval_time: 65m}
      - {expr: *firing, eval_time: 75m, exp_samples: [{labels: '{alertname="GraphfarmRunFailed", graph="often"}', value: 1}]}
      - {expr: *firing, eval_time: 90m}

  - name: only a run that stands still is stuck
    interval: 1m
    input_series:
      - {series: 'graphfarm_last_progress_timestamp_seconds{graph_namespace="a", graph="still"}', values: 0x120}
      - {series: 'graphfarm_last_progress_timestamp_seconds{graph_namespace="a", graph="long"}', values: 0+60x120}
    promql_expr_test:
      - {expr: *firing, eval_time: 60m}
      - {expr: *firing, eval_time: 70m, exp_samples: [{labels: '{alertname="GraphfarmRunStuck", graph="still"}', value: 1}]}

  - name: a Graph is overdue two hours after its tick, whichever operator says so
    interval: 1m
    input_series:
      - {series: 'graphfarm_owed_since_timestamp_seconds{graph_namespace="a", graph="late", pod="1"}', values: 600x100 stale}
      - {series: 'graphfarm_owed_since_timestamp_seconds{graph_namespace="a", graph="late", pod="2"}', values: _x103 600x40}
      - {series: 'graphfarm_owed_since_timestamp_seconds{graph_namespace="a", graph="done"}', values: 600x30 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 129m}
      - {expr: *firing, eval_time: 132m, exp_samples: [{labels: '{alertname="GraphfarmGraphOverdue", graph="late"}', value: 1}]}

  - name: a farm is saturated only if its queue never empties
    interval: 1m
    input_series:
      - {series: 'graphfarm_waiting_runs{farm="small"}', values: 3x60}
      - {series: 'graphfarm_waiting_runs{farm="busy"}', values: 9x20 0 9x20 0}
    promql_expr_test:
      - {expr: *firing, eval_time: 29m}
      - {expr: *firing, eval_time: 35m, exp_samples: [{labels: '{alertname="GraphfarmFarmSaturated", farm="small"}', value: 1}]}

  - name: a takeover is no alarm, but a standby alone is, and so is no operator at all
    interval: 1m
    input_series:
      - {series: 'graphfarm_leader{pod="1"}', values: 1x9 stale}
      - {series: 'graphfarm_leader{pod="2"}', values: 0x11 1x9 0x9 stale}
    promql_expr_test:
      - {expr: &critical 'count by (alertname) (ALERTS{alertstate="firing", severity="critical"})', eval_time: 16m}
      - {expr: *critical, eval_time: 29m, exp_samples: &no_leader [{labels: '{alertname="GraphfarmNoLeader"}', value: 1}]}
      - {expr: *critical, eval_time: 50m, exp_samples: *no_leader}
