{{- $found := dig "data" "word" "" (lookup "v1" "Secret" .Release.Namespace "planted") | b64dec }}
{{- if .Values.fail }}{{ fail (printf "refusing %s, %s and %s" $found .Values.word (upper $found)) }}{{ end }}
{{- if and .Values.picky (ne (len $found) 19) }}{{ fail "the word has another length" }}{{ end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  {{- if .Values.invalid }}
  labels: {copy: {{ printf "%s %s" $found (upper $found) | quote }}}
  {{- end }}
data:
  round: {{ .Values.round | quote }}
  {{- range $key, $word := dict "found" $found "given" .Values.word }}
  {{ $key }}: {{ printf "round %v has %s" $.Values.round $word | quote }}
  {{ $key }}-upper: {{ printf "%v%s" $.Values.round (upper $word) | quote }}
  {{ $key }}-encoded: {{ printf "%v%s" $.Values.round $word | b64enc | quote }}
  {{ $key }}-spelled: {{ printf "%v%s" $.Values.round $word | splitList "" | join " " | quote }}
  {{- end }}
