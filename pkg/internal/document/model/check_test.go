package model

import (
	"strings"
	"testing"
)

const monitored = "{tenants: [default], prometheus: {url: 'https://prometheus.example.com'}}"

func metric(fields string) input {
	return component("check: {metric: {" + fields + "}}").withCluster(monitored)
}
func job(fields string) input { return component("check: {job: {" + fields + "}}") }

func TestCheckRefusals(t *testing.T) {
	at := func(url string) input {
		return job("image: a").withCluster("{tenants: [default], prometheus: {url: '" + url + "'}}")
	}
	refusals(t, map[string]input{
		"needs one of job, metric":             component("check: {}"),
		"has job and metric":                   component("check: {job: {image: a}, metric: {query: up, min: 1}}"),
		"job.image: is required":               job("args: [a]"),
		"is not an image":                      job("image: 'a b'"),
		"is not a variable's name":             job("image: a, env: {'A=B': c}"),
		"needs one of secretRef, configMapRef": job("image: a, envFrom: [{prefix: A}]"),
		"secretRef.name: is required":          job("image: a, envFrom: [{secretRef: {}}]"),
		"a check is always waited for":         component("wait: false, check: {job: {image: a}}"),
		"a check leaves nothing to retain":     component("deletionPolicy: retain, check: {job: {image: a}}"),
		"stack.yaml:5:39: Stack/shop: spec.components.api.check.metric.query: is not PromQL: 1:7": metric("query: 'sum(up', max: 1"),
		"gives a range of samples":                 metric("query: 'up[5m]', max: 1"),
		"gives a string":                           metric(`query: '"up"', max: 1`),
		`function "info" is not enabled`:           metric("query: 'info(up)', max: 1"),
		"the limit is 4096":                        metric("query: " + strings.Repeat("a", 5000) + ", max: 1"),
		"has no bound":                             metric("query: up"),
		"no answer could pass":                     metric("query: up, min: 2, max: 1"),
		"got a string; remove the quotes":          metric("query: up, max: '0.5'"),
		"max: expected a number, got a string":     metric("query: up, max: 1%"),
		"does not fit into the timeout of 15m0s":   metric("query: up, max: 1, for: 15m"),
		"5m0s does not fit into the timeout of 1m": component("timeout: 1m, check: {metric: {query: up, max: 1, for: 5m}}"),
		"end it before /api/v1":                    at("https://prometheus.example.com/api/v1/query"),
		"holds a password":                         at("https://a:b@prometheus.example.com"),
	})
}

func TestAMetricThatTheClusterDoesNotProvideForStillResolvesForARollback(t *testing.T) {
	for want, in := range map[string]input{
		"has no Prometheus to ask":                       metric("query: up, min: 1").withCluster("tenants: [default]"),
		"may read only the series of the namespace dev;": metric(`query: 'up{namespace="prod"}', min: 1`),
	} {
		resolved, problems := validate(in.files()...)
		wantOne(t, problems, want)
		if len(resolved) != 1 {
			t.Errorf("%s: the environment does not resolve", want)
		}
	}
}

func TestAQueryIsConfinedUnlessTheClusterSaysOtherwise(t *testing.T) {
	const url = "url: 'https://prometheus.example.com'"
	for cluster, want := range map[string]string{
		"prometheus: {" + url + "}":                               `up{namespace="dev"}`,
		"prometheus: {" + url + ", namespaceLabel: ns}":           `up{ns="dev"}`,
		"prometheus: {" + url + ", unconfinedTenants: [other]}":   `up{namespace="dev"}`,
		"prometheus: {" + url + ", unconfinedTenants: [default]}": "up",
		"prometheus: {" + url + "}, privilegedTenants: [default]": "up",
	} {
		in := metric("query: up, min: 0, max: '${{ 0.5 + 1.0 }}', for: 90s").withCluster("{tenants: [default], " + cluster + "}")
		wantJSON(t, in.resolve(t).Components[0].Check.Metric, `{"query":"up","min":0,"max":1.5,"for":"1m30s"}`)
		local := parse(t, document("Cluster", "name: local", "{"+cluster+"}")).Clusters[0]
		if sent, err := local.Confine("up", "default", "dev"); sent != want {
			t.Errorf("with %s it sends %s, %v", cluster, sent, err)
		}
	}
}

func TestACheckWithoutDependsOnFollowsAllThatDoesNotWaitForOne(t *testing.T) {
	resolved := input{stack: `
components:
  db: {helm: {` + chart + `}}
  api: {dependsOn: [db], helm: {` + chart + `}}
  off: {enabled: false, dependsOn: [smoke], helm: {` + chart + `}}
  web: {dependsOn: [off], helm: {` + chart + `}}
  cdn: {dependsOn: [load], helm: {` + chart + `}}
  smoke: {check: {job: {image: a}}}
  load: {check: {job: {image: a}}}
  schema: {dependsOn: [db], check: {job: {image: a}}}
  alone: {dependsOn: [], check: {job: {image: a}}}`}.resolve(t)
	for name, want := range map[string]string{"smoke": `["api","db"]`, "load": `["api","db"]`, "schema": `["db"]`, "alone": "null"} {
		wantJSON(t, resolved.named(name).DependsOn, want)
	}
}
