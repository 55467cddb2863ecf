{{- if .Values.farm.create }}
apiVersion: graphfarm.dev/v1alpha1
kind: Farm
metadata:
  name: default
  labels: {{- include "graphfarm.labels" . | nindent 4 }}
spec: {{ toJson .Values.farm.spec }}
{{- end }}
