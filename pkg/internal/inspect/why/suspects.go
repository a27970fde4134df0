package why

import (
	"cmp"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	kustomizev1 "github.com/fluxcd/kustomize-controller/api/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

// mostSuspects bounds the reads, and what is stored.
const mostSuspects = 20

// suspicion is why a node is looked at. Findings come in this order.
type suspicion int

const (
	failed suspicion = iota
	underWay
	degraded
	// removing has been asked to go.
	removing
	// left was left running by a rollback. It may be what makes the environment Degraded.
	left
	// short is healthy so far, but lacks a Pod.
	short
	// scheduled is healthy, and has a CronJob. A run that cannot start never fails, so nothing else would tell of it.
	scheduled
)

// suspect is a node that may be at fault.
type suspect struct {
	engine.Entry
	engine.Progress
	suspicion
	// faulty is set if something is wrong for certain, even if no cause is found.
	faulty bool
}

// settled reports whether the revision waits for nothing from it.
func (s suspect) settled() bool { return s.suspicion != failed && s.suspicion != underWay }

// InDoubt lists the nodes that have failed, are under way or are short of Pods.
// If all are only under way, since is when the first of them began. Otherwise it is zero.
func (s Subject) InDoubt() (nodes []engine.ID, since time.Time) {
	for _, one := range s.suspects() {
		var began time.Time
		switch one.suspicion {
		case scheduled:
			continue
		case underWay, removing:
			began = cmp.Or(one.StartedAt, s.RequestedAt)
		default:
		}
		if len(nodes) == 0 || began.Before(since) {
			since = began
		}
		nodes = append(nodes, one.ID)
	}
	return nodes, since
}

// suspects leaves out a node that waits its turn, because that runs an earlier spec.
func (s Subject) suspects() (all []suspect) {
	for _, n := range s.Plan.Nodes {
		progress, delivered := s.State.Nodes[n.ID]
		one := suspect{Entry: s.Inventory[n.ID], Progress: progress}
		isDegraded := s.component(n.Component).Health == v1alpha1.HealthDegraded
		one.faulty = one.Failure != "" || isDegraded || !one.FailingSince.IsZero()
		switch {
		case !delivered || one.Removing:
			continue
		case one.Failure != "":
			one.suspicion = failed
		case one.ReadyAt.IsZero():
			one.suspicion = underWay
		case isDegraded:
			one.suspicion = degraded
		case !one.Shortfall.Since.IsZero():
			one.suspicion = short
		case slices.ContainsFunc(s.Contents.Nodes[n.ID].Objects, func(o v1alpha1.Object) bool { return o.Kind == "CronJob" }):
			one.suspicion = scheduled
		default:
			continue
		}
		all = append(all, one)
	}
	for _, n := range s.Plan.LeftRunning {
		if e := s.Inventory[n.ID]; e.Component != "" && s.Report.Health == v1alpha1.HealthDegraded {
			all = append(all, suspect{Entry: e, suspicion: left, faulty: true})
		}
	}
	for _, e := range s.Inventory {
		if e.Removing && (e.Component != "" || e.ID.Kind() == "Namespace") {
			all = append(all, suspect{Entry: e, suspicion: removing, faulty: s.Late})
		}
	}
	slices.SortStableFunc(all, func(a, b suspect) int {
		if a.suspicion == removing && b.suspicion == removing {
			return cmp.Compare(a.ID, b.ID)
		}
		return cmp.Compare(a.suspicion, b.suspicion)
	})
	return all[:min(len(all), mostSuspects)]
}

func (s Subject) component(name string) v1alpha1.ComponentStatus {
	for _, c := range s.Report.Components {
		if c.Name == name {
			return c
		}
	}
	return v1alpha1.ComponentStatus{}
}

// components names a node's own component, or those that read it if it is a source.
func (s Subject) components(of engine.Node) (names []string) {
	if of.Component != "" {
		return []string{of.Component}
	}
	sources := map[engine.ID]bool{of.ID: of.Stage == engine.StageSource}
	for _, n := range s.Plan.Nodes {
		switch {
		case !slices.ContainsFunc(n.After, func(id engine.ID) bool { return sources[id] }):
		case n.Component == "":
			sources[n.ID] = true
		case !slices.Contains(names, n.Component):
			names = append(names, n.Component)
		}
	}
	return names
}

// controllers names the programs that have to run for a node to get further.
func (s Subject) controllers(one suspect) []string {
	kind := one.ID.Kind()
	switch {
	case one.Pending == engine.Apply && s.Committed:
		return []string{"source-controller", "kustomize-controller"}
	case one.Pending != "":
		return nil
	case one.Stage == engine.StageSource:
		return []string{"source-controller"}
	case kind == helmv2.HelmReleaseKind:
		return []string{"helm-controller"}
	case kind == kustomizev1.KustomizationKind:
		return []string{"kustomize-controller"}
	}
	return nil
}
