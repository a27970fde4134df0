package checks

import (
	"errors"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
)

func TestOnlyTheTimeBetweenGoodAnswersCounts(t *testing.T) {
	check := model.MetricCheck{Min: new(1.0), Max: new(2.0), For: metav1.Duration{Duration: 20 * time.Second}}
	now, so := time.Unix(1, 0), tally{check: check}
	for _, step := range []struct {
		later   time.Duration
		value   float64
		err     error
		status  engine.Status
		message string
	}{
		{time.Hour, 1, nil, engine.Working, "has held for 0s of 20s, now at 1"},
		{10 * time.Second, 2, nil, engine.Working, "has held for 10s of 20s, now at 2"},
		{10 * time.Second, 0, errors.New("away"), engine.Working, "no answer: away; has held for 10s of 20s"},
		{10 * time.Second, 1, nil, engine.Working, "has held for 10s of 20s, now at 1"},
		{time.Minute, 1, nil, engine.Working, "has held for 10s of 20s, now at 1"},
		{10 * time.Second, 1.5, nil, engine.Ready, "passed, at 1.5"},
	} {
		now = now.Add(step.later)
		so = so.after(step.value, step.err, now)
		if o := so.observation(); o.Status != step.status || o.Message != step.message || o.Inconclusive != (o.Status == engine.Working) {
			t.Fatalf("got %+v, want %s %q", o, step.status, step.message)
		}
	}
}

func TestOneAnswerDecidesACheckWithoutATime(t *testing.T) {
	fresh := tally{check: model.MetricCheck{Min: new(0.0), Max: new(2.0)}}
	for _, unanswered := range []tally{fresh, fresh.after(0, errors.New("away"), time.Now())} {
		if o := unanswered.observation(); o.Status != engine.Working {
			t.Errorf("without an answer it is %s", o.Status)
		}
	}
	for value, want := range map[float64]engine.Status{-0.1: engine.Stalled, 0: engine.Ready, 2: engine.Ready, 2.1: engine.Stalled} {
		if o := fresh.after(value, nil, time.Now()).observation(); o.Status != want {
			t.Errorf("at %v it is %s, want %s", value, o.Status, want)
		}
	}
}
