package faults

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// syncPrefix starts the names of the objects that sync an environment from the branch.
const syncPrefix = "sync "

var roles = map[string]role{
	"helmreleases": release, "kustomizations": release, "deployments": workload, "configmaps": part,
	"ocirepositories": source, "gitrepositories": source,
	"namespaces": frame, "serviceaccounts": frame, "rolebindings": frame,
}

var (
	etcdKey    = regexp.MustCompile(`^/registry/(?:[a-z.]+\.io/)?([a-z]+)/(?:([^/]+)/)?([^/]+)$`)
	versionTag = regexp.MustCompile(`\bw(\d+)\b`)
)

// journal records every state of the objects of a run's environments.
type journal struct {
	// prefix starts the name of each environment, and root is the namespace of what syncs them.
	prefix, root string

	mu       sync.Mutex
	states   map[string][]state
	last     map[string]state
	position int64
	// moved is closed at the next change of the cluster.
	moved chan struct{}
	err   error
}

func startJournal(ctx context.Context, plane *sandbox.ControlPlane, prefix, root string) (*journal, error) {
	start, err := plane.Position(ctx)
	if err != nil {
		return nil, err
	}
	j := &journal{
		prefix:   prefix,
		root:     root,
		states:   map[string][]state{},
		last:     map[string]state{},
		position: start,
		moved:    make(chan struct{}),
	}
	go func() {
		err := plane.Follow(ctx, start, j.add)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.err = err
		close(j.moved)
	}()
	return j, nil
}

func (j *journal) add(change sandbox.Change) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.position = change.Position
	close(j.moved)
	j.moved = make(chan struct{})

	key := string(change.Key)
	environment, r := j.place(key)
	if r.Role == "" || !strings.HasPrefix(environment, j.prefix) {
		return nil
	}
	s := j.last[key]
	if len(change.Value) == 0 {
		s.Deleting = true
		s.Gone = true
	} else {
		object, err := change.Object()
		if err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
		s = stateOf(r.Role, harness.Event{Unstructured: object})
	}
	s.ref = r
	s.Position = change.Position
	s.Time = time.Now()
	j.last[key] = s
	j.states[environment] = append(j.states[environment], s)
	return nil
}

// place says whose object a key of etcd holds, and what that is to it.
func (j *journal) place(key string) (environment string, r ref) {
	match := etcdKey.FindStringSubmatch(key)
	if match == nil {
		return "", ref{}
	}
	resource, namespace, name := match[1], match[2], match[3]
	switch {
	case roles[resource] == "":
		return "", ref{}
	case namespace == j.root:
		_, environment, _ = strings.Cut(name, "--")
		return environment, ref{frame, syncPrefix + resource}
	case resource == "namespaces":
		return name, ref{frame, "namespace"}
	case roles[resource] == frame:
		return namespace, ref{frame, resource + "/" + name}
	}
	return namespace, ref{roles[resource], name}
}

func stateOf(r role, e harness.Event) state {
	s := state{UID: string(e.GetUID()), Generation: e.GetGeneration(), Deleting: harness.Deleted(e)}
	switch r {
	case release:
		s.Version = versionIn(e.Field("spec.values.tag") + e.Field("spec.postBuild.substitute.tag"))
		s.Source = e.Field("spec.chartRef.name") + e.Field("spec.sourceRef.name")
		s.Ready = harness.Ready(e)
	case workload:
		containers, _, _ := unstructured.NestedSlice(e.Object, "spec", "template", "spec", "containers")
		s.Version = versionIn(fmt.Sprint(containers))
		s.Ready = e.Field("status.observedGeneration") == e.Field("metadata.generation")
		for _, count := range []string{"replicas", "updatedReplicas", "readyReplicas"} {
			s.Ready = s.Ready && e.Field("status."+count) == e.Field("spec.replicas")
		}
	}
	return s
}

func versionIn(text string) (version int) {
	if match := versionTag.FindStringSubmatch(text); match != nil {
		version, _ = strconv.Atoi(match[1])
	}
	return version
}

// await returns once holds does, which is called with the journal locked.
func (j *journal) await(ctx context.Context, holds func() bool) error {
	for {
		j.mu.Lock()
		done, moved, err := holds(), j.moved, j.err
		j.mu.Unlock()
		if done {
			return nil
		} else if err != nil {
			return err
		}
		select {
		case <-moved:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// awaitNews returns at the next change to an environment whose name has the prefix.
func (j *journal) awaitNews(ctx context.Context, prefix string) error {
	var since int64
	return j.await(ctx, func() bool {
		since = cmp.Or(since, j.position)
		for environment, states := range j.states {
			if strings.HasPrefix(environment, prefix) && states[len(states)-1].Position > since {
				return true
			}
		}
		return false
	})
}

// through returns an environment's states, once the journal has reached a position.
func (j *journal) through(ctx context.Context, position int64, environment string) (states []state, err error) {
	err = j.await(ctx, func() bool {
		states = j.states[environment]
		return j.position >= position
	})
	return states, err
}
