{{- $name := printf "%s-login" .Release.Name }}
{{- $existing := lookup "v1" "Secret" .Release.Namespace $name }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
data:
  POSTGRES_DB: {{ b64enc .Values.database }}
  POSTGRES_USER: {{ b64enc .Values.database }}
  # An upgrade keeps the password that the data was created with.
  POSTGRES_PASSWORD: {{ dig "data" "POSTGRES_PASSWORD" (randAlphaNum 32 | b64enc) $existing }}
