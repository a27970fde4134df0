package why

import (
	"context"
	"slices"
	"sync"

	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"
	fluxmeta "github.com/fluxcd/pkg/apis/meta"
	corev1 "k8s.io/api/core/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/check"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
)

// facts are what the cluster says. They hold no Secret and no log.
type facts struct {
	tree.Tree
	outages map[string]check.Outage
	// events are the warnings, and all those of volume claims.
	events []corev1.Event
	// unmet has a Kustomization's health checks whose objects Flux cannot get.
	unmet map[engine.ID]finding
}

// gatherer reads side by side.
type gatherer struct {
	Subject
	tasks sync.WaitGroup

	mu sync.Mutex
	facts
}

func gather(ctx context.Context, s Subject) facts {
	suspects := s.suspects()
	if len(suspects) == 0 {
		return facts{}
	}
	var releases []engine.ID
	for _, one := range suspects {
		if tree.RunsPods(one.ID) {
			releases = append(releases, one.ID)
		}
	}
	found := facts{Tree: s.Read(ctx, releases), unmet: map[engine.ID]finding{}}
	pending := len(all(found, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Status.Phase != corev1.ClaimBound })) > 0
	g := &gatherer{Subject: s, facts: found}
	g.tasks.Go(func() {
		outages, err := check.Outages(ctx, s.Server)
		g.keep("Flux's Deployments", err, func() { g.outages = outages })
	})
	for _, namespace := range s.Namespaces(found.Tree) {
		g.tasks.Go(func() { g.listEvents(ctx, namespace, fields.Set{"type": corev1.EventTypeWarning}) })
		if pending {
			normal := fields.Set{"type": corev1.EventTypeNormal, "involvedObject.kind": "PersistentVolumeClaim"}
			g.tasks.Go(func() { g.listEvents(ctx, namespace, normal) })
		}
	}
	for id, release := range found.Releases {
		if k, ok := release.Object.(*kustomizev1.Kustomization); ok && checksHealth(k) {
			g.tasks.Go(func() {
				unmet := unmetHealthCheck(ctx, s.Account, k.Spec.HealthChecks)
				g.keep("", nil, func() { g.unmet[id] = unmet })
			})
		}
	}
	g.tasks.Wait()
	slices.Sort(g.Unread)
	g.Unread = slices.Compact(g.Unread)
	return g.facts
}

func (g *gatherer) listEvents(ctx context.Context, namespace string, only fields.Set) {
	var list corev1.EventList
	err := g.Server.List(ctx, &list, &client.ListOptions{Namespace: namespace, Limit: tree.MostObjects, FieldSelector: only.AsSelector()})
	g.keep("Events", err, func() { g.events = append(g.events, list.Items...) })
	if list.Continue != "" {
		g.keep("Events", tree.ErrTooMany, nil)
	}
}

// keep calls store unless the read has failed.
func (g *gatherer) keep(what string, err error, store func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if err != nil {
		g.Unread = append(g.Unread, tree.Unread(what, err))
		return
	}
	store()
}

// checksHealth reports whether Flux has applied the present spec, and has yet to see its healthChecks pass.
func checksHealth(k *kustomizev1.Kustomization) bool {
	healthy := apimeta.FindStatusCondition(k.Status.Conditions, fluxmeta.HealthyCondition)
	return !k.Spec.Wait && healthy != nil && healthy.ObservedGeneration == k.Generation && healthy.Status != metav1.ConditionTrue
}
