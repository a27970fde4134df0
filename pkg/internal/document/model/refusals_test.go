package model

import (
	"strings"
	"testing"
)

func helm(fields string) input       { return component("helm: {" + chart + ", " + fields + "}") }
func kustomized(fields string) input { return component("kustomize: {source: git, " + fields + "}") }
func value(text string) input        { return helm(`values: {v: "` + text + `"}`) }

func TestAStackIsCheckedAlone(t *testing.T) {
	const k = "kustomize: {source: git}"
	for want, in := range map[string]input{
		`unknown source "gti"; did you mean "git"?`:            component("kustomize: {source: gti}"),
		"kustomize.source: is required; known: git, oci, repo": component("kustomize: {path: a}"),
		`unknown template "t"; there are none`:                 component("extends: t"),
		"api: needs one of helm, kustomize":                    component("timeout: 1"),
		"api: is empty":                                        {stack: "components: {api: }"},
		"api: has helm and kustomize":                          component(k + ", helm: {" + chart + "}"),
		`api.hlem: unknown field; did you mean "helm"?`:        component("hlem: {" + chart + "}"),
		"api.terraform: unknown field; known:":                 component("terraform: {}"),
		"dependsOn: expected a list, got a string":             component(k + ", dependsOn: db"),
		"dependency cycle: api -> api":                         component(k + ", dependsOn: [api]"),
		"c.dependsOn[0]: dependency cycle: b -> c -> b": {
			stack: "components: {a: {" + k + ", dependsOn: [b]}, b: {" + k + ", dependsOn: [c]}, c: {" + k + ", dependsOn: [b]}}",
		},
		"a template cannot extend another": {stack: "templates: {a: {}, b: {extends: a}}"},
		`templates.t.helm.source: unknown source "x"`: {
			stack: "templates: {t: {helm: {source: x}}}\ncomponents: {a: {extends: t}, b: {extends: t}}",
		},
		`components.A: "A" is not a name`:                       {stack: "components: {A: {" + k + "}}"},
		"source: cannot be an expression":                       component(`kustomize: {source: "${{ env.name }}"}`),
		"helm: cannot be one expression":                        component(`helm: "${{ env }}"`),
		"a key cannot be an expression":                         helm(`values: {"${{ env.name }}": 1}`),
		"enabled: expected true or false, got a string; remove": component(k + `, enabled: "false"`),
		`"2d" is not a duration`:                                component(k + ", timeout: 2d"),
		"values: expected a map, got a list":                    helm("values: []"),
		`unknown name "parms"; did you mean "params"?`:          value("${{ parms.a }}"),
		`params has no "a"; there are none`:                     value("${{ true ? 1 : params.a }}"),
		`env has no "nme"; did you mean "name"?`:                value("${{ env.nme }}"),
		`components has no "db"; known: api`:                    value("${{ components.db.outputs.host }}"),
		`components.api.outputs has no "host"`:                  value("${{ components.api.outputs.host }}"),
		`t.timeout: params has no "t"`: {
			stack: "templates: {t: {" + k + ", timeout: '${{ params.t }}'}}\ncomponents: {a: {extends: t}}",
		},
		`self.vars has no "port"`:                                 value("${{ self.vars.port }}"),
		"self is known only in a component or a source":           {stack: `namespace: {labels: {a: "${{ self.name }}"}}`},
		`install.remediaton: unknown field; did you mean`:         helm("release: {install: {remediaton: {}}}"),
		`crds: unknown value "create"; did you mean "Create"?`:    helm("release: {install: {crds: create}}"),
		"interval: expected a duration such as 5m":                helm("release: {interval: 5}"),
		"maxHistory: expected a whole number, got the number 1.5": helm("release: {maxHistory: 1.5}"),
		"at most 53 characters":                                   helm("releaseName: " + strings.Repeat("a", 54)),
		`"../a" leaves the repository`:                            kustomized("path: ../a"),
		`substitute.N: expected a string, got the number 1`:       kustomized("substitute: {N: 1}"),
		`defaul: unknown keyword; did you mean "default"?`:        {stack: "parameters: {a: {defaul: 1}}"},
		`a.items.type: unknown value "strng"; did you mean`:       {stack: "parameters: {a: {items: {type: strng}}}"},
		"a.$ref: is not supported":                                {stack: `parameters: {a: {$ref: "other.json"}}`},
		"required unless it has a default":                        {stack: "parameters: {a: {required: true}}"},
		"a.minimum: expected type number, got a string":           {stack: "parameters: {a: {minimum: x}}"},
		"a.pattern: ":       {stack: `parameters: {a: {pattern: "("}}`},
		"a: needs a schema": {stack: "parameters: {a: }\nnamespace: {labels: '${{ params.a }}'}"},
		`a.default: expected type string, got the number 1.0`: {stack: "parameters: {a: {type: string, default: 1.0}}"},
		"sources.s: has oci and git":                          {stack: "sources: {s: {oci: {}, git: {}}}"},
		"stackbridge's own; use another prefix":               {stack: "namespace: {annotations: {a.stackbridge.dev/x: b}}"},
		`["app.kubernetes.io/managed-by"]: this key is set`:   {stack: "namespace: {labels: {app.kubernetes.io/managed-by: b}}"},
		`"5 GB" is not a quantity`:                            {stack: "namespace: {quota: {memory: 5 GB}}"},
		`"1e999999999" is not a quantity`:                     {stack: `namespace: {quota: {memory: "1e999999999"}}`},
	} {
		t.Run(want, func(t *testing.T) {
			bundle, problems := Parse("", in.files()[0])
			wantOne(t, problems, want)
			if len(bundle.Stacks) > 0 {
				t.Error("the bundle has the stack all the same")
			}
			_, problems = validate(in.files()...)
			wantOne(t, problems, want)
		})
	}
}

func TestOwnedFluxFields(t *testing.T) {
	both := " dependsOn kubeConfig serviceAccountName suspend targetNamespace timeout"
	for fields, in := range map[string]func(string) input{
		"chart chartRef releaseName storageNamespace values" + both: func(f string) input { return helm("release: {" + f + "}") },
		"deletionPolicy images patches path sourceRef" + both: func(f string) input {
			return kustomized("kustomization: {" + f + "}")
		},
		"url ref secretRef insecure suspend serviceAccountName": func(f string) input {
			return input{stack: "sources: {s: {oci: {spec: {" + f + "}}}}"}
		},
		"url ref secretRef suspend serviceAccountName": func(f string) input {
			return input{stack: "sources: {s: {git: {spec: {" + f + "}}}}"}
		},
		"url secretRef insecure suspend type": func(f string) input {
			return input{stack: "sources: {s: {helmRepository: {spec: {" + f + "}}}}"}
		},
	} {
		for field := range strings.FieldsSeq(fields) {
			_, problems := validate(in(field + ": x").files()...)
			wantOne(t, problems, "."+field+": stackbridge ")
		}
	}
	refusals(t, map[string]input{
		"release.serviceAccountName: stackbridge sets this": helm(`release: "${{ {'serviceAccountName': 'admin'} }}"`),
		"release.ServiceAccountName: unknown field":         helm("release: {ServiceAccountName: admin}"),
		`labels["stackbridge.dev/tenant"]: keys under`:      helm("release: {commonMetadata: {labels: {stackbridge.dev/tenant: b}}}"),
	})
}

func TestSourceRefusals(t *testing.T) {
	git := func(fields string) input { return kustomized("").withEnv("sources: {git: {git: {" + fields + "}}}") }
	refusals(t, map[string]input{
		"url: holds a password":                          git(`url: "${{ 'https://me:' + 'hunter2@example.com/a' }}"`),
		"write ssh://git@example.com/team/shop.git":      git(`url: "git@example.com:team/shop.git"`),
		"must start with https:// or http:// or ssh://":  git(`url: "example.com/shop"`),
		"git.url: is required":                           git("url: null"),
		"ref: needs one of branch, tag, semver, commit":  git("ref: null"),
		"ref: has branch and tag":                        git("ref: {branch: main}"),
		"is not a full commit hash":                      git("ref: {tag: null, commit: abc123}"),
		"timeout: must be less than an hour":             git("spec: {timeout: 60m}"),
		"holds a tag or a digest":                        helm("").withEnv(`sources: {oci: {oci: {url: "oci://example.com:5000/a:1"}}}`),
		"ref.branch: is not for an oci source":           component("kustomize: {source: oci, ref: {branch: main}}"),
		"repo is a helmRepository":                       component("kustomize: {source: repo}"),
		"valuesFiles: does not work with an oci source":  helm("valuesFiles: [a.yaml]"),
		"the chart has a version already":                helm("ref: {tag: a}"),
		"version: is required":                           component("helm: {source: oci}"),
		"chart: is required":                             component("helm: {source: git}"),
		"a chart in Git has the version":                 component("helm: {source: git, chart: a, version: 1.0.0}"),
		`"latest" is not a version`:                      component("helm: {source: repo, chart: a, version: latest}"),
		`and no component reads it; did you mean "git"?`: {env: "sources: {gti: {git: {ref: {tag: v2}}}}"},
	})
	for _, url := range []string{"https://me:hunter2@example.com", "me:hunter2@example.com:a", "https://me:hunter2/x@example.com"} {
		if _, problems := validate(git(`url: "` + url + `"`).files()...); problems == nil || strings.Contains(problems.Error(), "hunter2") {
			t.Errorf("%s gives %v", url, problems)
		}
	}
}

func TestResolveRefusals(t *testing.T) {
	const k = "kustomize: {source: git}"
	domain := input{stack: "parameters: {domain: {type: string, minLength: 3}}\nnamespace: {labels: {a: '${{ params.domain }}'}}"}
	refusals(t, map[string]input{
		`unknown parameter "domian"; did you mean "domain"?`: domain.withEnv("parameters: {domian: abc}"),
		"domain: minLength: got 1, want 3":                   domain.withEnv("parameters: {domain: a}"),
		`"a b" is not a label value`:                         domain.withEnv("parameters: {domain: a b}"),
		`"b" does not match the pattern ^a`:                  {stack: "parameters: {a: {pattern: ^a}}", env: "parameters: {a: b}"},
		"parameters.a[1]: expected type integer": {
			stack: "parameters: {a: {items: {type: integer}}}", env: "parameters: {a: [1, x]}",
		},
		`not a complete one to add; did you mean "api"?`: helm("").withEnv("components: {apii: {enabled: false}}"),
		`env.yaml:6:38: Environment/dev: spec.components.api.v`: helm("").
			withEnv(`components: {api: {vars: {a: "1",  b: "${{ params.b }}"}}}`),
		"convert it with string() (for Environment/dev)":        kustomized(`substitute: {A: "${{ 1 }}"}`),
		"enabled: expected true or false, got the number 1":     component(k + `, enabled: "${{ 1 }}"`),
		`env.labels has no "stag"; did you mean "stage"?`:       value("${{ env.labels.stag }}"),
		"valuesFrom[0].name: is required":                       helm("release: {valuesFrom: [{kind: Secret}]}"),
		"target: is required for a list of operations":          kustomized("patches: {a: {patch: [{op: remove, path: /a}]}}"),
		"16m0s is longer than the environment's timeout of 15m": component(k + ", timeout: 16"),
		"longer than the environment's timeout of 1m0s":         component(k + ", timeout: 61s").withEnv("timeout: 1"),
		"failAfter: 30 needs a unit":                            component(k).withEnv("failAfter: 30"),
		"failAfter: 2m0s is longer than the environment's":      component(k).withEnv("timeout: 1m\nfailAfter: 2m"),
		"the components a and b would share the Helm release a": {
			stack: "components: {a: {helm: {" + chart + "}}, b: {helm: {" + chart + ", releaseName: a}}}",
		},
		"the component a is disabled": {stack: "components: {a: {" + k +
			", enabled: false, outputs: {x: 1}}, b: {" + k + ", vars: {v: '${{ components.a.outputs.x }}'}}}"},
		"components.api: is empty; remove the key": helm("").withEnv("components:\n  api:\n    # timeout: 5"),
		"helm.values: is empty; remove the key":    helm("").withEnv("components: {api: {helm: {values: }}}"),
		`t.timeout: in the component b: self.vars has no "t"`: {stack: "templates: {t: {" + k + ", timeout: '${{ self.vars.t }}'}}\n" +
			"components: {a: {extends: t, vars: {t: 1}}, b: {extends: t}, c: {extends: t}}"},
		"read one another in a row": component(k + ", vars: {" + repeat(1001, "v#: '${{ self.vars.v#+ }}', ") + "v1001: 1}"),
		"division by zero":          component(k + ", vars: {a: '${{ 1 / 0 }}', b: '${{ self.vars.a }}'}, timeout: '${{ self.vars.b }}'"),

		"reference cycle: components.api.vars.a -> components.api.outputs.b -> components.api.vars.a": component(
			k + ", vars: {a: '${{ components.api.outputs.b }}'}, outputs: {b: '${{ self.vars.a }}'}"),
		"reference cycle: components.api.enabled -> components.api.enabled": component(
			k + ", enabled: '${{ components.api.outputs.a }}', outputs: {a: true}"),
		"the environment costs more than": {stack: "templates: {t: {" + k + ", vars: {a: " + strings.Repeat("x", 900_000) + "}}}\n" +
			"components:" + repeat(30, "\n  c#: {extends: t}")},
	})
}

func TestTenantRefusals(t *testing.T) {
	refusals(t, map[string]input{
		"the cluster local does not admit the tenant default": {cluster: "tenants: [other]"},
		"access: cluster is for privileged tenants":           {env: "access: cluster"},
		"allows more than the cluster does is for privileged": {
			env: `namespace: {labels: "${{ {'pod-security.kubernetes.io/enforce': 'privileged'} }}"}`,
		},
		"provider: a provider": helm("").withEnv("sources: {oci: {oci: {spec: {provider: aws}}}}"),
		"another namespace needs access: cluster": component("targetNamespace: other, kustomize: {source: git}").
			withCluster(privileged),
		"kube-system is reserved":            {env: "targetNamespace: kube-system"},
		"flux-system is reserved":            {env: "targetNamespace: flux-system"},
		"default is reserved":                {env: "targetNamespace: default"},
		"team--a belongs to the tenant team": {env: "targetNamespace: team--a"},
		"protected: needs a stackVersion":    {env: "protected: true"},
		"versions count from 1":              {env: "protected: true\nstackVersion: 0"},
	})
	long := strings.Repeat("a", 40)
	_, problems := Parse(long, File{Data: []byte(document("Environment", "name: "+long, "stack: shop"))})
	wantOne(t, problems, "longer than 63 characters")
}

func TestClusterRefusals(t *testing.T) {
	git := func(fields string) input { return input{cluster: "tenants: [default]\ngit: {" + fields + "}"} }
	const url = `url: "https://example.com/state", `
	refusals(t, map[string]input{
		"git.url: is required":            git("branch: main"),
		"git.url: holds a password":       git(`url: "https://a:b@example.com/state"`),
		"git.url: must start with":        git(`url: "file:///state"`),
		`"a/../.." leaves the repository`: git(url + "path: a/../.."),
		`"/a" leaves the repository`:      git(url + "path: /a"),
		"is Git's own":                    git(url + "path: .git/hooks"),
		`"-f" is not a valid name`:        git(url + `branch: "-f"`),
		`"a..b" is not a valid name`:      git(url + "branch: a..b"),
		"tenants: expected a list":        {cluster: "tenants: default"},
	})
	_, problems := Parse("", File{Data: []byte(document("Cluster", "name: a, namespace: b", ""))})
	wantOne(t, problems, "a Cluster has no tenant")
}
