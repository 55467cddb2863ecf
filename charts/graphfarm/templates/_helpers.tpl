{{- define "graphfarm.image" -}}
{{ required "Set image.repository to where you have pushed the image" .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}
{{- end }}

{{- define "graphfarm.selector" -}}
app.kubernetes.io/name: graphfarm
app.kubernetes.io/instance: {{ .Release.Name }}
app.kubernetes.io/component: operator
{{- end }}

{{- define "graphfarm.labels" -}}
{{ include "graphfarm.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "graphfarm.config" -}}
namespace: {{ .Release.Namespace | quote }}
name: {{ .Release.Name | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
startDeadline: {{ .Values.droneStartDeadline }}
drone: {{ merge (deepCopy .Values.drone) (dict "image" (include "graphfarm.image" .)) | toJson }}
securityContext: {{ toJson .Values.droneSecurityContext }}
{{- end }}

{{- define "graphfarm.drones" -}}
matchLabels: {app.kubernetes.io/component: drone}
matchExpressions: [{key: graphfarm.dev/farm, operator: Exists}]
{{- end }}
