package environment

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// actor is who the controller is in the event log.
const actor = "controller"

// record is an environment, its active revision and its inventory.
type record struct {
	env       store.Environment
	revision  store.Revision
	plan      engine.Plan
	state     engine.State
	inventory engine.Inventory
	contents  contents.Contents
	// rollback is to be requested along with the verdict.
	rollback *request
}

func load(ctx context.Context, st *store.Store, cluster, namespace string) (r record, err error) {
	err = st.View(ctx, func(tx *store.Tx) (err error) {
		if r.env, err = tx.EnvironmentIn(ctx, cluster, namespace); err != nil || r.env.Active == 0 {
			return err
		}
		if r.revision, err = tx.Revision(ctx, r.env, r.env.Active); err != nil {
			return err
		}
		if r.plan, r.state, err = tx.PlanAndState(ctx, r.env, r.env.Active); err != nil {
			return err
		}
		if r.contents, err = tx.Contents(ctx, r.env, r.env.Active); err != nil {
			return err
		}
		r.inventory, err = tx.Inventory(ctx, r.env)
		return err
	})
	return r, err
}

func (r record) target(st *store.Store) delivery.Target {
	return delivery.Target{
		Tenant: r.env.Tenant, Name: r.env.Name, Namespace: r.env.Namespace,
		Mark:     delivery.Mark{Installation: st.Installation(), Environment: r.env.UID, Revision: r.revision.ID},
		Revision: r.revision.Number, RequestedBy: r.revision.RequestedBy, Plan: r.plan,
		Deleting: r.env.Deleting(), Suspended: r.env.Suspension != nil, Retained: r.env.Status.RetainedComponents(),
		Finished: !r.env.Deleting() && r.state.Phase != v1alpha1.PhaseProgressing, InFlight: r.env.Status.Report.InFlight,
		Adopting: r.revision.Cause == v1alpha1.CauseAdopt && r.state.ReadyAt.IsZero(), Replacing: r.revision.AllowReplace,
	}
}

// after returns the record as a decision leaves it.
func (r record) after(decision engine.Decision) record {
	r.state, r.inventory = decision.State, decision.Inventory
	standing := &r.env.Status
	standing.Revision, standing.Report, standing.Conflict = r.env.Active, decision.Report, ""
	standing.Takeover = standing.Takeover.After(r.plan, decision)
	standing.Retained, standing.Heads = retained(standing.Retained, decision.Inventory), pins.Heads(standing.Heads, decision.Fetches)
	return r
}

// retained adds the components that are being left behind, and drops those that have been taken up again.
func retained(before []store.Retained, inventory engine.Inventory) []store.Retained {
	kept := slices.Clone(before)
	for _, e := range inventory.Entries() {
		item := store.Retained{Component: e.Component, Identity: e.Identity}
		switch i := slices.Index(kept, item); {
		case i < 0 && e.Removing && e.Retain:
			kept = append(kept, item)
		case i >= 0 && !e.Removing && e.Pending == "" && e.Exclusive != "":
			// Only a claim, such as a Helm release's name, shows that it is the same thing.
			kept = slices.Delete(kept, i, i+1)
		}
	}
	return kept
}

// save stores what differs in next. Where nothing does it is free, unless it is to prove the lease before a write.
func (p *pass) save(ctx context.Context, next record, prove bool) error {
	env, number := p.env, p.revision.Number
	next.env.Status.Settled, next.env.Status.Recovery = p.settledHealth(next, time.Now().UTC())
	standing, state := !same(env.Status, next.env.Status), !same(p.state, next.state)
	commit, found := p.revision.Commit != next.revision.Commit, !same(p.contents, next.contents)
	if !prove && !standing && !state && !commit && !found && reflect.DeepEqual(p.inventory, next.inventory) {
		return nil
	}
	concluded := p.state.Phase != next.state.Phase
	findings := p.inquest(ctx, next)
	err := p.commit(ctx, next.rollback, func(tx *store.Tx) error {
		err := tx.SetFindings(ctx, env, number, findings)
		if err == nil && standing {
			err = tx.SetStatus(ctx, env, next.env.Status)
		}
		if err == nil && state {
			err = tx.SetState(ctx, env, number, next.state)
		}
		if err == nil && concluded {
			err = tx.Record(ctx, verdict(env, number, next.state))
		}
		if err == nil {
			err = p.announce(ctx, tx, next)
		}
		if err == nil && found {
			err = tx.SetContents(ctx, env, p.contents, next.contents)
		}
		if err == nil && commit {
			err = tx.SetCommit(ctx, env, number, next.revision.Commit)
		}
		if err != nil {
			return err
		}
		return tx.SetInventory(ctx, env, p.inventory, next.inventory)
	})
	if err != nil {
		return err
	}
	next.rollback = nil
	if p.record = next; concluded {
		p.concluded(p.revision, next.state.Phase)
	}
	return nil
}

// same compares as the database would see it.
func same[T any](a, b T) bool {
	first, errA := json.Marshal(a)
	second, errB := json.Marshal(b)
	return errA == nil && errB == nil && bytes.Equal(first, second)
}

func verdict(env store.Environment, number int, state engine.State) store.Event {
	return env.Event(actor, "conclude", fmt.Sprintf("revision %d is %s", number, state.Phase))
}

// concluded counts and logs a verdict. It leaves out Flux's message, which can quote a chart's values.
func (p *pass) concluded(revision store.Revision, phase v1alpha1.Phase) {
	took := time.Since(revision.RequestedAt).Round(time.Millisecond)
	p.meter.concluded(p.env.Cluster, phase, took)
	p.log.Info("revision concluded", "revision", revision.Number, "phase", phase, "duration", took)
}

// gone reports whether a teardown has nothing left to do.
func (r record) gone() bool {
	return r.env.Deleting() && len(r.inventory) == 0 && len(r.env.Status.Takeover) == 0
}

// forget ends a teardown.
func (p *pass) forget(ctx context.Context) error {
	if p.connection != nil {
		p.objects.Delivery.Disown(p.target(p.store))
		p.pollers.Stop(p.env.Namespace)
	}
	err := p.lease.Do(ctx, func(tx *store.Tx) error {
		if err := farewell(ctx, tx, p.env); err != nil {
			return err
		}
		return tx.DeleteEnvironment(ctx, p.env)
	})
	if err == nil {
		p.log.Info("environment deleted")
	}
	return err
}
