package chart_test

import (
	"strings"
	"testing"
)

const deployment = "Deployment/stackbridge"

func TestDefaultsAreSecure(t *testing.T) {
	r := render(t, least)
	r.has(deployment, pod+".securityContext", "{runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}")
	r.has(deployment, server+".securityContext",
		"{runAsUser: 10000, runAsGroup: 10000, allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}")
	r.has(deployment, server+".volumeMounts[*].mountPath", "/tmp")
	r.has(deployment, pod+".enableServiceLinks", "false")
	r.has(deployment, server+".livenessProbe.httpGet.path", "/healthz")
	r.has(deployment, server+".readinessProbe.httpGet.path", "/readyz")
	r.has("PodDisruptionBudget/stackbridge", ".spec.maxUnavailable", "1")
	r.lacks("Ingress/stackbridge", "ExternalSecret/stackbridge", "StatefulSet/stackbridge-postgresql",
		"ServiceMonitor/stackbridge", "PrometheusRule/stackbridge", "ConfigMap/stackbridge-dashboard")
}

func TestValuesOfThePxfOperatorKeepTheirShape(t *testing.T) {
	r := render(t, read(t, "testdata/pxf.yaml"))
	r.has(deployment, server+".image", "ghcr.io/stackbridge/stackbridge:2.4.1")
	r.has(deployment, server+".securityContext['runAsUser','readOnlyRootFilesystem']", "[12345, true]")
	r.has(deployment, pod+"['serviceAccountName','imagePullSecrets']", "[operator, [{name: registry}]]")
	r.has(deployment, pod+".volumes[*].name", "[scratch, keys]")
	r.has(deployment, server+".volumeMounts[*].mountPath", "[/tmp, /keys]")
	r.has("ServiceAccount/operator", ".metadata.annotations.*", "arn:aws:iam::111122223333:role/operator")
	r.has("ClusterRoleBinding/stackbridge-platform", ".subjects", "[{kind: ServiceAccount, name: operator, namespace: platform}]")
	r.has("ConfigMap/stackbridge", ".data['DB_NAME','PLUGINS_MULTITENANCY_TENANTS_0']", "[operator, PLX]")

	r.has("ExternalSecret/stackbridge", ".spec", `
refreshInterval: 1h
secretStoreRef: {kind: ClusterSecretStore, name: default}
target: {name: stackbridge}
data:
  - {secretKey: DB_USERNAME, remoteRef: {key: /operator/DB_USERNAME}}
  - {secretKey: DB_PASSWORD, remoteRef: {key: /operator/login, property: password}}`)
	r.has(deployment, server+".env[1]", "{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: stackbridge, key: DB_PASSWORD}}}")

	const ingress = "Ingress/stackbridge"
	r.has(ingress, ".metadata.annotations.*", `"120"`)
	r.has(ingress, ".spec['ingressClassName','tls']", "[nginx, [{secretName: operator-tls, hosts: [operator.example.com]}]]")
	r.has(ingress, ".spec.rules[*].host", "[operator.example.com, other.example.com]")
	r.has(ingress, ".spec.rules[*].http.paths[0]", `
- {path: /api, pathType: ImplementationSpecific, backend: {service: {name: stackbridge, port: {number: 8080}}}}
- {path: /, pathType: Prefix, backend: {service: {name: stackbridge, port: {number: 8080}}}}`)
}

func TestAnExistingSecretAndAccountReplaceTheCharts(t *testing.T) {
	r := render(t, least+"secrets: [{name: DB_PASSWORD, key: unused}]\nserviceAccount: {create: false, name: mine}")
	r.lacks("ExternalSecret/stackbridge", "ServiceAccount/mine", "ServiceAccount/stackbridge")
	r.has(deployment, server+".envFrom[1]", "{secretRef: {name: settings}}")
	r.has(deployment, server+".env[0].valueFrom.secretKeyRef.name", "settings")
	r.has("RoleBinding/stackbridge", ".subjects[0].name", "mine")
}

func TestEnvsStayAsWritten(t *testing.T) {
	r := render(t, least+`
envs:
  - {name: NUMBER, value: 10000000}
  - {name: FRACTION, value: 0.5}
  - {name: ZERO, value: 0}
  - {name: FLAG, value: false}
  - {name: UNSET}
  - {name: PADDED, value: "004"}
  - {name: TEMPLATE, value: "{{ .Release.Name }} ${X} $(Y) <no value>"}
  - {name: LINES, value: " it's \"so\" \\\n---\n# é\n\n"}
  - {name: STACKBRIDGE_LOG_FORMAT, value: text}
  - {name: DB_URL, valueFrom: {secretKeyRef: {name: db, key: uri}}}`)
	r.has("ConfigMap/stackbridge", ".data", `
NUMBER: "10000000"
FRACTION: "0.5"
ZERO: "0"
FLAG: "false"
UNSET: ""
PADDED: "004"
STACKBRIDGE_ARTIFACT_URL: http://stackbridge.platform.svc:8080
STACKBRIDGE_METRICS_LISTEN: ":9090"
TEMPLATE: "{{ .Release.Name }} ${X} $(Y) <no value>"
LINES: " it's \"so\" \\\n---\n# é\n\n"
STACKBRIDGE_LOG_FORMAT: text`)
	r.has(deployment, server+".env", "[{name: DB_URL, valueFrom: {secretKeyRef: {name: db, key: uri}}}]")
}

func TestOnlyAChangedSettingRestartsThePods(t *testing.T) {
	const values = least + "envs: [{name: A, value: one}]\nsecrets: [{name: B, key: two}]\nreplicaCount: 1"
	before := render(t, values).text(deployment, ".spec.template")
	for _, c := range []struct {
		old, changed string
		restarts     bool
	}{{"one", "1", true}, {"two", "other", true}, {"Count: 1", "Count: 2", false}} {
		after := render(t, strings.Replace(values, c.old, c.changed, 1)).text(deployment, ".spec.template")
		if restarts := after != before; restarts != c.restarts {
			t.Errorf("changing %s to %s: restarts is %v", c.old, c.changed, restarts)
		}
	}
}

func TestOpenShiftChoosesAllIds(t *testing.T) {
	r := render(t, least+"openshift: {enabled: true}\npostgresql: {enabled: true}\npodSecurityContext: {fsGroup: 5, runAsUser: 5}")
	for _, workload := range []string{deployment, "StatefulSet/stackbridge-postgresql"} {
		for _, id := range []string{"runAsUser", "runAsGroup", "fsGroup"} {
			r.has(workload, ".."+id, "null")
		}
		r.has(workload, pod+".securityContext.runAsNonRoot", "true")
	}
}

func TestTLSReachesAllThatCallsTheServer(t *testing.T) {
	r := render(t, least+"tls: {secretName: certificate}\nserviceMonitor: {enabled: true, tlsConfig: {serverName: example.com}}")
	r.has(deployment, server+".args[2:]", "[--tls-cert=/etc/stackbridge/tls/tls.crt, --tls-key=/etc/stackbridge/tls/tls.key]")
	r.has(deployment, server+".volumeMounts[1].mountPath", "/etc/stackbridge/tls")
	r.has(deployment, pod+".volumes[1].secret.secretName", "certificate")
	r.has(deployment, "..httpGet.scheme", "[HTTPS, HTTPS, HTTPS]")
	r.has("Service/stackbridge", ".spec.ports[0]['name','appProtocol']", "[https, https]")
	r.has("ServiceMonitor/stackbridge", ".spec.endpoints[0]['port','scheme','tlsConfig']", "[metrics, https, {serverName: example.com}]")
}

func TestTrialDatabaseIsWiredToTheServerAlone(t *testing.T) {
	r := render(t, "postgresql: {enabled: true}\nsecrets: [{name: STACKBRIDGE_TOKEN, key: token}]")
	r.has(deployment, server+".env[1:]", `
- {name: DB_URL, value: "postgres://stackbridge@stackbridge-postgresql:5432/stackbridge?sslmode=disable"}
- {name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: stackbridge-postgresql, key: password}}}`)
	const name = `.app\.kubernetes\.io/name`
	r.has("Service/stackbridge", ".spec.selector"+name, "stackbridge")
	r.has("StatefulSet/stackbridge-postgresql", ".spec.template.metadata.labels"+name, "postgresql")
}

func TestImageAndPlacement(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	r := render(t, least+"image: {repository: example.com/app, tag: 20260101, digest: '"+digest+"'}\n"+
		"nodeSelector: {pool: platform}\npriorityClassName: high\npodLabels: {team: 7, app.kubernetes.io/name: other}")
	r.has(deployment, server+".image", "example.com/app:20260101@"+digest)
	r.has(deployment, pod+"['nodeSelector','priorityClassName']", "[{pool: platform}, high]")
	r.has(deployment, ".spec.template.metadata.labels.team", `"7"`)
	r.has(deployment, `.spec.template.metadata.labels.app\.kubernetes\.io/name`, "stackbridge")
}

func TestValuesThatCannotWorkAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		"secrets: [{name: STACKBRIDGE_TOKEN, key: token}]":               "put DB_URL in envs",
		"envs: [{name: DB_URL, value: ''}]":                              "no database is given",
		"postgresql: {enabled: true}":                                    "put STACKBRIDGE_TOKEN in secrets",
		"postgresql: {enabled: true}\nenvs: [{name: DB_NAME, value: a}]": "turn it off, or remove DB_NAME",
		least + "serviceAccount: {create: false}":                        "serviceAccount.name",
		least + "ingress: {enabled: true}":                               "ingress.hosts",
		least + "envs: {A: b}":                                           "/envs",
		least + "envs: [{name: A, value: [b]}]":                          "/envs/0/value",
		least + "secrets: [{name: A}]":                                   "/secrets/0",
		least + "image: {tag: 1.10}":                                     "/image/tag",
		least + "securityContext: {runAsUser: 0}":                        "/securityContext/runAsUser",
		least + "podDisruptionBudget: {maxUnavailable: 0}":               "/podDisruptionBudget/maxUnavailable",
	} {
		if output, err := template(t, values); err == nil || !strings.Contains(output, want) {
			t.Errorf("%s\nwant a failure that says %q, got %v:\n%.500s", values, want, err, output)
		}
	}
}

func TestJWTsNeedAnAudience(t *testing.T) {
	for _, name := range []string{
		"STACKBRIDGE_OIDC_ISSUER", "STACKBRIDGE_JWT_PUBLIC_KEY", "SPRING_SECURITY_OAUTH2_RESOURCESERVER_JWT_PUBLICKEYLOCATION",
	} {
		values := "postgresql: {enabled: true}\nenvs:\n- {name: " + name + ", value: given}\n"
		output, err := template(t, values+"- {name: STACKBRIDGE_OIDC_AUDIENCE, value: ''}")
		if err == nil || !strings.Contains(output, name+" needs an audience") || !strings.Contains(output, "STACKBRIDGE_OIDC_AUDIENCE") {
			t.Errorf("%s alone gives %v:\n%.500s", name, err, output)
		}
		render(t, values+"- {name: STACKBRIDGE_OIDC_AUDIENCE, value: stackbridge}")
	}
}

func TestFluxPullsFromTheService(t *testing.T) {
	const url = ".data.STACKBRIDGE_ARTIFACT_URL"
	render(t, least).has("ConfigMap/stackbridge", url, "http://stackbridge.platform.svc:8080")
	render(t, least+"tls: {secretName: tls}\nservice: {port: 443}").
		has("ConfigMap/stackbridge", url, "https://stackbridge.platform.svc:443")
	render(t, least+"envs: [{name: STACKBRIDGE_ARTIFACT_URL, value: 'https://a.example.com'}]").
		has("ConfigMap/stackbridge", url, "https://a.example.com")
}
