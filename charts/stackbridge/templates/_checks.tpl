{{/* Refuses values with which the server could not start. What an existing Secret holds is unknown here. */}}
{{- define "stackbridge.check" -}}
{{- $given := dict -}}
{{- range concat (.Values.envs | default list) (.Values.secrets | default list) -}}
{{- if or .value .valueFrom .key }}{{ $_ := set $given .name true }}{{ end -}}
{{- end -}}
{{- $database := pick $given "STACKBRIDGE_DATABASE_URL" "DB_URL" -}}
{{- $login := pick $given "DB_URL" "DB_NAME" "DB_USERNAME" "DB_PASSWORD" "STACKBRIDGE_DATABASE_URL" "STACKBRIDGE_DATABASE_NAME" "STACKBRIDGE_DATABASE_USER" "STACKBRIDGE_DATABASE_PASSWORD" -}}
{{- $signIn := pick $given "STACKBRIDGE_TOKEN" "STACKBRIDGE_OIDC_ISSUER" "STACKBRIDGE_JWT_PUBLIC_KEY" "SPRING_SECURITY_OAUTH2_RESOURCESERVER_JWT_PUBLICKEYLOCATION" -}}

{{- $faults := list -}}
{{- if not (or $database .Values.existingSecret .Values.postgresql.enabled) -}}
{{- $faults = append $faults "no database is given; put DB_URL in envs, secrets or an existingSecret, or set postgresql.enabled for a trial" -}}
{{- end -}}
{{- if and $login .Values.postgresql.enabled -}}
{{- $faults = append $faults (printf "postgresql.enabled brings a database of its own; turn it off, or remove %s" (keys $login | sortAlpha | join ", ")) -}}
{{- end -}}
{{- if not (or $signIn .Values.existingSecret) -}}
{{- $faults = append $faults "nobody could sign in; put STACKBRIDGE_TOKEN in secrets or an existingSecret, or STACKBRIDGE_OIDC_ISSUER or STACKBRIDGE_JWT_PUBLIC_KEY in envs" -}}
{{- end -}}
{{- $keys := omit $signIn "STACKBRIDGE_TOKEN" -}}
{{- if and $keys (not (or $given.STACKBRIDGE_OIDC_AUDIENCE .Values.existingSecret)) -}}
{{- $faults = append $faults (printf "%s needs an audience, or JWTs meant for any other service would pass; put STACKBRIDGE_OIDC_AUDIENCE in envs" (keys $keys | sortAlpha | first)) -}}
{{- end -}}
{{- if not (or .Values.serviceAccount.create .Values.serviceAccount.name) -}}
{{- $faults = append $faults "serviceAccount.create is off; give the account to use as serviceAccount.name" -}}
{{- end -}}
{{- if and .Values.ingress.enabled (not .Values.ingress.hosts) -}}
{{- $faults = append $faults "ingress.enabled is on; give it at least one of ingress.hosts" -}}
{{- end -}}
{{- with $faults }}{{ fail (print "\n" (join "\n" .)) }}{{ end -}}
{{- end }}
