apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ .Release.Name }}
spec:
  serviceName: {{ .Release.Name }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: postgres
          image: {{ quote .Values.image }}
          envFrom:
            - secretRef: {name: {{ .Release.Name }}-login}
          # While it sets itself up, PostgreSQL answers on its socket only.
          readinessProbe:
            exec: {command: [pg_isready, --host=127.0.0.1, {{ print "--username=" .Values.database | quote }}]}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            limits: {memory: {{ .Values.memory }}}
          volumeMounts:
            - {name: data, mountPath: /var/lib/postgresql}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: {{ .Values.storage }}}
