apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-{{ .Chart.Name }}
data:
  region: {{ .Values.global.region }}
  megabytes: {{ .Values.megabytes | default 1 | quote }}
