package importer_test

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/movein/importer"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

type object = map[string]any

// deployment is what Flux makes of a HelmRelease or a Kustomization and its source.
type deployment struct {
	SourceKind, URL, Ref, Chart, Version        string
	Values, ValuesFrom, ValuesFiles, Renderers  any
	Patches, Substitute, Images, Prune, Waiting any
	// After has the keys of the deployments that come directly before.
	After []string
}

// The oracle reads hand-written and rendered objects alike, as Flux would, and shares no code with the importer.
func deployments(objects []object) (byKey map[string]*deployment, keys map[string]string) {
	byKey = map[string]*deployment{}
	keys = map[string]string{}
	follow := func(from object, ref any) object {
		namespace := or(text(ref, "namespace"), text(from, "metadata", "namespace"))
		return objects[slices.IndexFunc(objects, func(o object) bool {
			return o["kind"] == text(ref, "kind") && text(o, "metadata", "name") == text(ref, "name") &&
				text(o, "metadata", "namespace") == namespace
		})]
	}
	for _, o := range objects {
		spec, d := o["spec"], &deployment{}
		target := or(text(spec, "targetNamespace"), text(o, "metadata", "namespace"))
		var key string
		var source object
		switch o["kind"] {
		case "HelmRelease":
			key = target + " release " + releaseName(o)
			chart, holder := get(spec, "chart", "spec"), o
			if chart == nil {
				source = follow(o, get(spec, "chartRef"))
				chart = source["spec"]
				holder = source
			}
			if holder["kind"] != "OCIRepository" {
				source = follow(holder, get(chart, "sourceRef"))
				d.Chart = text(chart, "chart")
				d.ValuesFiles = get(chart, "valuesFiles")
			}
			if source["kind"] == "HelmRepository" {
				d.Version = or(text(chart, "version"), "*")
			}
			d.ValuesFrom = get(spec, "valuesFrom")
			d.Renderers = get(spec, "postRenderers")
			if values, _ := get(spec, "values").(object); len(values) > 0 {
				d.Values = values
			}
		case "Kustomization":
			key = target + " path " + text(spec, "path")
			source = follow(o, get(spec, "sourceRef"))
			// stackbridge adds a patch of its own for the Namespace.
			d.Patches = slices.DeleteFunc(append([]any{}, list(spec, "patches")...),
				func(p any) bool { return text(p, "target", "kind") == "Namespace" })
			d.Substitute = get(spec, "postBuild", "substitute")
			d.Images = get(spec, "images")
			d.Prune = get(spec, "prune")
			d.Waiting = get(spec, "wait") == true
		default:
			continue
		}
		d.SourceKind = text(source, "kind")
		d.URL = text(source, "spec", "url")
		d.Ref = effectiveRef(source)
		byKey[key] = d
		keys[identity(o, o["metadata"])] = key
	}
	return byKey, keys
}

func identity(o object, ref any) string {
	return fmt.Sprint(o["kind"], " ", or(text(ref, "namespace"), text(o, "metadata", "namespace")), " ", text(ref, "name"))
}

func releaseName(hr object) string {
	name := or(text(hr, "spec", "releaseName"),
		strings.TrimPrefix(text(hr, "spec", "targetNamespace")+"-"+text(hr, "metadata", "name"), "-"))
	if sum := sha256.Sum256([]byte(name)); len(name) > 53 {
		return name[:40] + "-" + hex.EncodeToString(sum[:])[:12]
	}
	return name
}

func effectiveRef(source object) string {
	order, usual := []string{"commit", "name", "tag", "semver", "branch"}, "branch master"
	switch source["kind"] {
	case "HelmRepository":
		return ""
	case "OCIRepository":
		order = []string{"digest", "semver", "tag"}
		usual = "tag latest"
	}
	for _, field := range order {
		if value := text(source, "spec", "ref", field); value != "" {
			return strings.NewReplacer("name refs/heads/", "branch ", "name refs/tags/", "tag ").Replace(field + " " + value)
		}
	}
	return usual
}

func get(value any, path ...string) any {
	for _, key := range path {
		fields, _ := value.(object)
		value = fields[key]
	}
	return value
}

func text(value any, path ...string) string { s, _ := get(value, path...).(string); return s }
func list(value any, path ...string) []any  { l, _ := get(value, path...).([]any); return l }

func or(first, second string) string {
	if first != "" {
		return first
	}
	return second
}

// generator writes one stage. Its choices mostly follow those of the application, and sometimes its own.
type generator struct {
	shared, own      *rand.Rand
	stage, namespace string
	objects          []object
}

func pick[T any](g *generator, choices ...T) T {
	i := g.shared.IntN(len(choices))
	if g.own.IntN(7) == 0 {
		i = g.own.IntN(len(choices))
	}
	return choices[i]
}

// fork keeps a stage's own choice in one part from shifting the shared ones in all that follow.
func (g *generator) fork() *generator {
	forked := *g
	forked.shared = rand.New(rand.NewPCG(g.shared.Uint64(), 0))
	return &forked
}

func (g *generator) value(depth int) any {
	switch form := pick(g, "scalar", "scalar", "map", "map", "list"); {
	case depth == 0 || form == "scalar":
		return pick[any](g, nil, nil, nil, nil, nil, nil, true, false, "", "004", "yes", "1.10", "null", "two\nlines\n", " lead", "é☃",
			json.Number("1"), json.Number("1.5"), json.Number("123456789012345678901234567890"),
			"${{ params.x }}", "$${{ x }}", "{{ .Values.x }}", "${X}", "$",
			"db."+g.namespace+".svc", "$"+g.namespace, g.stage, "${{"+g.namespace+"}}")
	case form == "list":
		return []any{g.fork().value(depth - 1), g.fork().value(0)}[:pick(g, 0, 1, 2)]
	}
	return g.values(depth - 1)
}

func (g *generator) values(depth int) object {
	values := object{}
	for _, key := range []string{"a", "b.c", "source", "on"} {
		if value := g.fork().value(depth); pick(g, true, true, false) {
			values[key] = value
		}
	}
	return values
}

func (g *generator) patches() []any {
	patches := []any{}
	for i := range pick(g, 0, 0, 1, 2, 11) {
		patches = append(patches, object{
			"target": object{"kind": pick(g, "Service", "Deployment")},
			"patch":  fmt.Sprintf("- op: add\n  path: /metadata/labels/n%d\n  value: %s\n", i, pick(g, `"004"`, "${{ x }}", g.namespace)),
		})
	}
	return patches
}

func (g *generator) add(group, kind, namespace, name string, spec object) object {
	spec["interval"] = pick(g, "10m", "5m0s")
	maps.DeleteFunc(spec, func(_ string, value any) bool { return value == nil || value == "" })
	g.objects = append(g.objects, object{
		"apiVersion": group + ".toolkit.fluxcd.io/v1", "kind": kind, "metadata": object{"name": name, "namespace": namespace}, "spec": spec,
	})
	return object{"kind": kind, "name": name, "namespace": namespace}
}

func (g *generator) source(kind, name string) object {
	spec := object{"url": pick(g, "https://charts.example.com", "oci://registry.example.com/"+g.stage)}
	switch kind {
	case "GitRepository":
		spec = object{"url": pick(g, "https://git.example.com/shop", "ssh://git@git.example.com/deploy.git"), "ref": pick[any](g, nil,
			object{"branch": g.stage}, object{"branch": "main", "tag": "v1"}, object{"branch": "main", "semver": "1.x"},
			object{"name": "refs/tags/v2", "tag": "v1"}, object{"name": "refs/heads/a/b"},
			object{"branch": "main", "commit": strings.Repeat("a1", 20)})}
	case "OCIRepository":
		spec = object{"url": "oci://registry.example.com" + pick(g, "/charts/api", "/charts/web", "/solo", ""), "ref": pick[any](g, nil,
			object{"tag": "1.4.0"}, object{"tag": "1.4"}, object{"tag": "1.4.0_build.1"},
			object{"semver": "1.4.0"}, object{"semver": ">=1.0.0 <2", "tag": "old"},
			object{"digest": "sha256:" + strings.Repeat("0f", 32), "tag": "1.0.0"})}
	}
	return g.add("source", kind, pick(g, g.namespace, "flux-system"), name+"-"+g.stage+"-source", spec)
}

func (g *generator) release(base string, spec object) {
	chart := object{"chart": pick(g, "service", "postgres")}
	if files := pick[any](g, nil, []any{"values.yaml", "values-" + g.stage + ".yaml"}); files != nil {
		chart["valuesFiles"] = files
	}
	if version := pick(g, "", "1.4.0", "1.4", "^2.0.0", "1.0.0+build"); version != "" {
		chart["version"] = version
	}
	switch way := pick(g, "HelmRepository", "GitRepository", "OCIRepository", "HelmChart"); way {
	case "OCIRepository":
		spec["chartRef"] = g.source(way, base)
	case "HelmChart":
		ref := g.source("HelmRepository", base)
		chart["sourceRef"] = object{"kind": ref["kind"], "name": ref["name"]}
		spec["chartRef"] = g.add("source", way, text(ref, "namespace"), base+"-"+g.stage, chart)
	default:
		chart["sourceRef"] = g.source(way, base)
		spec["chart"] = object{"spec": chart}
	}
	spec["values"] = g.fork().values(3)
	spec["releaseName"] = pick(g, "", "", base, base+"."+g.stage)
	spec["valuesFrom"] = pick[any](g, nil, []any{
		object{"kind": "Secret", "name": base + "-" + g.stage, "valuesKey": "password", "targetPath": "db.password"},
		object{"kind": "ConfigMap", "name": base, "optional": true},
	})
	if patches := g.fork().patches(); len(patches) > 0 {
		spec["postRenderers"] = []any{object{"kustomize": object{"patches": patches}}}
	}
}

func (g *generator) overlay(base string, spec object) {
	spec["sourceRef"] = g.source(pick(g, "GitRepository", "OCIRepository"), base)
	spec["path"] = "./" + base + pick(g, "", "/"+g.stage)
	spec["prune"] = pick(g, true, false)
	spec["wait"] = pick[any](g, nil, true, false)
	spec["patches"] = g.fork().patches()
	spec["healthChecks"] = pick[any](g, nil, []any{object{"kind": "Deployment", "name": base, "namespace": g.namespace}})
	spec["images"] = pick[any](g, nil,
		[]any{object{"name": "a/b", "newTag": pick(g, "1.10", g.stage)}, object{"name": "c", "newName": "d"}})
	spec["postBuild"] = pick[any](g, nil, object{"substitute": object{"CODE": pick(g, "004", "", "${{ x }}"), "WHERE": g.namespace}})
}

func (g *generator) application() {
	earlier := map[string][]any{}
	for _, base := range []string{"db", "api", "web.v2", "a--b", "a-very-long-name-that-helm-cannot-take-with-a-prefix"} {
		c := g.fork()
		c.objects = nil
		if g.own.IntN(6) == 0 && base != "db" {
			continue
		}
		group, kind, write := "helm", "HelmRelease", c.release
		if pick(c, false, false, true) {
			group = "kustomize"
			kind = "Kustomization"
			write = c.overlay
		}
		spec, home, name := object{}, g.namespace, pick(c, base, base+"-"+g.stage, g.namespace+"-"+base)
		if pick(c, false, true) {
			home = "flux-system"
			name = base + "-" + g.stage
			spec["targetNamespace"] = g.namespace
		}
		spec["dependsOn"] = slices.DeleteFunc(append([]any{}, earlier[kind]...), func(any) bool { return pick(c, true, false) })
		write(base, spec)
		c.add(group, kind, home, name, spec)
		earlier[kind] = append(earlier[kind], object{"name": name, "namespace": home})
		g.objects = append(g.objects, c.objects...)
	}
}

func decode(t *testing.T, data []byte, into any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(string(data)))
	decoder.UseNumber()
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}

// had gives what the hand-written objects deploy.
func had(objects []object) map[string]*deployment {
	all, keys := deployments(objects)
	for _, o := range objects {
		for _, ref := range list(o, "spec", "dependsOn") {
			d := all[keys[identity(o, o["metadata"])]]
			d.After = append(d.After, keys[identity(o, ref)])
		}
	}
	return all
}

// gets gives what the rendered objects deploy.
func gets(t *testing.T, environment *model.Resolved) map[string]*deployment {
	plan, err := render.Environment(environment)
	if err != nil {
		t.Fatal(err)
	}
	objects, ids := make([]object, len(plan.Nodes)), map[string]string{}
	for i, node := range plan.Nodes {
		decode(t, node.Spec, &objects[i])
		ids[string(node.ID)] = identity(objects[i], objects[i]["metadata"])
	}
	all, keys := deployments(objects)
	for _, node := range plan.Nodes {
		for _, id := range node.After {
			if d, before := all[keys[ids[string(node.ID)]]], keys[ids[string(id)]]; d != nil && before != "" {
				d.After = append(d.After, before)
			}
		}
	}
	return all
}

func TestRenderingAnImportGivesEachStageWhatItHad(t *testing.T) {
	for seed := range uint64(60) {
		var (
			inputs []importer.Input
			want   = map[string]map[string]*deployment{}
		)
		for i, stage := range []string{"dev", "prod", "eu-1"}[:1+seed%3] {
			g := &generator{shared: rand.New(rand.NewPCG(seed, 0)),
				own: rand.New(rand.NewPCG(seed, uint64(i+1))), stage: stage, namespace: "shop-" + stage}
			// The stages are in one cluster, or else have one namespace in a cluster each.
			name := g.namespace
			if seed%4 == 0 {
				name = stage
				g.namespace = "shop"
				inputs = append(inputs, importer.Input{Stage: stage})
			} else if i == 0 {
				inputs = append(inputs, importer.Input{})
			}
			g.application()
			data, _ := json.Marshal(object{"kind": "List", "items": g.objects})
			last := &inputs[len(inputs)-1]
			last.Objects = append(last.Objects, read(t, string(data))...)
			want[name] = had(g.objects)
		}

		out := run(t, importer.Options{Tenant: []string{"", "team"}[seed%5/4]}, inputs...)
		got := map[string]map[string]*deployment{}
		for _, environment := range out.resolve() {
			got[environment.Name] = gets(t, environment)
		}
		if diff := cmp.Diff(want, got, cmpopts.SortSlices(func(a, b string) bool { return a < b })); diff != "" {
			t.Fatalf("seed %d (-had +gets):\n%s\n%s\n%s", seed, diff, out.documents, out.notes)
		}
	}
}
