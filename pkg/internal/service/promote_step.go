package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/stages"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// AdvancePromotion takes the step that env's promoteFrom is due, if any, and says when the next may be due without news.
// It looks before it edits, so that an environment that only waits keeps nobody from editing.
func (s *Session) AdvancePromotion(ctx context.Context, env store.Environment) (wakeAt time.Time, err error) {
	if err := s.need(v1alpha1.RoleDeployer, env.Tenant); err != nil || stages.Stored.Get(env.Features).Status() == nil {
		return wakeAt, err
	}
	decide := func(tx *store.Tx) (*promotionStep, error) {
		return s.operation(tx).decidePromotion(ctx, env.Tenant, env.Name)
	}
	step, err := store.Read(ctx, s.store, decide)
	if err != nil || step == nil {
		return wakeAt, err
	}
	if step.delivery == nil && step.unfit == "" && !step.hasNews() {
		return step.wakeAt, nil
	}
	return step.wakeAt, s.edit(ctx, env.Tenant, func(tx *store.Tx) error {
		if err := checkConfirmed(ctx, tx, ErrConflict, "nothing is promoted"); err != nil {
			return err
		}
		step, err := decide(tx)
		if err != nil || step == nil {
			return err
		}
		return step.take(ctx)
	})
}

// promotionStep is what an environment's promoteFrom comes to now. Working it out stores nothing.
type promotionStep struct {
	operation
	target, source store.Environment
	judge          judge
	state          stages.State
	wakeAt         time.Time
	// unfit says why the promotion that waits must end. Otherwise delivery may request one, from the source's revision due.
	unfit    string
	delivery *delivery
	due      int
}

func (p *promotionStep) hasNews() bool {
	return digestOf(p.state) != digestOf(stages.Stored.Get(p.target.Features))
}

func (p *promotionStep) show(phase v1alpha1.PromotionPhase, number int, format string, args ...any) {
	p.state.Shown = v1alpha1.PromotionStatus{Phase: phase, Revision: number, Message: fmt.Sprintf(format, args...)}
}

// decidePromotion gives nil for an environment that has gone, or has no promoteFrom.
func (op operation) decidePromotion(ctx context.Context, tenant, name string) (*promotionStep, error) {
	target, err := op.tx.Environment(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil, nil
	}
	p := &promotionStep{operation: op, target: target, state: stages.Stored.Get(target.Features)}
	if err != nil || target.Deleting() || p.state.Status() == nil {
		return nil, err
	}
	if p.unfit, err = op.unfitToPass(ctx, target); err != nil || p.unfit != "" {
		return p, err
	}
	if p.judge, err = newJudge(ctx, op.tx, target); err != nil {
		return p, err
	}
	if found, err := p.findSource(ctx); err != nil || !found {
		return p, err
	}
	return p, p.choose(ctx)
}

// findSource starts with the last good revision of one that is new.
func (p *promotionStep) findSource(ctx context.Context) (found bool, err error) {
	name := p.state.Policy.Environment
	p.source, err = p.tx.Environment(ctx, p.target.Tenant, name)
	switch {
	case errors.Is(err, store.ErrNotFound) || err == nil && p.source.Deleting():
		p.show(v1alpha1.PromotionBlocked, 0, "%s", missingSource(name))
		return false, nil
	case err != nil:
		return false, err
	case p.source.Stack != p.target.Stack:
		p.show(v1alpha1.PromotionBlocked, 0, "%s runs stack %s; name an environment of stack %s in spec.promoteFrom",
			name, p.source.Stack, p.target.Stack)
		return false, nil
	case p.source.UID == p.state.Source:
		return true, nil
	}
	good, err := p.tx.LastReady(ctx, p.source, p.source.NextRevision())
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return false, err
	}
	p.state.Source = p.source.UID
	p.state.Done = max(0, cmp.Or(good.Restores, good.Number)-1)
	p.state.Before = p.state.Done
	p.state.HealthySince = time.Time{}
	return true, nil
}

// observe gives the source, and its revisions by number from the last that is done.
func (p *promotionStep) observe(ctx context.Context) (seen stages.Source, revisions map[int]store.Revision, err error) {
	env := p.source
	recent, err := p.tx.Revisions(ctx, env, min(p.state.Done, env.Active)-1)
	if err != nil {
		return seen, nil, err
	}
	cluster, err := p.tx.Cluster(ctx, env.Cluster)
	if err != nil {
		return seen, nil, err
	}
	stretches, err := p.tx.Seen(ctx)
	revisions = map[int]store.Revision{}
	seen = stages.Source{Name: env.Name, SeenSince: stretches[env.Cluster].Since, SeenUntil: stretches[env.Cluster].Until}
	for _, r := range recent {
		revisions[r.Number] = r
		if r.Number > p.state.Done {
			seen.Revisions = append(seen.Revisions, r.Revision)
		}
	}
	active := revisions[env.Active]
	seen.Active = active.Revision
	seen.Health = summary(env, active, active, cluster, ofRevision, p.tx.Now()).Health
	return seen, revisions, err
}

func (p *promotionStep) choose(ctx context.Context) error {
	seen, revisions, err := p.observe(ctx)
	if err != nil {
		return err
	}
	unfit := func(number int) string {
		if revisions[number].OwnStack {
			return fmt.Sprintf("some of its version of the stack is set aside in %s; see: %s", p.source.Name, statusCommand(p.source))
		}
		why, fault := p.judge.unfit(ctx, p.source, revisions[number])
		if err = errors.Join(err, fault); why == "" {
			return ""
		}
		way := p.command(number)
		// A promotion does not bring back what was rolled back in the target itself.
		if undone := aside.Stored.Get(p.target.Features).Fields; len(undone) > len(undone.Rejected()) {
			way = phrase.Command(p.target.Tenant, "retry", p.target.Name) + ", and then " + way
		}
		return fmt.Sprintf("%s; a revision that corrects that goes on by itself, or run: %s", why, way)
	}
	now := p.tx.Now().UTC()
	soak, _ := model.ParseSoak(cmp.Or(string(p.state.Policy.Soak), "0")) // It was checked at apply.
	p.state.HealthySince = seen.HealthySince(p.state.HealthySince, now).UTC()
	choice := seen.Choose(p.state.HealthySince, soak, unfit, now)
	p.state.Shown = choice.Status
	p.wakeAt = choice.WakeAt
	if choice.Due != 0 && err == nil {
		return p.prepare(ctx, revisions[choice.Due])
	}
	if _, kept := revisions[p.state.Done]; choice.Status.Phase != v1alpha1.PromotionUpToDate || p.state.Sent == 0 || !kept {
		return err
	}
	// With nothing newer, say what has become of the last.
	p.state.Shown.Revision = p.state.Done
	waits, fault := p.sentWaits(ctx, p.target)
	if why := unfit(p.state.Done); why != "" {
		p.show(v1alpha1.PromotionBlocked, p.state.Done, "%s", why)
	} else if waits {
		p.show(v1alpha1.PromotionWaiting, p.state.Done, "it has yet to pass the gate of %s", p.target.Name)
	}
	return errors.Join(err, fault)
}

func (p *promotionStep) command(number int) string {
	return phrase.Command(p.target.Tenant, "promote", p.source.Name, p.target.Name, "--revision", number)
}

// busy says what the target has to finish first. To supersede a revision at the gate would let its approvals lapse, again and again.
func (p *promotionStep) busy(ctx context.Context) (string, error) {
	if err := revision.CheckGate(p.target, v1alpha1.CausePromote); err != nil {
		return err.Error(), nil //nolint:nilerr // The refusal says what is awaited.
	}
	rollouts, err := unfinished(ctx, p.tx, p.target.Tenant)
	if err != nil {
		return "", err
	}
	for _, ro := range rollouts {
		if ro.Entries[p.target.Name].UID == p.target.UID {
			return fmt.Sprintf("it follows rollout %d, which is %s; let that finish, or run: %s",
				ro.Number, ro.Phase, phrase.Command(ro.Tenant, "rollout abort", ro.Number)), nil
		}
	}
	if p.target.Held() {
		return fmt.Sprintf("it follows revision %d of %s, which waits at the gate", p.target.Latest, p.target.Name), nil
	}
	if p.target.Running() == 0 {
		return "", nil
	}
	last, err := p.tx.Revision(ctx, p.target, p.target.Running())
	if err != nil || last.Phase != v1alpha1.PhaseProgressing {
		return "", err
	}
	if last.Number == p.state.Sent {
		if why, err := p.judge.against(ctx, p.target, last, nil); err != nil || why != "" {
			return "", err
		}
	}
	return fmt.Sprintf("it follows revision %d of %s, which is %s", last.Number, p.target.Name, last.Phase), nil
}

// prepare makes the request for a revision that has soaked, or shows what keeps it.
func (p *promotionStep) prepare(ctx context.Context, rev store.Revision) error {
	if why, err := p.busy(ctx); err != nil || why != "" {
		p.show(v1alpha1.PromotionWaiting, rev.Number, "%s", why)
		return err
	}
	origin := p.tx.Origin()
	origin.Reason = fmt.Sprintf("promoted from revision %d of %s", rev.Number, p.source.Name)
	p.tx.SetOrigin(origin)
	d, err := p.request(ctx, rev)
	if revision.IsRefusal(err) {
		p.show(v1alpha1.PromotionBlocked, rev.Number, "%.1000s. To go on by hand, start from: %s", err.Error(), p.command(rev.Number))
		return nil
	}
	p.delivery = &d
	p.due = rev.Number
	return err
}

func (p *promotionStep) request(ctx context.Context, rev store.Revision) (d delivery, err error) {
	env := p.target
	cargo, err := p.cargoOf(ctx, p.source, rev)
	if err != nil {
		return d, err
	}
	prepared, err := p.preparePromotion(ctx, env, cargo, v1alpha1.CausePromote)
	if err != nil {
		return d, err
	}
	hotfixes, err := p.undoneHotfixes(ctx, env, prepared)
	if err != nil {
		return d, err
	}
	if len(hotfixes) > 0 {
		return d, refuseUndoing(env, cargo, hotfixes)
	}
	d, err = p.prepareDelivery(ctx, env, prepared, p.state.Policy.AllowDifferences)
	if errors.Is(err, revision.ErrDoubtful) {
		// It corrects a part of what was rolled back, and has soaked since. Nobody is there to ask for the rest.
		names := parameterNames(carriedFields(cargo).Where(ofParameter))
		aside.Stored.Set(&env.Features, aside.Stored.Get(env.Features).WithParametersSet(names))
		d, err = p.prepareDelivery(ctx, env, prepared, p.state.Policy.AllowDifferences)
	}
	if err != nil {
		return d, err
	}
	if d.Authors, err = p.authors(ctx, rev); err != nil {
		return d, err
	}
	_, err = p.Review(ctx, d.Request)
	return d, err
}

// authors have made, in the source or before it, what rev has beyond what the target runs.
func (p *promotionStep) authors(ctx context.Context, rev store.Revision) (authors gate.Authors, err error) {
	history, err := p.tx.RevisionsUpTo(ctx, p.source, rev.Number, lookBack)
	if err != nil {
		return nil, err
	}
	// Whoever rolls back has made nothing, and a change that returns is still its first author's.
	history = slices.DeleteFunc(history, func(r store.Revision) bool { return r.Restores != 0 })
	read := func(i int) stages.Content {
		content, fault := contentOf(ctx, p.tx, p.source, history[i])
		err = errors.Join(err, fault)
		return content
	}
	for _, i := range stages.Makers(p.judge.running, len(history), read) {
		authors = authors.With(history[i].Authors...)
	}
	return authors, err
}

// take needs an edit.
func (p *promotionStep) take(ctx context.Context) error {
	if p.unfit != "" {
		return p.withdrawPromotion(ctx, p.target, p.unfit)
	}
	if p.delivery != nil {
		ref, err := p.deliver(ctx, p.target, *p.delivery)
		if err != nil {
			return err
		}
		if ref.New {
			p.state.Sent = ref.Revision
			p.state.Before = p.state.Done
		}
		p.state.Done = p.due
		p.state.Shown = v1alpha1.PromotionStatus{Phase: v1alpha1.PromotionUpToDate, Revision: p.due}
	}
	if !p.hasNews() {
		return nil
	}
	return p.tx.SetPromotion(ctx, p.target, p.state)
}
