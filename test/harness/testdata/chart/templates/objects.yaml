{{- $name := .Values.name | default .Release.Name }}
# Shows what reached the chart.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  {{- if .Values.versionLabel }}
  labels:
    app.kubernetes.io/version: {{ quote .Chart.Version }}
  {{- end }}
data:
  version: {{ .Chart.Version | splitList "+" | first | quote }}
  tag: {{ quote .Values.tag }}
  values: {{ toJson .Values | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ $name }}}
  template:
    metadata:
      labels: {app: {{ $name }}}
      annotations: {sandbox.stackbridge.dev/state: {{ .Values.state }}}
    spec:
      containers:
        - name: main
          image: "example.com/app:{{ .Values.tag }}"
          {{- with .Values.secrets }}
          envFrom:
            {{- range . }}
            - secretRef: {name: {{ . }}}
            {{- end }}
          {{- end }}
{{- if .Values.volume }}
      volumes: [{name: data, persistentVolumeClaim: {claimName: {{ $name }}}}]
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ $name }}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
{{- end }}
{{- if .Values.service }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  ports: [{port: 80}]
{{- end }}
{{- range .Values.objects }}
---
{{ toYaml . }}
{{- end }}
