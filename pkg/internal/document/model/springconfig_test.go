package model

import "testing"

func asking(fields string) input {
	return component("springConfig: {" + fields + "}").withCluster(`tenants: [default]
configServers:
  - {tenants: [default], urls: ["https://config.example.com", "http://config:8888", "https://shared.example.com/shop/"]}
  - {tenants: [bank], urls: ["https://bank.example.com"]}`)
}

func TestSpringConfigDefaults(t *testing.T) {
	for fields, want := range map[string]string{
		"server: 'Config.example.com:443'": `{"server":"https://config.example.com","application":"shop",` +
			`"profiles":"default","file":"deployment.yaml","namespace":"dev","interval":"1m0s"}`,
		"server: 'config:8888', insecure: true, profiles: [prd, eu], label: feature/x, " +
			"interval: 0": `{"server":"http://config:8888","application":"shop","profiles":"prd,eu",` +
			`"label":"feature/x","file":"deployment.yaml","namespace":"dev","interval":"0s","insecure":true}`,
	} {
		wantJSON(t, asking(fields).resolve(t).Components[0].SpringConfig.Query, want)
	}
}

func TestATenantAsksOnlyGrantedServers(t *testing.T) {
	asking("server: 'https://shared.example.com/shop/eu'").resolve(t)
	for server, want := range map[string]string{
		"https://bank.example.com":                    "does not let the tenant default ask",
		"https://config.example.com.example.org":      "does not let the tenant default ask",
		"https://config.example.com:8443":             "does not let the tenant default ask",
		"https://shared.example.com":                  "does not let the tenant default ask",
		"https://shared.example.com/shopping":         "does not let the tenant default ask",
		"https://shared.example.com/shop/../bank":     "a plain path",
		"https://shared.example.com/shop/%2e%2e/bank": "a plain path",
		"https://config.example.com@bank.example.com": "a plain path",
		"https://me:word@config.example.com":          "holds a password",
		"http://config:8888":                          "is plain HTTP",
	} {
		refusals(t, map[string]input{want: asking("server: '" + server + "'")})
	}
}

func TestSpringConfigRefusals(t *testing.T) {
	const server = "server: config.example.com, "
	twice := asking("")
	twice.stack = "components: {a: {springConfig: {" + server + "}}, b: {springConfig: {" + server + "interval: 0}}}"
	refusals(t, map[string]input{
		"the same as another component": twice,
		"server: is required":           asking("application: a"),
		"springConfig.application":      asking(server + "application: ../a"),
		"springConfig.profiles[0]":      asking(server + "profiles: ['a,b']"),
		"springConfig.file":             asking(server + "file: 'a?b'"),
		"at least 1s, or 0":             asking(server + "interval: 10ms"),
		"the Secret in secretRef":       asking(server + "keys: {token: t}"),
		"applied as they are written":   asking(server + "kustomization: {postBuild: {}}"),
	})
}

func TestCredentialsForAConfigServerComeFirst(t *testing.T) {
	in := asking("")
	in.stack = `components:
  login: {secret: {name: spring-login, external: {data: {token: {}}}}}
  trust: {secret: {external: {data: {ca.pem: {}}}}}
  apps: {springConfig: {server: config.example.com, secretRef: login, trustStore: trust}}`
	c := in.resolve(t).Components
	wantJSON(t, []any{c[0].Secret.Early, c[1].Secret.Early, c[2].DependsOn, c[2].SpringConfig.Query.SecretRef},
		`[true,true,["login","trust"],"spring-login"]`)
}
