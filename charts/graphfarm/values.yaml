# The image that you have built from the Dockerfile. Operator and drones share it.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent

operator:
  # One is active, and the other stands by.
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  imagePullSecrets: []
  nodeSelector: {}
  tolerations: []

# What a Graph's `drone` settings are merged over. It takes the same fields.
drone:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 4Gi}
  spoolLimit: 50Gi

# Of drone pods. fsGroup lets drones write to a fresh volume.
droneSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}

# A run fails if its drone has not started after this long.
droneStartDeadline: 5m

# The Farm `default`.
farm:
  create: true
  spec:
    servers:
      - {selector: {}, threads: 4}

networkPolicy:
  # Lets only drones call the operator. Its metrics stay open to all.
  enabled: false
  # In each of these namespaces, lets only drones call drones.
  droneNamespaces: []

monitoring:
  # A ConfigMap, with the label by which Grafana's sidecar finds it.
  dashboard:
    enabled: true
    namespace: ""  # by default, the release's
    labels: {grafana_dashboard: "1"}
    annotations: {}
  # These two need the Prometheus operator's CRDs. Give them the labels that your Prometheus selects.
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}
  prometheusRule:
    enabled: false
    labels: {}
    # How long a run's status may stay the same.
    stuckAfterSeconds: 3600
    # How long after a tick of its schedule a Graph must have succeeded.
    overdueAfterSeconds: 7200
