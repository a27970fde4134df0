apiVersion: v1
kind: Service
metadata:
  name: {{ include "stackbridge.name" . }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stackbridge.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{- include "stackbridge.strings" . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  selector: {{- include "stackbridge.selector" . | nindent 4 }}
  ports:
    - name: {{ include "stackbridge.scheme" . }}
      appProtocol: {{ include "stackbridge.scheme" . }}
      port: {{ .Values.service.port }}
      targetPort: http
---
# Metrics need no token, so they have a Service that no Ingress or load balancer leads to.
apiVersion: v1
kind: Service
metadata:
  name: {{ include "stackbridge.name" . }}-metrics
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "stackbridge.labels" . | nindent 4 }}
    app.kubernetes.io/component: metrics
spec:
  type: ClusterIP
  selector: {{- include "stackbridge.selector" . | nindent 4 }}
  ports:
    - name: metrics
      appProtocol: {{ include "stackbridge.scheme" . }}
      port: 9090
      targetPort: metrics
