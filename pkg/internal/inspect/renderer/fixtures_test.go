package renderer

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/rendered"
)

// patient has limits that no busy machine reaches, and one child, so that each job follows another's.
var patient = Options{Timeout: 5 * time.Minute, Idle: time.Hour, Children: 1}

var shared *Renderer

func TestMain(m *testing.M) {
	Main()
	shared = New(patient)
	code := m.Run()
	shared.Close()
	os.Exit(code)
}

func own(t testing.TB, o Options) *Renderer {
	r := New(o)
	t.Cleanup(r.Close)
	return r
}

type files map[string]string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func pack(prefix string, content files, more ...*tar.Header) []byte {
	var archive bytes.Buffer
	zipped := must(gzip.NewWriterLevel(&archive, gzip.BestSpeed))
	entries := tar.NewWriter(zipped)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		must(0, entries.WriteHeader(&tar.Header{Name: prefix + name, Mode: 0o644, Size: int64(len(content[name]))}))
		must(entries.Write([]byte(content[name])))
	}
	for _, header := range more {
		must(0, entries.WriteHeader(header))
	}
	must(0, entries.Close())
	must(0, zipped.Close())
	return archive.Bytes()
}

func release(apiVersion, kind, spec string) json.RawMessage {
	var fields object
	must(0, yaml.Unmarshal([]byte(spec), &fields))
	metadata := object{"name": "web", "namespace": "shop"}
	return must(json.Marshal(object{"apiVersion": apiVersion, "kind": kind, "metadata": metadata, "spec": fields}))
}

const chartYAML = "apiVersion: v2\nname: app\nversion: 1.2.3\n"

func chartJob(content files, spec string) Job {
	all := files{"Chart.yaml": chartYAML}
	maps.Copy(all, content)
	return Job{
		Release:  release("helm.toolkit.fluxcd.io/v2", "HelmRelease", spec),
		Artifact: Artifact{Revision: "1.2.3", Data: pack("app/", all)},
		Cluster:  Capabilities{Version: "v1.34.2", Major: "1", Minor: "34", APIs: []string{"v1", "apps/v1", "apps/v1/Deployment"}},
		Revision: 1,
	}
}

func overlayJob(content files, spec string) Job {
	return Job{
		Release:  release("kustomize.toolkit.fluxcd.io/v1", "Kustomization", spec),
		Artifact: Artifact{Revision: "main@sha1:abc", Data: pack("", content)},
	}
}

func configMap(name, rest string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: " + name + "\n" + rest + "\n"
}

// saying is a chart whose one ConfigMap holds what a template writes.
func saying(template string) files {
	return files{
		"templates/_say.tpl": `{{ define "say" }}` + template + `{{ end }}`,
		"templates/say.yaml": configMap("say", `data: {said: {{ include "say" . | toJson }} }`),
	}
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func succeeds(t testing.TB, r *Renderer, job Job, read Reader) rendered.Output {
	t.Helper()
	out, err := r.Render(t.Context(), job, read)
	if err != nil || out.Failure != "" {
		t.Fatalf("error %v, failure %q", err, out.Failure)
	}
	return out
}

func fails(t *testing.T, r *Renderer, job Job, read Reader, cause string) {
	t.Helper()
	out, err := r.Render(t.Context(), job, read)
	if err != nil || !strings.Contains(out.Failure, cause) || len(out.Objects) > 0 {
		t.Fatalf("error %v, failure %q and %d objects, want a failure with %q", err, out.Failure, len(out.Objects), cause)
	}
}

func said(out rendered.Output) string { return text(out.Objects[0].Object, "data", "said") }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func equalYAML(t *testing.T, got any, want string) {
	t.Helper()
	equal(t, string(must(yaml.Marshal(got))), string(must(yaml.JSONToYAML(must(yaml.YAMLToJSON([]byte(want)))))))
}

func names(objects []*unstructured.Unstructured) string {
	var all []string
	for _, o := range objects {
		all = append(all, o.GetKind()+"/"+o.GetName())
	}
	return strings.Join(all, " ")
}

// holding is a cluster with objects in YAML, by KIND/NAMESPACE/NAME.
func holding(objects map[string]string) Reader {
	return func(_ context.Context, q Query) (json.RawMessage, error) {
		found, ok := objects[q.Kind+"/"+q.Namespace+"/"+q.Name]
		if !ok {
			return nil, nil
		}
		return yaml.YAMLToJSON([]byte(found))
	}
}
