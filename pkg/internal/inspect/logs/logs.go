// Package logs reads the logs of a component's containers: bounded, masked, and as plain text. It keeps and logs no line.
package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
)

// Cluster is the way to one component. Tenants may read its errors.
type Cluster interface {
	// Pods come newest first.
	Pods(ctx context.Context) ([]*corev1.Pod, error)
	Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error)
	Log(ctx context.Context, pod *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error)
	// Check fails unless the namespace is still the environment's.
	Check(ctx context.Context) error
}

// Limits bound one request.
type Limits struct {
	// Containers are read at most, and of each its last Lines, each up to LineBytes long.
	Containers, Lines, LineBytes int
	// Bytes is shared among the containers, for the lines that are there. FollowBytes is for all that is sent while following.
	Bytes, FollowBytes int
	// SecretBytes is for the values to be masked, and the [sensitive.Cost] of all their forms.
	SecretBytes int
	// Time is for the lines that are there. While following, Pods are listed after each Pause.
	Time, FollowTime, Pause time.Duration
}

// DefaultLimits are those that the manual states.
var DefaultLimits = Limits{
	Containers: 50, Lines: 5000, LineBytes: 16 << 10, Bytes: 4 << 20, FollowBytes: 32 << 20, SecretBytes: 8 << 20,
	Time: 30 * time.Second, FollowTime: time.Hour, Pause: 2 * time.Second,
}

// Request asks for logs.
type Request struct {
	v1alpha1.LogOptions
	Limits Limits
	// Known is masked, along with the Secrets that the Pods read.
	Known sensitive.Known
	// Emit gets one entry at a time. Its error ends the reading.
	Emit func(v1alpha1.LogEntry) error
}

// ErrNoMatch is for a Pod or a container that the component does not have.
var ErrNoMatch = errors.New("the component has no such Pod or container")

// reader serves one request.
type reader struct {
	Request
	cluster Cluster
	secrets *secrets
	// stop ends the request with a cause.
	stop context.CancelCauseFunc
	// places has every container that has been seen. Only the request's own goroutine uses the map.
	places map[string]*place

	// mu guards Emit and what follows.
	mu   sync.Mutex
	said map[v1alpha1.LogEntry]bool
	sent int
}

// Read emits the lines that are there in the order of time, and then follows if asked to. Tenants may read its error.
func Read(ctx context.Context, cluster Cluster, request Request) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	r := &reader{
		Request: request, cluster: cluster, secrets: newSecrets(cluster, request.Known, request.Limits.SecretBytes), stop: stop,
		places: map[string]*place{}, said: map[v1alpha1.LogEntry]bool{},
	}
	err := r.backlog(ctx)
	if err == nil && r.Follow {
		err = r.follow(ctx)
	}
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, errEnough):
		return nil
	case cause != nil:
		return cause
	}
	return err
}

// emit does nothing once the request has ended.
func (r *reader) emit(ctx context.Context, e v1alpha1.LogEntry) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if ctx.Err() != nil || r.said[e] {
		return
	}
	if e.Notice != "" {
		r.said[e] = true
	}
	r.sent += size(e)
	err := r.Emit(e)
	if err == nil && r.Follow && r.sent > r.Limits.FollowBytes {
		err = r.enough(fmt.Sprintf("%d MiB", r.Limits.FollowBytes>>20))
	}
	if err != nil {
		r.stop(err)
	}
}

// overhead is the bytes that a line counts for beyond its text, so that empty ones are bounded too.
const overhead = 64

func size(e v1alpha1.LogEntry) int { return len(e.Text) + len(e.Notice) + overhead }

// container is one of a Pod's, as it was last listed.
type container struct {
	pod *corev1.Pod
	corev1.ContainerStatus
}

func (c container) notice(format string, args ...any) v1alpha1.LogEntry {
	return v1alpha1.LogEntry{Pod: c.pod.Name, Container: c.Name, Notice: plain(fmt.Sprintf(format, args...))}
}

// whyNoLog is empty if c has run.
func (c container) whyNoLog() string {
	switch {
	case c.State.Running == nil && c.State.Terminated == nil && c.LastTerminationState.Terminated == nil:
		return phrase.Clause("has not started", ptr.Deref(c.State.Waiting, corev1.ContainerStateWaiting{}).Reason)
	case c.pod.Spec.NodeName == "":
		// The API server would answer with an empty log.
		return "has no log, because no kubelet runs it, as on a simulated node"
	}
	return ""
}

// containersOf lists the init containers first.
func containersOf(pod *corev1.Pod) (all []container) {
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	for _, spec := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		c := container{pod, corev1.ContainerStatus{Name: spec.Name}}
		if i := slices.IndexFunc(statuses, func(s corev1.ContainerStatus) bool { return s.Name == spec.Name }); i >= 0 {
			c.ContainerStatus = statuses[i]
		}
		all = append(all, c)
	}
	return all
}

// pick returns the containers that are asked for, and says if there are none or too many.
func (r *reader) pick(ctx context.Context, pods []*corev1.Pod) (picked []container, err error) {
	var others []string
	for _, pod := range pods {
		for _, c := range containersOf(pod) {
			if (r.Pod == "" || r.Pod == pod.Name) && (r.Container == "" || r.Container == c.Name) {
				picked = append(picked, c)
			} else {
				others = append(others, pod.Name+"/"+c.Name)
			}
		}
	}
	switch most := r.Limits.Containers; {
	case len(pods) == 0:
		r.emit(ctx, v1alpha1.LogEntry{Notice: "the component has no Pods now"})
	case len(picked) == 0:
		err = fmt.Errorf("%w; it has %s", ErrNoMatch, phrase.ListOf(others, 20))
	case len(picked) > most:
		picked = picked[:most]
		notice := fmt.Sprintf("only %d containers are read, those of the newest Pods; name a Pod or a container to read another", most)
		r.emit(ctx, v1alpha1.LogEntry{Notice: notice})
	}
	return picked, err
}
