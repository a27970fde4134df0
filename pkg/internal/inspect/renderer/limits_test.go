package renderer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const endless = `{{ range 1000000000000 }}{{ end }}`

func aliasBomb() string {
	var bomb strings.Builder
	bomb.WriteString("a0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 12; i++ {
		fmt.Fprintf(&bomb, "a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	return bomb.String()
}

// works renders past the cache.
func works(t *testing.T, r *Renderer) {
	t.Helper()
	job := chartJob(saying("fine"), "{}")
	job.Again = true
	equal(t, said(succeeds(t, r, job, nil)), "fine")
}

func TestExplosionEndsWithItsCause(t *testing.T) {
	const memory = "needs more than 256 MiB of memory"
	zeros := files{"zeros": strings.Repeat("\x00", maxUnpacked+1)}
	says := func(template string) Job { return chartJob(saying(template), "{}") }
	for name, c := range map[string]struct {
		job   Job
		cause string
	}{
		"long list":         {says(`{{ range until 1000000000 }}{{ end }}`), memory},
		"one allocation":    {says(`{{ repeat 1000000000 "x" | len }}`), memory},
		"doubling":          {says(`{{ $s := "x" }}{{ range 64 }}{{ $s = print $s $s }}{{ end }}`), memory},
		"include":           {says(`{{ include "say" . }}`), "template say includes itself"},
		"template":          {says(`{{ template "say" . }}`), "nests too deeply"},
		"tpl":               {chartJob(saying(`{{ tpl .Values.t . }}`), `values: {t: "{{ tpl .Values.t . }}"}`), "nests too deeply"},
		"value in itself":   {says(`{{ $d := dict }}{{ $_ := set $d "d" $d }}{{ $d }}`), "nests too deeply"},
		"aliases in values": {chartJob(files{"values.yaml": aliasBomb()}, "{}"), "excessive aliasing"},
		"aliases in output": {chartJob(files{"templates/a.yaml": configMap("a", aliasBomb())}, "{}"), memory},
		"aliases in a base": {overlayJob(files{"a.yaml": configMap("a", aliasBomb())}, "{}"), memory},
		"large output":      {chartJob(files{"templates/a.yaml": `{{ repeat 17000000 "x" }}`}, "{}"), "larger than 16 MiB"},
		"large chart":       {chartJob(zeros, "{}"), "larger than the maximum size"},
		"large source":      {overlayJob(zeros, "{}"), "larger than 64 MiB"},
		"long error":        {says(`{{ fail (repeat 100000 "x") }}`), "too long to show"},
		"many lookups":      {says(`{{ range $i := 1000 }}{{ lookup "v1" "Pod" "a" (print $i) }}{{ end }}`), "200 different reads"},
		"long lookup":       {says(`{{ lookup "v1" "Pod" "a" (repeat 2000 "x") }}`), "longer than 1024 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, shared, c.job, nil, c.cause)
			works(t, shared)
		})
	}
}

func TestAnswersAreBounded(t *testing.T) {
	large := func(context.Context, Query) (json.RawMessage, error) {
		return json.Marshal(object{"a": strings.Repeat("x", 3*mib)})
	}
	job := chartJob(saying(`{{ range $i := 10 }}{{ $_ := lookup "v1" "Pod" "a" (print $i) }}{{ end }}`), "{}")
	fails(t, shared, job, large, "reads more than 16 MiB")
}

func TestEndlessLoopRunsOutOfTime(t *testing.T) {
	r := own(t, patient)
	r.timeout = 200 * time.Millisecond
	job := chartJob(saying(endless), "{}")
	fails(t, r, job, nil, "takes longer than 200ms")
	equal(t, r.cache.entries.Len(), 0)
	r.timeout = patient.Timeout
	works(t, r)
}

// spinning starts a job that never ends, and returns once that runs.
func spinning(ctx context.Context, r *Renderer) <-chan error {
	running := make(chan struct{})
	ended := make(chan error, 1)
	go func() {
		job := chartJob(saying(`{{ lookup "v1" "Pod" "a" "b" }}`+endless), "{}")
		_, err := r.Render(ctx, job, func(context.Context, Query) (json.RawMessage, error) {
			close(running)
			return nil, nil
		})
		ended <- err
	}()
	<-running
	return ended
}

// warm gives the child that r's next job will get.
func warm(t *testing.T, r *Renderer) *process {
	works(t, r)
	r.pool.mu.Lock()
	defer r.pool.mu.Unlock()
	return r.pool.idle[0]
}

func TestCancelEndsTheChild(t *testing.T) {
	r := own(t, patient)
	child := warm(t, r)
	ctx, cancel := context.WithCancel(t.Context())
	ended := spinning(ctx, r)
	cancel()
	equal(t, errors.Is(<-ended, context.Canceled), true)
	equal(t, child.alive(), false)
	works(t, r)
}

func TestCloseEndsChildrenAndJobs(t *testing.T) {
	idle := own(t, patient)
	child := warm(t, idle)
	idle.Close()
	equal(t, child.alive(), false)

	busy := own(t, patient)
	child = warm(t, busy)
	ended := spinning(t.Context(), busy)
	busy.Close()
	equal(t, child.alive(), false)
	equal(t, errors.Is(<-ended, errClosed), true)
	_, err := busy.Render(t.Context(), chartJob(nil, "{}"), nil)
	equal(t, errors.Is(err, errClosed), true)
}

func TestChildIsReusedUntilItIdles(t *testing.T) {
	r := own(t, patient)
	child := warm(t, r)
	equal(t, warm(t, r) == child, true)
	child.retire.Reset(0)
	<-child.gone
	equal(t, warm(t, r) == child, false)
}

func TestChildThatDiedWhileIdleIsReplaced(t *testing.T) {
	r := own(t, patient)
	warm(t, r).kill()
	works(t, r)
}

func TestChildKeepsAnArtifact(t *testing.T) {
	job := chartJob(saying("{{ .Release.Revision }}"), "{}")
	job.Artifact.Digest = "sha256:kept"
	succeeds(t, shared, job, nil)
	job.Artifact.Data = nil
	job.Revision = 2
	equal(t, said(succeeds(t, shared, job, nil)), "2")
}

func TestJobsShareFewChildren(t *testing.T) {
	o := patient
	o.Children = 2
	r := own(t, o)
	var jobs sync.WaitGroup
	for i := range 20 {
		jobs.Go(func() {
			name := fmt.Sprint("r", i)
			out, err := r.Render(t.Context(), chartJob(saying("{{ .Release.Name }}"), "releaseName: "+name), nil)
			if err != nil || out.Failure != "" || said(out) != name {
				t.Errorf("%s gives %v, %v", name, out, err)
			}
		})
	}
	jobs.Wait()
	equal(t, len(r.pool.idle) <= 2, true)
}

func TestChildrenFitTheContainer(t *testing.T) {
	const each = 256 * mib
	got := []int{children(2, 0, each), children(64, 0, each), children(64, 1024*mib, each), children(64, 128*mib, each)}
	equal(t, got, []int{2, 4, 2, 1})
}

func TestNothingOutsideTheArtifactIsReached(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "outside.json")
	must(0, os.WriteFile(file, []byte("{}"), 0o600))
	overlay := func(kustomization string) Job { return overlayJob(files{"kustomization.yaml": kustomization}, "{}") }
	schema := func(ref string) Job { return chartJob(files{"values.schema.json": `{"$ref": "` + ref + `"}`}, "{}") }

	for _, base := range []string{server.URL + "/a.yaml", server.URL + "/org/repo.git//base?ref=v1", "file://" + filepath.Dir(file)} {
		fails(t, shared, overlay("resources: ['"+base+"']"), nil, "has a remote base or file")
	}
	fails(t, shared, overlay("configMapGenerator: [{name: a, files: ['"+file+"']}]"), nil, "is outside the source")
	fails(t, shared, schema("file://"+file), nil, "can refer only to its own parts")
	succeeds(t, shared, schema(server.URL+"/schema.json#/definitions/a"), nil)
	succeeds(t, shared, schema("urn:example:a"), nil)
}
