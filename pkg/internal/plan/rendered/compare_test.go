package rendered

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestFields(t *testing.T) {
	const api = "Deployment/api "
	const container = "spec.template.spec.containers[api]"
	role := func(rules string) string {
		return doc("rbac.authorization.k8s.io/v1", "Role", "r", "rules: ["+rules+"]")
	}
	for name, c := range map[string]struct {
		before, after string
		want          []string
	}{
		"an inserted variable": {
			deployment("env: [{name: A, value: a}, {name: C, value: c}]"),
			deployment("env: [{name: A, value: a}, {name: B, value: b}, {name: C, value: c}]"),
			[]string{api + "+ " + container + `.env[B]: {"name":"B","value":"b"}`},
		},
		"variables in another order": {
			deployment("env: [{name: A}, {name: B}]"), deployment("env: [{name: B}, {name: A}]"),
			[]string{api + "~ " + container + `.env: ["A","B"] -> ["B","A"] (another order)`},
		},
		"an inserted argument": {
			deployment("args: [a, c, d]"), deployment("args: [a, b, c, d]"), []string{api + "+ " + container + `.args[1]: "b"`},
		},
		"arguments in another order": {
			deployment("args: [a, b]"), deployment("args: [b, a]"),
			[]string{api + "+ " + container + `.args[0]: "b"`, api + "- " + container + `.args[1]: "b"`},
		},
		"mounts of one volume": {
			deployment("volumeMounts: [{name: v, mountPath: /a}, {name: v, mountPath: /b}]"),
			deployment("volumeMounts: [{name: v, mountPath: /b, readOnly: true}, {name: v, mountPath: /a}]"),
			[]string{api + "+ " + container + ".volumeMounts[/b].readOnly: true"},
		},
		"ports without names": {
			deployment("ports: [{containerPort: 80}, {containerPort: 81}]"), deployment("ports: [{containerPort: 81}]"),
			[]string{api + "- " + container + `.ports[80]: {"containerPort":80}`},
		},
		"a name that comes twice": {
			deployment("env: [{name: A, value: a}, {name: A, value: b}]"), deployment("env: [{name: A, value: a}, {name: A, value: c}]"),
			[]string{api + "~ " + container + `.env[1].value: "b" -> "c"`},
		},
		"a verb": {role("{verbs: [get, list]}"), role("{verbs: [watch, list, get]}"), []string{`Role/r + rules[0].verbs[0]: "watch"`}},
		"a text": {
			configMap("c", `a.conf: "1\n2\n3\n4\n5\n6\n7\n8\n9\n"`), configMap("c", `a.conf: "1\n2\n3\n4\n5\nsix\n7\n8\n9\n"`),
			[]string{`ConfigMap/c ~ data["a.conf"]:`, " …", " 4", " 5", "-6", "+six", " 7", " 8"},
		},
		"a number that becomes a string": {configMap("c", "a: 1"), configMap("c", `a: "1"`), []string{`ConfigMap/c ~ data.a: 1 -> "1"`}},
		"another version of a kind": {
			doc("x.io/v1", "X", "x", ""), doc("x.io/v2", "X", "x", ""), []string{`X/x ~ apiVersion: "x.io/v1" -> "x.io/v2"`},
		},
		"another group": {doc("x.io/v1", "X", "x", ""), doc("y.io/v1", "X", "x", ""), []string{"X/x created", "X/x deleted"}},
		"another namespace": {
			configMap("c", ""), configMap("c, namespace: other", ""),
			[]string{"ConfigMap/c in other created + data: {}", "ConfigMap/c deleted"},
		},
		"its own namespace": {configMap("c", ""), configMap("c, namespace: shop-dev", ""), nil},
		"bookkeeping":       {configMap("c, annotations: {stackbridge.dev/chart: a}", ""), configMap("c, annotations: null", ""), nil},
		"a kept object": {
			configMap("c, annotations: {helm.sh/resource-policy: keep}", "") + configMap("d", ""), configMap("d", ""),
			[]string{"ConfigMap/c is dropped, but stays in the cluster"},
		},
		"a label of many": {
			configMap("a, labels: {v: a}", "") + configMap("b, labels: {v: a}", "") + configMap("c, labels: {v: a}", ""),
			configMap("a, labels: {v: b}", "") + configMap("b, labels: {v: b}", "k: v") + configMap("c, labels: {v: b}", ""),
			[]string{`ConfigMap/b + data.k: "v"`, `3 objects (ConfigMap/a, ConfigMap/b, ConfigMap/c) ~ metadata.labels.v: "a" -> "b"`},
		},
	} {
		t.Run(name, func(t *testing.T) {
			before, after := sideOf(t, c.before), sideOf(t, c.after)
			given := asJSON([]Side{before, after})
			expect(t, told(partOf(Compare(before, after, nil))), c.want...)
			if asJSON([]Side{before, after}) != given {
				t.Error("the sides have been changed, though they may be shared")
			}
		})
	}
}

func TestTwoEnvironmentsDifferByMoreThanTheirNames(t *testing.T) {
	chart := func(name, namespace, sum, more string) string {
		return configMap(name+"-settings, namespace: "+namespace+", annotations: {checksum/config: "+sum+"}",
			"url: "+name+".example.com/dev-tools, db: db."+namespace+".svc, "+name+".conf: x, "+more) +
			doc("v1", "Secret", "s", "data: {dsn: "+b64("db."+namespace+":5432")+"}")
	}
	dev := sideIn(t, "dev", "dev", chart("dev", "dev", digest("a"), "kind: device"))
	same := Compare(dev, sideIn(t, "prod", "shop", chart("prod", "shop", digest("b"), "kind: device")), nil)
	if same.Action != v1alpha1.ActionNone || same.Objects != nil || same.Environments[0].Name != "prod" {
		t.Errorf("got %s", asJSON(same))
	}
	other := Compare(dev, sideIn(t, "prod", "shop", chart("prod", "shop", digest("b"), "kind: prodice")), nil)
	expect(t, told(partOf(other)), `ConfigMap/prod-settings ~ data.kind: "device" -> "prodice"`)

	running := func(name string) Side { return sideIn(t, name, name, deployment("image: 'app:"+name+"'")) }
	tagged := Compare(running("dev"), running("prod"), nil)
	if len(tagged.Objects) != 1 || len(tagged.Objects[0].Fields) != 1 || len(tagged.Notes) != 1 {
		t.Errorf("an image is named after its environment, and gives %s", asJSON(tagged))
	}

	claim := sideOf(t, doc("v1", "PersistentVolumeClaim", "data", ""))
	lacking := Compare(claim, Side{Environment: v1alpha1.EnvironmentRef{Name: "prod"}, Namespace: "shop"}, nil)
	if lacking.Action != v1alpha1.ActionDelete || lacking.Notes != nil {
		t.Errorf("nothing is deleted by comparing, but got %s", asJSON(lacking))
	}
}

func TestWhatVaries(t *testing.T) {
	chart := func(random string) string {
		return doc("apps/v1", "Deployment", "api", "spec: {template: {metadata: {annotations: {roll: "+random+"}}}}") +
			doc("batch/v1", "Job", "migrate-"+random, "spec: {template: {spec: {hostname: "+random+"}}}") +
			doc("v1", "Secret", "s", "stringData: {key: "+random+"}") + configMap("c", `text: "a\n`+random+`\nb\n"`)
	}
	before, after := sideOf(t, chart("qwert")), sideOf(t, chart("asdfg"))
	before.Again = output(t, chart("yuiop"))
	after.Again = output(t, chart("hjklm"))
	if got := Compare(before, after, nil); got.Action != v1alpha1.ActionNone || got.Objects != nil || got.Notes != nil {
		t.Errorf("without an upgrade: %s", asJSON(got))
	}
	after.Release = releaseWith(t, "HelmRelease", "values: {unused: 1}")
	got := Compare(before, after, nil)
	const remark = " (differs on every rendering)"
	expect(t, told(partOf(got)),
		`Deployment/api ~ spec.template.metadata.annotations.roll: "<varies>"`+remark,
		`Job/migrate-<varies> ~ metadata.name: "migrate-<varies>"`+remark,
		`Job/migrate-<varies> ~ spec.template.spec.hostname: "<varies>"`+remark,
		`Secret/s ~ stringData.key: "(masked-by-stackbridge)"`+remark,
		"ConfigMap/c ~ data.text:"+remark)
	expect(t, mapItems(got.Notes, NoteText), "Deployment/api: its Pods restart")
}

func TestWritten(t *testing.T) {
	secret := func(value string) string { return doc("v1", "Secret", "s", "stringData: {key: "+value+"}") }
	before := sideOf(t, configMap("same", "")+configMap("gone", "")+secret("old"))
	after := sideOf(t, configMap("same", "")+configMap("new", "")+secret("real")+hookJob("pre-upgrade")+crd("crds", "v1"))
	written := Written(before, after)
	expect(t, mapItems(written, (*unstructured.Unstructured).GetName), "xs.x.io", "new", "s", "migrate")
	if got := dataOf(written[2])["key"]; got != "real" {
		t.Errorf("the Secret has %q", got)
	}
	after.Release = releaseWith(t, "HelmRelease", "install: {crds: Skip}")
	expect(t, mapItems(Written(Side{}, after), (*unstructured.Unstructured).GetName), "same", "new", "s")
}
