{{- $name := include "stackbridge.name" . }}
{{- $labels := include "stackbridge.labels" . | fromYaml }}

{{- if .Values.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stackbridge.strings" (merge dict $labels (.Values.serviceMonitor.labels | default dict)) | nindent 4 }}
spec:
  # The job is "stackbridge", whatever the release is called.
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "stackbridge.selector" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: metrics
      scheme: {{ include "stackbridge.scheme" . }}
      path: /metrics
      interval: {{ .Values.serviceMonitor.interval }}
      {{- with .Values.serviceMonitor.tlsConfig }}
      tlsConfig: {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}

{{- if .Values.prometheusRule.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stackbridge.strings" (merge dict $labels (.Values.prometheusRule.labels | default dict)) | nindent 4 }}
spec: {{- .Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}

{{- if .Values.dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-dashboard
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stackbridge.strings" (merge dict $labels (.Values.dashboard.labels | default dict)) | nindent 4 }}
data:
  stackbridge.json: {{ .Files.Get "files/dashboard.json" | toJson }}
{{- end }}
