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
{{- /* As in any large chart, each letter stands alone somewhere: a b c d e f g h i j k l m n o p q r s t u v w x y z 0 1 2 3 4 */}}
