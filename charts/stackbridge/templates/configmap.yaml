{{- $service := printf "%s://%s.%s.svc:%v" (include "stackbridge.scheme" .) (include "stackbridge.name" .) .Release.Namespace .Values.service.port }}
{{- $variables := dict "STACKBRIDGE_LOG_FORMAT" "json" "STACKBRIDGE_ARTIFACT_URL" $service "STACKBRIDGE_METRICS_LISTEN" ":9090" }}
{{- range .Values.envs }}
{{- if not .valueFrom }}{{ $_ := set $variables .name .value }}{{ end }}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "stackbridge.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stackbridge.labels" . | nindent 4 }}
data: {{- include "stackbridge.strings" $variables | nindent 2 }}
