package model

import "testing"

const (
	grants = "tenants: [default]\nsecrets: [{tenants: [default], namespaces: [shared], stores: [vault], " +
		"keyPrefixes: [/shop]}, {tenants: [bank], namespaces: [bank], stores: [vault, safe], keyPrefixes: ['*']}]"
	withSSM = "tenants: ['*']\naws: {accountId: '123456789012', region: eu-west-1, tenants: ['*']}"
)

func secretOf(fields string) input { return component("secret: {" + fields + "}").withCluster(grants) }

func reading(store, key string) input {
	return secretOf("external: {store: " + store + ", data: {A: {key: '" + key + "'}}}")
}

func TestSecretDefaults(t *testing.T) {
	for fields, want := range map[string]string{
		"generate: {a: {}, b: {length: 8, version: 2}}": `{"name":"api","type":"Opaque",` +
			`"generate":{"a":{"length":32,"version":1},"b":{"length":8,"version":2}}}`,
		"name: login, copyFrom: {namespace: shared, name: x}": `{"name":"login","copyFrom":{"namespace":"shared","name":"x"}}`,
		"external: {data: {A: {}, B: {key: other}}}":          `{"name":"api","type":"Opaque","stored":{"A":"A","B":"other"}}`,
	} {
		wantJSON(t, secretOf(fields).resolve(t).Components[0].Secret, want)
	}
}

func TestStoredSecretsAreReadFromTheEnvironmentsFolderWhereThereIsAWS(t *testing.T) {
	r := secretOf("external: {data: {A: {key: b}}}").withCluster(withSSM).resolve(t)
	secret := r.Components[0].Secret
	wantJSON(t, []any{secret.External.Store, secret.External.Data, secret.Reads},
		`["ssm",{"A":{"key":"/stackbridge/default/dev/b"}},["b"]]`)
}

func TestSecretRefusals(t *testing.T) {
	refusals(t, map[string]input{
		"needs a key, as in password: {}": secretOf("generate: {}"),
		"generate.a.length":               secretOf("generate: {a: {length: 4}}"),
		"a Secret's key":                  secretOf("generate: {'a b': {}}"),
		"is reserved":                     secretOf("name: stackbridge-secrets, generate: {a: {}}"),
		"Kubernetes fills a Secret":       secretOf("type: kubernetes.io/service-account-token, generate: {a: {}}"),
		"has the type of its original":    secretOf("type: Opaque, copyFrom: {namespace: shared, name: x}"),
		"a stored secret is read whole":   secretOf("external: {data: {A: {property: x}}}"),
		"would share the Secret x": {
			stack: "components: {a: {secret: {name: x, generate: {a: {}}}}, b: {secret: {name: x, generate: {a: {}}}}}",
		},
		"has this output by itself": component("secret: {generate: {a: {}}}, outputs: {name: x}"),
		"so it cannot wait for db": {
			stack: private + "components: {db: {helm: {source: open, chart: a, version: 1.0.0}}, " +
				"login: {dependsOn: [db], secret: {generate: {a: {}}}}, api: {helm: {" + chart + "}}}",
		},
		"dependency cycle: api -> key -> api": {stack: "components: {key: {dependsOn: [api], secret: {generate: {a: {}}}}, api: {helm: {" +
			chart + ", values: {a: '${{ components.key.outputs.name }}'}}}}"},
	})
}

func TestATenantCannotNameAnothersSecret(t *testing.T) {
	reading("vault", "/shop/db").resolve(t)
	reading("ssm", "/stackbridge/default/prod/db").withCluster(withSSM).resolve(t)

	const confined = "may read only below"
	for _, c := range []struct {
		want string
		in   input
	}{
		{"copy from the namespace shared", secretOf("copyFrom: {namespace: shared, name: x}").withCluster("tenants: [default]")},
		{"copy from the namespace bank", secretOf("copyFrom: {namespace: bank, name: x}")},
		{"read the store safe", reading("safe", "/shop/db")},
		{confined, reading("vault", "/bank/db")},
		{confined, reading("vault", "/shopping")},
		{"without . or ..", reading("vault", "/shop/../bank/db")},
		{"without . or ..", reading("vault", "/shop/%2e%2e/bank/db")},
		{confined, reading("ssm", "/stackbridge/bank/prod/db").withCluster(withSSM)},
		{confined, reading("ssm", "/stackbridge/default-2/prod/db").withCluster(withSSM)},
		{"to read a path, name its store", secretOf("external: {data: {A: {key: /stackbridge/bank/prod/db}}}").withCluster(withSSM)},
	} {
		refusals(t, map[string]input{c.want: c.in})
	}
}

const private = `sources:
  oci: {oci: {url: "oci://registry.example.com/charts", secretRef: {name: login}}}
  open: {oci: {url: "oci://registry.example.com/open"}}
`

func TestASourceWaitsForItsCertificate(t *testing.T) {
	r := input{stack: `sources:
  oci: {oci: {url: "oci://registry.example.com/charts", spec: {certSecretRef: {name: ca}}}}
components:
  ca: {secret: {generate: {a: {}}}}
  api: {helm: {` + chart + `}}`}.resolve(t)
	wantJSON(t, []any{r.named("api").Logins, r.named("ca").Secret.Early}, `[["ca"],true]`)
}

func TestNamingASecretMeansWaitingForIt(t *testing.T) {
	r := input{stack: private + `components:
  login: {secret: {name: pull, generate: {a: {}}}}
  key: {secret: {generate: {a: {}}}}
  api: {helm: {` + chart + `, values: {a: '${{ components.key.outputs.name }}'}}}`}.resolve(t)

	api := r.named("api")
	wantJSON(t, []any{api.DependsOn, api.Source().OCI.SecretRef.Name, r.named("login").Secret.Early, r.named("key").Secret.Early},
		`[["key","login"],"pull",true,false]`)
}
