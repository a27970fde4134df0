package environment

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/health"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// withAnnouncedHealth returns s with the health that is to be announced. That of a teardown is no news.
func withAnnouncedHealth(s snapshot.Snapshot, now time.Time) snapshot.Snapshot {
	seen := s.Env.Status.Report.Health
	if s.Env.Deleting() {
		seen = v1alpha1.HealthUnknown
	}
	s.Env.Status.Features = health.Observe(s.Features(), seen, now)
	return s
}

func (r *reconcile) announceHealth(ctx context.Context, tx *store.Tx, next snapshot.Snapshot) error {
	kind, message := healthNews(r.Env.Status, next.Env.Status)
	if kind == "" {
		return nil
	}
	announced := string(health.Announced.Get(next.Features()))
	if err := tx.Record(ctx, r.Env.Event(actor, "health", announced)); err != nil {
		return err
	}
	return tx.Announce(ctx, r.Env, next.Revision, store.News{Type: kind, Summary: "health is " + announced, Message: message}, r.Targets)
}

func (r *reconcile) announceVerdict(ctx context.Context, tx *store.Tx, revision store.Revision, before, after engine.State) error {
	kind, words, message := verdictNews(before, after)
	if kind == "" {
		return nil
	}
	subject := fmt.Sprintf("revision %d", revision.Number)
	if revision.Restores != 0 {
		subject += fmt.Sprintf(", a rollback to revision %d,", revision.Restores)
	}
	return tx.Announce(ctx, r.Env, revision, store.News{Type: kind, Summary: subject + " " + words, Message: message}, r.Targets)
}

// verdictNews has no kind unless there is news. Being superseded is none: the revision that took over gets the verdict.
func verdictNews(before, after engine.State) (kind v1alpha1.NotificationType, words, message string) {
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

func healthNews(before, after store.Status) (kind v1alpha1.NotificationType, message string) {
	switch was, is := health.Announced.Get(before.Features), health.Announced.Get(after.Features); {
	case was == "" || was == is:
		return "", ""
	case is == v1alpha1.HealthHealthy:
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
