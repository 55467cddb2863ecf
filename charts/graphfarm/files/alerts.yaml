# Prometheus alerting rules. List this file under `rule_files`, or let the chart make a PrometheusRule of it.
# A threshold's comment names the chart value that replaces it.
groups:
  - name: graphfarm
    rules:
      - alert: GraphfarmRunFailed
        # The second part catches a failure that newer runs have already followed.
        expr: |
          max by (graph_namespace, graph) (graphfarm_last_run_failed) == 1
          or sum by (graph_namespace, graph) (increase(graphfarm_runs_total{outcome="Failed"}[15m])) > 0
        labels: {severity: warning, namespace: "{{ $labels.graph_namespace }}"}
        annotations:
          summary: A run of Graph {{ $labels.graph_namespace }}/{{ $labels.graph }} has failed
          description: "`kubectl get graphruns -n {{ $labels.graph_namespace }}` names the node and the cause."

      - alert: GraphfarmRunStuck
        expr: |
          time() - max by (graph_namespace, graph) (graphfarm_last_progress_timestamp_seconds)
          > 3600 # stuckAfterSeconds
        for: 5m
        labels: {severity: warning, namespace: "{{ $labels.graph_namespace }}"}
        annotations:
          summary: A run of Graph {{ $labels.graph_namespace }}/{{ $labels.graph }} makes no progress
          description: "`graphfarm status RUN -n {{ $labels.graph_namespace }}` says what it waits for."

      - alert: GraphfarmGraphOverdue
        expr: |
          time() - max by (graph_namespace, graph) (graphfarm_owed_since_timestamp_seconds)
          > 7200 # overdueAfterSeconds
        labels: {severity: warning, namespace: "{{ $labels.graph_namespace }}"}
        annotations:
          summary: Graph {{ $labels.graph_namespace }}/{{ $labels.graph }} is overdue
          description: No run has succeeded since it was due, {{ $value | humanizeDuration }} ago.

      - alert: GraphfarmFarmSaturated
        expr: max by (farm) (graphfarm_waiting_runs) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Farm {{ $labels.farm }} is saturated
          description: Runs have been waiting for its threads for 30 minutes. Give it more threads or servers.

      - alert: GraphfarmNoLeader
        expr: absent(graphfarm_leader == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No graphfarm operator is active
          description: No run starts or finishes. Look at the operator's pods, and whether Prometheus reaches them.
