package environment

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/delivery"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// pass is one look at one environment. Its record is always what the database holds.
type pass struct {
	*connection
	store *store.Store
	lease *store.Lease
	log   *slog.Logger
	slots *slots
	meter meter
	// targets get the notifications.
	targets      []string
	stackTimeout time.Duration
	reloadWait   time.Duration
	// observed and survey are what the decision was made on.
	observed   map[engine.ID]engine.Observation
	survey     survey
	inspection inspection
	record
}

func (r *runner) pass(ctx context.Context, tenant, namespace string) (sequel, error) {
	p := &pass{
		store: r.store, lease: r.lease, slots: r.slots, meter: r.meter,
		targets: r.targets, stackTimeout: r.stackTimeout, reloadWait: r.reloadWait,
	}
	var err error
	if p.record, err = load(ctx, r.store, r.cluster, namespace); errors.Is(err, store.ErrNotFound) {
		r.queue.forget(tenant, namespace)
		return sequel{}, nil
	} else if err != nil {
		return sequel{}, err
	}
	// An earlier pass may have found the namespace empty just before this environment came.
	r.queue.learn(p.env.Tenant, namespace)
	if p.env.Tenant != tenant {
		// It has changed hands. Passes in two lines could overlap.
		r.queue.wake(namespace)
		return sequel{}, nil
	}
	p.log = r.log.With("tenant", p.env.Tenant, "environment", p.env.Name)

	// Each request has its turn, even before a teardown: it may bring a policy of retain.
	if p.env.Latest > p.env.Processed {
		if err := p.keepCause(ctx, r.connection.Load()); err != nil {
			return sequel{}, err
		}
		return sequel{now: true}, p.resolve(ctx)
	}
	if requested, err := p.followLender(ctx); requested || err != nil {
		return sequel{now: true}, err
	}
	if held, err := p.heldByUsers(ctx); held || err != nil {
		return sequel{}, err
	}
	p.connection = r.connection.Load()
	if p.gone() {
		return sequel{}, p.forget(ctx)
	}
	// No verdict is given on a cluster that cannot be seen. Connecting queues every environment.
	if p.connection == nil || p.env.Active == 0 {
		return sequel{}, nil
	}
	ctx, cancel := p.bind(ctx)
	defer cancel()
	before := p.env.Status.Report.InFlight
	next, err := p.converge(ctx)
	if p.env.Status.Report.InFlight < before {
		for _, waiting := range r.slots.next(ctx, p.env) {
			r.queue.add(tenant, waiting)
		}
	}
	return next, err
}

// converge decides, stores the decision, and only then acts on it.
func (p *pass) converge(ctx context.Context) (sequel, error) {
	ns, conflict, err := p.ownership(ctx)
	var held *sequel
	if err == nil && conflict == "" {
		held, err = p.heldByRestore(ctx, ns)
	}
	switch {
	case err != nil:
		return sequel{}, err
	case held != nil:
		return *held, nil
	case p.env.Adopting.Owner != "":
		return sequel{now: true}, p.adopt(ctx)
	case conflict != "":
		return sequel{}, p.standBack(ctx, ns, conflict)
	}

	if goOn, err := p.handOver(ctx, ns); !goOn || err != nil {
		return p.handoverSequel(), err
	}
	if err := p.askTrackers(ctx); err != nil {
		return sequel{}, err
	}
	if err := p.syncSecrets(ctx); err != nil {
		return sequel{}, err
	}
	var scene contents.Scene
	err = p.slots.during(ctx, p.env, func(slots engine.Slots) (err error) {
		scene, err = p.decideAndStore(ctx, ns, slots)
		return err
	})
	if err != nil {
		return sequel{}, err
	}
	if p.gone() {
		return sequel{}, p.forget(ctx)
	}

	reloading, err := p.reload(ctx)
	if err != nil {
		return sequel{}, err
	}
	after, err := p.carryOut(ctx, ns, scene)
	after.refused = after.refused || p.survey.unprotected != nil || p.survey.inheriting != nil
	after = after.or(sequel{at: p.inspection.again}).or(sequel{at: p.env.Status.Recovery.Due()})
	after = after.or(sequel{at: p.env.Status.Keeps.Wake(scene)})
	return after.or(reloading).or(p.handoverSequel()), err
}

func (p *pass) decideAndStore(ctx context.Context, ns *corev1.Namespace, slots engine.Slots) (scene contents.Scene, err error) {
	decision, err := p.decide(ctx, ns, slots)
	if err != nil {
		return scene, err
	}
	if scene, err = p.sceneOf(ctx, decision); err != nil {
		return scene, err
	}
	next := p.surveyed(ctx, p.after(decision).having(p.survey))
	if next.env.Status.Keeps, err = p.settle(ctx, scene); err != nil {
		return scene, err
	}
	if next.rollback, err = p.rollbackFor(ctx, decision); err != nil {
		return scene, err
	}
	return scene, p.save(ctx, next, len(decision.Writes) > 0)
}

// carryOut acts on a decision that has been stored.
func (p *pass) carryOut(ctx context.Context, ns *corev1.Namespace, scene contents.Scene) (sequel, error) {
	decision := scene.Decision
	unguarded := p.env.Suspension == nil && delivery.Unguarded(p.plan, ns)
	if (len(decision.Writes) > 0 || unguarded) && !p.env.Deleting() {
		if err := p.objects.MarkNamespace(ctx, p.target(p.store), ns); err != nil {
			return sequel{at: decision.RequeueAt}, p.unclaimed(ctx, decision.Writes, err)
		}
	}
	if err := p.limitEarlier(ctx); err != nil {
		return sequel{}, err
	}
	after, err := p.act(ctx, scene)
	if after.at = decision.RequeueAt; err != nil || p.env.Deleting() {
		return after, err
	}
	pinned, err := p.track(ctx, decision.Fetches)
	after.now = after.now || pinned
	return after, err
}

// decide observes and decides, and does both again while a verdict needs a fresh look.
func (p *pass) decide(ctx context.Context, ns *corev1.Namespace, slots engine.Slots) (engine.Decision, error) {
	decide := engine.Decide
	if p.env.Deleting() {
		decide = engine.Teardown
	}
	in := engine.Input{
		Revision: engine.Revision{
			Number: p.revision.Number, Plan: p.plan, Deadline: p.revision.Deadline,
			Continue: p.revision.OnFailure == v1alpha1.OnFailureContinue, Rollback: p.revision.Restores != 0,
			Repair: p.revision.Cause == v1alpha1.CauseRetry,
		},
		State: p.state, Inventory: p.inventory, Slots: slots, Suspended: p.env.Suspension != nil,
		Restarting: p.env.Status.Reload.Restarting, Awaited: p.env.Status.Takeover.Awaited(p.plan),
		Orphan: p.env.Orphan, Returned: p.env.Status.Takeover.Returned(p.env.Orphan),
	}
	if len(p.env.Retain) > 0 {
		in.Revision.Plan = p.plan.Retaining(p.env.Retain)
		in.Inventory = p.inventory.Retaining(in.Revision.Plan)
	}
	fresh, freshClaims := p.refreshed(), false
	for {
		// The clock is read first, so whatever is called late was seen after its deadline.
		in.Now = time.Now().UTC().Truncate(time.Microsecond)
		var err error
		if in.Observed, err = p.observe(ctx, fresh); err != nil {
			return engine.Decision{}, err
		}
		if p.survey, err = p.surveyContents(ctx, in, freshClaims); err != nil {
			return engine.Decision{}, err
		}
		if err = p.inspect(ctx, in); err != nil {
			return engine.Decision{}, err
		}
		if in.Blocker, err = p.obstacle(ctx, p.survey, in, ns); err != nil {
			return engine.Decision{}, err
		}
		decision := decide(in)
		if !freshClaims && p.risks(decision) {
			freshClaims = true
		} else if !slices.ContainsFunc(decision.Recheck, func(id engine.ID) bool { return !fresh[id] }) {
			p.observed = in.Observed
			return decision, nil
		}
		for _, id := range decision.Recheck {
			fresh[id] = true
			// A release is judged against its source.
			for _, before := range p.inventory[id].After {
				fresh[before] = fresh[before] || p.inventory[before].Stage == engine.StageSource
			}
		}
	}
}

func (p *pass) allDrivers() map[engine.Kind]driver {
	drivers := maps.Clone(p.drivers)
	drivers[engine.KindConfig] = p.configDriver()
	return drivers
}

func (p *pass) observe(ctx context.Context, fresh map[engine.ID]bool) (map[engine.ID]engine.Observation, error) {
	observed := map[engine.ID]engine.Observation{}
	for kind, d := range p.allDrivers() {
		seen, err := d.Observe(ctx, p.target(p.store), p.inventory.Of(kind).Entries(), fresh)
		if err != nil {
			return nil, err
		}
		maps.Copy(observed, seen)
	}
	return observed, nil
}

// act carries out the steps, and stores what became of each.
func (p *pass) act(ctx context.Context, scene contents.Scene) (sequel, error) {
	target, err := p.sparingTarget(ctx, scene)
	if err != nil {
		return sequel{}, err
	}
	next, steps := p.guard(ctx, scene)
	objects := slices.DeleteFunc(slices.Clone(steps), func(e engine.Entry) bool { return e.Kind != engine.KindObject })
	news, err := p.objects.Delivery.Prepare(ctx, target, p.inventory.Of(engine.KindObject), objects)
	if err != nil {
		return sequel{}, err
	}
	next.env.Status.Warning, next.env.Status.Cause = news.Warning, news.Cause
	if news.Cause != "" && news.Cause != p.env.Status.Cause {
		p.log.Warn("delivery is held up", "error", news.Cause)
	}
	// What is found after a restart is only some commit that has the revision.
	if news.Commit != "" && (len(objects) > 0 || p.revision.Commit == "") {
		next.revision.Commit = news.Commit
	}

	after := sequel{refused: len(steps) < len(scene.Decision.Writes)}
	drivers := p.allDrivers()
	for _, step := range steps {
		// A cluster cannot check the lease, and a server that thaws has not noticed its loss yet.
		if p.lease.Lapsed() {
			return sequel{}, store.ErrNotHolder
		}
		p.forgetReaders(ctx, step)
		outcome := drivers[step.Kind].Write(ctx, target, step)
		next.inventory[step.ID] = outcome
		after.refused = after.refused || outcome.Refusal != nil && outcome.Refusal.Status != engine.Working
		switch {
		case outcome.Refusal == nil:
			after.now = true
			p.log.Debug("written", "node", step.ID, "action", step.Pending)
		case !reflect.DeepEqual(outcome.Refusal, step.Refusal):
			// Only a first refusal is shown at once: messages that differ each time must not spin.
			after.now = after.now || step.Refusal == nil || outcome.Refusal.Status == engine.Working
			p.log.Debug("not written", "node", step.ID, "action", step.Pending, "reason", outcome.Refusal.Message)
		}
	}
	return after, p.save(ctx, next, false)
}
