package why

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/check"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
)

const (
	mostNamespaces = 5
	// mostObjects is for each kind in each namespace.
	mostObjects = 1000
)

// facts are what the cluster says. They hold no Secret and no log.
type facts struct {
	outages  map[string]check.Outage
	releases map[engine.ID]*release
	// objects are the workloads, Pods, volume claims and warnings where the releases deploy.
	objects []client.Object
	unread  []string
}

// gatherer reads side by side.
type gatherer struct {
	live  client.Reader
	tasks sync.WaitGroup

	mu sync.Mutex
	facts
}

func gather(ctx context.Context, live client.Reader, s Subject) facts {
	suspects := s.suspects()
	if len(suspects) == 0 {
		return facts{}
	}
	g := &gatherer{live: live, facts: facts{releases: map[engine.ID]*release{}}}
	g.tasks.Go(func() {
		outages, err := check.Outages(ctx, live)
		g.keep("Flux's Deployments", err, func() { g.outages = outages })
	})
	for _, one := range suspects {
		if one.Stage == engine.StageRelease && one.Kind == nodekind.Object {
			g.tasks.Go(func() { g.release(ctx, s.Namespace, one.ID) })
		}
	}
	g.tasks.Wait()

	for _, namespace := range s.namespaces(g.releases) {
		g.namespace(ctx, namespace)
	}
	g.tasks.Wait()
	slices.Sort(g.unread)
	g.unread = slices.Compact(g.unread)
	return g.facts
}

// namespaces lists where to look. Whatever a release claims to hold, only access: cluster leads beyond the environment's own.
func (s Subject) namespaces(releases map[engine.ID]*release) []string {
	if len(releases) == 0 {
		return nil
	}
	var others []string
	if slices.ContainsFunc(s.Plan.Nodes, func(n engine.Node) bool { return strings.HasPrefix(string(n.ID), "ClusterRoleBinding/") }) {
		for _, r := range releases {
			others = append(others, r.namespaces...)
		}
	}
	slices.Sort(others)
	others = slices.DeleteFunc(slices.Compact(others), func(name string) bool { return name == s.Namespace || name == "" })
	return append([]string{s.Namespace}, others[:min(len(others), mostNamespaces-1)]...)
}

func (g *gatherer) release(ctx context.Context, namespace string, id engine.ID) {
	obj, err := kube.New(id.Kind())
	if err != nil || releaseOf(obj) == nil {
		return
	}
	if err := g.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: id.Name()}, obj); !apierrors.IsNotFound(err) {
		g.keep(string(id), err, func() { g.releases[id] = releaseOf(obj) })
	}
}

func (g *gatherer) namespace(ctx context.Context, namespace string) {
	read := func(what string, list client.ObjectList, only fields.Selector) {
		g.tasks.Go(func() {
			items, err := driver.List(ctx, g.live, list, &client.ListOptions{Namespace: namespace, Limit: mostObjects, FieldSelector: only})
			g.keep(what, err, func() { g.add(what, list, items) })
		})
	}
	read("Deployments", &appsv1.DeploymentList{}, nil)
	read("ReplicaSets", &appsv1.ReplicaSetList{}, nil)
	read("StatefulSets", &appsv1.StatefulSetList{}, nil)
	read("DaemonSets", &appsv1.DaemonSetList{}, nil)
	read("Jobs", &batchv1.JobList{}, nil)
	read("PersistentVolumeClaims", &corev1.PersistentVolumeClaimList{}, nil)
	read("Pods", &corev1.PodList{}, fields.OneTermNotEqualSelector("status.phase", string(corev1.PodSucceeded)))
	read("Events", &corev1.EventList{}, fields.OneTermEqualSelector("type", corev1.EventTypeWarning))
}

func (g *gatherer) add(what string, list client.ObjectList, items []client.Object) {
	if list.GetContinue() != "" {
		g.unread = append(g.unread, fmt.Sprintf("%s: only the first %d were read", what, mostObjects))
	}
	g.objects = append(g.objects, items...)
}

// keep calls store unless the read has failed. The error's text is left out: it holds the cluster's address, and tenants read this.
func (g *gatherer) keep(what string, err error, store func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case err == nil:
		store()
	case apierrors.IsForbidden(err):
		g.unread = append(g.unread, what+": the server lacks the permission, as stackbridge check shows")
	case errors.Is(err, context.DeadlineExceeded):
		g.unread = append(g.unread, what+": the cluster did not answer in time")
	default:
		g.unread = append(g.unread, what+": the request failed")
	}
}
