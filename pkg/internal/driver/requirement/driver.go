// Package requirement is the driver for waits on other environments. It reads
// them from the store, so they may be on any cluster and run by any server.
package requirement

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Driver drives the requirements of one cluster's environments. Every observation is fresh.
type Driver struct {
	store *store.Store
	watch *watch
}

// NewDriver returns a Driver that, until ctx ends, wakes the namespace of an environment when one that it waits for changes.
func NewDriver(ctx context.Context, st *store.Store, wake func(namespace string)) *Driver {
	w := &watch{wake: wake, awaited: map[string][]place{}}
	context.AfterFunc(ctx, st.Subscribe(w.notify))
	return &Driver{store: st, watch: w}
}

// Observe tells which requirements are met. One that is not is Working,
// which never revokes Ready: a revision that has been let through stays so.
func (d *Driver) Observe(ctx context.Context, t driver.Target, entries []engine.Entry, _ driver.Fresh) (engine.Observations, error) {
	observed, others := engine.Observations{}, map[string]*other{}
	var awaited []place
	for _, e := range entries {
		if e.Removing {
			observed[e.ID] = engine.Observation{Receipt: e.Receipt, Fresh: true, Presence: engine.Absent}
			continue
		}
		required, err := render.RequirementOf(e.Node)
		if err == nil && others[required.Environment] == nil {
			others[required.Environment], err = d.read(ctx, t.Tenant, required.Environment)
		}
		if err != nil {
			return nil, err
		}
		there := others[required.Environment]
		o := there.judge(required)
		o.Receipt = e.Receipt
		o.Fresh = true
		o.Presence = engine.Intact
		o.Digest = e.Digest
		observed[e.ID] = o
		// A borrower also follows its lender's health and outputs.
		at := place{there.env.Cluster, there.env.Namespace}
		if (o.Status != engine.Ready || required.Component != "") && !slices.Contains(awaited, at) {
			awaited = append(awaited, at)
		}
	}
	d.watch.set(t.Namespace, awaited)
	return observed, nil
}

// Write has nothing to carry out.
func (d *Driver) Write(_ context.Context, _ driver.Target, e engine.Entry) engine.Entry {
	return e.Accepted(engine.Receipt(e.Digest))
}

// other is an environment, which is zero if it does not exist, and the revision that it is meant to run.
type other struct {
	env      store.Environment
	revision store.Revision
}

func (d *Driver) read(ctx context.Context, tenant, name string) (*other, error) {
	return store.Read(ctx, d.store, func(tx *store.Tx) (*other, error) {
		env, err := tx.Environment(ctx, tenant, name)
		if errors.Is(err, store.ErrNotFound) {
			return &other{}, nil
		} else if err != nil {
			return nil, err
		}
		revision, err := tx.Revision(ctx, env, wanted(env))
		return &other{env, revision}, err
	})
}

func (o other) judge(required render.Requirement) engine.Observation {
	if required.Component != "" && o.env.UID != "" {
		return lent(o.env, required.Component)
	}
	if obstacle := obstacleIn(o.env, o.revision); obstacle != "" {
		return engine.Observation{
			Status: engine.Working, Message: fmt.Sprintf("waiting for environment %s, which %s", required.Environment, obstacle),
		}
	}
	return engine.Observation{Status: engine.Ready}
}

// wanted is the revision that env is meant to run: the requested one, or a rollback of it that could be rendered.
// One that waits at the gate counts only where nothing runs yet.
func wanted(env store.Environment) int {
	passed := env.Passed()
	switch {
	case passed.Latest == 0:
		return env.Latest
	case passed.Latest > env.Processed:
		return passed.Latest
	}
	return max(passed.Requested, env.Active)
}

func obstacleIn(env store.Environment, r store.Revision) string {
	switch {
	case env.UID == "":
		return "does not exist"
	case env.Deleting():
		return "is " + string(v1alpha1.PhaseDeleting)
	case env.Status.Conflict != "":
		return "needs adopting"
	case r.ReadyAt.IsZero():
		return "is " + string(r.Phase)
	case env.Status.Report.Health == v1alpha1.HealthDegraded:
		return "is " + string(v1alpha1.HealthDegraded)
	}
	return ""
}
