package importer_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/yamltext"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/helmstore"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/importer"
)

var update = flag.Bool("update", false, "rewrite testdata/shop.golden")

// marker stands for a secret value. No test may see it again.
const marker = "hunter2"

type outcome struct {
	importer.Result
	t      *testing.T
	tenant string
	// documents is YAML, and compact the same as JSON without quotes.
	documents, compact, notes string
}

func read(t *testing.T, text string) []*importer.Object {
	t.Helper()
	objects, problems := importer.Read("", model.File{Name: "in.yaml", Data: []byte(text)})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	return objects
}

func run(t *testing.T, options importer.Options, inputs ...importer.Input) outcome {
	t.Helper()
	result, problems := importer.Import(options, inputs...)
	var documents, compact strings.Builder
	for _, document := range result.Documents {
		text, err := yamltext.FromJSON(document)
		if err != nil {
			t.Fatal(err)
		}
		documents.WriteString("---\n" + text)
		compact.WriteString(strings.ReplaceAll(string(document), `"`, ""))
	}
	notes := fmt.Sprintf("not carried:\n%v\nwarnings:\n%v\nproblems:\n%v\n", result.NotCarried, result.Warnings, problems)
	if strings.Contains(documents.String()+notes, marker) {
		t.Errorf("a secret value is printed:\n%s%s", &documents, notes)
	}
	return outcome{result, t, or(options.Tenant, "default"), documents.String(), compact.String(), notes}
}

// resolve reads the printed documents, on Clusters that grant only what the import has asked for.
func (o outcome) resolve() []*model.Resolved {
	o.t.Helper()
	files := []model.File{{Name: "out.yaml", Data: []byte(o.documents)}}
	for _, c := range o.Clusters {
		tenants := []string{o.tenant}
		spec := object{"tenants": tenants}
		if c.Privileged {
			spec["privilegedTenants"] = tenants
		}
		if len(c.CopyFrom) > 0 {
			spec["secrets"] = []object{{"tenants": tenants, "namespaces": c.CopyFrom}}
		}
		data, _ := json.Marshal(object{
			"apiVersion": "stackbridge.dev/v1alpha1", "kind": "Cluster", "metadata": object{"name": c.Name}, "spec": spec,
		})
		files = append(files, model.File{Data: data})
	}
	bundle, problems := model.Parse("", files...)
	resolved, unresolved := bundle.Resolve(model.DefaultTimeout)
	problems = append(problems, unresolved...)
	if len(problems) > 0 || len(resolved) == 0 {
		o.t.Fatalf("%v\n%s%s", problems, o.documents, o.notes)
	}
	return resolved
}

// expect checks parts of the documents and of the notes. One that starts with ! must be absent.
func (o outcome) expect(parts ...string) {
	o.t.Helper()
	for _, part := range parts {
		if text, absent := strings.CutPrefix(part, "!"); strings.Contains(o.compact+o.notes, text) == absent {
			o.t.Errorf("want %q in\n%s\n%s", part, o.compact, o.notes)
		}
	}
	if len(o.Documents) > 0 {
		o.resolve()
	}
}

// written writes an object. where is NAMESPACE/NAME, which more metadata may follow.
func written(kind, where, rest string) string {
	apiVersion := "source.toolkit.fluxcd.io/v1"
	switch kind {
	case "HelmRelease":
		apiVersion = "helm.toolkit.fluxcd.io/v2"
	case "Kustomization":
		apiVersion = "kustomize.toolkit.fluxcd.io/v1"
	case "Secret", "ConfigMap", "Namespace":
		apiVersion = "v1"
	}
	namespace, name, _ := strings.Cut(where, "/")
	return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {namespace: %q, name: %s}, %s}\n",
		apiVersion, kind, namespace, name, rest)
}

var sources = written("HelmRepository", "flux-system/charts", `spec: {url: "https://charts.example.com"}`) +
	written("GitRepository", "flux-system/deploy", `spec: {url: "https://git.example.com/deploy", ref: {branch: main}}`)

func release(where, spec string) string {
	return written("HelmRelease", where,
		"spec: {chart: {spec: {chart: service, sourceRef: {kind: HelmRepository, name: charts, namespace: flux-system}}}, "+spec+"}")
}

func overlay(where, spec string, inventory ...string) string {
	entries := make([]string, len(inventory))
	for i, id := range inventory {
		entries[i] = "{id: " + id + ", v: v1}"
	}
	return written("Kustomization", where, "spec: {sourceRef: {kind: GitRepository, name: deploy, namespace: flux-system}, "+
		spec+"}, status: {inventory: {entries: ["+strings.Join(entries, ", ")+"]}}")
}

// reading writes a Kustomization in shop with a source of its own.
func reading(kind, namespace, spec string) string {
	return written(kind, namespace+"/own", "spec: {"+spec+"}") +
		written("Kustomization", "shop/web", "spec: {prune: true, sourceRef: {kind: "+kind+", name: own, namespace: "+namespace+"}}")
}

func childOf(where, parent string) string {
	return where + ", uid: u, labels: {kustomize.toolkit.fluxcd.io/namespace: flux-system, kustomize.toolkit.fluxcd.io/name: " +
		parent + "}"
}

type scene struct {
	objects string
	want    []string
}

func given(objects string, want ...string) scene { return scene{objects, want} }

func play(t *testing.T, options importer.Options, scenes map[string]scene) {
	for name, s := range scenes {
		t.Run(name, func(t *testing.T) {
			run(t, options, importer.Input{Objects: read(t, sources+s.objects)}).expect(s.want...)
		})
	}
}

func TestTwoStagesMakeOneTidyStack(t *testing.T) {
	const golden = "testdata/shop.golden"
	input, err := os.ReadFile("testdata/shop.yaml")
	if err != nil {
		t.Fatal(err)
	}
	out := run(t, importer.Options{}, importer.Input{Objects: read(t, string(input))})
	out.resolve()
	if *update {
		if err := os.WriteFile(golden, []byte(out.documents), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(golden); err != nil || string(want) != out.documents {
		t.Errorf("%s differs (%v); if this is right, pass -update:\n%s", golden, err, out.documents)
	}
}

func TestWhatIsNotCarriedIsListed(t *testing.T) {
	const none = "!kind:Stack"
	play(t, importer.Options{}, map[string]scene{
		"remote cluster": given(release("shop/api", "kubeConfig: {secretRef: {name: k}}"),
			"in.yaml:6:", "HelmRelease shop/api: spec.kubeConfig: deploys to a remote cluster", none),
		"account": given(release("shop/api", "serviceAccountName: a"), "spec.serviceAccountName: Flux will act", "api:{helm"),
		"suspend": given(overlay("shop/web", "suspend: true"), "spec.suspend: the component will be reconciled", "web:{"),
		"storage": given(release("flux-system/api", "targetNamespace: shop, storageNamespace: flux-system"),
			"releaseName:shop-api", "!storage"),
		"bucket": given(reading("Bucket", "shop", ""), `spec.sourceRef: names the kind "Bucket"`, none),
		"missing source": given(written("HelmRelease", "shop/api", "spec: {chartRef: {kind: OCIRepository, name: gone}}"),
			"spec.chartRef: the OCIRepository shop/gone was not found"),
		"patch": given(written("HelmRelease", "shop/api", "spec: {values: {a: 1}}"), "if it is a patch"),
		"old field": given(release("shop/api", "postRenderers: [{kustomize: {patchesStrategicMerge: []}}]"),
			"spec.postRenderers[0].kustomize.patchesStrategicMerge: is not a field", none),
		"wrong type": given(release("shop/api", "maxHistory: many"), "spec.maxHistory: cannot be a string", none),
		"refused value": given(release("shop/api", "install: {crds: Sometimes}")+release("shop/db", ""),
			`shop/api: spec.install.crds: unknown value "Sometimes"`, "db:{helm", "!api:{"),
		"refused source": given(reading("GitRepository", "shop", `url: "git@git.example.com:a/b"`),
			"shop/web: needs in.yaml", "GitRepository shop/own: spec.url: is in scp style"),
		"other ref": given(reading("GitRepository", "shop", `url: "https://git.example.com/a", ref: {name: refs/pull/1/head}`),
			"spec.ref.name: is neither", none),
		"filter": given(reading("OCIRepository", "shop", `url: "oci://r.example.com/a", ref: {semver: "*", semverFilter: rc}`),
			"spec.ref.semverFilter", none),
		"include": given(reading("GitRepository", "flux-system",
			`url: "https://git.example.com/a", include: [{repository: {name: b}}]`), "spec.include: names GitRepositories", none),
		"signature": given(written("HelmRelease", "flux-system/api", "spec: {targetNamespace: shop, "+
			"chart: {spec: {chart: a, verify: {provider: cosign}, sourceRef: {kind: HelmRepository, name: charts}}}}"),
			"spec.chart.spec.verify: the chart's signature will not be checked"),
		"outside dependency": given(release("shop/api", "dependsOn: [{name: cert-manager, namespace: infra}]"),
			"spec.dependsOn[0]: the HelmRelease infra/cert-manager is not among", "!dependsOn:"),
		"readyExpr": given(release("shop/api", `dependsOn: [{name: db, readyExpr: "true"}]`)+release("shop/db", ""),
			"spec.dependsOn[0].readyExpr", "dependsOn:[db]"),
		"cycle": given(release("shop/a", "dependsOn: [{name: b}]")+release("shop/b", "dependsOn: [{name: a}]"),
			"does not make one Stack", none),
		"reserved":  given(release("kube-system/dns", ""), "kube-system is reserved for the cluster; leave it with Flux", none),
		"no target": given(overlay("flux-system/apps", ""), "spec.targetNamespace: is not given", none),
		"two namespaces": given(overlay("flux-system/all", "", "a_x__Service", "b_x__Service"),
			"has objects in the namespaces a, b", none),
		"parent": given(overlay("shop/apps", "", "shop_api_helm.toolkit.fluxcd.io_HelmRelease"), "so it is a parent", none),
		"ours": given(release("shop/api, labels: {app.kubernetes.io/managed-by: stackbridge}", ""),
			"what stackbridge manages there already is skipped", none),
		"given twice": given(release("shop/api", "")+release("shop/api", "values: {a: 1}"),
			"is given twice, first at in.yaml:6", none),
	})
}

func TestWhatChangesIsSaid(t *testing.T) {
	play(t, importer.Options{}, map[string]scene{
		"chart from Git": given(written("HelmRelease", "shop/api",
			"spec: {chart: {spec: {chart: ./a, version: 1.0.0, sourceRef: {kind: GitRepository, name: deploy, namespace: flux-system}}}}"),
			"reconcileStrategy: becomes Revision", "!version:"),
		"variable":         given(release("shop/api", `values: {host: "a.${DOMAIN}"}`), "spec.values.host: ${DOMAIN} stays as it is"),
		"variable at work": given(release("shop/api, uid: u", `values: {host: "a.${DOMAIN}"}`), "!stays as it is"),
		"inline password": given(release("shop/api", "values: {auth: {adminPassword: plain}}"),
			"spec.values.auth.adminPassword: is printed as the object has it"),
		"cluster objects": given(overlay("flux-system/web", "", "shop_web__Service", "_a__b_rbac.authorization.k8s.io_ClusterRole"),
			"access:cluster", "ClusterRole.rbac.authorization.k8s.io a:b"),
		"no inventory": given(release("shop/api", ""), "set access: cluster if it has cluster-scoped objects", "!access:cluster"),
		"valuesFiles": given(written("HelmRelease", "flux-system/api", "spec: {targetNamespace: shop, "+
			"chart: {spec: {chart: a, valuesFiles: [b.yaml], sourceRef: {kind: HelmRepository, name: charts}}}}"),
			"spec.chart.spec.valuesFiles: makes Flux append"),
		"Flux's tenant": given(release("shop/api", "")+written("Namespace",
			"/shop, labels: {toolkit.fluxcd.io/tenant: a, helm.toolkit.fluxcd.io/name: b}", ""), "labels:{toolkit.fluxcd.io/tenant:a}"),
		"own Namespace": given(overlay("flux-system/web", "", "shop_web__Service", "_shop__Namespace"), "name:shop", "!access"),
		"provider": given(reading("OCIRepository", "shop", `url: "oci://r.example.com/a", provider: aws`),
			"needs a privileged tenant", "spec:{provider:aws}"),
		"keyless signature": given(reading("OCIRepository", "shop", `url: "oci://r.example.com/a", verify: {}`),
			"spec:{verify:{provider:cosign}}"),
		"no pruning":   given(overlay("shop/web", "prune: false, wait: true"), "deletionPolicy:retain", "kustomization:{prune:false}"),
		"long timeout": given(release("shop/api", "timeout: 90m"), "timeout:1h30m}},sources", "stack:shop,timeout:1h30m"),
		"Namespace": given(release("shop/api", "")+written("Namespace", `/shop,
			labels: {team: a, kubernetes.io/metadata.name: shop, kustomize.toolkit.fluxcd.io/prune: disabled},
			annotations: {linkerd.io/inject: enabled, kubectl.kubernetes.io/last-applied-configuration: x}`, ""),
			"namespace:{annotations:{linkerd.io/inject:enabled},labels:{team:a}}"),
	})
}

func TestDefaultsOfTheAPIServerAreDropped(t *testing.T) {
	imported := func(source, spec string) string {
		return run(t, importer.Options{}, importer.Input{Objects: read(t,
			written("OCIRepository", "shop/api", `spec: {url: "oci://r.example.com/charts/api", ref: {tag: 1.0.0}, `+source+"}")+
				written("HelmRelease", "shop/api", "spec: {chartRef: {kind: OCIRepository, name: api}, "+spec+"}"))}).documents
	}
	offline := imported("interval: 60m", "interval: 5m, uninstall: {}")
	if live := imported("interval: 1h0m0s, provider: generic, timeout: 60s",
		"interval: 5m0s, uninstall: {deletionPropagation: background}"); live != offline || live == "" {
		t.Errorf("from the cluster:\n%sfrom files:\n%s", live, offline)
	}
}

func TestReferencesFollowIntoTheNamespace(t *testing.T) {
	elsewhere := func(ref string) string {
		return release("flux-system/api", "targetNamespace: shop, valuesFrom: [{"+ref+"}]")
	}
	play(t, importer.Options{}, map[string]scene{
		"beside": given(release("shop/api", "valuesFrom: [{kind: Secret, name: keys}]"), "its file must stay in Git", "!copyFrom"),
		"Secret": given(elsewhere("kind: Secret, name: api"), "dependsOn:[api-secret]",
			"api-secret:{secret:{copyFrom:{name:api,namespace:flux-system},name:api}}"),
		"ConfigMap": given(elsewhere("kind: ConfigMap, name: a.b")+written("ConfigMap", "flux-system/a.b", `data: {k: "${{ x }}"}`),
			"dependsOn:[a-b]", "data:{k:$${{ x }}},kind:ConfigMap,metadata:{name:a.b}"),
		"unread":   given(elsewhere("kind: ConfigMap, name: gone"), "the ConfigMap flux-system/gone could not be read", "!manifests:"),
		"optional": given(elsewhere("kind: Secret, name: keys, optional: true"), "its copy fails without it"),
		"name taken": given(elsewhere("kind: Secret, name: keys")+written("Secret", "shop/keys", "data: {}"),
			"valuesFrom:[{kind:Secret,name:flux-system-keys}]", "copyFrom:{name:keys,namespace:flux-system},name:flux-system-keys"),
		"overlay": given(overlay("flux-system/web", "targetNamespace: shop, decryption: {provider: sops, secretRef: {name: age}}, "+
			"postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"), "dependsOn:[age,vars]"),
	})

	out := run(t, importer.Options{}, importer.Input{
		Objects: read(t, reading("OCIRepository", "flux-system", `url: "oci://r.example.com/a", certSecretRef: {name: ca}`)),
	})
	if first := out.resolve()[0].Components[0]; first.Secret == nil || !first.Secret.Early {
		t.Errorf("the certificate does not come before its source:\n%s", out.documents)
	}
	run(t, importer.Options{}, importer.Input{
		Complete: true, Objects: read(t, sources+elsewhere("kind: Secret, name: keys, optional: true")),
	}).expect("does not exist", "!copyFrom")
}

func TestSecretValuesAreNeverPrinted(t *testing.T) {
	child := release(childOf("shop/api", "apps"), "values: {key: "+marker+"}")
	const fromSecret = "postBuild: {substituteFrom: [{kind: Secret, name: vars}]}"
	patched := func(patch string) string { return overlay("shop/web", "patches: ["+patch+"]") }
	play(t, importer.Options{}, map[string]scene{
		"Secret": given(release("shop/api", "")+written("Secret", "shop/keys", "stringData: {a: !"+marker+" x, b: "+marker+"}"),
			"api:{helm"),
		"source's password": given(reading("GitRepository", "shop", `url: "https://me:`+marker+`@git.example.com/a"`),
			"spec.url: has a password in a URL"),
		"broken URL":     given(reading("GitRepository", "shop", `url: "https://me:/`+marker+`@git.example.com/a"`), "spec.url"),
		"token as user":  given(reading("GitRepository", "shop", `url: "https://`+marker+`@git.example.com/a"`), "may be a token"),
		"token in query": given(reading("GitRepository", "shop", `url: "https://git.example.com/a?t=`+marker+`"`), "may be a token"),
		"URL in values": given(release("shop/api", `values: {db: ["postgres://me:`+marker+`@db/shop"]}`),
			"spec.values.db[0]: has a password"),
		"placeholder": given(release("shop/api", `values: {db: "postgres://me:$(PASSWORD)@db/shop", image: "oci://r:5000/a@sha256:0f"}`),
			"api:{helm"),
		"Secret in values": given(release("shop/api", "values: {extra: [{kind: Secret, stringData: {a: "+marker+"}}]}"),
			"spec.values.extra[0].stringData.a: holds the data"),
		"merge patch": given(patched(`{patch: "kind: Secret\nstringData: {a: `+marker+`}"}`),
			"spec.patches[0].patch: holds the data"),
		"operations": given(patched(`{target: {kind: "Config.*|Sec.*"}, patch: "[{op: add, path: /data/a, value: `+marker+`}]"}`),
			"spec.patches[0].patch: holds the data"),
		"harmless patch": given(patched(`{target: {kind: Secret}, patch: "kind: Secret\nmetadata: {name: a}\n$patch: delete"}`),
			"01-secret"),
		"post-renderer": given(release("shop/api", `postRenderers: [{kustomize: {patches: [{target: {name: a}, patch: "data: {a: `+
			marker+`}"}]}}]`), "kustomize.patches[0].patch: holds the data"),
		"encrypted": given(written("HelmRelease", "shop/api", "spec: {values: {a: "+marker+"}}, sops: {mac: x}"),
			"is encrypted with SOPS"),
		"substituted": given(child+overlay("flux-system/apps", fromSecret),
			"substitutes from a Secret", "--trust-parent flux-system/apps"),
		"decrypted":      given(child+overlay("flux-system/apps", "decryption: {provider: sops}"), "decrypts with SOPS"),
		"unknown parent": given(child, "flux-system/apps above it was not found"),
		"handed down": given(child+overlay(childOf("flux-system/apps", "root"),
			"postBuild: {substitute: {A: "+marker+"}}")+overlay(childOf("flux-system/root", "root"), fromSecret),
			"flux-system/root above it substitutes"),
		"not handed down": given(release(childOf("shop/api", "apps"), "")+overlay(childOf("flux-system/apps", "root"),
			"")+overlay("flux-system/root", fromSecret), "api:{helm"),
		"not substituted": given(release(childOf("shop/api", "apps")+", annotations: {kustomize.toolkit.fluxcd.io/substitute: disabled}",
			"")+overlay("flux-system/apps", fromSecret), "api:{helm"),
		"in a ConfigMap": given(release("flux-system/api",
			"targetNamespace: shop, valuesFrom: [{kind: ConfigMap, name: c}]")+overlay("flux-system/apps", fromSecret)+
			written("ConfigMap", childOf("flux-system/c", "apps"), "data: {a: "+marker+"}"), "make the ConfigMap in shop yourself"),
		"in a Namespace": given(release("shop/api", "")+overlay("flux-system/apps", fromSecret)+written("Namespace",
			childOf("/shop", "apps")+", annotations: {hook: "+marker+"}", ""), "Namespace shop: may hold"),
	})
	play(t, importer.Options{Trusted: []string{"flux-system/apps"}}, map[string]scene{
		"trusted": given(release(childOf("shop/api", "apps"), "")+overlay("flux-system/apps", fromSecret), "api:{helm"),
	})
	if _, problems := importer.Read("", model.File{Data: []byte("kind: Secret\nstringData:\n  a: *" + marker)}); len(problems) == 0 ||
		strings.Contains(problems.Error(), marker) {
		t.Errorf("a broken Secret gives %q", problems)
	}
}

func TestNamesAgreeAcrossStages(t *testing.T) {
	pair := func(a, b string) string { return release(a, "") + release(b, "") }
	play(t, importer.Options{}, map[string]scene{
		"suffix": given(pair("shop-dev/api-dev", "shop-production/api-prod"),
			"metadata:{name:shop},spec:{components:{api:{helm:{chart"),
		"prefix": given(pair("shop-a/shop-a-api", "shop-b/shop-b-api"),
			"api:{helm:{chart:service,releaseName:${{ env.namespace }}-api"),
		"both": given(pair("dev/api", "dev/api-dev")+pair("prod/api", "prod/api-prod"),
			"api:{helm:{chart:service,source", "api-dev:{helm", "!releaseName"),
		"two types":    given(release("shop/api", "")+overlay("shop/api", ""), "api:{helm", "api-kustomize:{"),
		"two of three": given(pair("a/api", "b/api")+release("c/db", ""), "components:{api:{enabled:false},db:{helm"),
		"nothing":      given(pair("a/api", "b/db"), "the stages share no component"),
	})
}

func TestParentsThatWaitGiveOrder(t *testing.T) {
	api := release(childOf("shop/api", "apps"), "") + overlay("flux-system/apps", "dependsOn: [{name: data}]")
	children := api + release(childOf("shop/db", "data"), "")
	play(t, importer.Options{}, map[string]scene{
		"waits": given(children+overlay("flux-system/data", "wait: true"), "api:{dependsOn:[db]"),
		"does not": given(children+overlay("flux-system/data", ""), "api:{helm",
			"apps: spec.dependsOn[0]: the parent Kustomization flux-system/data is Ready before"),
		"outside": given(api+overlay("flux-system/data", "wait: true"), "api:{helm",
			"apps: spec.dependsOn[0]: the Kustomization flux-system/data is not among"),
		"partly outside": given(children+overlay("flux-system/data", "wait: true")+release(childOf("infra/dns", "data"), ""),
			"dependsOn:[db]", "also has the HelmRelease infra/dns"),
		"a chain": given(api+overlay("flux-system/data", "dependsOn: [{name: config}]")+release(childOf("shop/config", "config"), "")+
			overlay("flux-system/config", "dependsOn: [{name: base}, {name: data}]")+overlay("flux-system/base",
			"wait: true")+release(childOf("shop/db", "base"), ""), "api:{dependsOn:[db]"),
		"a component": given(api+overlay("flux-system/data", "", "shop_db__Service"), "api:{dependsOn:[data]", "!spec.dependsOn"),
		"its own, through another namespace": given(release("shop/api", "dependsOn: [{name: b, namespace: infra}]")+
			release("infra/b", "dependsOn: [{name: db, namespace: shop}]")+release("shop/db", ""), "api:{dependsOn:[db]"),
	})
}

func TestSelection(t *testing.T) {
	objects := release("flux-system/api, labels: {app: a}", "targetNamespace: shop") + overlay("flux-system/web",
		"", "shop_web__Service") + release("blog/wp, labels: {app: a}", "")
	for _, c := range []struct {
		selection importer.Selection
		want      []string
	}{
		{importer.Selection{Namespaces: []string{"shop", "shpo"}},
			[]string{"api:{", "web:{", "!wp", "nothing is imported for the namespace shpo"}},
		{importer.Selection{Labels: labels.Set{"app": "a"}.AsSelector()}, []string{"api:{", "wp:{", "!web"}},
		{importer.Selection{Namespaces: []string{"shop"}, Labels: labels.Set{"app": "a"}.AsSelector()}, []string{"api:{", "!wp", "!web"}},
	} {
		run(t, importer.Options{Selection: c.selection}, importer.Input{Objects: read(t, sources+objects)}).expect(c.want...)
	}
}

func TestStagesWithOneNamespaceNeedAClusterEach(t *testing.T) {
	objects := read(t, sources+release("shop/api", ""))
	inputs := []importer.Input{{Stage: "dev", Objects: objects}, {Stage: "prod", Objects: objects}}
	run(t, importer.Options{}, inputs...).expect("spec:{cluster:prod,stack:shop,targetNamespace:shop}", "each needs its own cluster")
	run(t, importer.Options{Cluster: "one"}, inputs...).expect("cannot share the cluster one", "!kind:Stack")

	inputs[1].Objects = read(t, sources+release("shop/api", "")+release("audit/log", ""))
	run(t, importer.Options{}, inputs...).expect("cluster:prod,components:{api:{enabled:false},log:")
}

func TestReleasesOfHelmAlone(t *testing.T) {
	var stored helmstore.Release
	decode(t, []byte(`{"name": "db", "namespace": "shop", "info": {"status": "failed"}, "chart": `+
		`{"metadata": {"name": "postgres", "version": "1.2.3"}}, "config": {"a": "`+marker+`"}}`), &stored)
	input := importer.Input{Objects: []*importer.Object{importer.Release(&stored, nil)}}
	run(t, importer.Options{}, input).expect("pass --chart-repository postgres=URL", "!kind:Stack")
	run(t, importer.Options{Repositories: map[string]string{"": "https://git:" + marker + "@charts.example.com"}}, input).
		expect("holds a password", "!kind:Stack")

	out := run(t, importer.Options{
		InsecureRegistry: true, Repositories: map[string]string{"": "https://charts.example.com", "postgres": "oci://localhost:5000/data"},
	}, input)
	out.expect("db:{helm:{chart:postgres,release:{valuesFrom:[{kind:Secret,name:db-values}]},source:data,version:1.2.3}}",
		"data:{helmRepository:{insecure:true,url:oci://localhost:5000/data}}", "Release shop/db: is failed")
	if len(out.Values) != 1 || out.Values[0] != (importer.Values{Namespace: "shop", Release: "db", Secret: "db-values"}) {
		t.Errorf("the values to move are %v", out.Values)
	}
}

func TestPasswordsInURLsLeaveTheObjectOut(t *testing.T) {
	scenes := map[string]scene{}
	for _, url := range []string{
		"jdbc:postgresql://db/shop?user=a&password=%s", "postgres://me@srv:%s@host/db",
		"jdbc:sqlserver://db:1433;user=a;Password=%s;encrypt=true",
		"jdbc:db2://db:50000/shop:password=%s;", "https://example.com/hook?access_token=%s",
		"jdbc:oracle:thin:me/%s@db:1521:shop", "me:%s@tcp(db:3306)/shop",
	} {
		scenes[url] = given(release("shop/api", `values: {db: "`+fmt.Sprintf(url, marker)+`"}`), "spec.values.db: has a password in a URL")
	}
	for _, url := range []string{"jdbc:postgresql://db/shop?user=a&password=${PW}", "ssh://git@host:22/a@v1",
		"https://example.com/?useToken=true&password=", "me:$(PW)@tcp(db:3306)/shop"} {
		scenes[url] = given(release("shop/api", `values: {db: "`+url+`"}`), "api:{helm")
	}
	play(t, importer.Options{}, scenes)
}

func TestKeysThatLookSecretGiveAWarning(t *testing.T) {
	scenes := map[string]scene{
		"a copied ConfigMap": given(release("flux-system/api", "targetNamespace: shop, valuesFrom: [{kind: ConfigMap, name: c}]")+
			written("ConfigMap", "flux-system/c", `data: {values.yaml: "auth:\n  password: x\n"}`),
			"data.values.yaml: has a password, a token or the like"),
	}
	for _, values := range []string{
		"clientSecret: x", "secretAccessKey: x", "api-key: x", "DB_PASS: 1234",
		"env: [{name: DB_PASSWORD, value: x}]", "args: [--api-token=x]",
		`a: "env:\n- name: DB_PASSWORD\n  value: x"`, `a: '{"auth":{"password":"x"}}'`, "a: host=db password=x",
	} {
		scenes[values] = given(release("shop/api", "values: {"+values+"}"), "api:{helm", "in the clear")
	}
	for _, values := range []string{
		"existingSecret: x", "imagePullSecret: x", "secretName: x", "bypass: x", "password: ''", "automountToken: true",
		"env: [{name: DB_PASSWORD, valueFrom: {secretKeyRef: {name: a, key: b}}}]", `a: "password: ${PW}\ntoken: ''\nsecret:\n  name: a"`,
	} {
		scenes[values] = given(release("shop/api", "values: {"+values+"}"), "api:{helm", "!in the clear")
	}
	play(t, importer.Options{}, scenes)
}

func TestWhatOthersMakeIsLeftOut(t *testing.T) {
	const values, byHelm = "values: {a: " + marker + "}", ", annotations: {meta.helm.sh/release-name: all}"
	play(t, importer.Options{}, map[string]scene{
		"Helm": given(release("shop/api"+byHelm, values), "is made by the Helm release all"),
		"ResourceSet": given(overlay("shop/web, labels: {resourceset.fluxcd.controlplane.io/name: all}", "path: "+marker),
			"is made by the ResourceSet all"),
		"controller": given(release("shop/api, ownerReferences: [{kind: App, name: all, controller: true}]", values),
			"is made by App all"),
		"ConfigMap": given(release("flux-system/api", "targetNamespace: shop, valuesFrom: [{kind: ConfigMap, name: c}]")+
			written("ConfigMap", "flux-system/c"+byHelm, "data: {a: "+marker+"}"), "make the ConfigMap in shop yourself"),
		"handed down": given(release(childOf("shop/api", "apps"), values)+overlay("flux-system/apps"+byHelm,
			"postBuild: {substitute: {A: b}}"), "hands down what the Helm release all"),
	})
}

func TestParents(t *testing.T) {
	const web, child = "shop_web_apps_Deployment", "shop_api_helm.toolkit.fluxcd.io_HelmRelease"
	const changes = "patches: [{patch: x}], components: [a], targetNamespace: store"
	play(t, importer.Options{Selection: importer.Selection{Namespaces: []string{"shop"}}}, map[string]scene{
		"an Alert makes none": given(overlay("flux-system/web", "", web,
			"shop_a_notification.toolkit.fluxcd.io_Alert")+written("GitRepository", childOf("shop/g", "web"), "spec: {}"),
			"web:{", "!is a parent", "has Flux objects, such as the Alert"),
		"other workloads": given(release(childOf("shop/api", "apps"), "")+overlay("flux-system/apps",
			"", child, web, "shop_c__ConfigMap", "blog_wp_apps_Deployment"),
			"in shop stays with it: Deployment.apps web; to carry that, give it a Kustomization of its own", "!wp"),
		"not built": given(release("shop/api", "")+overlay("flux-system/apps", changes),
			"they lack its components, patches, targetNamespace", "flux build kustomization apps"),
		"built": given(release(strings.Replace(childOf("shop/api", "apps"), "uid: u, ", "", 1),
			"")+overlay("flux-system/apps", changes), "api:{helm", "!they lack"),
		"no changes": given(release("shop/api", "")+overlay("flux-system/web", "targetNamespace: shop"), "!they lack"),
	})
}

func TestHelmsManifestShowsClusterObjects(t *testing.T) {
	for manifest, want := range map[string]string{
		"{apiVersion: v1, kind: Service, metadata: {name: a}}\n---\n---\n" +
			"{apiVersion: example.com/v1, kind: Cluster, metadata: {name: a}}": "!access",
		"# a\n---\n{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: a, namespace: shop}}": "access:cluster",
		"{apiVersion: example.com/v1, kind: ClusterIssuer, metadata: {name: a}}":                                        "access:cluster",
		"{apiVersion: v1, kind: Secret, metadata: {name: a, namespace: else}, stringData: {a: " +
			marker + "}}": "access:cluster",
	} {
		stored := &helmstore.Release{Name: "db", Namespace: "shop", Manifest: manifest}
		stored.Chart.Metadata.Name = "postgres"
		stored.Chart.Metadata.Version = "1.2.3"
		input := importer.Input{Objects: []*importer.Object{importer.Release(stored, nil)}}
		run(t, importer.Options{Repositories: map[string]string{"": "https://charts.example.com"}}, input).expect("db:{helm", want)
	}
}
