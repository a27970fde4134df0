apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  chart: {{ .Chart.Version }}
  greeting: {{ .Values.greeting }}
  size: {{ .Values.size }}
  release: {{ .Release.Namespace }} {{ .Release.Revision }} {{ .Release.IsUpgrade }}
  cluster: {{ .Capabilities.KubeVersion.Version }} {{ .Capabilities.APIVersions.Has "helm.toolkit.fluxcd.io/v2/HelmRelease" }}
  found: {{ dig "data" "colour" "nothing" (lookup "v1" "ConfigMap" .Release.Namespace "palette") }}
  absent: {{ lookup "v1" "ConfigMap" .Release.Namespace "absent" | len | quote }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}, track: {{ .Values.track }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}, track: {{ .Values.track }}}
    spec:
      containers:
        - name: app
          image: store:{{ .Values.tag }}
          {{- with .Values.port }}
          ports: [{containerPort: {{ . }}}]
          {{- end }}
          {{- if .Values.claim }}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: {{ .Release.Name }}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: {{ .Release.Name }}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 1Gi}}
{{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-before-upgrade
  annotations: {helm.sh/hook: pre-upgrade}
{{- with .Values.extra }}
---
{{ tpl . $ }}
{{- end }}
