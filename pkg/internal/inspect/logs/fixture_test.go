package logs_test

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// at is a line of a log, written some milliseconds after noon.
func at(milliseconds int, text string) string {
	return noon.Add(time.Duration(milliseconds)*time.Millisecond).Format(time.RFC3339Nano) + " " + text + "\n"
}

type streams map[string]func(context.Context) io.Reader

// cluster answers as a kubelet does, except that a followed log ends with what it has.
type cluster struct {
	mu   sync.Mutex
	pods []*corev1.Pod
	// logs are by POD/CONTAINER, with "/previous" after that for the earlier run. streams win over them.
	logs    map[string][]string
	streams streams
	secrets map[string]map[string]string
	// foreign is what Check says.
	foreign error
	opened  int
}

func (c *cluster) change(f func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	f()
}

func (c *cluster) Check(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.foreign
}

func (c *cluster) Pods(context.Context) (pods []*corev1.Pod, _ error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pod := range c.pods {
		pods = append(pods, pod.DeepCopy())
	}
	return pods, c.foreign
}

func (c *cluster) Secret(_ context.Context, _, name string) (*corev1.Secret, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	values, exists := c.secrets[name]
	if name == "forbidden" {
		return nil, apierrors.NewForbidden(corev1.Resource("secrets"), name, io.EOF)
	} else if !exists {
		return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name)
	}
	secret := &corev1.Secret{Data: map[string][]byte{}}
	for key, value := range values {
		secret.Data[key] = []byte(value)
	}
	return secret, nil
}

func (c *cluster) Log(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error) {
	key := pod.Name + "/" + options.Container
	if options.Previous {
		key += "/previous"
	}
	c.mu.Lock()
	stream, lines := c.streams[key], slices.Clone(c.logs[key])
	c.opened++
	c.mu.Unlock()
	if stream != nil {
		return io.NopCloser(stream(ctx)), nil
	}
	if options.TailLines != nil {
		lines = lines[max(0, len(lines)-int(*options.TailLines)):]
	}
	var since time.Time
	if options.SinceTime != nil {
		since = options.SinceTime.Truncate(time.Second)
	} else if options.SinceSeconds != nil {
		since = noon.Add(time.Minute - time.Duration(*options.SinceSeconds)*time.Second)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool {
		written, err := time.Parse(time.RFC3339Nano, strings.Fields(line)[0])
		return err == nil && written.Before(since)
	})
	return io.NopCloser(strings.NewReader(strings.Join(lines, ""))), nil
}

// silent gives its text, and then nothing until ctx ends.
func silent(text string) func(context.Context) io.Reader {
	return func(ctx context.Context) io.Reader {
		r, w := io.Pipe()
		context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
		return io.MultiReader(strings.NewReader(text), r)
	}
}

var running = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}

func ended(id string) corev1.ContainerState {
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ContainerID: id}}
}

// pod has the running container "main".
func pod(name string, edits ...func(*corev1.Pod)) *corev1.Pod {
	p := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name)}}
	p.Spec = corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "main"}}}
	p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", State: running}}
	for _, edit := range edits {
		edit(p)
	}
	return p
}

func inState(now, before corev1.ContainerState) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Status.ContainerStatuses[0].State = now
		p.Status.ContainerStatuses[0].LastTerminationState = before
	}
}

func reads(secret string, optional *bool) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		ref := &corev1.SecretEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: secret}, Optional: optional}
		p.Spec.Containers[0].EnvFrom = append(p.Spec.Containers[0].EnvFrom, corev1.EnvFromSource{SecretRef: ref})
	}
}

// reading is a request under way. Its entries are "SOURCE: text", "SOURCE: (notice)" and at last perhaps "error: ...".
type reading struct {
	t       *testing.T
	mu      sync.Mutex
	entries []string
	done    chan struct{}
}

func (c *cluster) start(t *testing.T, edits ...func(*logs.Request)) *reading {
	r := &reading{t: t, done: make(chan struct{})}
	add := func(entry string) {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.entries = append(r.entries, entry)
	}
	request := logs.Request{Limits: logs.DefaultLimits, Emit: func(e v1alpha1.LogEntry) error {
		if e.Notice != "" {
			e.Text = "(" + e.Notice + ")"
		}
		add(phrase.Clause(e.Source(), e.Text))
		return nil
	}}
	for _, edit := range edits {
		edit(&request)
	}
	go func() {
		defer close(r.done)
		if err := logs.Read(t.Context(), c, request); err != nil {
			add(fmt.Sprint("error: ", err))
		}
	}()
	t.Cleanup(func() { <-r.done })
	return r
}

func (c *cluster) read(t *testing.T, edits ...func(*logs.Request)) *reading {
	r := c.start(t, edits...)
	<-r.done
	return r
}

// take returns the entries since the last call.
func (r *reading) take() (entries []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	entries = r.entries
	r.entries = nil
	return entries
}

func (r *reading) gives(want ...string) {
	r.t.Helper()
	if got := r.take(); !slices.Equal(got, want) {
		r.t.Errorf("got:\n%.3000s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
