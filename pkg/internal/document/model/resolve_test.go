package model

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
)

var layered = input{stack: `
parameters:
  domain: {type: string}
  replicas: {type: integer, minimum: 0, default: 1}
templates:
  backend:
    timeout: 5
    vars: {port: 8080, tls: {a: 1, b: 2}}
    helm:
      source: oci
      chart: service
      version: 1.4.0
      release: {install: {disableWait: true}, maxHistory: 3}
      values:
        host: ${{ self.name }}.${{ env.name }}.${{ params.domain }}
        port: ${{ self.vars.port }}
        tls: ${{ self.vars.tls }}
        replicas: ${{ params.replicas }}
        limits: {cpu: 1, memory: 128Mi}
        args: [a, b]
components:
  db:
    helm: {source: repo, chart: postgres, version: 16.x}
    outputs: {host: "db.${{ env.namespace }}", peer: "${{ components.api.outputs.port }}"}
  api:
    extends: backend
    dependsOn: [db]
    vars: {port: 9000, tls: {b: null}}
    outputs: {port: "${{ self.vars.port }}"}
    helm:
      release: {install: null}
      values: {db: "${{ components.db.outputs }}", where: "${{ [stack.name, cluster.name, env.tenant, env.labels.stage] }}"}`,
	env: `
parameters: {domain: example.com, replicas: null}
sources: {oci: {oci: {secretRef: {name: login}}}}
components:
  api:
    timeout: null
    helm: {version: 1.5.0+b1, release: {install: {replace: true}}, values: {limits: {memory: null}, args: [c]}}`,
}

func TestLayersMergeAndThenEvaluate(t *testing.T) {
	r := layered.resolve(t)
	wantJSON(t, r.Components[0],
		`{"Name":"db","Helm":{"Source":{"Name":"repo","HelmRepository":{"url":"https://charts.example.com","interval":"0s"}},`+
			`"Chart":"postgres","Version":"16.x","Release":{"interval":"0s"}}}`)
	wantJSON(t, r.Components[1],
		`{"Name":"api","DependsOn":["db"],"Helm":{"Source":{"Name":"oci","OCI":{"url":"oci://registry.example.com/charts/service",`+
			`"ref":{"tag":"1.5.0_b1"},"secretRef":{"name":"login"},"interval":"0s"}},`+
			`"Release":{"interval":"0s","maxHistory":3,"install":{"replace":true},`+
			`"values":{"args":["c"],"db":{"host":"db.dev","peer":9000},`+
			`"host":"api.dev.example.com","limits":{"cpu":1,"memory":null},"port":9000,`+
			`"replicas":1,"tls":{"a":1},"where":["shop","local","default","test"]}}}}`)
}

const oddValues = `{a: ["004", "yes", yes, "1.10", 1.10, "${X}", "{{ .Values }}", "$${{ x }}", 2024-01-01, 0644, 0x10, -0, ` +
	`123456789012345678901234567890, "${{ 9007199254740993 }}", !!str 1, null], 80: {}}`

func TestValuesArriveAsWritten(t *testing.T) {
	wantJSON(t, component("helm: {" + chart + ", values: " + oddValues + "}").resolve(t).Components[0].Helm.Release.Values,
		`{"80":{},"a":["004","yes","yes","1.10",1.10,"${X}","{{ .Values }}","${{ x }}","2024-01-01",420,16,0,`+
			`123456789012345678901234567890,9007199254740993,"1",null]}`)
}

func TestChartsInARegistry(t *testing.T) {
	for fields, want := range map[string]string{
		"version: v1.2.3-rc.1":   `{"tag":"v1.2.3-rc.1"}`,
		`version: ">=1.2 <2"`:    `{"semver":">=1.2 <2"}`,
		`version: "1.10"`:        `{"semver":"1.10"}`,
		"version: latest":        `{"tag":"latest"}`,
		"ref: {tag: 1.0.0+meta}": `{"tag":"1.0.0_meta"}`,
	} {
		wantJSON(t, component("helm: {source: oci, " + fields + "}").resolve(t).Components[0].Helm.Source.OCI.Reference, want)
	}
	r := component("helm: {source: repo, chart: a, version: 1.0.0+b, valuesFiles: [a.yaml]}").
		withEnv(`sources: {repo: {helmRepository: {url: "oci://example.com/${{ self.name }}", insecure: "${{ true }}"}}}`).resolve(t)
	wantJSON(t, r.Components[0].Helm,
		`{"Source":{"Name":"repo","HelmRepository":{"url":"oci://example.com/api","interval":"0s","insecure":true,"type":"oci"}},`+
			`"Chart":"a","Version":"1.0.0+b","ValuesFiles":["a.yaml"],"Release":{"interval":"0s"}}`)
}

var overlay = component(`deletionPolicy: retain, timeout: 90s, kustomize: {source: git, path: ./api, ref: {branch: main},
  images: {z: {newTag: "1"}, a: {newName: b}}, substitute: {A: "004", B: null},
  patches: {b: {patch: {kind: A, spec: {x: null}}}, a: {target: {kind: A}, patch: [{op: remove, path: /a}]}, c: null},
  kustomization: {prune: false, healthChecks: [{kind: Job, name: j}], postBuild: {substituteFrom: [{kind: Secret, name: s}]}}}`)

func TestKustomize(t *testing.T) {
	wantJSON(t, overlay.resolve(t).Components[0],
		`{"Name":"api","Timeout":90000000000,"Retain":true,"Kustomize":{"Source":{"Name":"git","Git":`+
			`{"url":"https://git.example.com/shop","interval":"0s",`+
			`"ref":{"branch":"main"}}},"Kustomization":{"interval":"0s","path":"./api",`+
			`"postBuild":{"substitute":{"A":"004"},"substituteFrom":[{"kind":"Secret",`+
			`"name":"s"}]},"prune":false,"healthChecks":[{"kind":"Job","name":"j"}],`+
			`"patches":[{"patch":"[{\"op\":\"remove\",\"path\":\"/a\"}]",`+
			`"target":{"kind":"A"}},{"patch":"{\"kind\":\"A\",\"spec\":{\"x\":null}}"}],`+
			`"images":[{"name":"a","newName":"b"},{"name":"z","newTag":"1"}],"sourceRef":{"kind":"","name":""}}}}`)
	if k := component("kustomize: {source: git}").resolve(t).Components[0].Kustomize.Kustomization; !k.Prune || !k.Wait {
		t.Errorf("by default prune is %v and wait is %v", k.Prune, k.Wait)
	}
}

func TestOrderPassesThroughDisabledComponents(t *testing.T) {
	r := input{stack: `
templates: {t: {kustomize: {source: git}}}
components:
  a: {extends: t, dependsOn: [m, z, z]}
  m: {extends: t, dependsOn: [z, "y"], enabled: "${{ env.name == 'prod' }}", vars: {unread: "${{ 1 / 0 }}"}}
  gone: {extends: t}
  "y": {extends: t}
  z: {extends: t}`, env: "components: {gone: null, added: {extends: t, dependsOn: [a]}}"}.resolve(t)
	var got []string
	for _, c := range r.Components {
		got = append(got, fmt.Sprint(c.Name, c.DependsOn))
	}
	wantJSON(t, got, `["y[]","z[]","a[y z]","added[a]"]`)
}

const privileged = `{tenants: ["*"], privilegedTenants: [default]}`

func TestTheClusterHasTheLastWordOnTheNamespace(t *testing.T) {
	wantJSON(t, input{
		stack: `namespace: {labels: "${{ {'team': 'a', 'zone': 'mine'} }}", quota: ` +
			`{pods: 40, limits.cpu: 5}, limits: [{type: Pod, max: {cpu: 0.5}}]}`,
		env: `namespace: {quota: {limits.cpu: null, pods: 99}, annotations: {note: x}}`,
		cluster: `
tenants: [default]
parameters: {zone: eu}
namespace: {labels: {zone: "${{ cluster.params.zone }}", pod-security.kubernetes.io/enforce: restricted}, quota: {pods: 10}}`,
	}.resolve(t).Namespace, `{"Name":"dev","Labels":{"pod-security.kubernetes.io/enforce":"restricted","team":"a","zone":"eu"},`+
		`"Annotations":{"note":"x"},"Quota":{"pods":"10"},"Limits":[{"type":"Pod","max":{"cpu":"500m"}}]}`)
}

func TestPrivilegedTenant(t *testing.T) {
	r := component("targetNamespace: kube-system, helm: {" + chart + "}").withCluster(privileged).withEnv(`
access: cluster
sources: {oci: {oci: {spec: {provider: aws}}}}
namespace: {labels: {pod-security.kubernetes.io/enforce: privileged}}`).resolve(t)
	c := r.Components[0]
	wantJSON(t, []any{r.Access, r.Role, c.TargetNamespace, c.Helm.Source.OCI.Provider},
		`["cluster","stackbridge-deployer","kube-system","aws"]`)
}

func TestBundleResolve(t *testing.T) {
	stack := document("Stack", "name: shop", "")
	for want, others := range map[string][]string{
		`the input has no Stack "shpo"; did you mean "shop"?`: {document("Environment", "name: a", "stack: shpo")},
		`the input has no Stack "shop" of the tenant b; add`:  {document("Environment", "name: a, namespace: b", "stack: shop")},
		`the input has no Cluster "far"; add the file`:        {document("Environment", "name: a", "{stack: shop, cluster: far}")},
		"not valid YAML": {document("Environment", "name: a", "stack: later"), "kind: Stack\n]"},
		"Environment/b: spec.targetNamespace: the namespace a of the cluster local is taken by Environment/a (in.yaml:7)": {
			document("Environment", "name: a", "stack: shop"),
			document("Environment", "name: b", "{stack: shop, targetNamespace: a}"),
			document("Environment", "name: c", "{stack: shop, targetNamespace: a, cluster: far}"),
			document("Cluster", "name: far", privileged),
		},
	} {
		_, problems := validate(File{"in.yaml", []byte(stack + "---\n" + strings.Join(others, "---\n"))})
		wantOne(t, problems, want)
	}
}

func TestResolveSharesItsInputs(t *testing.T) {
	b, _ := Parse("", layered.files()...)
	want, cluster := layered.resolve(t), LocalCluster()
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 3 {
				if got, problems := Resolve(b.Stacks[0], b.Environments[0], cluster, 0); problems != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("got %+v, %v", got, problems)
				}
			}
		})
	}
	group.Wait()
}

func TestKeeps(t *testing.T) {
	values := func(values string) *Resolved {
		return component("helm: {" + chart + ", values: {" + values + "}}").resolve(t)
	}
	empty := input{}.resolve(t)
	timed := component("timeout: 1, helm: {" + chart + ", values: {a: 1}}").resolve(t)
	for _, c := range []struct {
		name                string
		before, mine, later *Resolved
		want                bool
	}{
		{"another field changes", values("a: 1, b: 1"), values("a: 2, b: 1"), values("a: 2, b: 2"), true},
		{"reverted", values("a: 1"), values("a: 2"), values("a: 1"), false},
		{"overwritten", values("a: 1"), values("a: 2"), values("a: 3"), false},
		{"removal stays", values("a: 1"), values(""), values("b: 1"), true},
		{"removal undone", values("a: 1"), values(""), values("a: 1"), false},
		{"null is dropped", values(""), values("a: null"), values(""), false},
		{"list grows", values("a: [1]"), values("a: [2]"), values("a: [2, 3]"), false},
		{"big integers differ", nil, values("a: 9007199254740993"), values("a: 9007199254740992"), false},
		{"first revision is added to", nil, values("a: 1"), timed, true},
		{"first revision had no component", nil, empty, timed, true},
		{"component removed", values("a: 1"), values("a: 2"), empty, false},
		{"component is back", values(""), empty, timed, false},
		{"nothing changed", timed, timed, empty, true},
	} {
		if got := Keeps(c.before, c.mine, c.later); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

// fleet has n services in a chain, each with six expressions.
func fleet(n int) input {
	stack, _, _ := strings.Cut(layered.stack, "components:")
	return input{env: "parameters: {domain: example.com}", stack: stack + `components:
  c0: {extends: backend, outputs: {host: db}}` + repeat(n-1, `
  c#+:
    extends: backend
    dependsOn: [c#]
    outputs: {host: "${{ self.name }}.svc"}
    helm: {values: {upstream: "${{ components.c#.outputs.host }}"}}`)}
}

func BenchmarkResolve(b *testing.B) {
	for _, n := range []int{20, 200} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			bundle, _ := Parse("", fleet(n).files()...)
			cluster := LocalCluster()
			for b.Loop() {
				if _, problems := Resolve(bundle.Stacks[0], bundle.Environments[0], cluster, 0); problems != nil {
					b.Fatal(problems)
				}
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	for _, n := range []int{20, 200} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			files := fleet(n).files()
			for b.Loop() {
				if _, problems := Parse("", files...); problems != nil {
					b.Fatal(problems)
				}
			}
		})
	}
}

func TestADisabledComponentKeepsItsDeletionPolicy(t *testing.T) {
	const helm = "helm: {source: oci, chart: api, version: 1.0.0}"
	wantJSON(t, component(helm+`, enabled: false, deletionPolicy: '${{ "retain" }}'`).resolve(t).Retained, `["api"]`)
	wantJSON(t, component(helm+", enabled: false, deletionPolicy: delete").resolve(t).Retained, `null`)
}
