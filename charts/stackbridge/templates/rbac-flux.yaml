{{- if and .Values.rbac.create .Values.rbac.renderedDiffs }}
{{- $namespace := .Values.rbac.fluxNamespace | default "flux-system" }}
{{- /* A Role in a namespace that is not there would fail the release. Without a cluster, lookup finds not even kube-system. */}}
{{- $unseen := not (lookup "v1" "Namespace" "" "kube-system") }}
{{- if or (lookup "v1" "Namespace" "" $namespace) (and $unseen .Values.rbac.fluxNamespace) }}
{{- $name := print (include "stackbridge.name" .) "-" .Release.Namespace "-artifacts" -}}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "stackbridge.labels" . | nindent 4 }}
rules: {{- (.Files.Get "files/rbac.yaml" | fromYaml).flux | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $name }}
  namespace: {{ quote $namespace }}
  labels: {{- include "stackbridge.labels" . | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "stackbridge.account" . }}, namespace: {{ .Release.Namespace }}}
{{- end }}
{{- end }}
