// Package driver is the contract between the reconciler and the packages below this one, which act on the outside world.
package driver

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
)

// Driver observes and writes one kind of node. It never waits: it accepts work, and wakes the environment when there is news.
type Driver interface {
	// Observe tells how each entry is doing. It may answer from a cache, except for those in fresh.
	// It is called in every reconcile, also with no entries, so that a driver can stop watching what has gone.
	Observe(ctx context.Context, t Target, entries []engine.Entry, fresh Fresh) (engine.Observations, error)
	// Write carries out e's pending action, and returns e as accepted or refused. It can be repeated safely.
	Write(ctx context.Context, t Target, e engine.Entry) engine.Entry
}

// Fresh names the nodes that must be read from their source, not from a cache.
type Fresh = map[engine.ID]bool

// Target is the environment that a call acts for.
type Target struct {
	Tenant, Name, Namespace string
	// Mark is what its namespace is to carry.
	Mark Mark
	// Revision and RequestedBy say on whose behalf it acts.
	Revision    int
	RequestedBy string
	// Plan and Pins are that revision's.
	Plan engine.Plan
	Pins []v1alpha1.Pin
	// Refresh tells the one that is under way from others, and is zero if none is. RefreshScopes narrow it.
	Refresh       time.Time
	RefreshScopes pins.Scopes

	Deleting, Suspended bool
	// Finished is set once only repairs are left to write.
	Finished bool
	// InFlight counts the releases that Flux works on, or is about to.
	InFlight int
	// Adopting allows objects that are not ours to be overwritten.
	Adopting bool
	// Replacing is set if the revision has consent to lose data.
	Replacing bool
	// Retained names the components that were removed, and left in place.
	Retained []string
	// Guests is set if another environment has something in the namespace.
	Guests bool
	// Spared holds the objects that the removal of each release must leave.
	Spared map[engine.ID]contents.Spared
}

// KeepNamespace reports whether something must stay there.
func (t Target) KeepNamespace() bool { return len(t.Retained) > 0 || t.Guests }

// Argument names the environment on a command line.
func (t Target) Argument() string { return t.Name + phrase.TenantFlag(t.Tenant) }

// Keeps reports whether ns outlasts its environment.
func (t Target) Keeps(ns *corev1.Namespace) bool {
	return t.KeepNamespace() || ns.Annotations[AnnotationCreator] != t.Mark.Installation
}
