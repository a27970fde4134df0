{{- include "stackbridge.check" . }}
{{- $name := include "stackbridge.name" . }}
{{- $scheme := include "stackbridge.scheme" . | upper -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "stackbridge.labels" . | nindent 4 }}
spec:
  replicas: {{ .Values.replicaCount }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels: {{- include "stackbridge.selector" . | nindent 6 }}
  template:
    metadata:
      {{- $labels := include "stackbridge.labels" . | fromYaml }}
      labels: {{- include "stackbridge.strings" (merge $labels (.Values.podLabels | default dict)) | nindent 8 }}
      annotations:
        checksum/settings: {{ list .Values.envs .Values.secrets .Values.service.port | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ include "stackbridge.strings" . | nindent 8 }}{{ end }}
    spec:
      serviceAccountName: {{ include "stackbridge.account" . }}
      # Kubernetes would add STACKBRIDGE_PORT and the like, among the server's own variables.
      enableServiceLinks: false
      securityContext: {{- include "stackbridge.securityContext" (list . .Values.podSecurityContext) | nindent 8 }}
      containers:
        - name: server
          image: {{ include "stackbridge.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            - --listen=:8080
            {{- if .Values.tls.secretName }}
            - --tls-cert=/etc/stackbridge/tls/tls.crt
            - --tls-key=/etc/stackbridge/tls/tls.key
            {{- end }}
          envFrom:
            - configMapRef: {name: {{ $name }}}
            {{- with .Values.existingSecret }}
            - secretRef: {name: {{ quote . }}}
            {{- end }}
          {{- with include "stackbridge.env" . }}
          env: {{- trim . | nindent 12 }}
          {{- end }}
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: {{ $scheme }}}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http, scheme: {{ $scheme }}}
            periodSeconds: 5
            timeoutSeconds: 5
          # Requests keep coming until every proxy has seen that the Pod is leaving.
          lifecycle:
            preStop: {sleep: {seconds: 5}}
          securityContext: {{- include "stackbridge.securityContext" (list . .Values.securityContext) | nindent 12 }}
          resources: {{- toYaml .Values.resources | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            # The SSH library reads known hosts only from a file.
            - {name: scratch, mountPath: /tmp}
            {{- if .Values.tls.secretName }}
            - {name: server-tls, mountPath: /etc/stackbridge/tls, readOnly: true}
            {{- end }}
            {{- with .Values.extraVolumeMounts }}{{ toYaml . | nindent 12 }}{{ end }}
      volumes:
        - name: scratch
          emptyDir: {sizeLimit: 64Mi}
        {{- with .Values.tls.secretName }}
        - name: server-tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.extraVolumes }}{{ toYaml . | nindent 8 }}{{ end }}
      topologySpreadConstraints:
        {{- with .Values.topologySpreadConstraints }}{{ toYaml . | nindent 8 }}{{ else }}
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "stackbridge.selector" . | nindent 14 }}
        {{- end }}
      {{- range $field, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" "affinity" }}
      {{- if $value }}{{ dict $field $value | toYaml | nindent 6 }}{{ end }}
      {{- end }}

{{- /* Naming each secret key makes a Pod wait until its Secret has that key. */}}
{{- define "stackbridge.env" }}
{{- range .Values.envs }}
{{- if .valueFrom }}
- {{ pick . "name" "valueFrom" | toJson }}
{{- end }}
{{- end }}
{{- range .Values.secrets }}
- name: {{ quote .name }}
  valueFrom:
    secretKeyRef: {name: {{ include "stackbridge.secret" $ | quote }}, key: {{ quote .name }}}
{{- end }}
{{- if .Values.postgresql.enabled }}
- name: DB_URL
  value: postgres://stackbridge@{{ include "stackbridge.name" . }}-postgresql:5432/stackbridge?sslmode=disable
- name: DB_PASSWORD
  valueFrom:
    secretKeyRef: {name: {{ include "stackbridge.name" . }}-postgresql, key: password}
{{- end }}
{{- end }}
