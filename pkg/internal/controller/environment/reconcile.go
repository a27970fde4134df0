// Package environment is the reconciler: it brings one environment a step closer to what was requested.
//
// A reconcile runs the steps of this file in order, until one stops it. A step reads the snapshot, which is always what
// the database holds, and may act on the cluster. It stores nothing itself: it returns a change, which is saved before the
// next step runs. So a step that writes a node follows the one that records the intent. Only the keeping of objects, which
// can be repeated and worked out again, also happens while deciding.
//
// No reconcile waits for Flux, and none depends on what an earlier one left in memory. The next repairs a crash at any point.
package environment

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/nodekind"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/handover"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/health"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

type step struct {
	name string
	run  func(*reconcile, context.Context) (outcome, error)
}

// databaseSteps need no cluster. Each request has its turn, even before a teardown: it may bring a policy of retain.
var databaseSteps = []step{
	{"save the findings before a rollback", (*reconcile).saveFindings},
	{"process the next request", (*reconcile).processRequest},
	{"follow the lender", (*reconcile).followLender},
	{"wait for dependents", (*reconcile).waitForDependents},
	{"finish the deletion", (*reconcile).finishDeletion},
	{"wait for the cluster", (*reconcile).waitForCluster},
}

var clusterSteps = []step{
	// Guards: may we write to this namespace?
	{"read the namespace", (*reconcile).readNamespace},
	{"stop after a restored backup", (*reconcile).stopIfRestored},
	{"record the adoption", (*reconcile).recordAdoption},
	{"finish the adoption", (*reconcile).finishAdoption},
	{"stop at a foreign namespace", (*reconcile).stopAtConflict},

	// Inputs of the decision.
	{"advance the takeover", (*reconcile).advanceTakeover},
	{"start the refresh", (*reconcile).startRefresh},
	{"retry readers of stored secrets", (*reconcile).retrySecretReaders},

	// The decision is saved under the tenant's lock, because it takes slots.
	{"lock the tenant's slots", (*reconcile).lockSlots},
	{"decide", (*reconcile).decide},
	{"unlock the tenant's slots", (*reconcile).unlockSlots},
	{"finish the deletion", (*reconcile).finishDeletion},

	// Writes. Restarts come first, so that the Pods which the decision makes are known to be newer than a changed Secret.
	{"plan restarts", (*reconcile).planRestarts},
	{"restart workloads", (*reconcile).restartWorkloads},
	{"mark the namespace", (*reconcile).markNamespace},
	{"limit earlier hooks", (*reconcile).limitEarlierHooks},
	{"write the nodes", (*reconcile).writeNodes},
	{"find the root causes", (*reconcile).findCauses},
	{"schedule the next reconcile", (*reconcile).schedule},

	// What the trackers have fetched.
	{"record chart digests", (*reconcile).recordChartDigests},
	{"complete the pins", (*reconcile).completePins},
	{"find commits on no branch", (*reconcile).findLostCommits},
	{"finish the refresh", (*reconcile).finishRefresh},
	{"follow moved references", (*reconcile).followReferences},
}

// Options are the server's settings.
type Options struct {
	// Targets name the outboxes that notifications are put in.
	Targets []string
	// ReloadWait is the time from the last change of a secret to the restart of its users.
	ReloadWait time.Duration
	// StackTimeout is that of CloudFormation stacks that have none.
	StackTimeout time.Duration
}

// Reconciler reconciles the environments of one Cluster, for as long as one lease lasts.
type Reconciler struct {
	Options
	Store *store.Store
	Lease *store.Lease
	// MaxInFlight is the Cluster's maxInFlightPerTenant, or zero for no cap.
	MaxInFlight int
	// Wake queues the environment in a namespace, and Concluded counts a verdict.
	Wake      func(namespace string)
	Concluded func(phase v1alpha1.Phase, took time.Duration)
	Log       *slog.Logger

	tenantLocks sync.Map
	searches    pacer
}

// Connection is one unbroken view of a cluster. After an outage a new one is made, so nothing is decided on a cache from before.
type Connection struct {
	// Context ends when the connection does.
	Context context.Context
	Drivers map[nodekind.Kind]driver.Driver
	// Objects and Pollers are two of Drivers, which some steps ask for more than the contract has.
	Objects *delivery.Driver
	Pollers *springconfig.Pollers
	Routes  *kube.Routes
}

// reconcile is one run of the steps.
type reconcile struct {
	*Reconciler
	// Connection is nil while the cluster cannot be seen.
	*Connection
	snapshot.Snapshot
	log *slog.Logger

	// readNamespace sets these. namespace is nil if it does not exist, and conflict says why it is not ours.
	namespace *corev1.Namespace
	conflict  string
	// lockSlots sets these.
	slots  engine.Slots
	unlock func()
	// decide sets these.
	observed observed
	decided  contents.Decided
	// planRestarts sets this.
	restarts reload.Decision
}

// Reconcile runs the steps for the environment of s. conn is nil while the cluster cannot be seen.
func (rec *Reconciler) Reconcile(ctx context.Context, s snapshot.Snapshot, conn *Connection) (Result, error) {
	r := &reconcile{
		Reconciler: rec, Connection: conn, Snapshot: s, unlock: func() {},
		log: rec.Log.With("tenant", s.Env.Tenant, "environment", s.Env.Name),
	}
	if out, err := r.run(ctx, databaseSteps); out.stop || err != nil {
		return out.Result, err
	}
	ctx, cancel := wake.Bind(ctx, conn.Context)
	defer cancel()
	out, err := r.run(ctx, clusterSteps)
	r.unlock()
	if r.Env.Status.Report.InFlight < s.Env.Status.Report.InFlight {
		r.wakeQueued(ctx)
	}
	return out.Result, err
}

// run runs steps until one stops or fails, and merges their results. A step that fails can still have a change saved.
func (r *reconcile) run(ctx context.Context, steps []step) (total outcome, _ error) {
	for _, s := range steps {
		out, err := s.run(r, ctx)
		if out.change != nil {
			err = cmp.Or(r.save(ctx, *out.change), err)
		}
		total = outcome{Result: total.merge(out.Result), stop: out.stop}
		if err != nil {
			return total, fmt.Errorf("%s: %w", s.name, err)
		}
		if out.stop {
			break
		}
	}
	return total, nil
}

// waitForCluster gives no verdict on a cluster that cannot be seen. Connecting queues every environment.
func (r *reconcile) waitForCluster(context.Context) (outcome, error) {
	return outcome{stop: r.Connection == nil || !r.Env.Activated()}, nil
}

// schedule asks for a reconcile at the next time that a feature waits for.
func (r *reconcile) schedule(context.Context) (outcome, error) {
	takeover := r.takeoverResult(handover.Status.Get(r.Features()))
	recovery := Result{RequeueAt: health.RecoveryDue(r.Features())}
	keeps := Result{RequeueAt: contents.KeepsStatus.Get(r.Features()).Wake(r.decided)}
	// The steps that follow have nothing to do in a teardown.
	return outcome{Result: takeover.merge(recovery).merge(keeps), stop: r.Env.Deleting()}, nil
}
