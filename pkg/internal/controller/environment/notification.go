package environment

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// longestMessage is in characters. Flux's messages can hold a whole manifest, which chat services refuse.
const longestMessage = 2000

// settledHealth gives the health that was last announced, as next leaves it. That outlasts the Unknown of a
// rollout, and stays empty until the first Healthy: what never ran well has not degraded.
func (r record) settledHealth(next record, now time.Time) (v1alpha1.Health, store.Recovery) {
	settled, recovery := r.env.Status.Settled, r.env.Status.Recovery
	switch seen := next.env.Status.Report.Health; {
	case next.env.Deleting():
		recovery.Since = time.Time{}
	case seen == v1alpha1.HealthDegraded && settled == v1alpha1.HealthHealthy:
		return seen, recovery.Degrading(now)
	case seen != v1alpha1.HealthHealthy:
		recovery.Since = time.Time{}
	case settled != v1alpha1.HealthDegraded:
		return seen, recovery
	case recovery.Since.IsZero():
		recovery.Since = now
	case !now.Before(recovery.Due()):
		return seen, store.Recovery{Announced: now}
	}
	return settled, recovery
}

// announce tells what is new in next, in the transaction that stores it.
func (p *pass) announce(ctx context.Context, tx *store.Tx, next record) error {
	if err := p.announceOutcome(ctx, tx, next.revision, p.state, next.state); err != nil {
		return err
	}
	kind, message := healthChange(p.env.Status, next.env.Status)
	if kind == "" {
		return nil
	}
	health := string(next.env.Status.Settled)
	if err := tx.Record(ctx, p.env.Event(actor, "health", health)); err != nil {
		return err
	}
	return p.enqueue(ctx, tx, next.revision, kind, "health is "+health, message)
}

func (p *pass) announceOutcome(ctx context.Context, tx *store.Tx, revision store.Revision, before, after engine.State) error {
	kind, words, message := outcome(before, after)
	if kind == "" {
		return nil
	}
	subject := fmt.Sprintf("revision %d", revision.Number)
	if revision.Restores != 0 {
		subject += fmt.Sprintf(", a rollback to revision %d,", revision.Restores)
	}
	return p.enqueue(ctx, tx, revision, kind, subject+" "+words, message)
}

// outcome has no kind unless there is news. Being superseded is none: the revision that took over gets the verdict.
func outcome(before, after engine.State) (kind v1alpha1.NotificationType, words, message string) {
	switch concluded := before.Phase != after.Phase; {
	case concluded && after.Phase == v1alpha1.PhaseReady:
		return v1alpha1.NotificationReady, "is Ready", ""
	case concluded && after.Phase == v1alpha1.PhaseFailed:
		return v1alpha1.NotificationFailed, "failed", after.Message
	case concluded && after.Phase == v1alpha1.PhaseTimedOut:
		return v1alpha1.NotificationTimedOut, "timed out", after.Message
	case before.ReadyAt.IsZero() && !after.ReadyAt.IsZero():
		return v1alpha1.NotificationRecovered, "became ready after all", ""
	}
	return "", "", ""
}

func healthChange(before, after store.Status) (kind v1alpha1.NotificationType, message string) {
	switch {
	case before.Settled == "" || before.Settled == after.Settled:
		return "", ""
	case after.Settled == v1alpha1.HealthHealthy:
		return v1alpha1.NotificationHealthy, ""
	}
	var lines []string
	for _, component := range after.Report.Components {
		if component.Health == v1alpha1.HealthDegraded {
			lines = append(lines, component.Name+": "+component.Message)
		}
	}
	return v1alpha1.NotificationDegraded, strings.TrimSpace(strings.Join(append(lines, after.Report.Notice), "\n"))
}

func (p *pass) enqueue(ctx context.Context, tx *store.Tx, r store.Revision, kind v1alpha1.NotificationType, summary, message string) error {
	if len(p.targets) == 0 {
		return nil
	}
	// Whoever reads the channel has no role at all.
	masker, err := tx.MaskerOf(ctx, p.env, r)
	if err != nil {
		return err
	}
	message = masker.Message(message)
	if runes := []rune(message); len(runes) > longestMessage {
		message = string(runes[:longestMessage-1]) + "…"
	}
	n := p.env.Notification(r, kind, summary)
	n.Message = message
	return tx.Enqueue(ctx, n, p.targets)
}
