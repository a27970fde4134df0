package snapshot

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/tree"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/why"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

// Pods lists those of a component, newest first: of its workloads, Jobs and hooks, and of what operators have made for it.
// Tenants may read the error.
func (s Snapshot) Pods(ctx context.Context, accounts *kube.Accounts, component string) (pods []*corev1.Pod, err error) {
	objects, err := s.Made(ctx, accounts, component)
	for _, obj := range objects {
		if pod, ok := obj.(*corev1.Pod); ok {
			pods = append(pods, pod)
		}
	}
	return pods, err
}

// madePages is more than why reads, which can do with a part of a list.
const madePages = 5

// Made lists the workloads, Pods, claims and custom resources of a component, newest first.
// Tenants may read the error.
func (s Snapshot) Made(ctx context.Context, accounts *kube.Accounts, component string) (objects []client.Object, err error) {
	if s.Env.Status.Conflict != "" {
		return nil, errors.New(s.Env.Status.Conflict)
	}
	var releases []engine.ID
	for _, e := range s.Inventory.Entries() {
		if e.Component == component && tree.RunsPods(e.ID) {
			releases = append(releases, e.ID)
		}
	}
	scope := s.scope(accounts)
	scope.Pages = madePages
	found := scope.Read(ctx, releases)
	if found.Incomplete {
		return nil, errors.New("the Pods cannot all be listed: " + strings.Join(found.Unread, "; "))
	}
	objects = found.Runs(component)
	for _, release := range found.Releases {
		for _, obj := range found.All(release) {
			if !slices.Contains(objects, obj) {
				objects = append(objects, obj)
			}
		}
	}
	slices.SortFunc(objects, tree.NewestFirst)
	return objects, nil
}

func (s Snapshot) scope(accounts *kube.Accounts) tree.Scope {
	_, clusterWide := s.Inventory[render.ClusterAccessID(s.Env.Namespace)]
	return tree.Scope{
		Namespace: s.Env.Namespace, ClusterWide: clusterWide, Contents: s.Contents,
		Server: accounts.Server(), Account: accounts.In(s.Env.Namespace),
	}
}

// Findings says what is wrong with the active revision, from the evidence that can be read within the timeout.
func (s Snapshot) Findings(ctx context.Context, accounts *kube.Accounts, timeout time.Duration) []why.Finding {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	subject := s.Subject()
	subject.Scope = s.scope(accounts)
	return why.Find(ctx, subject)
}

// Subject is the environment as why sees it, with no way into the cluster.
func (s Snapshot) Subject() why.Subject {
	// What runs in a namespace that is not ours is not ours to show.
	if s.Env.Status.Conflict != "" {
		return why.Subject{}
	}
	subject := why.Subject{
		Tenant: s.Env.Tenant, Name: s.Env.Name, Revision: s.Revision.Number, Committed: s.Revision.Commit != "",
		Inventory: s.Inventory, Report: s.Env.Status.Report,
	}
	if s.Env.Deleting() {
		subject.RequestedAt = s.Env.DeletedAt
		subject.Late = time.Now().After(s.Env.DeletionDeadline)
		return subject
	}
	subject.RequestedAt = s.Revision.StartedAt()
	subject.Plan = s.Plan
	subject.State = s.State
	subject.Late = s.State.Phase == v1alpha1.PhaseTimedOut
	return subject
}
