package environment

import (
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/snapshot"
)

func TestOnlyTurnsOfHealthAreTold(t *testing.T) {
	for seen, want := range map[string]string{
		"Unknown Healthy Unknown Healthy":                                     "",
		"Unknown Degraded Healthy":                                            "",
		"Healthy Degraded Degraded Healthy 10s Degraded":                      "degraded healthy degraded",
		"Healthy Unknown Degraded Unknown Degraded Unknown Healthy 10s":       "degraded healthy",
		"Healthy Degraded Healthy 9s Degraded Healthy 9s Degraded":            "degraded",
		"Healthy Degraded Healthy 1m Degraded Healthy 5m Degraded Healthy 9m": "degraded healthy degraded",
		"Healthy Degraded Healthy 1m Degraded Healthy 10m":                    "degraded healthy degraded healthy",
		"Healthy Degraded Healthy 1m 10m Degraded Healthy 10s":                "degraded healthy degraded healthy",
		"Healthy Degraded unseen Degraded":                                    "degraded",
		"Healthy deleted Degraded":                                            "",
	} {
		var r snapshot.Snapshot
		var told []string
		now := time.Now()
		for health := range strings.FieldsSeq(seen) {
			if pause, err := time.ParseDuration(health); err == nil {
				now = now.Add(pause)
				health = string(r.Env.Status.Report.Health)
			}
			next := withDecision(r, engine.Decision{Report: engine.Report{Health: v1alpha1.Health(health)}})
			if health == "deleted" {
				next.Env.DeletedAt = time.Now()
			}
			next = withAnnouncedHealth(next, now)
			if kind, _ := healthNews(r.Env.Status, next.Env.Status); kind != "" {
				told = append(told, strings.TrimPrefix(string(kind), "health."))
			}
			r = next
		}
		if got := strings.Join(told, " "); got != want {
			t.Errorf("%s tells %q, want %q", seen, got, want)
		}
	}
}

func TestEachOutcomeIsToldOnce(t *testing.T) {
	var (
		progressing = engine.State{Phase: v1alpha1.PhaseProgressing}
		ready       = engine.State{Phase: v1alpha1.PhaseReady, ReadyAt: time.Now()}
		timedOut    = engine.State{Phase: v1alpha1.PhaseTimedOut, Message: "api: slow"}
		late        = engine.State{Phase: v1alpha1.PhaseTimedOut, Message: "api: slow", ReadyAt: time.Now()}
	)
	for _, c := range []struct {
		before, after engine.State
		kind          v1alpha1.NotificationType
		message       string
	}{
		{progressing, progressing, "", ""},
		{progressing, engine.State{Phase: v1alpha1.PhaseSuperseded}, "", ""},
		{progressing, ready, v1alpha1.NotificationReady, ""},
		{ready, ready, "", ""},
		{progressing, timedOut, v1alpha1.NotificationTimedOut, "api: slow"},
		{timedOut, timedOut, "", ""},
		{timedOut, late, v1alpha1.NotificationRecovered, ""},
		{late, late, "", ""},
	} {
		if kind, _, message := verdictNews(c.before, c.after); kind != c.kind || message != c.message {
			t.Errorf("from %+v to %+v gives %q, %q", c.before, c.after, kind, message)
		}
	}
}
