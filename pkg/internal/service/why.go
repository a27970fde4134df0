package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Why says what is wrong with an environment. Given a revision, it says only what was stored with that one's verdict.
func (s *Session) Why(ctx context.Context, tenant, name string, rev int) (*v1alpha1.Explanation, error) {
	if err := s.needFor(ctx, v1alpha1.RoleViewer, tenant, name); err != nil {
		return nil, err
	}
	var env store.Environment
	var seen bool
	e, err := view(ctx, s, func(tx *store.Tx) (e *v1alpha1.Explanation, err error) {
		if env, err = environment(ctx, tx, tenant, name); err != nil {
			return nil, err
		}
		cluster, err := tx.Cluster(ctx, env.Cluster)
		if err != nil {
			return nil, err
		}
		seen = whyUnreachable(cluster) == ""
		if e, err = storedExplanation(ctx, tx, env, cluster, rev); err == nil {
			e.Warning = s.warningFor(env, cluster, e.Warning)
		}
		return e, err
	})
	if err != nil || rev != 0 {
		return masked(ctx, s, environmentRef(tenant, name), e, err)
	}
	if seen && s.options.Clusters != nil {
		live, err := s.options.Clusters.Findings(ctx, env)
		if err != nil {
			e.Warning = fmt.Sprintf("cannot look at cluster %s; an administrator learns why from: stackbridge check", env.Cluster)
		}
		e.Findings = mergeFindings(*e, live)
		s.addLastLines(ctx, env, e.Findings)
	}
	if e.Phase.AtGate() {
		e.Findings = append(e.Findings, gateFinding(env, *e))
	}
	if !env.Deleting() {
		for _, h := range env.Holds {
			e.Findings = append(e.Findings, holdFinding(env, h))
		}
	}
	return masked(ctx, s, environmentRef(tenant, name), e, nil)
}

func gateFinding(env store.Environment, e v1alpha1.Explanation) v1alpha1.Diagnosis {
	d := v1alpha1.Diagnosis{
		Reason: v1alpha1.ReasonAwaitingApproval, Summary: fmt.Sprintf("revision %d %s", e.Revision, e.Message),
		Next:     "have an approver who has no change in it run: " + phrase.Command(env.Tenant, "approve", env.Name),
		Evidence: []v1alpha1.Evidence{}, Revision: e.Revision, ObservedAt: time.Now().UTC(),
	}
	switch w := env.Gating.Waiting; {
	case e.Phase == v1alpha1.PhaseAwaitingApproval:
	case w != nil && env.Gating.Paused != "":
		d.Reason = v1alpha1.ReasonAwaitingWindow
		d.Next = "find the rollout with " + phrase.Command(env.Tenant, "rollout list") + ", and resume or abort it"
	default:
		d.Reason = v1alpha1.ReasonAwaitingWindow
		d.Next = "it then goes by itself; if it cannot wait, have an admin run: " +
			phrase.Command(env.Tenant, "hotfix", env.Name, "--revision", e.Revision, "--reason TEXT")
	}
	return d
}

func holdFinding(env store.Environment, h v1alpha1.Hold) v1alpha1.Diagnosis {
	resume := phrase.Command(env.Tenant, "resume", env.Name)
	if len(env.Holds) > 1 {
		resume += fmt.Sprint(" --hold ", h.Number)
	}
	next := "run: " + resume
	if !h.Until.IsZero() {
		next = "it ends by itself at " + h.Until.Format(time.RFC3339) + "; to end it sooner, " + next
	}
	if h.Kind == v1alpha1.HoldRollback {
		next = fmt.Sprintf("correct what was rolled back first, because resuming releases it again; "+
			"to go on without it, run: %s --keep-aside", resume)
	}
	return v1alpha1.Diagnosis{
		Reason: v1alpha1.ReasonSuspended, Summary: "no change goes out, and nothing is repaired", Next: next,
		Evidence: []v1alpha1.Evidence{{Object: "Environment/" + env.Name, Message: "suspended " + h.String()}},
		Revision: env.Active, ObservedAt: time.Now().UTC(),
	}
}

// storedExplanation explains a revision, or for 0 the requested one, from the database alone.
func storedExplanation(
	ctx context.Context, tx *store.Tx, env store.Environment, cluster store.Cluster, number int,
) (*v1alpha1.Explanation, error) {
	rev, err := revisionOf(ctx, tx, env, cmp.Or(number, env.Requested))
	if err != nil {
		return nil, err
	}
	status, err := statusOf(ctx, tx, env, rev, cluster, scopeOf(number))
	if err != nil {
		return nil, err
	}
	e := &v1alpha1.Explanation{
		Tenant: env.Tenant, Name: env.Name, Revision: rev.Number, Phase: status.Phase, Message: status.Message,
		ActiveRevision: env.Active, Health: status.Health, Warning: status.Warning,
	}
	e.Findings, err = storedFindings(ctx, tx, env, rev)
	return e, err
}

// storedFindings are those of a revision's verdict. Their next steps were written before any rollback.
func storedFindings(ctx context.Context, tx *store.Tx, env store.Environment, rev store.Revision) ([]v1alpha1.Diagnosis, error) {
	findings, err := tx.Findings(ctx, env, rev.Number)
	for i, d := range findings {
		if rev.UndoneBy != 0 && d.Container != nil && d.Next != "" && d.Reason != v1alpha1.ReasonFailedCheck {
			findings[i].Next += "; if the rollback has removed that Pod with its log, release it again with onFailure: hold"
		}
	}
	return findings, err
}

// mergeFindings joins the stored findings of e with those of the cluster as it is now.
func mergeFindings(e v1alpha1.Explanation, live []v1alpha1.Diagnosis) []v1alpha1.Diagnosis {
	known := func(d v1alpha1.Diagnosis) bool { return d.Reason.Known() }
	switch {
	case len(live) == 0:
		return e.Findings
	case e.Phase == v1alpha1.PhaseDeleting:
		return live
	case live[0].Revision != e.Revision:
		// Another revision runs, as after a rollback. Only its own faults are news.
		live = slices.DeleteFunc(live, func(d v1alpha1.Diagnosis) bool {
			return d.Reason == v1alpha1.ReasonPending || slices.ContainsFunc(e.Findings, func(stored v1alpha1.Diagnosis) bool {
				return stored.Summary == d.Summary && stored.Reason == d.Reason && slices.Equal(stored.Components, d.Components)
			})
		})
	case slices.ContainsFunc(live, known) || !slices.ContainsFunc(e.Findings, known):
		return live
	}
	return append(e.Findings, live...)
}
