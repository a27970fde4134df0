package renderer

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"
)

const deployment = `apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  template:
    spec:
      containers:
        - {name: app, image: "example.com/app:v1"}
        - {name: side, image: "example.com/side:v1"}
`

func TestChartIsAsFluxAppliesIt(t *testing.T) {
	out := succeeds(t, shared, chartJob(files{
		"templates/a.yaml": deployment + "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}\n---\n# nothing\n",
		"templates/b.yaml": configMap("b", "  labels:\n  annotations: {}\ndata: {word: yes, number: 3}"),
		"templates/c.yaml": "apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Secret, metadata: {name: c}}",
		"templates/hook.yaml": configMap("hook", "  annotations: {helm.sh/hook: 'pre-install, Pre-Upgrade'}") + "---\n" +
			configMap("unknown", "  annotations: {helm.sh/hook: crd-install}"),
		"templates/NOTES.txt": "Not: YAML: at all",
	}, `{releaseName: site, targetNamespace: there,
  commonMetadata: {labels: {team: a, helm.toolkit.fluxcd.io/name: other}, annotations: {note: b}}}`), nil)

	equal(t, out.Version, "1.2.3")
	equal(t, out.Varies, false)
	equal(t, names(out.Objects), "Secret/c ConfigMap/b Deployment/app Widget/w")
	equal(t, names(out.Hooks), "ConfigMap/hook")
	equal(t, out.Objects[1].Object["data"], any(object{"word": "yes", "number": int64(3)}))
	equalYAML(t, out.Objects[1].Object["metadata"], `
name: b
labels: {team: a, helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: shop, app.kubernetes.io/managed-by: Helm}
annotations: {note: b, meta.helm.sh/release-name: site, meta.helm.sh/release-namespace: there}`)
}

func TestFoldedTextGainsLinesAsInFlux(t *testing.T) {
	chart := files{"templates/a.yaml": configMap("a", "data:\n  said: >-\n    x\n      y\n    z")}
	equal(t, said(succeeds(t, shared, chartJob(chart, "{}"), nil)), "x\n\n\n  y\nz")
}

func TestTemplateSeesReleaseAndCluster(t *testing.T) {
	job := chartJob(saying(`{{ with .Release }}{{ .Name }} {{ .Namespace }} {{ .Revision }} {{ .IsInstall }} {{ .IsUpgrade }}{{ end }} `+
		`{{ with .Capabilities }}{{ .KubeVersion }} {{ .KubeVersion.Minor }} {{ .APIVersions.Has "apps/v1/Deployment" }} `+
		`{{ .APIVersions.Has "batch/v1" }}{{ end }} [{{ getHostByName "localhost" }}]`), "targetNamespace: there")
	equal(t, said(succeeds(t, shared, job, nil)), "there-web there 1 true false v1.34.2 34 true false []")
	job.Revision = 4
	equal(t, said(succeeds(t, shared, job, nil)), "there-web there 4 false true v1.34.2 34 true false []")
}

func TestChartOfOCIRepositoryHasItsDigest(t *testing.T) {
	job := chartJob(saying("{{ .Chart.Version }}"), "chartRef: {kind: OCIRepository, name: app}")
	for _, tag := range []string{"1.2.3@", "1.2.3_build@", "latest@", ""} {
		job.Artifact.Revision = tag + "sha256:0123456789abcdef"
		out := succeeds(t, shared, job, nil)
		equal(t, out.Version+" "+said(out), "1.2.3+0123456789ab 1.2.3+0123456789ab")
	}
	job.Artifact.Revision = "2.0.0@sha256:0123456789abcdef"
	fails(t, shared, job, nil, "artifact revision 2.0.0 does not match chart version 1.2.3")
}

func TestValuesAreMergedInFluxsOrder(t *testing.T) {
	chart := saying("{{ toJson .Values }}").with(files{"values.yaml": "{a: chart, b: chart, c: chart, d: chart, e: chart, gone: chart}"})
	cluster := holding(map[string]string{
		"ConfigMap/shop/first": `data: {values.yaml: "{b: first, c: first, d: first}"}`,
		"Secret/shop/second":   `data: {other: e2M6IHNlY29uZH0=, word: cGF0aA==}`,
	})
	job := chartJob(chart, `
values: {d: inline, e: inline, gone: null}
valuesFrom:
  - {kind: ConfigMap, name: first}
  - {kind: Secret, name: second, valuesKey: other}
  - {kind: Secret, name: absent, optional: true}
  - {kind: Secret, name: second, valuesKey: word, targetPath: f.g}`)
	equal(t, said(succeeds(t, shared, job, cluster)), `{"a":"chart","b":"first","c":"second","d":"inline","e":"inline","f":{"g":"path"}}`)
	fails(t, shared, job, nil, "could not resolve ConfigMap chart values reference 'shop/first'")
}

func TestSubcharts(t *testing.T) {
	sub := files{
		"Chart.yaml":        "apiVersion: v2\nname: db\nversion: 1.0.0",
		"values.yaml":       "{size: 1, shown: {port: 5432}}",
		"templates/db.yaml": configMap("sub-{{ .Chart.Name }}-{{ .Values.size }}-{{ .Values.global.zone }}", ""),
	}
	chart := files{
		"Chart.yaml": chartYAML + `dependencies:
  - {name: db, version: 1.0.0, alias: main, import-values: [{child: shown, parent: imported}]}
  - {name: db, version: 1.0.0, alias: spare, condition: spare.enabled}`,
		"values.yaml":         "{global: {zone: z}, spare: {enabled: false}}",
		"charts/db-1.0.0.tgz": string(pack("db/", sub)),
		"templates/app.yaml":  configMap("app-{{ .Values.imported.port }}", ""),
	}
	// The second job would not see the spare one if the first had changed the child's chart.
	equal(t, names(succeeds(t, shared, chartJob(chart, "values: {main: {size: 2}}"), nil).Objects),
		"ConfigMap/sub-main-2-z ConfigMap/app-5432")
	equal(t, names(succeeds(t, shared, chartJob(chart, "values: {spare: {enabled: true}}"), nil).Objects),
		"ConfigMap/sub-main-1-z ConfigMap/sub-spare-1-z ConfigMap/app-5432")
}

func TestJobLeavesNothingInTheChart(t *testing.T) {
	chart := saying(`{{ .Values.nested.left }} {{ .Chart.Keywords }} {{ range .Values.list }}{{ .left }}{{ end }}` +
		`{{ $_ := set .Values.nested "left" "x" }}{{ $_ := set (first .Values.list) "left" "x" }}{{ $_ := sortAlpha .Chart.Keywords }}`)
	chart["Chart.yaml"] = chartYAML + "keywords: [b, a]"
	chart["values.yaml"] = "{nested: {left: none}, list: [{left: none}]}"
	for _, spec := range []string{"releaseName: one", "releaseName: two"} {
		equal(t, said(succeeds(t, shared, chartJob(chart, spec), nil)), "none [b a] none")
	}
}

func TestCRDsFolder(t *testing.T) {
	chart := saying(`{{ .Capabilities.APIVersions.Has "example.com/v1/Widget" }}`).with(files{"crds/all.yaml": configMap("stray", "") + `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec: {group: example.com, names: {kind: Widget}, versions: [{name: v1, served: true}]}`})
	out := succeeds(t, shared, chartJob(chart, "{}"), nil)
	equal(t, names(out.CRDs), "CustomResourceDefinition/widgets.example.com")
	equal(t, out.CRDs[0].GetLabels()["helm.toolkit.fluxcd.io/name"], "web")
	equal(t, said(out), "true")
	equal(t, said(succeeds(t, shared, chartJob(chart, "install: {crds: Skip}"), nil)), "false")
}

func TestPostRenderers(t *testing.T) {
	chart := files{"templates/app.yaml": deployment, "templates/hook.yaml": configMap("hook", "  annotations: {helm.sh/hook: pre-install}")}
	const spec = `
postRenderers:
  - kustomize:
      images: [{name: example.com/app, newTag: v2}]
      patches:
        - patch: '{apiVersion: apps/v1, kind: Deployment, metadata: {name: app},
            spec: {template: {spec: {containers: [{name: app, tty: true}]}}}}'
  - kustomize:
      patches: [{target: {name: ".*"}, patch: '- {op: add, path: /metadata/annotations/patched, value: here}'}]
postRenderStrategy: `
	// On their own, the hooks have no Deployment to patch.
	fails(t, shared, chartJob(chart, spec+"separate"), nil, "postRenderers[0]: no resource matches strategic merge patch")
	for strategy, want := range map[string]string{"": "here web", "combined": "here web", "nohooks": " "} {
		out := succeeds(t, shared, chartJob(chart, spec+strategy), nil)
		equalYAML(t, out.Objects[0].Object["spec"], `template: {spec: {containers: [
  {name: app, image: "example.com/app:v2", tty: true}, {name: side, image: "example.com/side:v1"}]}}`)
		equalYAML(t, out.Objects[0].GetAnnotations(),
			"{patched: here, meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop}")
		equal(t, out.Hooks[0].GetAnnotations()["patched"]+" "+out.Hooks[0].GetLabels()["helm.toolkit.fluxcd.io/name"], want)
	}
}

func TestLookup(t *testing.T) {
	job := chartJob(saying(`{{ (lookup "v1" "Service" "shop" "db").spec.port | kindOf }} {{ lookup "v1" "Service" "shop" "none" }} `+
		`{{ range (lookup "v1" "Service" "shop" "").items }}{{ .name }}{{ end }} `+
		`{{ tpl "{{ (lookup \"v1\" \"Service\" \"shop\" \"db\").spec }}" . }}`), "{}")
	cluster := holding(map[string]string{"Service/shop/db": "spec: {port: 5432}", "Service/shop/": "items: [{name: a}, {name: b}]"})
	equal(t, said(succeeds(t, shared, job, cluster)), "int64 map[] ab map[port:5432]")

	forbidden := func(context.Context, Query) (json.RawMessage, error) { return nil, errors.New("services is forbidden") }
	fails(t, shared, job, forbidden, "error calling lookup: services is forbidden")
}

func TestFaultsOfAChart(t *testing.T) {
	schema := files{"values.schema.json": `{"properties": {"size": {"type": "integer"}}}`}
	sub := files{
		"charts/db/Chart.yaml":         "{apiVersion: v2, name: db, version: 1.0.0}",
		"charts/db/values.schema.json": schema["values.schema.json"],
	}
	for cause, job := range map[string]Job{
		"size is needed":                      chartJob(saying(`{{ required "size is needed" .Values.size }}`), "{}"),
		"parse error at (app/templates/_say":  chartJob(saying(`{{ if }}`), "{}"),
		`function "env" not defined`:          chartJob(saying(`{{ env "HOME" }}`), "{}"),
		"YAML parse error on app/templates/a": chartJob(files{"templates/a.yaml": "a: b: c"}, "{}"),
		"Deployment app is both in":           chartJob(files{"templates/a.yaml": deployment, "templates/b.yaml": deployment}, "{}"),
		"a.yaml has no apiVersion":            chartJob(files{"templates/a.yaml": "{kind: Pod, metadata: {name: a}}"}, "{}"),
		"notes fail too":                      chartJob(files{"templates/NOTES.txt": `{{ fail "notes fail too" }}`}, "{}"),
		"requires kubeVersion: >=1.40":        chartJob(files{"Chart.yaml": chartYAML + "kubeVersion: '>=1.40'"}, "{}"),
		"app:\n- at '/size': got string":      chartJob(schema, "values: {size: big}"),
		"db:\n- at '/size': got string":       chartJob(sub, "values: {db: {size: big}}"),
		"load the chart":                      {Release: chartJob(nil, "{}").Release, Artifact: Artifact{Data: []byte("no archive")}},
		`not kind "Pod"`:                      {Release: release("v1", "Pod", "{}")},
	} {
		t.Run(cause, func(t *testing.T) { fails(t, shared, job, nil, cause) })
	}
	succeeds(t, shared, chartJob(schema, "{values: {size: big}, install: {disableSchemaValidation: true}}"), nil)
}

func TestVaries(t *testing.T) {
	for template, varies := range map[string]bool{
		`{{ randAlphaNum 20 }}`: true, `{{ randInt 0 1000000000000 }}`: true, `{{ uuidv4 }}`: true, `{{ htpasswd "a" "b" }}`: true,
		`{{ genPrivateKey "ecdsa" }}`: true, `{{ encryptAES "a" "b" }}`: true, `{{ tpl "{{ randBytes 20 }}" . }}`: true,
		`{{ now | date "2006" }}`: true, `{{ now | date "Jan" }}`: true, `{{ date "Mon" .Values.unset }}`: true, `{{ ago 5 }}`: true,
		`{{ if false }}{{ now }}{{ end }}`: false, `{{ dateInZone "15:04" 0 "Asia/Tokyo" }}`: false, `{{ durationRound "2h5m" }}`: false,
		`{{ $d := dict "a" 1 "b" 2 "c" 3 "d" 4 "e" 5 "f" 6 "g" 7 "h" 8 "i" 9 }}{{ keys $d }}{{ values $d }}`: false,
	} {
		job := chartJob(saying(template), "{}")
		first := succeeds(t, shared, job, nil)
		job.Again = true
		second := succeeds(t, shared, job, nil)
		if first.Varies != varies || (said(first) != said(second)) != varies {
			t.Errorf("%s: Varies is %t, with %q and then %q", template, first.Varies, said(first), said(second))
		}
	}
}

func TestOnlyWhatFluxAppliesCanVary(t *testing.T) {
	test := configMap("test-{{ randAlpha 9 | lower }}", "  annotations: {helm.sh/hook: test}")
	const includer = `data: {sum: {{ include "app/templates/test.yaml" . | sha256sum | quote }} }`
	for name, c := range map[string]struct {
		chart  files
		spec   string
		hooks  int
		varies bool
	}{
		"a test that does not run": {files{"templates/test.yaml": test}, "{}", 0, false},
		"one that does":            {files{"templates/test.yaml": test}, "test: {enable: true}", 1, true},
		"an object in its file":    {files{"templates/test.yaml": test + "---\n" + configMap("other", "")}, "{}", 0, true},
		"an object beside it":      {saying("{{ uuidv4 }}").with(files{"templates/test.yaml": test}), "{}", 0, true},
		"one that includes it":     {files{"templates/test.yaml": test, "templates/sum.yaml": configMap("sum", includer)}, "{}", 0, true},
	} {
		if got := succeeds(t, shared, chartJob(c.chart, c.spec), nil); len(got.Hooks) != c.hooks || got.Varies != c.varies {
			t.Errorf("%s: there are %d hooks, and Varies is %t", name, len(got.Hooks), got.Varies)
		}
	}
}

func TestAgainMovesTheClock(t *testing.T) {
	job := chartJob(saying(`{{ now | unixEpoch }} {{ dateInZone "15" 0 "Asia/Tokyo" }}`), "{}")
	job.Again = true
	least := time.Now().AddDate(1, 0, 1).Add(time.Hour + time.Minute + time.Second)
	seconds, hour, _ := strings.Cut(said(succeeds(t, shared, job, nil)), " ")
	if now := time.Unix(must(strconv.ParseInt(seconds, 10, 64)), 0); !now.After(least) {
		t.Errorf("now is %s", now)
	}
	equal(t, hour, "09")
}
