{{- $labels := include "graphfarm.labels" . | fromYaml }}
{{- with .Values.monitoring.dashboard }}
{{- if .enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-dashboard
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels: {{ merge dict (.labels | default dict) $labels | toJson }}
  annotations: {{ toJson .annotations }}
data:
  graphfarm.json: {{ $.Files.Get "files/dashboard.json" | fromJson | toJson | quote }}
{{- end }}
{{- end }}
{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $.Release.Name }}
  labels: {{ merge dict (.labels | default dict) $labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "graphfarm.selector" $ | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ .interval }}}
{{- end }}
{{- end }}
{{- with .Values.monitoring.prometheusRule }}
{{- if .enabled }}
{{- $rules := $.Files.Get "files/alerts.yaml" }}
{{- range $name, $seconds := pick . "stuckAfterSeconds" "overdueAfterSeconds" }}
{{- $rules = regexReplaceAll (printf "[0-9]+ # %s" $name) $rules (int $seconds | toString) }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $.Release.Name }}
  labels: {{ merge dict (.labels | default dict) $labels | toJson }}
spec: {{- fromYaml $rules | toYaml | nindent 2 }}
{{- end }}
{{- end }}
