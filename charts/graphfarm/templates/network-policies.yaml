{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ .Release.Name }}
  labels: {{- include "graphfarm.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "graphfarm.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: metrics}]
    - ports: [{port: control}]
      from:
        - namespaceSelector: {}
          podSelector: {{- include "graphfarm.drones" . | nindent 12 }}
{{- range .Values.networkPolicy.droneNamespaces }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ $.Release.Name }}-drones
  namespace: {{ . }}
  labels: {{- include "graphfarm.labels" $ | nindent 4 }}
spec:
  podSelector: {{- include "graphfarm.drones" $ | nindent 4 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: exchange}]
      from:
        - podSelector: {{- include "graphfarm.drones" $ | nindent 12 }}
{{- end }}
{{- end }}
