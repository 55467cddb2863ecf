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
